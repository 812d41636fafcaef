/**
 * What the server has answered so far. A question with no answer yet is noted and throws `PENDING`, and `fetch`
 * asks all of them in one round trip.
 */
import { posix } from 'node:path';
import { limits } from '../../../../contract/limits.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptResult, ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { TIMED } from './content.ts';
import { cannotFollow, PENDING, TOO_MANY_STEPS, Unknown } from './errors.ts';
import { fillPlaceholders, hasPlaceholder } from './placeholders.ts';
import { readLookups, readScan, lookupScript, scanScript, type Scan, type Stat } from './stat-scripts.ts';

const END = 'gatehouse-end';
const OUTPUT_BYTES = 16 * 1024 * 1024;
const MAX_QUESTIONS = 1000;

export const childPath = (folder: string, name: string) =>
  folder === '/' ? `/${name}` : `${folder}/${name}`;
export const isWithin = (path: string, folder: string) =>
  path === folder || path.startsWith(childPath(folder, ''));

const unanswered = () =>
  new Unknown('Gatehouse could not read from the server what this command will change.');

export class Disk {
  /** A scan was cut short, so some folders seem to hold less than they do. */
  tooMany = false;
  readonly #own: ScriptRunner;
  readonly #root: ScriptRunner;
  #reader: ScriptRunner;
  /** Null is a path that does not exist. */
  readonly #stats = new Map<string, Stat | null | Unknown>();
  readonly #names = new Map<string, string[] | Unknown>();
  readonly #answers = new Map<string, unknown>();
  readonly #wanted = { paths: new Set<string>(), folders: new Set<string>(), trees: new Set<string>() };
  readonly #questions = new Map<string, () => Promise<unknown>>();

  constructor(runner: ScriptRunner, asRoot: ScriptRunner) {
    this.#own = this.#reader = runner;
    this.#root = runner.isRoot ? runner : asRoot;
  }

  get startsAsRoot(): boolean {
    return this.#own.isRoot;
  }

  get readsAsRoot(): boolean {
    return this.#reader.isRoot;
  }

  /** From now on root looks at the files, since it sees more. */
  readAsRoot(): void {
    if (this.#reader === this.#root) return;
    this.#reader = this.#root;
    this.#stats.clear();
    this.#names.clear();
    this.want('/');
    throw PENDING;
  }

  /** Notes that a path and the folders above it will be needed. */
  want(path: string): void {
    const { paths } = this.#wanted;
    for (let at = path; !this.#stats.has(at) && !paths.has(at); at = posix.dirname(at)) {
      if (!hasPlaceholder(at) && !/^\/(proc|sys)\/|\0/.test(at)) paths.add(at);
    }
  }

  /** `path` has no link among its folders. */
  stat(path: string): Stat | null {
    const stat = this.#stats.get(path);
    if (stat instanceof Unknown) throw stat;
    if (stat !== undefined) return stat;
    if (hasPlaceholder(path) || Array.isArray(this.#names.get(posix.dirname(path)))) return null;
    this.#wanted.paths.add(path);
    throw PENDING;
  }

  /** With what a scan leaves out: a link's target, and what the reading account may do. */
  details(path: string): Stat {
    const stat = this.stat(path);
    if (!stat) throw cannotFollow(path, 'it changed while Gatehouse was looking');
    if (stat.target !== undefined || stat.allowed !== undefined) return stat;
    this.#wanted.paths.add(path);
    throw PENDING;
  }

  /** Takes in what a rule's own scan has seen. */
  learn(path: string, stat: Stat): void {
    if (!this.#stats.has(path)) this.#stats.set(path, stat);
  }

  /** With `deep`, everything below the folder is read in the same round trip. */
  names(folder: string, deep: boolean): string[] {
    const names = this.#names.get(folder);
    if (names instanceof Unknown) throw names;
    if (names) return names;
    this.#wanted[deep ? 'trees' : 'folders'].add(folder);
    throw PENDING;
  }

  #ask<Answer>(script: string, asRoot: boolean, read: (result: ScriptResult) => Answer | Unknown): Answer {
    const runner = asRoot ? this.#root : this.#own;
    const key = `${String(runner.isRoot)} ${script}`;
    const answer = this.#answers.get(key);
    if (answer instanceof Unknown) throw answer;
    if (answer !== undefined) return answer as Answer;
    if (script.includes('\0') || hasPlaceholder(script)) throw unanswered();
    if (this.#answers.size + this.#questions.size > MAX_QUESTIONS && !this.#questions.has(key))
      throw new Unknown(TOO_MANY_STEPS);
    this.#questions.set(key, async () => read(await runner.run(script)));
    throw PENDING;
  }

  /** The result of a read-only script. One that prints too much or is cut off is `Unknown`. */
  run(script: string, asRoot = this.readsAsRoot): ScriptResult {
    const bounded = `{ (\n${script}\n); printf '${END}%03d' "$?"; } | head -c ${OUTPUT_BYTES}`;
    return this.#ask(bounded, asRoot, ({ stdout, stderr }) => {
      const end = stdout.length - END.length - 3;
      if (end < 0 || stdout.toString('latin1', end, end + END.length) !== END) return unanswered();
      return {
        code: Number(stdout.toString('latin1', end + END.length)),
        stdout: stdout.subarray(0, end),
        stderr,
      };
    });
  }

  /** With the dates as they are on the server now, in place of their placeholders. */
  withToday(text: string): string {
    return fillPlaceholders(text, (words) => this.run(`date ${words}`, false).stdout.toString().trimEnd());
  }

  /** The paths that a read-only `search` prints, each ended by NUL. */
  scan(search: string, cwd: string, asRoot = this.readsAsRoot): Scan {
    return this.#ask(scanScript(search, cwd), asRoot, (result) => readScan(result) ?? unanswered());
  }

  async #lookUp(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    const stats = readLookups(paths, await this.#reader.run(lookupScript(paths)));
    for (const [index, path] of paths.entries()) {
      const stat = stats?.[index];
      const hidden = () => (stats ? cannotFollow(path, 'this account cannot look at it') : unanswered());
      this.#stats.set(path, stat === undefined ? hidden() : stat);
    }
  }

  async #list(folders: string[], deep: boolean): Promise<void> {
    if (folders.length === 0) return;
    const options = `-xdev -mindepth 1 ${deep ? '' : '-maxdepth 1'} -print0`;
    const searches = [];
    for (let at = 0; at < folders.length; at += 200)
      searches.push(
        `${TIMED} find ${folders
          .slice(at, at + 200)
          .map(quote)
          .join(' ')} ${options}`,
      );
    const scan = readScan(await this.#reader.run(scanScript(searches.join(' &&\n'), '/')));
    if (!scan || (!scan.isWhole && !scan.tooMany)) {
      const why = 'Gatehouse could not list everything in it';
      for (const folder of folders) this.#names.set(folder, scan ? cannotFollow(folder, why) : unanswered());
      return;
    }
    this.tooMany ||= scan.tooMany || this.#stats.size > 4 * limits.previewFiles;
    const names = new Map<string, string[]>(folders.map((folder) => [folder, []]));
    for (const [path, stat] of scan.found) {
      const slash = path.lastIndexOf('/');
      this.learn(path, stat);
      names.get(path.slice(0, slash) || '/')?.push(path.slice(slash + 1));
      if (deep && stat.type === 'folder') names.set(path, []);
    }
    for (const [folder, list] of names) if (!this.#names.has(folder)) this.#names.set(folder, list);
  }

  async fetch(): Promise<void> {
    const { paths, folders, trees } = this.#wanted;
    const isInTree = (path: string): boolean =>
      path !== '/' && (trees.has(posix.dirname(path)) || isInTree(posix.dirname(path)));
    const asked = [
      this.#lookUp([...paths]),
      this.#list([...folders], false),
      this.#list(
        [...trees].filter((tree) => !isInTree(tree)),
        true,
      ),
      ...[...this.#questions].map(async ([key, ask]) => this.#answers.set(key, await ask())),
    ];
    for (const wanted of [paths, folders, trees, this.#questions]) wanted.clear();
    await Promise.all(asked);
  }
}
