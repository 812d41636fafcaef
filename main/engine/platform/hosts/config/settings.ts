// The settings that apply to one name, gathered as OpenSSH gathers them: the first value wins.
import { isIP } from 'node:net';
import type { Block } from './files.ts';
import { isOff } from './keywords.ts';
import type { Line } from './lines.ts';
import { matchHolds } from './match.ts';
import { matchesPatternList } from '../../policy/wildcard.ts';

export interface Config {
  blocks: Block[];
  /** Whether some line says `Match final`. */
  finalPass: boolean;
  me: { home: string; user: string };
}

/** A name to connect to. A user or port beside it wins over the file, as on ssh's command line. */
export interface Target {
  alias: string;
  user?: string;
  port?: string;
}

const REPEATABLE = new Set(['identityfile', 'certificatefile']);

export class Settings {
  /** In the order in which they were met. */
  readonly lines = new Set<Line>();
  /** Match lines that may apply, and whose blocks were left out. */
  readonly undecided = new Set<Line>();
  readonly address: string;
  /** Whether a Host line that applies spells out the name. */
  named = false;
  readonly #first = new Map<string, Line>();
  readonly #config: Config;
  readonly #target: Target;

  constructor(config: Config, target: Target) {
    this.#config = config;
    this.#target = target;
    this.#gather(config.blocks, undefined);
    const hostName = this.#hostName();
    this.address = isIP(hostName) ? hostName : hostName.toLowerCase();
    if (config.finalPass || !isOff(this.value('canonicalizehostname'))) {
      this.#gather(config.blocks, this.address);
    }
  }

  get user(): string {
    return this.#target.user ?? this.value('user') ?? this.#config.me.user;
  }

  /** ProxyJump or ProxyCommand: whichever comes first shuts out the other, except for `ProxyJump none`. */
  get proxy(): Line | undefined {
    return [...this.lines].find(
      ({ keyword, words }) =>
        keyword === 'proxycommand' || (keyword === 'proxyjump' && words[0]?.toLowerCase() !== 'none'),
    );
  }

  value(keyword: string): string | undefined {
    return this.#first.get(keyword)?.words[0];
  }

  values(keyword: string): string[] {
    return [...this.lines].filter((line) => line.keyword === keyword).flatMap(({ words }) => words[0] ?? []);
  }

  #hostName(): string {
    const { alias } = this.#target;
    return this.value('hostname')?.replace(/%[h%]/g, (token) => (token === '%h' ? alias : '%')) ?? alias;
  }

  /** The final pass matches against `address`, which is settled by then. */
  #gather(entries: Block['entries'], address: string | undefined): void {
    for (const entry of entries) {
      if (!('entries' in entry)) this.#take(entry);
      else if (!entry.opening || this.#applies(entry.opening, address)) this.#gather(entry.entries, address);
    }
  }

  #take(line: Line): void {
    const { keyword } = line;
    if (this.#first.has(keyword)) return;
    if (!REPEATABLE.has(keyword)) this.#first.set(keyword, line);
    this.lines.add(line);
  }

  #applies(opening: Line, address: string | undefined): boolean {
    const { alias } = this.#target;
    if (opening.keyword === 'host') {
      const applies = matchesPatternList(opening.words, address ?? alias);
      this.named ||= applies && opening.words.includes(alias);
      return applies;
    }
    const holds = matchHolds(opening.words, {
      host: address ?? this.#hostName(),
      originalhost: alias,
      user: this.user,
      localuser: this.#config.me.user,
      tagged: this.value('tag') ?? '',
      final: address !== undefined,
    });
    if (holds === undefined) this.undecided.add(opening);
    return holds ?? false;
  }
}
