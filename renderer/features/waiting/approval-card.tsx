import { Clock, TriangleAlert, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { isThisComputer } from '../../../main/contract/settings.ts';
import type { ApprovalView } from '../../../main/contract/views.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Field } from '../../ui/field.tsx';
import { Form } from '../../ui/form.tsx';
import { count, formatLogin } from '../../ui/format.ts';
import { hasInvisible } from '../../ui/invisible.ts';
import { Badge, Facts } from '../../ui/layout.tsx';
import { Sections } from '../../ui/long-text.tsx';
import { Notice, Outcome } from '../../ui/notice.tsx';
import { Revealed } from '../../ui/revealed.tsx';
import { Scroller } from '../../ui/scroller.tsx';
import { TimeLeft } from '../../ui/time.tsx';
import { SteadyButton } from './steady-button.tsx';

const INVISIBLE =
  'This holds invisible characters, shown here by their codes. They can disguise what it does.';

function warningsOf({ title, sections, warnings }: ApprovalView): string[] {
  // Windows line ends are ordinary in a file. They are marked, but raise no alarm.
  const texts = sections.map(({ kind, text }) => (kind === 'diff' ? text.replaceAll('\r\n', '\n') : text));
  return [title, ...texts].some(hasInvisible) ? [...warnings, INVISIBLE] : warnings;
}

function whereAndWho(approval: ApprovalView) {
  const { serverName, sudo, several } = approval;
  const local = isThisComputer({ id: approval.serverId });
  const users = [...new Set([approval, ...several].map(({ user }) => user))];
  const asRoot = users.includes('root');
  const account =
    users.length > 3
      ? `${count(users.length, 'account')}${asRoot ? ', root among them' : ''}`
      : users.join(', ');
  const runsAs =
    sudo || asRoot ? <Badge tint="warning">{sudo ? 'root, through sudo' : account}</Badge> : account;
  if (several.length > 0)
    return { Where: <strong>{count(several.length, 'server')}</strong>, 'Runs as': runsAs };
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

function Plan({ approval }: { approval: ApprovalView }) {
  const { client, reason, several, effects, sections, undo } = approval;
  return (
    <div className="stack">
      {warningsOf(approval).map((warning, index) => (
        <Notice key={index} tone="warning">
          <Revealed text={warning} />
        </Notice>
      ))}
      <Facts
        facts={{
          ...whereAndWho(approval),
          'Asked by': <Revealed text={client} />,
          'Its reason': reason ? (
            // Its line breaks are folded, so that a padded reason cannot push the command out of view.
            <Revealed text={reason} />
          ) : (
            <span className="hint">None given</span>
          ),
        }}
      />
      {effects.length > 0 && (
        <div>
          <h4>What it does</h4>
          <ul className="effects">
            {effects.map((effect, index) => (
              <li key={index}>
                <Revealed text={effect} />
              </li>
            ))}
          </ul>
        </div>
      )}
      <Sections sections={sections} />
      {several.length > 0 && <Several servers={several} />}
      {undo && (
        <p className={`way-back ${undo.possible ? 'possible' : ''}`}>
          {undo.possible ? <Undo2 /> : <TriangleAlert />}
          <span>
            <Revealed text={undo.text} />
          </span>
        </p>
      )}
    </div>
  );
}

export function ApprovalCard({ approval }: { approval: ApprovalView }) {
  const { job, title, expiresAt, warnings } = approval;
  const [note, setNote] = useState('');
  const action = useAction();
  return (
    <article className="card approval" aria-label="Request">
      <h3>
        <Revealed text={title} />
      </h3>
      <Scroller label="What is asked" className="approval-plan">
        <Plan approval={approval} />
      </Scroller>
      <Form
        className="stack card-foot"
        onSubmit={() => action.run(() => change('deny', { job, note: note.trim() }))}
      >
        <Outcome report={action.report} />
        <Field
          label="Note for the assistant, if you deny"
          placeholder="Optional"
          maxLength={2000}
          value={note}
          onChange={setNote}
        />
        <div className="row">
          <span className="hint row grow">
            <Clock />
            <span>
              Expires in <TimeLeft until={expiresAt} />
            </span>
          </span>
          <Button type="submit">Deny</Button>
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
