import { Clock } from 'lucide-react';
import { useState } from 'react';
import { isThisComputer } from '../../../main/contract/settings.ts';
import type { ApprovalView } from '../../../main/contract/views.ts';
import { counted } from '../../../main/contract/words.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Form } from '../../ui/form.tsx';
import { formatLogin } from '../../ui/format.ts';
import { Badge } from '../../ui/layout.tsx';
import { Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { Scroller } from '../../ui/scroller.tsx';
import { TimeLeft } from '../../ui/time.tsx';
import { NoteField } from './card-parts.tsx';
import { Plan, switchedAccounts } from './plan.tsx';
import { SteadyButton } from './steady-button.tsx';

function whereAndWho(approval: ApprovalView) {
  const { serverName, several } = approval;
  const local = isThisComputer({ id: approval.serverId });
  const users = [...new Set([approval, ...several].map(({ user }) => user))];
  const asRoot = users.includes('root');
  const account =
    users.length > 3
      ? `${counted(users.length, 'account')}${asRoot ? ', root among them' : ''}`
      : users.join(', ');
  const runsAs = switchedAccounts(approval) ?? (asRoot ? <Badge tint="warning">{account}</Badge> : account);
  if (several.length > 0)
    return { Where: <strong>{counted(several.length, 'server')}</strong>, 'Runs as': runsAs };
  return {
    [local ? 'Where' : 'Server']: (
      <>
        <strong>{serverName}</strong>{' '}
        <span className="hint">{local ? 'your own account' : formatLogin(approval)}</span>
      </>
    ),
    'Runs as': runsAs,
  };
}

/** It follows the command, which a long list would otherwise push out of view. */
function Several({ servers }: { servers: ApprovalView['several'] }) {
  return (
    <div>
      <h4>On each of these</h4>
      <ul className="several">
        {servers.map((server) => (
          <li key={server.id}>
            <strong>{server.name}</strong>{' '}
            <span className="hint">{isThisComputer(server) ? 'your own account' : formatLogin(server)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Asked({ approval }: { approval: ApprovalView }) {
  const { client, reason, several } = approval;
  const facts = {
    ...whereAndWho(approval),
    'Asked by': <Revealed text={client} />,
    // Its line breaks are folded, so that a padded reason cannot push the command out of view.
    'Its reason': reason ? <Revealed text={reason} /> : <span className="hint">None given</span>,
  };
  return (
    <Plan card={approval} facts={facts}>
      {several.length > 0 && <Several servers={several} />}
    </Plan>
  );
}

export function ApprovalCard({ approval }: { approval: ApprovalView }) {
  const { job, title, expiresAt, warnings } = approval;
  const [note, setNote] = useState('');
  const action = useAction();
  const deny = () => action.run(() => change('deny', { job, note: note.trim() }));
  return (
    <article className="card approval" aria-label="Request">
      <h3>
        <Revealed text={title} />
      </h3>
      <Scroller label="What is asked" className="approval-plan">
        <Asked approval={approval} />
      </Scroller>
      <Form className="stack card-foot" onSubmit={deny}>
        <Outcome report={action.report} />
        <NoteField verb="deny" value={note} onChange={setNote} />
        <div className="row">
          <span className="hint row grow">
            <Clock />
            <span>
              Expires in <TimeLeft until={expiresAt} />
            </span>
          </span>
          <SteadyButton onPress={deny}>Deny</SteadyButton>
          <SteadyButton
            look={warnings.length > 0 ? 'danger' : 'primary'}
            isPending={action.pending}
            onPress={() => action.run(() => change('approve', { job }))}
          >
            Approve
          </SteadyButton>
        </div>
      </Form>
    </article>
  );
}
