import { counted } from '../../../../contract/words.ts';

const MAX_NAMES = 10_000;
const NAMES_SHOWN = 12;
const NAME_WIDTH = 80;
const LONGEST_LINE = 1000;

/** Counts `weight` towards `name` under a heading. */
type Count = (heading: string, name: string, weight?: number) => void;

/** What is known about the output of one kind of command. */
interface SummaryRule {
  title: string;
  command: RegExp;
  /** Returns the function that is given each line. It may remember earlier ones. */
  start(count: Count): (line: string) => void;
}

/** A rule for lines that each say by themselves what they count: a heading, and a pattern that captures the name. */
function byLine(rules: [string, RegExp][]): SummaryRule['start'] {
  return (count) => (line) => {
    for (const [heading, pattern] of rules) {
      const name = pattern.exec(line)?.[1];
      if (name !== undefined) count(heading, name);
    }
  };
}

function countPath(count: Count, path: string): void {
  const parts = path.split('/');
  const extension = /.(\.\w{1,8})$/.exec(parts.pop() ?? '')?.[1];
  if (parts.length > 0) count('Paths by folder', parts.slice(0, 4).join('/') || '/');
  if (extension) count('Names by ending', extension);
}

const GIT_STATES: Record<string, string> = {
  M: 'modified',
  A: 'new file',
  D: 'deleted',
  R: 'renamed',
  U: 'unmerged',
  '?': 'untracked',
};
const FILE_TYPES: Record<string, string> = { '-': 'files', d: 'folders', l: 'links' };

/** Matches a program where a command begins, or behind sudo and its like. */
function program(pattern: string): RegExp {
  return new RegExp(
    String.raw`(?:^|[;&|(\n]|\b(?:sudo|doas|xargs|time|nice) |=\S{1,40} ) {0,8}(?:/[\w/]{1,40}/)?(?:${pattern})(?![\w-])`,
  );
}

const git = (rest: string): RegExp => program(String.raw`git (?:-C \S{1,200} |--no-pager )*${rest}`);

const SUMMARY_RULES: SummaryRule[] = [
  {
    title: 'packages',
    command: program(
      String.raw`(?:apt|apt-get|dnf|yum|apk|pip3?|python3? -m pip|npm|pnpm|yarn|composer)(?: [^\n;|&]{0,100})? (?:install|reinstall|(?:dist-|full-)?upgrade|update|(?:auto)?remove|purge|add|del|ci|i)`,
    ),
    start: byLine([
      [
        'Outcome',
        /^(\d+ upgraded, .*|(?:added|removed|changed|up to date).* packages?.*|found \d+ vulnerab.*|\d+ .*vulnerabilities.*|Successfully installed .*|Package operations: .*|Complete!|Nothing to do\.|OK: .* packages)$/,
      ],
      [
        'Installed',
        /^(?:Setting up| +(?:Installing|Upgrading) +:| +- Installing|\(\d+\/\d+\) (?:Installing|Upgrading)) ([^\s:]+)/,
      ],
      ['Removed', /^(?:Removing| +Erasing +:| +- Removing|\(\d+\/\d+\) Purging) ([^\s:]+)/],
      ['Downloaded', /^(?:Collecting|Get:\d+ \S+ \S+ \S+) ([\w.+-]+)/],
      ['Warnings', /^(?:W:|npm (?:warn|WARN)|WARNING:|[Ww]arning:?|dpkg: warning:) (.*)/],
    ]),
  },
  {
    title: 'git status',
    command: git('status'),
    start: (count) => {
      let isUntracked = false;
      return (line) => {
        if (/^\S.*:$/.test(line)) isUntracked = line.startsWith('Untracked');
        const branch = /^(?:On branch|##) (.+)/.exec(line)?.[1];
        const [, code, shortPath] = /^(?=[ MADRU?]{2} ) ?([MADRU?])\S? +(.+)/.exec(line) ?? [];
        const [, state, longPath] = /^\t(?:([a-z ]{1,20}): +)?(.+)/.exec(line) ?? [];
        const path = shortPath ?? longPath;
        if (branch) count('Branch', branch);
        if (path === undefined) return;
        count('Files', GIT_STATES[code ?? ''] ?? (isUntracked ? 'untracked' : (state ?? 'changed')));
        countPath(count, path);
      };
    },
  },
  {
    title: 'changed files',
    command: git(String.raw`(?:diff|show) [^\n;|&]{0,200}?(?<= )--stat`),
    start: (count) => (line) => {
      const [, path, changes] = /^ (\S[^|]*)\| +(\d+)/.exec(line) ?? [];
      if (path) count('Changed lines', path.trimEnd(), Number(changes));
      else if (/^ \d+ files? changed/.test(line)) count('Outcome', line.trim());
    },
  },
  {
    title: 'git log',
    command: git('log'),
    start: byLine([
      ['Commits', /^(?:commit |[*| ]*)([0-9a-f]{7})[0-9a-f]{0,57}(?: |$)(?<!^ .*)/],
      ['Commits by author', /^Author: ([^<]*[^< ])/],
      ['Commits by year', /^Date: .* (\d{4}) [+-]\d{4}$/],
    ]),
  },
  {
    title: 'matches',
    command: program('[ezf]?grep|rg|git grep'),
    start: byLine([['Matches by file', /^((?=[^:]*[./])[^\s:]*[A-Za-z][\w.]{0,8}):/]]),
  },
  { title: 'paths', command: program('find|fd|locate'), start: (count) => (line) => countPath(count, line) },
  {
    title: 'listing',
    command: program('ls'),
    start: (count) => (line) => {
      const [, type, owner, size, name] =
        /^([-dlbcps])[-rwxsStT]{9}\S? +\d+ (\S+) +\S+ +(\S+) +(?:\S+ +\d+|[\d-]{10}) +\S+ (.+)/.exec(line) ??
        [];
      if (!type || !owner || !name) {
        if (!/^total \S+$|:$/.test(line)) countPath(count, line);
        return;
      }
      count('Entries', FILE_TYPES[type] ?? 'special files');
      count('Entries by owner', owner);
      if (type === '-' && /^\d+$/.test(size ?? '')) count('Bytes', name, Number(size));
      if (type === '-') countPath(count, name);
    },
  },
];

/** Totals by name, bounded in memory. Past the bound, only the total grows and a heavier name can still enter. */
class Tally {
  readonly #weights = new Map<string, number>();
  #total = 0;
  #heaviest = 0;

  add(name: string, weight: number): void {
    this.#total += weight;
    const known = this.#weights.get(name);
    if (known === undefined && this.#weights.size >= (weight > this.#heaviest ? 2 * MAX_NAMES : MAX_NAMES))
      return;
    this.#weights.set(name, (known ?? 0) + weight);
    this.#heaviest = Math.max(this.#heaviest, weight);
  }

  describe(heading: string): string {
    const top = [...this.#weights].sort((a, b) => b[1] - a[1]).slice(0, NAMES_SHOWN);
    const names = top.map(([name, weight]) => {
      const short = name.length > NAME_WIDTH ? `${name.slice(0, NAME_WIDTH)}…` : name;
      return weight === 1 ? short : `${short} (${weight.toLocaleString('en-US')})`;
    });
    const others = this.#weights.size - top.length;
    if (others > 0)
      names.push(`and ${this.#weights.size >= MAX_NAMES ? 'over ' : ''}${counted(others, 'other')}`);
    return `${heading}${this.#total > 1 ? `, ${this.#total.toLocaleString('en-US')} in all` : ''}: ${names.join(', ')}\n`;
  }
}

export interface Summary {
  add(lines: string): void;
  /** Empty if the output was not what the command suggested. */
  text(): string;
}

export function summaryFor(command: string): Summary | undefined {
  const opening = command.trimStart().slice(0, 4000);
  const rule = SUMMARY_RULES.find((candidate) => candidate.command.test(opening));
  if (!rule) return undefined;
  const tallies = new Map<string, Tally>();
  const read = rule.start((heading, name, weight = 1) => {
    const tally = tallies.get(heading) ?? new Tally();
    tallies.set(heading, tally);
    tally.add(name, weight);
  });
  return {
    add(lines) {
      for (const line of lines.split('\n')) if (line) read(line.slice(0, LONGEST_LINE));
    },
    text() {
      const lines = [...tallies].map(([heading, tally]) => tally.describe(heading));
      return lines.length === 0 ? '' : `[Summary: ${rule.title}]\n${lines.join('')}[End of the summary]\n`;
    },
  };
}
