/** Turns every switch off when the owner has left, if the settings ask for that. */
import { powerMonitor } from 'electron';
import type { Preferences } from '../contract/settings.ts';
import { counted } from '../contract/words.ts';
import type { Supervisor } from './supervisor.ts';

const POLL_MS = 1000;
const LOCKED = 'the screen was locked';

/** Linux has no lock event, but this state follows the desktop's screen saver there. */
function currentLockCause({ offWhenLocked, offAfterIdleMinutes: minutes }: Preferences): string | null {
  if (offWhenLocked && powerMonitor.getSystemIdleState(1) === 'locked') return LOCKED;
  if (minutes === null || powerMonitor.getSystemIdleTime() < minutes * 60) return null;
  return `the computer was left alone for ${counted(minutes, 'minute')}`;
}

export function installAutoLock(supervisor: Supervisor): void {
  function lock(cause: string | null): void {
    if (cause !== null && supervisor.summary.letIn.length > 0) void supervisor.switchOff(cause);
  }
  const lockIfEnabled = (cause: string) => () => {
    if (supervisor.summary.preferences.offWhenLocked) lock(cause);
  };
  powerMonitor.on('lock-screen', lockIfEnabled(LOCKED));
  powerMonitor.on('suspend', lockIfEnabled('the computer went to sleep'));

  let polling: NodeJS.Timeout | undefined;
  supervisor.watch(({ letIn, preferences }) => {
    if (letIn.length > 0 && (preferences.offWhenLocked || preferences.offAfterIdleMinutes !== null)) {
      polling ??= setInterval(() => {
        lock(currentLockCause(supervisor.summary.preferences));
      }, POLL_MS);
    } else {
      clearInterval(polling);
      polling = undefined;
    }
  });
}
