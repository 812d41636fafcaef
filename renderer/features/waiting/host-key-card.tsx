import type { HostKeyQuestion, KeyView, ServerView } from '../../../main/contract/views.ts';
import { setConnectionTest, trustHostKey } from '../../state/connection-test.ts';
import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { formatLogin } from '../../ui/format.ts';
import { Notice, ReportNotice } from '../../ui/notice.tsx';
import { SafeText } from '../../ui/safe-text.tsx';
import { ClickGuardButton } from '../../ui/click-guard-button.tsx';

function Fingerprint({ label, hostKey }: { label: string; hostKey: KeyView }) {
  return (
    <div>
      <h4>
        {label} (<SafeText text={hostKey.type} />)
      </h4>
      <code className="fingerprint">{hostKey.fingerprint}</code>
    </div>
  );
}

function keyFileOf({ type }: KeyView): string {
  const family = ['ecdsa', 'rsa'].find((name) => type.includes(name)) ?? 'ed25519';
  return `/etc/ssh/ssh_host_${family}_key.pub`;
}

export function HostKeyCard({ server, question }: { server: ServerView; question: HostKeyQuestion }) {
  const { presented, pinned, note } = question;
  const changed = pinned.length > 0;
  const action = useAction();
  const where = formatLogin({ ...server, user: '' });
  return (
    <article className={`card stack ${changed ? 'critical' : ''}`} aria-label="Host key">
      <h3>{changed ? `The key of ${server.name} has changed` : `Is this really ${server.name}?`}</h3>
      {changed ? (
        <Notice tone="bad">
          <strong>Someone may be posing as your server to steal your login.</strong> Gatehouse did not log in
          to {where}. Trust the new key only if you know why it changed, as after a reinstall.
        </Notice>
      ) : (
        <p>
          This is the first connection to {where}. Gatehouse logs in only once you trust its key, and warns
          you if the key ever changes.
        </p>
      )}
      {note && (
        <Notice tone="warning">
          <SafeText text={note} />
        </Notice>
      )}
      {pinned.map((hostKey) => (
        <Fingerprint key={hostKey.fingerprint} label="Trusted until now" hostKey={hostKey} />
      ))}
      <Fingerprint label={changed ? 'Shown now' : 'Fingerprint'} hostKey={presented} />
      <p className="hint">
        To be sure, compare it with what your provider shows, or run this in the server's own console:
        <br />
        <code>ssh-keygen -lf {keyFileOf(presented)}</code>
      </p>
      <ReportNotice report={action.report} />
      <div className="row end">
        <ClickGuardButton
          onPress={() => {
            setConnectionTest(server.id, null);
            action.run(() => change('dismissHostKey', { serverId: server.id }));
          }}
        >
          Not now
        </ClickGuardButton>
        <ClickGuardButton
          variant={changed ? 'danger' : 'primary'}
          isPending={action.pending}
          onPress={() => action.run(() => trustHostKey(server.id, presented.fingerprint))}
        >
          Trust this key
        </ClickGuardButton>
      </div>
    </article>
  );
}
