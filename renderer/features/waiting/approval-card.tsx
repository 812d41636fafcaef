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
import { ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { ScrollArea } from '../../ui/scroll-area.tsx';
import { TimeLeft } from '../../ui/time.tsx';
import { NoteField } from './card-parts.tsx';
import { Plan, switchedAccounts } from './plan.tsx';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';

function targetFacts(approval: ApprovalView) {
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
function TargetServers({ servers }: { servers: ApprovalView['several'] }) {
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

function RequestDetails({ approval }: { approval: ApprovalView }) {
  const { client, reason, several } = approval;
  const facts = {
    ...targetFacts(approval),
    'Asked by': <SafeText text={client} />,
    // Its line breaks are folded, so that a padded reason cannot push the command out of view.
    'Its reason': reason ? <SafeText text={reason} /> : <span className="hint">None given</span>,
  };
  return (
    <Plan card={approval} facts={facts}>
      {several.length > 0 && <TargetServers servers={several} />}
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
        <SafeText text={title} />
      </h3>
      <ScrollArea label="What is asked" className="approval-plan">
        <RequestDetails approval={approval} />
      </ScrollArea>
      <Form className="stack card-footer" onSubmit={deny}>
        <ReportNotice report={action.report} />
        <NoteField verb="deny" value={note} onChange={setNote} />
        <div className="row">
          <span className="hint row grow">
            <Clock />
            <span>
              Expires in <TimeLeft until={expiresAt} />
            </span>
          </span>
          <ClickGuardButton onPress={deny}>Deny</ClickGuardButton>
          <ClickGuardButton
            variant={warnings.length > 0 ? 'danger' : 'primary'}
            isPending={action.pending}
            onPress={() => action.run(() => change('approve', { job }))}
          >
            Approve
          </ClickGuardButton>
        </div>
      </Form>
    </article>
  );
}
