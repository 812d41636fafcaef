/** The answers to a server's questions at login, and what its refusal then means. No secret is offered twice. */
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import { KeysRefused, LoginRefused, type LoginQuestion } from './transport.ts';

export type AskOwner = (question: LoginQuestion) => Promise<string | null>;

const MAX_QUESTIONS = 6;

/** An account's name may hold any word. */
const withoutAccount = (prompt: string) => prompt.replace(/\S{1,300}@\S+/g, '');

const asksForPassword = ({ label, visible }: LoginQuestion) =>
  !visible &&
  /password/i.test(label) &&
  !/one.?time|otp\b|\b[2m]fa\b|authenticator|dynamic|second|yubi|oath|code|token|verif|factor|\bnew\b|retype/i.test(
    withoutAccount(label),
  );

export function loginRefused(cause: string, Kind = LoginRefused): LoginRefused {
  return new Kind(
    'ssh_failed',
    withAdvice(
      cause,
      'Gatehouse will not try again until the owner saves the server, tests the connection or switches access on again.',
    ),
    { step: 'login' },
  );
}

/** The server accepted the credential, so the next call may try again. */
export const passwordExpired = ({ user }: Server) =>
  new Refusal(
    'ssh_failed',
    `The password of "${user}" has expired. Set a new one by logging in with ssh, then save it on the Connection tab.`,
    { step: 'login' },
  );

export class Answers {
  /** What was last offered since the last step that succeeded. */
  offered: 'key' | 'password' | 'answer' | undefined;
  /** Why a key file that may be the right one was not offered. */
  skippedKey: string | undefined;
  /** The server would have taken the key, but it did not sign. */
  keyFailure: Refusal | undefined;
  readonly #server: Server;
  readonly #askOwner: AskOwner;
  #password: string | undefined;
  #questions = 0;
  #afterPartialSuccess = false;

  constructor(server: Server, password: string | undefined, askOwner: AskOwner) {
    this.#server = server;
    this.#password = password;
    this.#askOwner = askOwner;
  }

  /** Whether the owner had to type something, so that another login would ask again. */
  get askedOwner(): boolean {
    return this.#questions > 0;
  }

  /** A login by key answers questions only once the key was accepted. */
  get mayType(): boolean {
    return this.#afterPartialSuccess || this.#server.login === 'password';
  }

  stepPassed(): void {
    this.offered = undefined;
    this.#afterPartialSuccess = true;
  }

  /** Some devices answer a wrong password by hanging up, and must not be sent it again with every call. */
  get refusalOnClose(): Refusal | undefined {
    if (this.askedOwner) return this.refusal;
    if (this.offered !== 'password') return undefined;
    return loginRefused(
      `The connection ended once the password of "${this.#server.user}" was sent. It may be wrong.`,
    );
  }

  /** Set once something has been offered. */
  get refusal(): Refusal | undefined {
    const { user, login } = this.#server;
    if (this.offered === 'key' && this.keyFailure) return this.keyFailure;
    if (this.offered === 'answer')
      return loginRefused(`The server did not accept what was typed for "${user}".`);
    const what = this.offered === 'key' && login === 'agent' ? 'keys' : this.offered;
    const more = this.offered === 'key' && this.skippedKey ? ` ${this.skippedKey}` : '';
    const Kind = this.offered === 'key' && !this.mayType ? KeysRefused : LoginRefused;
    return what && loginRefused(`The server did not accept the ${what} of "${user}".${more}`, Kind);
  }

  noMethodAmong(allowed: string[]): LoginRefused {
    const wants = allowed.join(', ').replace('publickey', 'a key') || 'nothing';
    const lacks = this.#afterPartialSuccess
      ? 'wants a further step that Gatehouse has nothing for'
      : `takes no login by ${this.mayType ? 'password' : 'key'}`;
    return loginRefused(`The server ${lacks}; it allows: ${wants}.`);
  }

  async answer(question: LoginQuestion): Promise<string> {
    if (/\b(new|current)\b.*password/i.test(withoutAccount(question.label))) {
      throw passwordExpired(this.#server);
    }
    const password = asksForPassword(question) ? this.#password : undefined;
    if (password !== undefined) {
      [this.#password, this.offered] = [undefined, 'password'];
      return password;
    }
    if (++this.#questions > MAX_QUESTIONS) throw loginRefused('The server asks too many questions.');
    const answer = await this.#askOwner(question);
    if (answer === null) throw loginRefused('The server asked a question at login, and got no answer.');
    this.offered = 'answer';
    return answer;
  }
}
