/** What is known of one server's health, and the reading of the parts that are due. */
import {
  PART_NAMES,
  SAMPLE_MS,
  type OverviewView,
  type PartName,
  type Parts,
  type Point,
} from '../../../contract/overview.ts';
import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import { pause } from '../../platform/async/signals.ts';
import { noPosixShell, type Host, type Shell } from '../../platform/hosts/host.ts';
import { MINUTE_MS } from './parts/part.ts';
import { NO_ANSWER, partOf, readers, readParts } from './read-parts.ts';
import type { Saved } from './saved.ts';
import { fullAt, KEPT_MS, withPoint } from './trend.ts';

const CHART_MS = 60 * MINUTE_MS;
/** What hangs may leave a process behind each time. */
const AFTER_HANG_MS = 10 * MINUTE_MS;
/** The processor's use is the difference between two readings, which must lie this far apart. */
const TICKS_APART_MS = { least: 400, most: 2 * MINUTE_MS };

const OWN_WORDS = ['data', 'state', 'reach', 'protocol'];

export interface Reading {
  host: Host;
  signal: AbortSignal;
  /** Left out, all of them. */
  names?: PartName[];
  /** Also those that are not due. */
  now?: boolean;
}

export class Monitor {
  readonly saved: Saved;
  readonly parts: Parts = {};
  system: string | null = null;
  /** Why the last reading failed as a whole. */
  problem: string | null = null;
  watchedAt = 0;
  readonly #mask: (text: string) => string;
  readonly #changed: () => void;
  readonly #running = new Map<PartName, Promise<void>>();
  #processor: Point[] = [];
  #memory: Point[] = [];
  #sudoRefused = false;

  constructor(saved: Saved, mask: (text: string) => string, changed: () => void) {
    this.saved = saved;
    this.#mask = mask;
    this.#changed = changed;
  }

  get isWatched(): boolean {
    return Date.now() - this.watchedAt < 3 * SAMPLE_MS;
  }

  get isReading(): boolean {
    return [...this.#running.keys()].some((name) => name !== 'figures' && name !== 'disks');
  }

  get charts(): OverviewView['charts'] {
    const disks = this.saved.disks.map((disk) => ({ ...disk, fullAt: fullAt(disk.points) }));
    return { processor: this.#processor, memory: this.#memory, disks };
  }

  async read(reading: Reading): Promise<void> {
    const { host, signal, names = PART_NAMES, now } = reading;
    const due = (name: PartName) => names.includes(name) && (now === true || this.#isDue(name));
    if (now) this.#sudoRefused = false;
    try {
      const facts = await host.facts(signal);
      if (!facts.posix) throw noPosixShell(facts);
      this.system = facts.system;
      await this.#run(reading, (['figures', 'disks'] as const).filter(due));
      this.problem = null;
      const { at, data } = this.parts.figures ?? {};
      // The other parts wait, or their own work would be measured.
      if (data && this.#processor.at(-1)?.[0] !== at) {
        await pause(TICKS_APART_MS.least, signal);
        await this.#run(reading, ['figures']);
      }
      const rest = PART_NAMES.filter((name) => name !== 'figures' && name !== 'disks').filter(due);
      const [asRoot, plain] = [true, undefined].map((root) =>
        rest.filter((name) => readers[name].prefersRoot === root),
      );
      await Promise.all([this.#run(reading, plain ?? []), this.#run(reading, asRoot ?? [], true)]);
    } catch (error) {
      if (!signal.aborted) this.problem = ownerMessageOf(error);
      throw error;
    } finally {
      this.#changed();
    }
  }

  #isDue(name: PartName): boolean {
    const part = this.parts[name];
    if (this.#running.has(name)) return false;
    if (!part) return true;
    const hasDeadShare = name === 'shares' && this.parts.shares?.data?.some(({ space }) => !space);
    const hung = name !== 'figures' && (hasDeadShare === true || part.unseen.includes(NO_ANSWER));
    return Math.abs(Date.now() - part.at) >= Math.max(readers[name].everyMs, hung ? AFTER_HANG_MS : 0);
  }

  /** A part that is under way is awaited, and not started again. */
  async #run(reading: Reading, names: PartName[], asRoot = false): Promise<void> {
    const fresh = names.filter((name) => !this.#running.has(name));
    if (fresh.length > 0) {
      const work = this.#readFresh(reading, fresh, asRoot).finally(() => {
        for (const name of fresh) if (this.#running.get(name) === work) this.#running.delete(name);
      });
      for (const name of fresh) this.#running.set(name, work);
    }
    await Promise.all(names.flatMap((name) => this.#running.get(name) ?? []));
  }

  async #readFresh(reading: Reading, names: PartName[], asRoot: boolean): Promise<void> {
    const shell = await this.#shell(reading, asRoot);
    await readParts(shell, names, reading.signal, (name, lines, code) => {
      this.#running.delete(name);
      const before = this.parts.figures;
      Object.assign(this.parts, { [name]: this.#masked(partOf(name, lines, code)) });
      if (name === 'figures') this.#chartFigures(before);
      if (name === 'disks' || name === 'shares') this.#chartDisks(name);
      this.#changed();
    }).finally(() => shell.release());
  }

  /** After the parsing, which a placeholder would mislead. */
  #masked(part: object): unknown {
    return JSON.parse(JSON.stringify(part), (key, value: unknown) =>
      typeof value === 'string' && !OWN_WORDS.includes(key) ? this.#mask(value) : value,
    );
  }

  async #shell({ host, signal }: Reading, asRoot: boolean): Promise<Shell> {
    if (asRoot && !this.#sudoRefused) {
      try {
        return await host.shell({ signal, sudo: true, passwordless: true });
      } catch (error) {
        if (!(error instanceof Refusal && error.code === 'sudo_failed')) throw error;
        this.#sudoRefused = true;
      }
    }
    return host.shell({ signal });
  }

  #chartFigures(before: Parts['figures']): void {
    const { at = 0, data } = this.parts.figures ?? {};
    if (!data) return;
    const plus = (points: Point[], share: number): Point[] => [
      ...points.filter(([then]) => then < at && then > at - CHART_MS),
      [at, Math.round(1000 * Math.min(1, Math.max(0, share))) / 10],
    ];
    this.#memory = plus(this.#memory, 1 - data.memory.available / data.memory.total);
    if (!before?.data || at - before.at < TICKS_APART_MS.least || at - before.at > TICKS_APART_MS.most)
      return;
    const [all, busy] = [data.ticks.all - before.data.ticks.all, data.ticks.busy - before.data.ticks.busy];
    if (all > 0) this.#processor = plus(this.#processor, busy / all);
  }

  #chartDisks(name: 'disks' | 'shares'): void {
    const at = Date.now();
    const charts = new Map(this.saved.disks.map(({ mount, points }) => [mount, points]));
    for (const { mount, space } of this.parts[name]?.data ?? []) {
      if (!space || space.used + space.free === 0) continue;
      const percent = Math.round((1e6 * space.used) / (space.used + space.free)) / 1e4;
      charts.set(mount, withPoint(charts.get(mount) ?? [], [at, percent]));
    }
    this.saved.disks = [...charts]
      .map(([mount, points]) => ({ mount, points }))
      .filter(({ points }) => points.some(([then]) => then > at - KEPT_MS));
  }
}
