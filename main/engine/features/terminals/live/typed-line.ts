/* eslint-disable no-control-regex -- control characters are this file's subject */

/** Text, or one key. `shown` is the text with named secrets left as their references. */
export interface Stroke {
  data: string;
  shown: string;
  isKey: boolean;
}

/** Enter, and ctrl+o, by which readline runs a line too. */
export const submits = ({ data, isKey }: Stroke) => isKey && /[\r\n\x0f]$/.test(data);

const LINES_JUDGED_ALONE = 200;
const EARLIER_SENDS = 16;
const CARRIED_CHARACTERS = 20_000;
const PROMPT_END = /[$#%>❯➜»λ]\s/gu;

function isIncomplete(text: string): boolean {
  const unquoted = text.replace(/\\[^]|'[^']*'|"(?:\\[^]|[^"\\])*"/g, '');
  return /['"]|(\\|\||&&)\s*$/.test(unquoted);
}

/** What may be the command in a line of the screen, which starts with a prompt of unknown length. */
export function commandsIn(line: string): string[] {
  const ends = [...line.matchAll(PROMPT_END)].slice(0, 4);
  return [line, ...ends.map((end) => line.slice(end.index + end[0].length))];
}

/** Follows what the assistant types, over any number of sends, so that a line can be judged before it is submitted. */
export class TypedLine {
  #text = '';
  /** Earlier lines of a command that is not complete. */
  #carried = '';
  /** Where in the command a send ended. A program may have used up all before that, as a pager does its q. */
  #breaks: number[] = [];
  /** False once history, completion, a cursor key or the owner has had a part in it: then only the screen knows. */
  isKnown = true;

  copy(): TypedLine {
    const copy = new TypedLine();
    copy.#text = this.#text;
    copy.#carried = this.#carried;
    copy.#breaks = this.#breaks;
    copy.isKnown = this.isKnown;
    return copy;
  }

  get text(): string {
    return this.#text;
  }

  forget(): void {
    this.#text = '';
    this.#breaks = [];
    this.isKnown = false;
  }

  endSend(): void {
    const at = this.#carried.length + this.#text.length;
    this.#breaks = [...this.#breaks.filter((earlier) => earlier < at), at].slice(-EARLIER_SENDS);
  }

  /** Returns the commands that the stroke submits. */
  add(stroke: Stroke): string[] {
    if (submits(stroke)) return this.#submit();
    if (!stroke.isKey || !/[\0-\x1f\x7f]/.test(stroke.data)) this.#text += stroke.shown;
    else if (stroke.data === '\x7f' || stroke.data === '\b') this.#text = this.#text.replace(/.$/su, '');
    else if (stroke.data === '\x03') this.#text = this.#carried = '';
    else if (stroke.data === '\x15' && this.isKnown) this.#text = '';
    else this.isKnown = false;
    if (stroke.data === '\x03') this.isKnown = true;
    if (this.#carried + this.#text === '') this.#breaks = [];
    return [];
  }

  #submit(): string[] {
    const whole = this.#carried + this.#text;
    const lines = this.#text.includes('<<') ? [] : this.#text.split('\n', LINES_JUDGED_ALONE);
    const commands = new Set([whole, this.#text, ...lines, ...this.#breaks.map((at) => whole.slice(at))]);
    this.#carried = whole.length < CARRIED_CHARACTERS && isIncomplete(whole) ? `${whole}\n` : '';
    if (this.#carried === '') this.#breaks = [];
    this.#text = '';
    this.isKnown = true;
    return [...commands].filter((command) => command.trim() !== '');
  }
}
