/** Takes the terminal's echo of an input out of the lines that follow it, so that a pattern sees only the answer. */
export class Echo {
  /** The line on which the typing began, as it was. Unset once that line has gone by. */
  #prompt: string | undefined;
  #awaited: string[];
  /** The last line ended in the middle of an echo, which a program wrapped by itself. */
  #wraps = false;

  constructor(prompt: string | undefined, typed: string[]) {
    this.#prompt = prompt;
    this.#awaited = typed.map((line) => line.trim()).filter(Boolean);
  }

  copy(): Echo {
    const copy = new Echo(this.#prompt, this.#awaited);
    copy.#wraps = this.#wraps;
    return copy;
  }

  /** The line without prompt and echo; undefined when nothing else is in it. An `unfinished` one may hold half an echo. */
  strip(line: string, unfinished = false): string | undefined {
    const prompt = this.#prompt?.trimEnd();
    this.#prompt = undefined;
    const atPrompt = prompt !== undefined && prompt !== '' && line.startsWith(prompt);
    const rest = atPrompt ? line.slice(prompt.length) : line;
    const [typed] = this.#awaited;
    if (typed === undefined) return atPrompt ? rest.trim() || undefined : rest;

    const part = rest.trim();
    this.#wraps = (atPrompt || this.#wraps) && part !== '' && part !== typed && typed.startsWith(part);
    if (this.#wraps) {
      this.#awaited[0] = typed.slice(part.length).trim();
      return undefined;
    }
    const at = rest.indexOf(typed);
    const echoed = atPrompt ? at >= 0 : rest.trimEnd().endsWith(typed);
    // A prompt's line that ends without the echo belongs to a program that shows none.
    if (echoed || (atPrompt && part !== '' && !unfinished)) this.#awaited.shift();
    if (echoed) return (atPrompt && rest.slice(at + typed.length).trim()) || undefined;
    for (let length = unfinished ? Math.min(typed.length, rest.length) : 0; length > 0; length--)
      if (rest.trimEnd().endsWith(typed.slice(0, length))) return undefined;
    return atPrompt ? rest.trim() || undefined : rest;
  }
}
