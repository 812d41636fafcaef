import type { TerminalEvent } from '../../../../contract/terminals.ts';
import type { Screen } from './screen.ts';

const WINDOW_CHARACTERS = 128 * 1024;
const GATHER_MS = 4;
/** A page that was reloaded or frozen never answers, and must not hold the program back for good. */
const SILENCE_MS = 3000;

export type Show = (event: Pick<TerminalEvent, 'snapshot' | 'size' | 'data'>) => void;

/** The window's copy of a screen: a snapshot, then the output, no faster than the window takes it. */
export class Viewer {
  readonly id: string;
  readonly #screen: Screen;
  readonly #show: Show;
  readonly #eased: () => void;
  #gathered = '';
  #unacknowledged = 0;
  #passedOver = false;
  #gathering: NodeJS.Timeout | undefined;
  #silence: NodeJS.Timeout | undefined;

  constructor(id: string, screen: Screen, show: Show, eased: () => void) {
    this.id = id;
    this.#screen = screen;
    this.#show = show;
    this.#eased = eased;
    this.#send(screen.snapshot(), true);
  }

  get isBehind(): boolean {
    return !this.#passedOver && this.#unacknowledged + this.#gathered.length > WINDOW_CHARACTERS;
  }

  add(text: string): void {
    if (this.#passedOver) return;
    this.#gathered += text;
    this.#gathering ??= setTimeout(() => this.flush(), GATHER_MS);
  }

  flush(): void {
    clearTimeout(this.#gathering);
    this.#gathering = undefined;
    const data = this.#gathered;
    this.#gathered = '';
    if (!this.#passedOver) this.#send(data, false);
  }

  acknowledge(characters: number): void {
    this.#unacknowledged = Math.max(0, this.#unacknowledged - characters);
    clearTimeout(this.#silence);
    this.#silence = undefined;
    if (this.#passedOver && this.#unacknowledged === 0) {
      this.#passedOver = false;
      this.#gathered = '';
      this.#send(this.#screen.snapshot(), true);
    }
    this.#expectAnswer();
    this.#eased();
  }

  close(): void {
    clearTimeout(this.#gathering);
    clearTimeout(this.#silence);
  }

  #send(data: string, snapshot: boolean): void {
    this.#unacknowledged += data.length;
    this.#expectAnswer();
    this.#show({ snapshot, size: this.#screen.size, data });
  }

  #expectAnswer(): void {
    if (!this.isBehind) return;
    this.#silence ??= setTimeout(() => {
      this.#passedOver = true;
      this.#eased();
    }, SILENCE_MS).unref();
  }
}
