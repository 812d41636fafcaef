/** Assistants are given the bridge's path, so on macOS the app must not run from a place that is about to vanish. */
import { app, dialog } from 'electron';
import { isTemporaryPlace } from './connect-command.ts';

/** False when this process is quitting, to start again from Applications or for good. */
export function ensureLastingPlace(): boolean {
  if (process.platform !== 'darwin' || !isTemporaryPlace(process.execPath)) return true;
  const answer = dialog.showMessageBoxSync({
    type: 'question',
    message: 'Move Gatehouse to your Applications folder?',
    detail: 'It is running from a temporary place, where your assistant would not find it again.',
    buttons: ['Move to Applications', 'Quit'],
    cancelId: 1,
  });
  if (answer !== 0 || !app.moveToApplicationsFolder()) app.quit();
  return false;
}
