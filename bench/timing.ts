import { setTimeout as pause } from 'node:timers/promises';

/** Measurements of one thing, in milliseconds. */
export class Sample {
  readonly #values: number[] = [];

  add(value: number): void {
    this.#values.push(value);
    this.#values.sort((one, other) => one - other);
  }

  /** By nearest rank, so the p95 of fewer than 20 values is their largest. */
  #rank(share: number): number {
    return this.#values[Math.ceil(share * this.#values.length) - 1] ?? NaN;
  }

  get median(): number {
    return this.#rank(0.5);
  }

  get p95(): number {
    return this.#rank(0.95);
  }

  get slowest(): number {
    return this.#rank(1);
  }

  toString(): string {
    return `${duration(this.median)} (${duration(this.p95)})`;
  }
}

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;
}

/** How long the work took. `verify` runs off the clock, and throws if the work went wrong. */
export async function timed<Result>(
  work: () => Promise<Result>,
  verify: (result: Result) => unknown,
): Promise<number> {
  const start = performance.now();
  const result = await work();
  const ms = performance.now() - start;
  await verify(result);
  return ms;
}

/** Does the work once, and returns its time. */
export type Trial = () => Promise<number>;

/** Long enough for what a trial leaves behind, such as a redrawn window, not to slow the next. */
const REST_MS = 150;

export interface Rounds {
  rounds: number;
  warmUps?: number;
  restMs?: number;
}

/** Runs the trials in turn, each round starting with another, so that a slow spell of the machine hits all. */
export async function interleave<const Trials extends Trial[]>(
  plan: Rounds,
  trials: Trials,
): Promise<{ [Index in keyof Trials]: Sample }>;
export async function interleave({ rounds, warmUps = 0, restMs = REST_MS }: Rounds, trials: Trial[]) {
  const entries = trials.map((trial) => ({ trial, sample: new Sample() }));
  for (let round = 0; round < warmUps + rounds; round++) {
    const first = round % entries.length;
    for (const { trial, sample } of [...entries.slice(first), ...entries.slice(0, first)]) {
      await pause(restMs);
      const ms = await trial();
      if (round >= warmUps) sample.add(ms);
    }
  }
  return entries.map(({ sample }) => sample);
}
