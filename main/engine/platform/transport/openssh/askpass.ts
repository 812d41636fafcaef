/**
 * ssh's questions. Its askpass program inherits two pipes that only this process holds: it writes the question
 * to ssh's standard error, and reads the answer from ssh's standard input, which ssh leaves alone until the login
 * is over. So an answer is never in an argument, a variable, a file or a socket that others could open.
 */
import { accessSync, constants, existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Server } from '../../../../contract/settings.ts';
import { Answers, loginRefused, passwordExpired } from '../answers.ts';
import type { Attempt } from '../attempt.ts';
import { credentialMissing } from '../credential.ts';
import type { Identity } from './identity.ts';

/** `read` and `printf` are built into the shell. mcp-bridge/askpass.ts does the same for Windows. */
const SCRIPT = `#!/bin/sh
printf '%s %s %s%s' "$GATEHOUSE_ASKPASS" "\${SSH_ASKPASS_PROMPT:-ask}" "$1" "$GATEHOUSE_ASKPASS" >&2
[ "$SSH_ASKPASS_PROMPT" = none ] && exit
IFS= read -r answer && printf '%s\\n' "$answer"
`;

/** Undefined on Windows without the installer's bridge. A batch file would act on the text of a question. */
export function askpassProgram(folder: string): string | undefined {
  if (process.platform === 'win32')
    return [join(dirname(process.execPath), 'gatehouse-mcp.exe')].find(existsSync);
  const file = join(folder, 'askpass');
  writeFileSync(file, SCRIPT, { mode: 0o700 });
  // Where /tmp runs no programs, ssh would send an empty password.
  accessSync(file, constants.X_OK);
  return file;
}

const PARTIAL_SUCCESS = /^Authenticated .*with partial success/m;
const SSH_OWN_LINE =
  /^(debug\d:|Authenticated |Permission denied|OpenSSH_|Load key|Warning: |\*\* |no such identity)/;

export class Questions {
  readonly answers: Answers;
  readonly #server: Server;
  readonly #attempt: Attempt;
  #passphrase: string | undefined;
  #neededOwner = false;
  #notice = new AbortController();

  constructor(server: Server, identity: Identity, attempt: Attempt) {
    this.answers = new Answers(server, identity.password, attempt.ask);
    if (server.login !== 'password') this.answers.offered = 'key';
    this.#server = server;
    this.#attempt = attempt;
    this.#passphrase = identity.passphrase;
  }

  /** Another login would need the owner again. */
  get neededOwner(): boolean {
    return this.#neededOwner || this.answers.askedOwner;
  }

  /** Takes what ssh has logged since the last call. */
  heard(log: string): void {
    this.#notice.abort();
    if (PARTIAL_SUCCESS.test(log)) this.answers.stepPassed();
    const unloaded = /^Load key .*: (.*)/m.exec(log)?.[1];
    if (unloaded) this.answers.skippedKey = `The system's ssh could not use a key file: ${unloaded}.`;
    const unsigned = /signing failed for .*: (.*)/.exec(log)?.[1];
    if (!unsigned) return;
    const advice = 'If it is on a security key, plug that in and touch it when it blinks.';
    this.answers.keyFailure = credentialMissing(
      this.#server,
      `The key could not sign the login (${unsigned}). ${advice}`,
    );
  }

  /** ssh waits for a touch, and not for an answer. */
  showTouchNotice(): void {
    this.#neededOwner = true;
    const { signal } = (this.#notice = new AbortController());
    const question = { label: '', instructions: '', visible: false, fromKey: 'touch' } as const;
    this.#attempt.ask(question, signal).then(
      () => this.#attempt.fail(loginRefused('The security key was not touched.')),
      () => undefined,
    );
  }

  async answer(prompt: string, log: string): Promise<string> {
    const { answers } = this;
    // Only the server's questions start with "(user@host) ", and they all do.
    const fromServer = prompt.startsWith('(');
    if (!fromServer && /^(Enter|Retype) .*'s (old|new) password/.test(prompt))
      throw passwordExpired(this.#server);
    if (!fromServer && !prompt.endsWith("'s password: ")) return this.#unlock(prompt.trim());
    // ssh goes on to the next method after a refusal, where Gatehouse stops.
    const refusal = !fromServer || !answers.mayType ? answers.refusal : undefined;
    if (refusal) throw refusal;
    if (!fromServer) return answers.answer({ label: 'Password', instructions: '', visible: false });
    const label = prompt.slice(prompt.indexOf(') ', this.#server.user.length) + 2).trim();
    const said = log.split(/\r?\n/).filter((line) => !SSH_OWN_LINE.test(line));
    return answers.answer({ label, instructions: said.join('\n').trim(), visible: false });
  }

  /** A key's passphrase or a security key's PIN. Neither leaves this computer. */
  async #unlock(label: string): Promise<string> {
    const stored = label.startsWith('Enter passphrase for') ? this.#passphrase : undefined;
    if (stored !== undefined) return stored;
    this.#neededOwner = true;
    const answer = await this.#attempt.ask({ label, instructions: '', visible: false, fromKey: 'unlock' });
    if (answer === null) throw credentialMissing(this.#server, 'The key was not unlocked.');
    return answer;
  }
}
