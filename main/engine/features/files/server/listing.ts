import picomatch from 'picomatch';
import { exclusion, withParents } from '../../../../contract/exclude.ts';
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { FileEntry } from '../../../../contract/views.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { kindOf } from '../path-state.ts';
import * as sftp from '../sftp/contents.ts';
import { fileError } from './errors.ts';
import { octal, statCommands } from './shell-functions.ts';

const NAME_BYTES = 12 * 1024 * 1024;

export function readDetails(text: string): FileEntry[] {
  return [...text.matchAll(/([0-9a-fA-F]+)\/(\d+)\/(-?\d+)\/([^/]*)\/(.+?)\/\/\n/gs)].map(
    ([, raw = '', size, time, owner = '', name = '']) => ({
      name: name.replace(/^\.\//, ''),
      kind: kindOf(parseInt(raw, 16)),
      size: Number(size),
      mode: octal(parseInt(raw, 16) & 0o7777),
      owner,
      mtimeMs: Number(time) * 1000,
      target: null,
    }),
  );
}

/** What is in an excluded folder is excluded too. */
export function excludeMatcher(patterns: string[]): (relative: string) => boolean {
  const matches = exclusion(patterns, picomatch);
  return (relative) => patterns.length > 0 && withParents(relative).some(matches);
}

/** The patterns that find and every tar read as `excluding` does, so that the server can skip those itself. */
export function portablePatterns(patterns: string[]): string[] {
  return patterns
    .map((pattern) => pattern.replace(/\/+$/, ''))
    .filter((pattern) => /^\*?[\w.-]*\w$/.test(pattern));
}

/** `find`, from the current folder, up to its action. */
export function findCommand(pruned: string[], recursive = true): string {
  const prunes = pruned.map((name) => `-name ${quote(name)} -prune -o`);
  return ['find . -mindepth 1', recursive ? '' : '-maxdepth 1', ...prunes].join(' ');
}

/** In order of their paths, with all that is in a folder straight after it. */
export function parentsFirst<Thing>(things: Thing[], pathOf: (thing: Thing) => string): Thing[] {
  return things
    .map((thing) => ({ thing, key: pathOf(thing).replaceAll('/', '\0') }))
    .sort((one, other) => (one.key < other.key ? -1 : 1))
    .map(({ thing }) => thing);
}

export interface Listing {
  /** Sorted, parents first, with names relative to the folder. */
  entries: FileEntry[];
  truncated: boolean;
  /** What the server could not list. */
  errors: string;
}

interface ListOptions {
  recursive: boolean;
  hidden: boolean;
  exclude?: string[];
}

async function listByScript(remote: Remote, folder: string, options: ListOptions): Promise<Listing> {
  const pruned = [...(options.hidden ? [] : ['.*']), ...portablePatterns(options.exclude ?? [])];
  const describe = `[ $# = 0 ] && exit; printf 'S\\0'; ${statCommands(remote.facts).details} "$@"; printf '\\0'
for path; do [ ! -L "$path" ] || { printf 'L\\0%s\\0' "$path"; readlink "$path"; printf '\\0'; }; done`;
  const script = `cd ${quote(folder)} && [ -r . ] || { echo 'Permission denied' >&2; exit 1; }
${findCommand(pruned, options.recursive)} -print0 | head -c ${NAME_BYTES} | xargs -0 sh -c ${quote(describe)} sh`;
  const { code, stdout, stderr } = await query(remote.host, remote.access, script);
  if (code !== 0) throw fileError(remote, `${folder} cannot be listed`, stderr);

  const found = new Map<string, FileEntry>();
  const fields = stdout.toString().split('\0').values();
  const next = () => fields.next().value ?? '';
  let nameBytes = 0;
  for (const tag of fields) {
    for (const entry of tag === 'S' ? readDetails(next()) : []) {
      found.set(entry.name, entry);
      nameBytes += Buffer.byteLength(entry.name) + 3;
    }
    if (tag !== 'L') continue;
    const [link, target] = [found.get(next().slice(2)), next().slice(0, -1)];
    if (link) link.target = target;
  }
  return {
    entries: [...found.values()],
    truncated: nameBytes > NAME_BYTES - 65_536,
    // An entry that was removed during the listing is no error.
    errors: stderr.replace(/^.*No such file or directory$/gm, '').trim(),
  };
}

export async function list(remote: Remote, folder: string, options: ListOptions): Promise<Listing> {
  const isExcluded = excludeMatcher(options.exclude ?? []);
  const skips = (name: string) => isExcluded(name) || (!options.hidden && /(^|\/)\./.test(name));
  const found = remote.facts.sftpOnly
    ? { ...(await sftp.list(remote, folder, options.recursive, skips)), truncated: false }
    : await listByScript(remote, folder, options);
  const entries = parentsFirst(
    found.entries.filter((entry) => !isExcluded(entry.name)),
    (entry) => entry.name,
  );
  return {
    entries: entries.slice(0, limits.folderEntries),
    truncated: found.truncated || entries.length > limits.folderEntries,
    errors: found.errors,
  };
}

/** All of a folder, or a refusal: a transfer must not work from half a list. */
export async function listWhole(remote: Remote, folder: string, exclude: string[]): Promise<FileEntry[]> {
  const { entries, truncated, errors } = await list(remote, folder, {
    recursive: true,
    hidden: true,
    exclude,
  });
  if (truncated) {
    throw new Refusal('limit_exceeded', {
      owner: `${folder} holds more than ${limits.folderEntries.toLocaleString('en')} files and folders, which is too many for one transfer. Transfer its subfolders one by one.`,
      assistant: `${folder} holds more than ${limits.folderEntries} entries. Use exclude, or take its parts one by one.`,
    });
  }
  if (errors) throw fileError(remote, `Part of ${folder} cannot be listed`, errors);
  return entries;
}
