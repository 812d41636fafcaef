/** Compares `/etc` and the crontabs with a watch's index and copies. */
import { isUtf8 } from 'node:buffer';
import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptResult, ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { diffOf } from '../../files/index.ts';
import type { Noticed } from '../keeping/index.ts';
import { AWK_PATHS, enterWatch, hasRoom, LIST, NO_ROOM, RENEW_SCRIPT } from './mirror.ts';
import { firstFew } from './wording.ts';

/** Room for the lists. One that a full disk has cut short would give a wrong answer. */
const LISTS_BYTES = 8 * 1024 * 1024;
const DIFFS = 12;
const DIFF_BYTES = 64 * 1024;

/**
 * Prints two lines for each path that may differ: that of the index and that of today, either of which may be
 * empty. It writes down which files must be looked at more closely. The text of a file that not everybody may read
 * stays on the server, unless it is a crontab.
 */
const FIND_CANDIDATES = String.raw`${AWK_PATHS}
function candidate(path, new,  old, was, is, copy, hasText) {
  old = before[path]; split(old, was, " "); split(new, is, " ")
  if (was[3] ~ /^d/ && is[1] ~ /^d/ && was[4] == is[2] && was[5] == is[3]) return
  if (isMounted(path)) { print "!" substr(old, length(was[1]) + 1); print new; return }
  print old; print new
  if (was[1] == "-") return
  if (was[1] == ".") folders[was[4] "-" was[5]] = 1
  else if (old != "") { copy = copies "/" was[1] path; print copy > "stat" }
  if (is[1] ~ /^l/) print path > "stat"
  if (was[3] ~ /^-/ && is[1] ~ /^-/ && was[6] == is[4]) print copy "\n" path > "hash"
  if (path == "/etc/passwd" && copy != "") print copy > "accounts"
  hasText = (old == "" || was[3] ~ /^-/) && (new == "" || is[1] ~ /^-/) && was[6] + is[4] <= ${2 * DIFF_BYTES}
  isPrivate = (old != "" && substr(was[3], 8, 1) != "r") || (new != "" && substr(is[1], 8, 1) != "r")
  if (!hasText || (isPrivate && path !~ "^/(var/spool/cron|etc/crontabs)/") || path ~ "^/etc/[a-z]*-$") return
  if ((was[6] == is[4] && was[7] == is[5]) || shown++ >= ${DIFFS}) return
  print path > "shown"
  print (old == "" ? "/dev/null" : copy) "\nmark\n" (new == "" ? "/dev/null" : path) "\nmark" > "texts"
}
BEGIN {
  getline line < "index"; split(line, field, " "); copies = "../../copies/" field[1]
  while ((getline line < "index") > 0 && line != "end") {
    path = pathOf(line)
    if (path == "/") odd[substr(line, 5)]++; else before[path] = line
    if (line ~ /^!/ && path != "/") mounts[path] = 1
  }
  if (line != "end") { damaged = 1; exit }
  print field[1]
}
/^\?/ { odd[$0]--; next }
{
  path = pathOf($0); line = before[path]
  if (!(path in seen) && substr(line, index(line, " ") + 1) != "0 " $0) candidate(path, $0)
  seen[path] = 1
}
END {
  if (damaged) exit 1
  for (path in before) if (!(path in seen)) candidate(path, "")
  for (line in odd) if (odd[line]) { print ""; print line }
  for (line in folders) print line > "folders"
}`;

const ACCOUNTS = String.raw`NR == FNR { old[$1] = $6; next }
$1 in old { delete old[$1]; next }
{ print "new:" $1 ":" $6 }
END { for (name in old) print "gone:" name ":" old[name] }`;

/** The mirror holds no folders of its own, so an empty one with the old mode and owner stands for each. */
const compareScript = (name: string, mark: string) => `${enterWatch(name)}
${LIST}
umask 077
${hasRoom(LISTS_BYTES, 'f')} || exit ${NO_ROOM}
list || exit
for file in stat hash accounts shown texts folders; do : >$file || exit; done
printf ${mark} >mark || exit
printf '%s${mark}' "$watch"
awk ${quote(FIND_CANDIDATES)} listing || exit
each() { [ -s "$1" ] || return 0; file=$1; shift; tr '\\n' '\\0' <"$file" | xargs -0 "$@" 2>/dev/null; }
while read -r kind; do
  [ -d "folder-$kind" ] || mkdir "folder-$kind" && chown "\${kind#*-}" "folder-$kind" &&
    chmod "\${kind%-*}" "folder-$kind" || exit
done <folders
printf ${mark}; each stat stat -c '%n/${mark.slice(1)}%s %Y %N/${mark.slice(1)}'
printf ${mark}; each hash sha256sum
printf ${mark}
read -r copy <accounts && awk -F: ${quote(ACCOUNTS)} "$copy" /etc/passwd | while IFS=: read -r state account home; do
  [ -d "$home" ] && state=$state-home
  printf '%s:%s:%s\\n' "$state" "$account" "$home"
done
printf ${mark}; while IFS= read -r path; do printf '%s\\n' "$path"; done <shown
printf ${mark}; each texts cat
exit 0`;

interface Entry {
  path: string;
  type: Noticed['type'];
  /** The mode, a dash, and the ids of the owner and the group. */
  access: string;
  size: number;
  modified: string;
}

const TYPES: Record<string, Noticed['type']> = { '-': 'file', d: 'folder', l: 'link' };

function entryOf(line: string): Entry | undefined {
  const [, type = '', mode = '', owner = '', size, modified = '', path] =
    /^(.)\S* (\d+) (\S+) (\d+) (\S+) \S+ \S+ (\/.*)$/s.exec(line) ?? [];
  if (path === undefined) return undefined;
  const access = `${mode}-${owner}`;
  return { path, type: TYPES[type] ?? 'other', access, size: Number(size), modified };
}

const linesOf = (text: string) => text.split('\n').slice(0, -1);
const textOf = (latin1: string) => Buffer.from(latin1, 'latin1').toString();
const isText = (latin1: string) => !latin1.includes('\0') && isUtf8(Buffer.from(latin1, 'latin1'));

/** By path: the size, the time, and for a link its quoted target. */
function readStats(text: string, separator: string) {
  const parts = text.split(separator);
  const stats = new Map<string, { size: number; modified: string; target: string | undefined }>();
  for (let at = 0; at + 1 < parts.length; at += 2) {
    const about = parts[at + 1] ?? '';
    const target = / -> (.*)$/s.exec(about)?.[1];
    const [size, modified = ''] = about.split(' ');
    stats.set((parts[at] ?? '').replace(/^\n/, ''), { size: Number(size), modified, target });
  }
  return stats;
}

function readHashes(text: string) {
  const unescaped = (name: string) => name.replace(/\\([\\r])/g, (_, what) => (what === 'r' ? '\r' : '\\'));
  return new Map(
    linesOf(text).map((line) =>
      line.startsWith('\\')
        ? [unescaped(line.slice(67)), line.slice(1, 65)]
        : [line.slice(66), line.slice(0, 64)],
    ),
  );
}

function readDiffs(shown: string, texts: string[]): Map<string, () => string | undefined> {
  const diffAt = (index: number) => {
    const [old = '', now = ''] = texts.slice(2 * index);
    return isText(old) && isText(now) ? diffOf(textOf(old), textOf(now)) : undefined;
  };
  return new Map(linesOf(shown).map((path, index) => [path, () => diffAt(index)]));
}

function homeFolders(accounts: string): string[] {
  return linesOf(textOf(accounts)).flatMap((line) => {
    const [state, account = '', home = ''] = line.split(':');
    if (state === 'new-home' && home !== '/')
      return `The home folder of the account ${account}, ${home}, stays.`;
    if (state !== 'gone' || home.includes('nonexistent')) return [];
    return `The account ${account} comes back without its home folder, ${home}.`;
  });
}

interface Evidence {
  stats: ReturnType<typeof readStats>;
  hashes: Map<string, string>;
}

/** A command that sweeps the whole disk reaches the copies too. BusyBox gives the copy of a link a new time. */
function isIntact(old: Entry, copy: string, { stats }: Evidence) {
  const found = stats.get(copy);
  return found?.size === old.size && (old.type === 'link' || found.modified === old.modified);
}

/** A new time alone is no difference: set-up scripts write many files again as they were. */
function actionOf(old: Entry, now: Entry, copy: string, evidence: Evidence) {
  const { stats, hashes } = evidence;
  const attributes = old.access === now.access ? undefined : 'attributes';
  if (old.type !== now.type) return 'edit';
  if (old.type === 'folder') return attributes;
  if (old.size !== now.size) return 'edit';
  const [was, is] = [copy, now.path].map((path) =>
    old.type === 'link' ? stats.get(path)?.target : hashes.get(path),
  );
  const canCompare = was !== undefined && is !== undefined && isIntact(old, copy, evidence);
  const isSame = canCompare ? was === is : old.modified === now.modified;
  return isSame ? attributes : 'edit';
}

const NOT_KEPT = {
  large: 'Too large to keep, so not put back',
  mounted: 'Mounted from elsewhere, so not put back',
  odd: 'Not put back, because of an unusual name',
  lost: 'Not put back, because the earlier version was not kept',
};

type ChangedFiles = { files: Noticed[]; stays: string[] } | { failure: ScriptResult };

/** Paths are Latin-1 text until they leave this function, so that each byte survives. */
export async function changedFiles(runner: ScriptRunner, name: string): Promise<ChangedFiles> {
  const mark = `m${randomBytes(12).toString('hex')}`;
  const result = await runner.run(compareScript(name, mark));
  if (result.code !== 0) return { failure: result };
  const [watch = '', pairs = '', stats = '', hashes = '', accounts = '', shown = '', ...texts] = result.stdout
    .toString('latin1')
    .split(mark);
  const evidence = { stats: readStats(stats, `/${mark.slice(1)}`), hashes: readHashes(hashes) };
  const diffs = readDiffs(shown, texts);
  const [generation = '', ...lines] = linesOf(pairs);
  const files: Noticed[] = [];
  const left: { why: keyof typeof NOT_KEPT; path: string }[] = [];
  for (let at = 0; at < lines.length; at += 2) {
    const [, layer = '', oldLine = ''] = /^(\S*)(?: \d )?(.*)$/s.exec(lines[at] ?? '') ?? [];
    const [old, now] = [entryOf(oldLine), entryOf(lines[at + 1] ?? '')];
    const entry = old ?? now;
    if (!entry) continue;
    const { path, type } = entry;
    const copy = type === 'folder' ? `folder-${entry.access}` : `../../copies/${generation}/${layer}${path}`;
    const action = old && now ? actionOf(old, now, copy, evidence) : old ? 'delete' : 'create';
    if (!action) continue;
    if (type === 'other') left.push({ why: 'odd', path: 'a name with a line break' });
    else if (layer === '!') left.push({ why: 'mounted', path });
    else if (layer === '-') left.push({ why: 'large', path });
    else if (!isText(path)) left.push({ why: 'odd', path });
    else if (old && type !== 'folder' && !isIntact(old, copy, evidence)) left.push({ why: 'lost', path });
    else {
      const diff = diffs.get(path)?.();
      const bytes = old?.type === 'file' ? old.size : 0;
      const kept = old ? posix.join(textOf(watch), textOf(copy)) : null;
      files.push({ path: textOf(path), action, type, bytes, copy: kept, ...(diff ? { diff } : {}) });
    }
  }
  if (left.some(({ why }) => why === 'lost')) await runner.run(RENEW_SCRIPT);
  const stays = [...Map.groupBy(left, ({ why }) => why)].map(
    ([why, all]) => `${NOT_KEPT[why]}: ${firstFew([...new Set(all.map(({ path }) => textOf(path)))])}.`,
  );
  return {
    files: files.sort((a, b) => (a.path < b.path ? -1 : 1)),
    stays: [...stays, ...homeFolders(accounts)],
  };
}
