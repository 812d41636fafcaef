import type { TerminalEvent } from '../../../../contract/terminals.ts';
import type { Screen } from './screen.ts';

const WINDOW_CHARACTERS = 128 * 1024;
const BATCH_MS = 4;
/** A page that was reloaded or frozen never answers, and must not hold the program back for good. */
const SILENCE_MS = 3000;

export type Show = (event: Pick<TerminalEvent, 'snapshot' | 'size' | 'data'>) => void;

/** The window's copy of a screen: a snapshot, then the output, no faster than the window takes it. */
export class Viewer {
  readonly id: string;
  readonly #screen: Screen;
  readonly #show: Show;
  readonly #backlogChanged: () => void;
  #batch = '';
  #unacknowledged = 0;
  #skipping = false;
  #batchTimer: NodeJS.Timeout | undefined;
  #silence: NodeJS.Timeout | undefined;

  constructor(id: string, screen: Screen, show: Show, backlogChanged: () => void) {
    this.id = id;
    this.#screen = screen;
    this.#show = show;
    this.#backlogChanged = backlogChanged;
    this.#send(screen.snapshot(), true);
  }

  get isBehind(): boolean {
    return !this.#skipping && this.#unacknowledged + this.#batch.length > WINDOW_CHARACTERS;
  }

  add(text: string): void {
    if (this.#skipping) return;
    this.#batch += text;
    this.#batchTimer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  flush(): void {
    clearTimeout(this.#batchTimer);
    this.#batchTimer = undefined;
    const data = this.#batch;
    this.#batch = '';
    if (!this.#skipping) this.#send(data, false);
  }

  acknowledge(characters: number): void {
    this.#unacknowledged = Math.max(0, this.#unacknowledged - characters);
    clearTimeout(this.#silence);
    this.#silence = undefined;
    if (this.#skipping && this.#unacknowledged === 0) {
      this.#skipping = false;
      this.#batch = '';
      this.#send(this.#screen.snapshot(), true);
    }
    this.#expectAnswer();
    this.#backlogChanged();
  }

  close(): void {
    clearTimeout(this.#batchTimer);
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
      this.#skipping = true;
      this.#backlogChanged();
    }, SILENCE_MS).unref();
  }
}
