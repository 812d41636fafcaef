import type { Server } from '../../../../contract/settings.ts';
import type { Prompts } from '../../../platform/hosts/prompts.ts';
import type { Masker } from '../../../core/jobs/masker.ts';
import type { Secrets } from '../../../platform/store/secrets.ts';
import type { TerminalBackend } from './backend.ts';
import type { TypedLine } from './typed-line.ts';

const WORDS =
  /\b(password|pass ?phrase|passcode|pin|(verification|one-time) code)( (for|of) .*| \(.*\)| again)? ?:\s*$/i;
const QUESTION = /\by(es)?\/no?\b/i;
const PROMPT_CHARACTERS = 300;
const STTY_MS = 5000;

export const readsAsPassword = (prompt: string) => WORDS.test(prompt) && !QUESTION.test(prompt);

interface PasswordWatchDeps {
  terminalId: number;
  server: Server;
  backend: TerminalBackend;
  line: TypedLine;
  prompts: Prompts;
  secrets: Secrets;
  masker: Masker;
  /** The question to the owner is no longer open. */
  withdrawn: () => void;
}

/** Notices a password prompt in a terminal, and puts it to the owner. */
export class PasswordWatch {
  readonly #deps: PasswordWatchDeps;
  #checked: { at: number; prompt: Promise<string | undefined> } | undefined;
  #asking: { prompt: string; stop: AbortController } | undefined;
  /** The screen has not moved since this prompt was answered. */
  #answeredAt: number | undefined;

  constructor(deps: PasswordWatchDeps) {
    this.#deps = deps;
  }

  /** The prompt that awaits the owner. */
  get asking(): string | undefined {
    return this.#asking?.prompt;
  }

  /** The password prompt that the terminal stands at: known by its words, or in any language by the echo being off. */
  async prompt(): Promise<string | undefined> {
    const { changedAt } = this.#deps.backend;
    if (changedAt === this.#answeredAt) return undefined;
    if (this.#checked?.at !== changedAt) this.#checked = { at: changedAt, prompt: this.#find() };
    return this.#checked.prompt;
  }

  /** Asks the owner if the terminal stands at a prompt, and withdraws a question that it has left behind. */
  async review(mayAsk: () => boolean): Promise<void> {
    const { changedAt } = this.#deps.backend;
    const prompt = mayAsk() ? await this.prompt() : undefined;
    if (changedAt !== this.#deps.backend.changedAt || prompt === this.asking) return;
    this.withdraw();
    if (prompt !== undefined && changedAt !== this.#answeredAt && mayAsk()) void this.#ask(prompt);
  }

  withdraw(): void {
    this.#asking?.stop.abort();
    this.#asking = undefined;
    this.#deps.withdrawn();
  }

  answered(): void {
    this.withdraw();
    this.#answeredAt = this.#deps.backend.changedAt;
  }

  async #find(): Promise<string | undefined> {
    const { backend } = this.#deps;
    const prompt = backend.screenState().prompt.trim().slice(-PROMPT_CHARACTERS);
    if (prompt === '' || backend.shell?.running === false) return undefined;
    const typed = this.#deps.line.text.trim().slice(-PROMPT_CHARACTERS);
    const isOwnText = typed.length > 1 && prompt.endsWith(typed);
    if (readsAsPassword(prompt) && !isOwnText) return prompt;
    return (await backend.hidesInput(AbortSignal.timeout(STTY_MS)).catch(() => false)) ? prompt : undefined;
  }

  async #ask(prompt: string): Promise<void> {
    const { terminalId, server, backend, prompts, secrets, masker } = this.#deps;
    // GNU screen takes input only as an argument, which every account on the server could read.
    if (!backend.takesSecrets) return;
    const { stop } = (this.#asking = { prompt, stop: new AbortController() });
    const question = {
      serverId: server.id,
      terminalId,
      title: `A terminal on ${server.name} asks for a password`,
      text: `The assistant ran a program that asks: "${prompt}". That program gets what you enter, so look at the terminal first. Declining interrupts it.`,
    };
    try {
      const answer = await prompts.ask(question, stop.signal);
      if (answer?.value) {
        secrets.setInMemory(server, 'named/typed password', answer.value);
        masker.learnTyped(server.id, answer.value);
      }
      // Typed after the prompt has gone, the password would be run as a command.
      await backend.refresh(stop.signal);
      const stillAsked = (await this.#find()) === prompt;
      stop.signal.throwIfAborted();
      this.answered();
      if (stillAsked) await backend.type(answer ? `${answer.value}\r` : '\x03');
    } catch {
      // It was withdrawn, or the terminal is out of reach, which whoever uses it next is told.
      if (!stop.signal.aborted) this.withdraw();
    }
  }
}
