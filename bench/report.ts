import { cpus, totalmem } from 'node:os';
import { duration } from './timing.ts';

export interface Row {
  work: string;
  target: string;
  gatehouse: string;
  beside?: string;
  ratio?: string;
  met: boolean;
}

export interface Peaks {
  engine: number;
  bridge: number;
}

export interface Cost extends Peaks {
  ms: number;
}

/** Work that grows in step with its size measures a little over 10 as often as a little under. */
const MOST_GROWTH = 12;

export const times = (ratio: number) => `${ratio.toFixed(2)}×`;

export const peaksText = ({ engine, bridge }: Peaks) => `engine ${engine} MB, bridge ${bridge} MB`;

const verdict = (met: boolean) => (met ? 'met' : '**missed**');

function table(head: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const lines = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  return [lines.join('\n')];
}

export class Report {
  readonly #rows: string[][] = [];
  readonly #growth: string[][] = [];
  readonly #profiles: string[][] = [];
  #parts: string[] = [];

  row({ work, target, gatehouse, beside = '', ratio = '', met }: Row): void {
    this.#rows.push([work, target, gatehouse, beside, ratio, verdict(met)]);
  }

  growth(work: string, usual: Cost, tenfold: Cost): void {
    const time = tenfold.ms / usual.ms;
    const memory = Math.max(tenfold.engine / usual.engine, tenfold.bridge / usual.bridge);
    const costs = [usual, tenfold].map((cost) => `${duration(cost.ms)}; ${peaksText(cost)}`);
    const met = time <= MOST_GROWTH && memory <= MOST_GROWTH;
    this.#growth.push([work, ...costs, times(time), times(memory), verdict(met)]);
  }

  profile(work: string, msByPart: Record<string, number>): void {
    this.#parts = Object.keys(msByPart);
    this.#profiles.push([work, ...Object.values(msByPart).map((ms) => `${Math.round(ms)} ms`)]);
  }

  markdown(software: string[]): string {
    const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
    return [
      `Measured on ${cpus().length} cores of ${cpus()[0]?.model ?? 'an unknown processor'} with ${memory}; ${software.join(', ')}. Times are medians, with the p95 in brackets.`,
      ...table(['Work', 'Target', 'Gatehouse', 'Beside it', 'Ratio', 'Result'], this.#rows),
      ...table(['Growth', 'Usual size', 'Ten times it', 'Time', 'Memory', 'Result'], this.#growth),
      ...table(['Processor time for one run', ...this.#parts], this.#profiles),
    ].join('\n\n');
  }
}
