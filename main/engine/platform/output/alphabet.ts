/**
 * Which characters a text has. Looking for one character is many times quicker than looking for a word,
 * and a flood such as `yes` has so few that this rules out almost every search.
 */
export class Alphabet {
  readonly #text: string;
  readonly #present = new Map<string, boolean>();

  constructor(text: string) {
    this.#text = text;
  }

  /** False if `word` is certainly not in the text. */
  mayContain(word: string): boolean {
    for (const character of word) if (!this.#has(character)) return false;
    return true;
  }

  mayContainInAnyCase(lowerCaseWord: string): boolean {
    for (const character of lowerCaseWord)
      if (!this.#has(character) && !this.#has(character.toUpperCase())) return false;
    return true;
  }

  #has(character: string): boolean {
    let isPresent = this.#present.get(character);
    if (isPresent === undefined) this.#present.set(character, (isPresent = this.#text.includes(character)));
    return isPresent;
  }
}
