/** Things that were started, to be stopped in the reverse order. */
export class Lifetime {
  readonly #stops: (() => unknown)[] = [];

  atEnd(stop: () => unknown): void {
    this.#stops.push(stop);
  }

  async end(): Promise<void> {
    for (let stop; (stop = this.#stops.pop());) {
      try {
        await stop();
      } catch (error) {
        console.error('A clean-up failed:', error);
      }
    }
  }
}
