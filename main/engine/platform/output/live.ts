import { counted } from '../../../contract/words.ts';
import { cleanText } from './escapes.ts';
import { withNote } from './read/reading.ts';

const MAX_CHARACTERS = 16 * 1024;

/** Gathers text for the window between two updates. Of a flood it keeps the newest. */
export class LiveText {
  #text = '';
  #size = 0;
  #isLineOpen = false;
  #endedInReturn = false;

  add(text: string): void {
    this.#size += text.length;
    this.#text = text.length >= MAX_CHARACTERS ? text : this.#text + text;
    if (this.#text.length > 2 * MAX_CHARACTERS) this.#text = this.#text.slice(-MAX_CHARACTERS);
  }

  take(): string {
    const raw = this.#text;
    const skipped = this.#size - raw.length;
    this.#text = '';
    this.#size = 0;
    let text = cleanText(raw).toWellFormed();
    if (text === '') return '';
    // The window only appends, so a line that rewrites itself gets a new line for each update.
    const rewrites = (this.#endedInReturn || /^[^\n]*?\r[^\r\n]/.test(raw)) && !text.startsWith('\n');
    if (skipped > 0) text = withNote('', `${counted(skipped, 'character')} skipped`) + text;
    if (this.#isLineOpen && (rewrites || skipped > 0)) text = `\n${text}`;
    this.#isLineOpen = !text.endsWith('\n');
    this.#endedInReturn = raw.endsWith('\r');
    return text;
  }
}
