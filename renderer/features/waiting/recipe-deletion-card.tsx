import type { ProposalView } from '../../../main/contract/servers.ts';
import { useState } from 'react';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Form } from '../../ui/form.tsx';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { NoteField, ProposalHeading } from './card-parts.tsx';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';

/** Unlike a suggestion about a server, the engine carries this one out itself on a yes. */
export function RecipeDeletionCard({ proposal }: { proposal: ProposalView }) {
  const [note, setNote] = useState('');
  const action = useAction();
  const answer = (accepted: boolean) =>
    action.run(() =>
      change('answerProposal', { job: proposal.job, accepted, note: accepted ? '' : note.trim() }),
    );
  return (
    <article className="card" aria-label="Suggestion">
      <Form onSubmit={() => answer(false)}>
        <ProposalHeading proposal={proposal} />
        <Notice tone="warning">Its earlier versions go with it, and it cannot be brought back.</Notice>
        <NoteField verb="deny" value={note} onChange={setNote} />
        <ReportNotice report={action.report} />
        <div className="row end">
          <ClickGuardButton onPress={() => answer(false)}>Deny</ClickGuardButton>
          <ClickGuardButton variant="danger" isPending={action.pending} onPress={() => answer(true)}>
            Approve
          </ClickGuardButton>
        </div>
      </Form>
    </article>
  );
}
