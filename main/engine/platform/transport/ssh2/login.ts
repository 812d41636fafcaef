/** What to offer a server at each step of a login. No secret is offered twice. */
import type { AnyAuthMethod, AuthenticationType, Prompt } from 'ssh2';
import { Refusal, withAdvice } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import { LoginRefused, type LoginQuestion } from '../transport.ts';
import type { Credential } from './credential.ts';

export type AskOwner = (question: LoginQuestion) => Promise<string | null>;

const MAX_QUESTIONS = 6;

/** An account's name may hold any word. */
const withoutAccount = (prompt: string) => prompt.replace(/\S{1,300}@\S+/g, '');

const asksForPassword = ({ prompt, echo }: Prompt) =>
  !echo &&
  /password/i.test(prompt) &&
  !/one.?time|otp\b|\b[2m]fa\b|authenticator|dynamic|second|yubi|oath|code|token|verif|factor|\bnew\b|retype/i.test(
    withoutAccount(prompt),
  );

function loginRefused(cause: string): LoginRefused {
  return new LoginRefused(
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

export class Login {
  readonly #server: Server;
  readonly #askOwner: AskOwner;
  readonly #fail: (error: unknown) => void;
  readonly #skippedKey: string | undefined;
  #keys: Iterator<AnyAuthMethod, undefined>;
  #password: string | undefined;
  #questions = 0;
  /** What was last offered since the last step that succeeded. */
  #offered: 'key' | 'password' | 'answer' | undefined;
  #triedInteractive = false;
  #afterPartialSuccess = false;

  constructor(server: Server, credential: Credential, askOwner: AskOwner, fail: (error: unknown) => void) {
    this.#server = server;
    this.#keys = credential.keys;
    this.#skippedKey = credential.skippedKey;
    this.#password = credential.password;
    this.#askOwner = askOwner;
    this.#fail = fail;
  }

  /** Whether the owner had to type something, so that another login would ask again. */
  get askedOwner(): boolean {
    return this.#questions > 0;
  }

  /** Some devices answer a wrong password by hanging up, and must not be sent it again with every call. */
  get refusalOnClose(): LoginRefused | undefined {
    if (this.askedOwner) return this.refusal;
    if (this.#offered !== 'password') return undefined;
    return loginRefused(
      `The connection ended once the password of "${this.#server.user}" was sent. It may be wrong.`,
    );
  }

  /** Set once something has been offered. */
  get refusal(): LoginRefused | undefined {
    const { user, login } = this.#server;
    if (this.#offered === 'answer')
      return loginRefused(`The server did not accept what was typed for "${user}".`);
    const what = this.#offered === 'key' && login === 'agent' ? 'keys' : this.#offered;
    const more = what === 'keys' && this.#skippedKey ? ` ${this.#skippedKey}` : '';
    return what && loginRefused(`The server did not accept the ${what} of "${user}".${more}`);
  }

  async next(allowed: AuthenticationType[], partialSuccess: boolean): Promise<AnyAuthMethod> {
    const username = this.#server.user;
    if (partialSuccess)
      [this.#offered, this.#triedInteractive, this.#afterPartialSuccess] = [undefined, false, true];
    if (allowed.includes('publickey') && !(partialSuccess && allowed.length > 1)) {
      const key = this.#keys.next().value;
      if (key) {
        this.#offered = 'key';
        return key;
      }
    }
    const refusal = this.refusal;
    if (refusal) throw refusal;

    const typed = this.#afterPartialSuccess || this.#server.login === 'password';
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
    const lacks = this.#afterPartialSuccess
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
    if (/\b(new|current)\b.*password/i.test(withoutAccount(prompt.prompt))) {
      throw passwordExpired(this.#server);
    }
    const password = asksForPassword(prompt) ? this.#password : undefined;
    if (password !== undefined) {
      [this.#password, this.#offered] = [undefined, 'password'];
      return password;
    }
    if (++this.#questions > MAX_QUESTIONS) throw loginRefused('The server asks too many questions.');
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
