/** Which method to offer a server at each step of a login. */
import type { AnyAuthMethod, AuthenticationType, Prompt } from 'ssh2';
import type { Server } from '../../../../contract/settings.ts';
import { Answers } from '../answers.ts';
import type { Attempt } from '../attempt.ts';
import type { Credential } from './credential.ts';

export class Login {
  readonly answers: Answers;
  readonly #username: string;
  readonly #fail: (error: unknown) => void;
  readonly #keys: Iterator<AnyAuthMethod, undefined>;
  #triedInteractive = false;

  constructor(server: Server, credential: Credential, { ask, fail }: Attempt) {
    this.answers = new Answers(server, credential.password, ask);
    this.answers.skippedKey = credential.skippedKey;
    this.#username = server.user;
    this.#keys = credential.keys;
    this.#fail = fail;
  }

  async next(allowed: AuthenticationType[], partialSuccess: boolean): Promise<AnyAuthMethod> {
    const { answers } = this;
    const username = this.#username;
    if (partialSuccess) {
      answers.stepPassed();
      this.#triedInteractive = false;
    }
    if (allowed.includes('publickey') && !(partialSuccess && allowed.length > 1)) {
      const key = this.#keys.next().value;
      if (key) {
        answers.offered = 'key';
        return key;
      }
    }
    const { refusal, mayType } = answers;
    if (refusal) throw refusal;

    // As OpenSSH does. By the plain method, PAM would take the password for the answer to every question.
    if (mayType && allowed.includes('keyboard-interactive') && !this.#triedInteractive) {
      this.#triedInteractive = true;
      return {
        type: 'keyboard-interactive',
        username,
        prompt: (name, instructions, _language, prompts, finish) => {
          this.#answerAll(prompts, `${name}\n${instructions}`.trim()).then(finish, this.#fail);
        },
      };
    }
    if (!mayType || !allowed.includes('password')) throw answers.noMethodAmong(allowed);
    const password = await answers.answer({ label: 'Password', instructions: '', visible: false });
    return { type: 'password', username, password };
  }

  async #answerAll(prompts: Prompt[], instructions: string): Promise<string[]> {
    const answers = [];
    for (const { prompt, echo = false } of prompts)
      answers.push(await this.answers.answer({ label: prompt.trim(), instructions, visible: echo }));
    return answers;
  }
}
