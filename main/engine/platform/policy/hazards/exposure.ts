import { hazard, type Hazard } from '../../../../contract/hazards.ts';
import type { Read } from '../inspection/rule.ts';
import { excerpt } from '../wording.ts';
import { HOME, isUnsafeToOpen, MAX_PATH_LENGTH, resolvePath, showPath } from './paths.ts';
import { secretTest } from './secrets.ts';

const MAX_FOLDERS = 16;
const MAX_FOLDER_LENGTH = 512;
/** Comparing a glob with every secret is slow, so a script gets this many comparisons. */
const MAX_WIDE_READS = 2000;
const MAY_MATCH_DEVICES = /^\/[^/]*[*?[]|^\/proc\/(k[^/]*)?[*?[][^/]*$/;
const HOLDS_DEVICES = /^\/(dev|proc|sys(\/kernel(\/debug)?)?)?$/;

/** Follows the working folder through a script, and collects the reads that reach secrets or devices. */
export class Exposure {
  readonly hazards: Hazard[] = [];
  /** Why the reads are not a plain inspection, although none is known to reach a secret. */
  objection: string | undefined;
  /** The files of a search will be looked at before it runs, so only a search for secret files themselves asks. */
  looksAhead = false;
  readonly #isSecret;
  readonly #checked = new Set<string>();
  #wideReads = 0;
  #isLost = false;
  /** The first is where the script is if each `cd` worked and lasted. The others are where else it may be. */
  #folders: string[] = [];

  constructor(ownerPatterns?: readonly string[]) {
    this.#isSecret = secretTest(ownerPatterns);
  }

  get folder(): string {
    return this.#folders[0] ?? HOME;
  }

  startIn(folder = '~'): void {
    this.#folders = [resolvePath(folder)];
  }

  enter(folder = '~'): void {
    const entered = this.#folders.map((from) => resolvePath(folder, from));
    const folders = [...new Set([...entered, ...this.#folders])];
    const likeliest = entered[0] ?? HOME;
    this.#isLost ||= folders.length > MAX_FOLDERS || likeliest.length > MAX_FOLDER_LENGTH;
    if (!this.#isLost) this.#folders = folders;
    else {
      this.objection ??= 'The command changes folder too often to follow.';
      this.#folders = [likeliest.length > MAX_FOLDER_LENGTH ? '/…' : likeliest];
    }
  }

  read(read: Read): void {
    const { path, recursive = false } = read;
    if (path.text.length > MAX_PATH_LENGTH || path.text === '') return;
    const glob = path.kind !== 'literal' && /[*?[]/.test(path.text);
    const isBroad = recursive || /^(\.\/)?\*/.test(path.text);
    for (const folder of isBroad || /^[/~]/.test(path.text) ? [this.folder] : this.#folders) {
      this.#check(read, resolvePath(path.text, folder), glob);
    }
  }

  #check({ path, recursive = false, unshown, selected }: Read, resolved: string, glob: boolean): void {
    const key = [glob, recursive, unshown, selected, resolved].join(' ');
    if (this.#checked.has(key)) return;
    this.#checked.add(key);
    const mayBeDevice =
      (glob && MAY_MATCH_DEVICES.test(resolved)) || (recursive && HOLDS_DEVICES.test(resolved));
    if (isUnsafeToOpen(resolved) || mayBeDevice) {
      this.objection ??= `${excerpt(path.text)} may be or hold a device. Reading one can change something, or never end.`;
    }
    if (unshown) return;
    const shown = showPath(resolved);
    if (selected && this.looksAhead) {
      if (this.#isSecret(resolved, {}))
        this.hazards.push(hazard('secret_file', resolved, `${shown} holds secrets.`));
    } else if ((glob || recursive) && (this.#wideReads += 1 + resolved.length / 100) > MAX_WIDE_READS) {
      this.hazards.push(
        hazard('unchecked', 'patterns', 'Names too many patterns to check them all for secrets.'),
      );
    } else if (!glob && this.#isSecret(resolved, {}))
      this.hazards.push(hazard('secret_file', resolved, `${shown} holds secrets.`));
    else if ((glob || recursive) && this.#isSecret(resolved, { glob, recursive })) {
      this.hazards.push(
        hazard(
          'secret_file',
          resolved,
          `${shown} may ${glob ? 'match' : 'contain'} files that hold secrets.`,
        ),
      );
    }
  }
}
