/** Watches the files that the calls act on, straight from the disk. Nothing here asks Gatehouse. */
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, watch, type FSWatcher } from 'node:fs';
import { join } from 'node:path';

/** Every command and edit adds this line to its file once. */
export const RAN = 'RAN\n';
export const OLD = 'old\n';
/** The last line of the file that all clients edit. */
export const LAST_LINE = 'last line\n';

/** `begun` is a command that has not reached its end. */
export type State = 'old' | 'begun' | 'new' | 'twice' | 'torn';

/** A file's text, a folder's files, or null for nothing. */
export type Content = string | Record<string, string> | null;

/** What a result, or a row of the history, says became of a call. */
export interface Claim {
  /** The status, or `refused`. */
  status: string;
  refusal?: string;
  exitCode?: number;
}

/** One piece of work, with a file of its own or a line of the shared one. */
export interface Deed {
  /** It stands in the path, so cards and rows of the history can be traced to the deed. */
  tag: string;
  tool: string;
  /** As this process reaches it. */
  path: string;
  stateOf: (content: Content) => State;
  needsApproval: boolean;
  /** Its file is in the new state from the start, and must stay so. */
  readsOnly?: boolean;
  /** Its check fails or may be cut off, so the new content may come and go. */
  reversible?: boolean;
  exitCode?: number;
  /** Part of a successful result. */
  prints?: string;
  /** The state at the moment of the owner's yes. */
  approvedAt?: State;
  told?: Claim & { body: string; stateThen: State };
  seen: Set<State>;
  /** The files, by inode and time of birth, in which the new content was seen. */
  versions: Set<string>;
  /** Set when a later deed takes over its file. */
  last?: State;
}

const digest = (content: Content | undefined) =>
  createHash('sha256')
    .update(
      JSON.stringify(content && typeof content === 'object' ? Object.entries(content).sort() : [content]),
    )
    .digest('hex');

/** For a file that may only ever hold one of these. */
export function oneOf(states: { old: Content; new: Content; begun?: Content }): Deed['stateOf'] {
  const known = new Map(Object.entries(states).map(([state, content]) => [digest(content), state as State]));
  return (content) =>
    known.get(digest(content)) ??
    (typeof content === 'string' && content.split(RAN).length > 2 ? 'twice' : 'torn');
}

export function lineOfShared(tag: string): Deed['stateOf'] {
  const whole = new RegExp(`^(deed\\d+x\\n)*${LAST_LINE}$`);
  return (content) => {
    if (typeof content !== 'string' || !whole.test(content)) return 'torn';
    return (['old', 'new'] as const)[content.split(tag).length - 1] ?? 'twice';
  };
}

function contentOf(path: string): Content {
  try {
    if (!lstatSync(path).isDirectory()) return readFileSync(path, 'utf8');
    return Object.fromEntries(
      readdirSync(path).map((name) => [name, readFileSync(join(path, name), 'utf8')]),
    );
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
    throw error;
  }
}

export class Witness {
  readonly deeds: Deed[] = [];
  readonly #byTag = new Map<string, Deed>();
  readonly #byPath = new Map<string, Deed>();
  readonly #watchers: FSWatcher[];

  constructor(folders: string[]) {
    this.#watchers = folders.map((folder) =>
      watch(folder, (_event, name) => {
        const deed = this.#byPath.get(join(folder, name ?? ''));
        if (deed) this.look(deed);
      }),
    );
  }

  /** A deed with the tag of an earlier one, as an undo has, takes over its file. */
  follow(given: Omit<Deed, 'seen' | 'versions'>): Deed {
    const deed = { ...given, seen: new Set<State>(), versions: new Set<string>() };
    const earlier = this.#byTag.get(deed.tag);
    if (earlier) earlier.last = this.look(earlier);
    this.deeds.push(deed);
    this.#byTag.set(deed.tag, deed);
    this.#byPath.set(deed.path, deed);
    return deed;
  }

  /** The deed that a card names. */
  named(text: string): Deed | undefined {
    return this.#byTag.get(tagIn(text) ?? '');
  }

  look(deed: Deed): State {
    if (deed.last) return deed.last;
    // A file that is replaced while it is read counts at the next look.
    const version = versionOf(deed.path);
    const state = deed.stateOf(contentOf(deed.path));
    deed.seen.add(state);
    const isOwn = deed.path.includes(deed.tag);
    if (state === 'new' && isOwn && version === versionOf(deed.path)) deed.versions.add(version);
    return state;
  }

  stop(): void {
    for (const watcher of this.#watchers) watcher.close();
  }
}

function versionOf(path: string): string {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.birthtimeNs}`;
}

export const tagIn = (text: string) => /deed\d+x/.exec(text)?.[0];
