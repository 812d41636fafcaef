/** Why a login that worked gave no shell, told from what the server said. */
import { Refusal } from '../../../contract/refusal.ts';

/** The script did not start. */
export class NoShell extends Refusal {
  constructor(message: string) {
    super('ssh_failed', message);
  }
}

/** The login shell ran, and complained of the line that starts `sh`: it is of another kind. */
export class OtherShell extends NoShell {}

/** The server lets the account run nothing. It may still have SFTP. */
export class ShellDisabled extends NoShell {}

export class PasswordExpired extends NoShell {}

/** The account's groups are no longer those that this login was given. */
export class StaleLogin extends NoShell {}

export const OUT_OF_RESOURCES =
  /\bv?fork\b|temporarily unavailable|cannot allocate|out of memory|too many (open files|logins|processes)|no more processes/i;
const EXPIRED = /password change required|password has expired|required to change your password/i;
const LOGIN_DISABLED =
  /^\s*$|currently not available|sftp connections only|shell access is (not enabled|disabled)|restricted by rssh/i;
const DIVERTED = /please login as|not a terminal/i;

export const START_UP_ADVICE =
  "The cause may be the account's shell, or a start-up file such as ~/.bashrc that starts another program.";

export function noShell(output: string): NoShell {
  const said = output.trim() && ` The server said: ${output.trim().replace(/\.?$/, '.')}`;
  if (EXPIRED.test(output)) {
    return new PasswordExpired(
      "The account's password has expired, so the server runs nothing. Opening a terminal on Gatehouse's Terminal tab asks for a new one. If Gatehouse stores the password, the new one must then be saved on the Connection tab.",
    );
  }
  if (OUT_OF_RESOURCES.test(output)) {
    return new NoShell(
      `The server could not start a shell: the account is at its limit of processes or open files, or memory is short. That may pass, so try again.${said}`,
    );
  }
  const Kind = LOGIN_DISABLED.test(output) ? ShellDisabled : DIVERTED.test(output) ? NoShell : OtherShell;
  return new Kind(`The login worked, but the account got no POSIX shell (sh).${said} ${START_UP_ADVICE}`);
}
