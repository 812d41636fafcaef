/** Why a switch to another account failed, in words that name the program which was used. */
import { Refusal, withAdvice, type Wording } from '../../../contract/refusal.ts';
import type { Access } from './host.ts';
import type { SudoResult } from './sudo-dialogue.ts';
import type { Switch } from './sudo-lines.ts';

const LOCKED = 'the account is locked for a while after earlier failures';
const ASKS_AGAIN = 'The next call with sudo asks the owner for it in the window.';

export function failed({ user = 'root' }: Access, cause: string | Wording): Refusal {
  const { owner, assistant } = typeof cause === 'string' ? { owner: cause, assistant: cause } : cause;
  const outcome = `Nothing ran as ${user}.`;
  return new Refusal('sudo_failed', { owner: `${owner} ${outcome}`, assistant: `${assistant} ${outcome}` });
}

export function causeOf(result: SudoResult, output: string, by: Switch['by']): string | Wording {
  if (by === 'root') {
    return result === 'no_program'
      ? 'This server has none of runuser, sudo and su. One of them must be installed.'
      : `The server ${result === 'silent' ? 'did not answer. It said' : 'refused'}: ${output}.`;
  }
  switch (result) {
    case 'wrong_password': {
      const once = 'and Gatehouse tried it only once. It is wrong,';
      const cause =
        by === 'su'
          ? `su did not accept root's password, ${once} root has none, this account may not use su, or ${LOCKED}.`
          : `${by} did not accept the password, ${once} or ${LOCKED}.`;
      return withAdvice(by === 'sudo' || !output ? cause : `${cause} It said: ${output}.`, ASKS_AGAIN);
    }
    case 'wants_terminal':
    case 'wants_password':
      return `${by} wants a password or a terminal.`;
    case 'no_program':
      return `This server has no ${by}. It must be installed, or the server's form must name another way to become root, under More options.`;
    case 'silent':
      return `${by} did not answer. It said: ${output}.`;
    default:
      return `${by} refused: ${output}. This account may lack the ${by} rights for that.`;
  }
}
