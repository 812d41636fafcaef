import { useState } from 'react';
import type { ProposalView } from '../../../main/contract/fleet.ts';
import type { ServerView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { navigate, useRoute } from '../../state/navigation.ts';
import { acceptProposal } from '../../state/proposals.ts';
import { useAction } from '../../state/use-action.ts';
import { Form } from '../../ui/form.tsx';
import { formatLogin } from '../../ui/format.ts';
import { Notice, Outcome } from '../../ui/notice.tsx';
import { ProposedFields } from '../server-form/proposed-fields.tsx';
import { NoteField, ProposalHeading } from './card-parts.tsx';
import { SteadyButton } from './steady-button.tsx';

interface Props {
  proposal: ProposalView;
  server: ServerView | null;
}

function Meaning({ proposal: { action, serverId, fields }, server }: Props) {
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
  const here = useRoute();
  const inForm = here?.page === 'form' && here.proposal === job;
  const fills = proposal.action === 'add' || (proposal.action === 'update' && server !== null);
  const removes = proposal.action === 'remove';

  async function decline(): Promise<void> {
    await change('answerProposal', { job, accepted: false, note: note.trim() });
    if (inForm) navigate(serverId === null ? null : { page: 'server', serverId, tab: 'connection' });
  }
  async function carryOut({ id }: ServerView): Promise<void> {
    await change(removes ? 'removeServer' : 'setDefaultServer', { serverId: id });
    await acceptProposal(job);
  }

  return (
    <article className="card" aria-label="Suggestion">
      <Form onSubmit={() => action.run(decline)}>
        <ProposalHeading proposal={proposal} />
        <Meaning proposal={proposal} server={server} />
        <NoteField verb="decline" value={note} onChange={setNote} />
        <Outcome report={action.report} />
        <div className="row end">
          {inForm && <span className="hint grow">To accept, save the form.</span>}
          <SteadyButton onPress={() => action.run(decline)}>Decline</SteadyButton>
          {fills && !inForm && (
            <SteadyButton look="primary" onPress={() => navigate({ page: 'form', serverId, proposal: job })}>
              Open the form
            </SteadyButton>
          )}
          {!fills && server && (
            <SteadyButton
              look={removes ? 'danger' : 'primary'}
              isPending={action.pending}
              onPress={() => action.run(() => carryOut(server))}
            >
              {removes ? 'Remove it' : 'Make it the default'}
            </SteadyButton>
          )}
        </div>
      </Form>
    </article>
  );
}
