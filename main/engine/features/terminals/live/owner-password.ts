/* eslint-disable no-control-regex -- control characters are this file's subject */
import { placeholder } from '../../../platform/output/mask/placeholder.ts';
import { readsAsPassword } from './password.ts';
import type { TerminalBackend } from './backend.ts';

const KEYS = /\x1b(?:\[[\d;]*[@-~]|O.)|[^]/gu;
const LINE_CHARACTERS = 2000;
const STTY_MS = 2000;

interface Entry {
  prompt: string;
  text: string;
  /** A promise while the server is asked whether the echo is off. */
  isPassword: boolean | Promise<boolean>;
}

/** Passes the owner's keys on, and has a line that answers a password prompt masked before a program can print it. */
export class OwnerPassword {
  readonly #backend: TerminalBackend;
  readonly #learn: (password: string) => void;
  #entry: Entry | undefined;
  /** The last line at a prompt that asks for a password in words. Some such prompts echo what is typed. */
  #echoed: Entry | undefined;
  /** How many shell prompts had come at the last key. */
  #prompts: number | undefined;
  /** Set while keys wait behind an Enter. */
  #waiting: Promise<unknown> | undefined;

  constructor(backend: TerminalBackend, learn: (password: string) => void) {
    this.#backend = backend;
    this.#learn = learn;
  }

  /** Calls `send` once the keys may go to the server. Only for a shared terminal is the server asked about the echo. */
  type(data: string, isShared: boolean, send: () => void): void {
    const waits = this.#waiting ? [this.#waiting] : [];
    const { prompts } = this.#backend.shell ?? {};
    // A key that a program took without Enter, such as a pager's q, is no part of the next line.
    const atNewPrompt = () =>
      readsAsPassword(this.#backend.screenState().prompt) && this.#entry !== this.#echoed;
    if (prompts !== this.#prompts || atNewPrompt()) this.#entry = undefined;
    this.#prompts = prompts;
    for (const [key] of data.matchAll(KEYS)) {
      const entry = (this.#entry ??= this.#begin(isShared));
      if (key === '\r' || key === '\n') {
        const { text, isPassword } = entry;
        if (isPassword === true) this.#learn(text);
        else if (isPassword) waits.push(isPassword.then((hidden) => hidden && this.#learn(text)));
        this.#entry = undefined;
        // The later lines of a paste have no prompt yet.
        break;
      }
      if (key === '\x03') this.#entry = undefined;
      else if (entry.isPassword) entry.text = edited(entry.text, key);
    }
    if (waits.length === 0) {
      send();
      return;
    }
    const waiting = Promise.all(waits).then(() => {
      if (this.#waiting === waiting) this.#waiting = undefined;
      send();
    });
    this.#waiting = waiting;
  }

  /** A line of the screen, without the echo of a password that is being typed. */
  hide(line: string): string {
    if (!this.#echoed) return line;
    const { prompt, text } = this.#echoed;
    const rest = line.startsWith(prompt) ? line.slice(prompt.length).trim() : '';
    const isEcho = rest !== '' && text !== '' && (text.startsWith(rest) || rest.startsWith(text));
    return isEcho ? `${prompt} ${placeholder('password')}` : line;
  }

  #begin(isShared: boolean): Entry {
    const { prompt: shown, fullScreen } = this.#backend.screenState();
    const entry: Entry = { prompt: shown.trimEnd(), text: '', isPassword: false };
    if (this.#backend.shell?.running === false) return entry;
    if (readsAsPassword(entry.prompt)) this.#echoed = Object.assign(entry, { isPassword: true });
    else if (isShared && !fullScreen)
      entry.isPassword = this.#backend.hidesInput(AbortSignal.timeout(STTY_MS)).catch(() => false);
    return entry;
  }
}

/** As the terminal driver edits a line. */
function edited(text: string, key: string): string {
  if (key === '\x7f' || key === '\b') return text.replace(/.$/su, '');
  if (key === '\x15') return '';
  if (key === '\x17') return text.replace(/\S*\s*$/, '');
  return /^[\0-\x1f]/.test(key) ? text : (text + key).slice(0, LINE_CHARACTERS);
}
