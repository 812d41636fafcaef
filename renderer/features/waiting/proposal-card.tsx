import { useState } from 'react';
import type { ProposalView } from '../../../main/contract/servers.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { navigate, useRoute } from '../../state/navigation.ts';
import { acceptProposal } from '../../state/proposals.ts';
import { useAction } from '../../state/use-action.ts';
import { Form } from '../../ui/form.tsx';
import { formatLogin } from '../../ui/format.ts';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { ProposedFields } from '../server-form/proposed-fields.tsx';
import { NoteField, ProposalHeading } from './card-parts.tsx';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';

interface Props {
  proposal: ProposalView;
  server: ServerView | null;
}

function ProposalDetails({ proposal: { action, serverId, fields }, server }: Props) {
  if (serverId !== null && !server)
    return <Notice tone="info">That server is no longer in your list.</Notice>;
  if (action === 'make_default')
    return <p>A call that names no server would go there, while it is let in.</p>;
  if (action !== 'remove' || !server) return <ProposedFields fields={fields} server={server} />;
  return (
    <Notice tone="warning">
      The secrets and rules for {formatLogin(server)} are forgotten, and its changes can no longer be undone
      from here.
    </Notice>
  );
}

/** The form opens only on a press: by itself it would replace what the owner is typing, and take the keys. */
export function ProposalCard({ proposal, server }: Props) {
  const { job, serverId } = proposal;
  const [note, setNote] = useState('');
  const action = useAction();
  const route = useRoute();
  const inForm = route?.page === 'form' && route.proposal === job;
  const fills = proposal.action === 'add' || (proposal.action === 'update' && server !== null);
  const removes = proposal.action === 'remove';

  async function decline(): Promise<void> {
    await change('answerProposal', { job, accepted: false, note: note.trim() });
    if (inForm) navigate(serverId === null ? null : { page: 'server', serverId, tab: 'connection' });
  }
  async function apply({ id }: ServerView): Promise<void> {
    await change(removes ? 'removeServer' : 'setDefaultServer', { serverId: id });
    await acceptProposal(job);
  }

  return (
    <article className="card" aria-label="Suggestion">
      <Form onSubmit={() => action.run(decline)}>
        <ProposalHeading proposal={proposal} />
        <ProposalDetails proposal={proposal} server={server} />
        <NoteField verb="decline" value={note} onChange={setNote} />
        <ReportNotice report={action.report} />
        <div className="row end">
          {inForm && <span className="hint grow">To accept, save the form.</span>}
          <ClickGuardButton onPress={() => action.run(decline)}>Decline</ClickGuardButton>
          {fills && !inForm && (
            <ClickGuardButton
              variant="primary"
              onPress={() => navigate({ page: 'form', serverId, proposal: job })}
            >
              Open the form
            </ClickGuardButton>
          )}
          {!fills && server && (
            <ClickGuardButton
              variant={removes ? 'danger' : 'primary'}
              isPending={action.pending}
              onPress={() => action.run(() => apply(server))}
            >
              {removes ? 'Remove it' : 'Make it the default'}
            </ClickGuardButton>
          )}
        </div>
      </Form>
    </article>
  );
}
