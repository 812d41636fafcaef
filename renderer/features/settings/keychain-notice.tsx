import { change } from '../../state/engine.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';

const INSTRUCTIONS = navigator.userAgent.includes('Linux') ? (
  <>
    If you have one, unlock it. Otherwise install GNOME Keyring, and then log out and in. On Debian or Ubuntu:{' '}
    <code>sudo apt install gnome-keyring libsecret-1-0</code>
  </>
) : (
  'Unlock the keychain, and allow Gatehouse to use it when the system asks.'
);

export function KeychainNotice({ problem }: { problem: string | null }) {
  const action = useAction();
  if (problem === null) return null;
  const check = () => action.run(() => change('retryKeychain', {}));
  return (
    <Notice tone="warning">
      <div className="stack">
        <p>
          <strong>No keychain is available.</strong> Secrets are never written to a file, so they last only
          until Gatehouse quits. Once it finds a keychain, it stores them there.
        </p>
        <p>{INSTRUCTIONS}</p>
        <div className="row wrap">
          <Button isPending={action.pending} onPress={check}>
            Check again
          </Button>
          <span className="hint">{problem}</span>
        </div>
      </div>
    </Notice>
  );
}
