/** What to offer a server at each turn of a login. No secret is offered twice. */
import type { AnyAuthMethod, AuthenticationType, Prompt } from 'ssh2';
import { Refusal } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import { LoginRefused } from '../host.ts';
import type { Credential } from './credential.ts';

/** Asks the owner what the server asks. Null when the owner declines. */
export type AskOwner = (question: {
  label: string;
  instructions: string;
  visible: boolean;
}) => Promise<string | null>;

const MOST_QUESTIONS = 6;

/** Without the account, whose name may hold any word. */
const wordsOf = (prompt: string) => prompt.replace(/\S{1,300}@\S+/g, '');

const asksForPassword = ({ prompt, echo }: Prompt) =>
  !echo &&
  /password/i.test(prompt) &&
  !/one.?time|otp\b|\b[2m]fa\b|authenticator|dynamic|second|yubi|oath|code|token|verif|factor|\bnew\b|retype/i.test(
    wordsOf(prompt),
  );

export function loginRefused(cause: string): LoginRefused {
  return new LoginRefused(
    'ssh_failed',
    `${cause} Gatehouse will not try again until the owner saves the server, tests the connection or switches access on again.`,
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

export class Login {
  readonly #server: Server;
  readonly #askOwner: AskOwner;
  readonly #fail: (error: unknown) => void;
  readonly #leftOut: string | undefined;
  #keys: Iterator<AnyAuthMethod, undefined>;
  #password: string | undefined;
  #questions = 0;
  /** What was last offered since the last step that succeeded. */
  #offered: 'key' | 'password' | 'answer' | undefined;
  #triedInteractive = false;
  #laterStep = false;

  constructor(server: Server, credential: Credential, askOwner: AskOwner, fail: (error: unknown) => void) {
    this.#server = server;
    this.#keys = credential.keys;
    this.#leftOut = credential.leftOut;
    this.#password = credential.password;
    this.#askOwner = askOwner;
    this.#fail = fail;
  }

  /** Whether the owner had to type something, so that another login would ask again. */
  get askedOwner(): boolean {
    return this.#questions > 0;
  }

  /** Some devices answer a wrong password by hanging up, and must not be sent it again with every call. */
  get hungUp(): LoginRefused | undefined {
    if (this.askedOwner) return this.turnedDown;
    if (this.#offered !== 'password') return undefined;
    return loginRefused(
      `The connection ended once the password of "${this.#server.user}" was sent. It may be wrong.`,
    );
  }

  /** Set once something has been offered. */
  get turnedDown(): LoginRefused | undefined {
    const { user, login } = this.#server;
    if (this.#offered === 'answer')
      return loginRefused(`The server did not accept what was typed for "${user}".`);
    const what = this.#offered === 'key' && login === 'agent' ? 'keys' : this.#offered;
    const more = what === 'keys' && this.#leftOut ? ` ${this.#leftOut}` : '';
    return what && loginRefused(`The server did not accept the ${what} of "${user}".${more}`);
  }

  async next(allowed: AuthenticationType[], partly: boolean): Promise<AnyAuthMethod> {
    const username = this.#server.user;
    if (partly) [this.#offered, this.#triedInteractive, this.#laterStep] = [undefined, false, true];
    if (allowed.includes('publickey') && !(partly && allowed.length > 1)) {
      const key = this.#keys.next().value;
      if (key) {
        this.#offered = 'key';
        return key;
      }
    }
    const refusal = this.turnedDown;
    if (refusal) throw refusal;

    const typed = this.#laterStep || this.#server.login === 'password';
    // As OpenSSH does. By the plain method, PAM would take the password for the answer to every question.
    if (typed && allowed.includes('keyboard-interactive') && !this.#triedInteractive) {
      this.#triedInteractive = true;
      return {
        type: 'keyboard-interactive',
        username,
        prompt: (name, instructions, _language, prompts, finish) => {
          this.#answerAll(prompts, `${name}\n${instructions}`.trim()).then(finish, this.#fail);
        },
      };
    }
    if (typed && allowed.includes('password')) {
      return {
        type: 'password',
        username,
        password: await this.#answer({ prompt: 'Password', echo: false }, ''),
      };
    }
    const wants = allowed.join(', ').replace('publickey', 'a key') || 'nothing';
    const lacks = this.#laterStep
      ? 'wants a further step that Gatehouse has nothing for'
      : `takes no login by ${typed ? 'password' : 'key'}`;
    throw loginRefused(`The server ${lacks}; it allows: ${wants}.`);
  }

  async #answerAll(prompts: Prompt[], instructions: string): Promise<string[]> {
    const answers = [];
    for (const prompt of prompts) answers.push(await this.#answer(prompt, instructions));
    return answers;
  }

  async #answer(prompt: Prompt, instructions: string): Promise<string> {
    if (/\b(new|current)\b.*password/i.test(wordsOf(prompt.prompt))) {
      throw passwordExpired(this.#server);
    }
    const password = asksForPassword(prompt) ? this.#password : undefined;
    if (password !== undefined) {
      [this.#password, this.#offered] = [undefined, 'password'];
      return password;
    }
    if (++this.#questions > MOST_QUESTIONS) throw loginRefused('The server asks too many questions.');
    const answer = await this.#askOwner({
      label: prompt.prompt.trim(),
      instructions,
      visible: prompt.echo ?? false,
    });
    if (answer === null) throw loginRefused('The server asked a question at login, and got no answer.');
    this.#offered = 'answer';
    return answer;
  }
}
