/** rsync's own dry run says which files it picks. Only options that neither write nor start anything are passed to it. */
import { posix } from 'node:path';
import { quote } from '../../../../platform/shell/quote.ts';
import { TIMED, UNKNOWN_CONTENT } from '../content.ts';
import { childPath, isWithin } from '../disk.ts';
import { cannotFollow, unlessPending } from '../errors.ts';
import type { Rule, Step } from '../rule.ts';
import type { Entry, Location } from '../tree.ts';
import { extract, type Member } from './extract.ts';
import { variantOf, withoutFailure } from './variant.ts';

const SELECTING = `-a -r -l -p -t -g -o -c -u --archive --recursive --links --perms --times --group --owner --checksum --update
  --delete --delete-after --delete-before --delete-during --delete-excluded --ignore-existing --size-only --exclude= --include=`;
const OTHERS = `-vqzhinP --partial --info= --verbose --quiet --compress --human-readable --itemize-changes --progress --stats --dry-run
  --remove-source-files`;
const PASSED = new Set(SELECTING.split(/=?\s+|=$/));

const ITEM = /^(\*deleting {2}|[>c.][fdLDS].{9})\|(.+)$/;
const NOTICE = /^(created directory |skipping (non-regular file|directory) |$)/;
const TYPES: Record<string, Member['type']> = { f: 'file', d: 'folder', L: 'link' };
/** Stands in for a folder that an earlier step makes. */
const NOWHERE = '/.gatehouse-nowhere/';

interface Item extends Member {
  /** Its first letter is `>` or `c` for what is written, `.` for what is not, and `*` for what is deleted. */
  code: string;
}

function dryRun(step: Step, paths: string[]): Item[] {
  const options = step.options
    .filter(({ name }) => PASSED.has(name))
    .map(({ name, value }) => quote(/clude$/.test(name) ? `${name}=${value}` : name));
  const { code, stdout } = step.run(
    `${TIMED} rsync --dry-run -ii --out-format='%i|%n' ${options.join(' ')} -- ${paths.map(quote).join(' ')}`,
  );
  const lines = stdout.toString('latin1').split('\n');
  if (code !== 0 || lines.some((line) => !ITEM.test(line) && !NOTICE.test(line)))
    throw step.unknown('its own trial run did not go through');
  return lines.flatMap((line) => {
    const [, code, escaped] = ITEM.exec(line) ?? [];
    if (!code || !escaped) return [];
    const bytes = escaped.replace(/\\#([0-7]{3})/g, (_, octal: string) =>
      String.fromCharCode(parseInt(octal, 8)),
    );
    return [{ code, name: Buffer.from(bytes, 'latin1').toString(), type: TYPES[code.charAt(1)] ?? 'other' }];
  });
}

/** `base` is the folder that the names in the list start from. */
function sourceOf(step: Step, path: string) {
  const isContents = /(^|\/)\.?$/.test(path);
  const at = step.fs.find(path, isContents);
  if (!at || /(^|\/)\.\.$/.test(path)) throw step.unknown(`it may not find ${path}`);
  if (at.entry?.type === 'link' ? at.entry.real?.path !== at.path : !step.fs.isUntouched(at))
    throw cannotFollow(at.path, 'an earlier step changes it before rsync reads it');
  return {
    at,
    isContents,
    base: isContents ? at : at.parent,
    spelled: isContents ? childPath(at.path, '') : at.path,
  };
}

function copy(step: Step, { code, type }: Item, from: Location, to: Location): (() => void) | undefined {
  const { fs } = step;
  const { uid: ownId, groups } = fs.account;
  const keeps = (options: string) => step.has(`-a --archive ${options}`);
  const { mode, uid, gid, mtime, content } = from.entry as Entry;
  const oldMode = to.entry?.type === type ? to.entry.mode : undefined;
  if (/^\... {8}$|^\.. {9}$/.test(code)) return undefined;
  if (type === 'folder') {
    if (!to.entry) fs.makeFolder(to, (mode & 0o777) | 0o700);
  } else if (!code.startsWith('.')) {
    if (to.entry) fs.remove(to);
    if (type === 'link') fs.makeLink(to, content);
    else fs.write(to, fs.read(from), { mode: mode & 0o777 });
  }
  const finish = () => {
    if (ownId === 0 && keeps('-o --owner') && to.entry?.uid !== uid) fs.setAttributes(to, { uid });
    if ((ownId === 0 || groups.includes(gid)) && keeps('-g --group') && to.entry?.gid !== gid)
      fs.setAttributes(to, { gid });
    if (type === 'link') return;
    fs.setAttributes(to, { mode: keeps('-p --perms') ? mode : oldMode });
    if (type === 'file' && keeps('-t --times')) fs.setAttributes(to, { mtime });
  };
  // A folder stays writable until its files are in.
  if (type === 'folder') return finish;
  finish();
  return undefined;
}

function apply(step: Step): void {
  const { fs, operands, has, unknown } = step;
  if (operands.some((path) => /^[^/]*:/.test(path))) throw unknown('it copies to or from another machine');
  step.print(UNKNOWN_CONTENT);
  const destination = operands.at(-1) ?? '';
  if (has('-n --dry-run') || operands.length < 2) {
    step.mayFail();
    return;
  }
  for (const path of operands) unlessPending(() => fs.find(path, true));
  variantOf(step, /rsync +version/);

  const sources = operands.slice(0, -1).map((path) => sourceOf(step, path));
  const [first] = sources;
  const names = new Set(sources.map(({ at }) => at.name));
  if (
    !first ||
    (sources.length > 1 && (names.size < sources.length || sources.some(({ isContents }) => isContents)))
  )
    throw unknown('it merges several folders');
  const isOneFile = sources.length === 1 && first.at.entry?.type !== 'folder' && !destination.endsWith('/');
  const reached = fs.find(destination, true);
  const isRenamed = isOneFile && reached?.entry?.type !== 'folder';
  const target = fs.locate(destination, !isRenamed && reached !== undefined);
  if (
    sources.some(
      ({ at }) =>
        isWithin(target.path, at.path) ||
        (isWithin(at.path, target.path) && step.args.some((arg) => arg.startsWith('--delete'))),
    )
  )
    throw unknown('its source and its destination overlap');
  if (sources.some(({ base }) => base.path === target.path))
    throw unknown('its source and its destination overlap');

  const isFresh =
    !target.entry || (target.entry.type === 'folder' && !target.entry.real && fs.names(target).length === 0);
  if (!isFresh && !fs.isUntouched(target))
    throw cannotFollow(target.path, 'it is a link, or an earlier step changes it');
  const items = dryRun(step, [...sources.map(({ spelled }) => spelled), isFresh ? NOWHERE : target.path]);
  const copied = items.filter(({ code }) => !code.startsWith('*'));
  const deleted = items.filter(({ code }) => code.startsWith('*'));
  const originOf = (name: string) => {
    const { base } = sources.find(({ at }) => at.name === name.split('/')[0]) ?? first;
    const at = fs.locate(posix.join(base.path, name.replace(/\/$/, '')), false);
    if (!at.entry) throw cannotFollow(at.path, 'it changed while Gatehouse was looking');
    return at;
  };

  withoutFailure(step, () => {
    const doomed = (name: string) => fs.locate(posix.join(target.path, name.replace(/\/$/, '')), false);
    unlessPending(() => fs.each(deleted, ({ name }) => doomed(name)));
    fs.each(copied, ({ name }) => originOf(name));
    fs.each(deleted, ({ name }) => fs.remove(doomed(name)));
    // Where it finds one thing to copy, even an empty folder, a new destination is the name of that copy.
    const takesName = isRenamed || (!target.entry && !destination.endsWith('/') && copied.length === 1);
    if (!takesName && !target.entry) {
      if (copied.length === 0) throw unknown('it finds nothing to copy');
      fs.makeFolder(target);
    }
    const members = copied.map((item) => ({
      ...item,
      from: originOf(item.name),
      name: takesName ? target.name : item.name,
    }));
    const finishing: ((() => void) | undefined)[] = [];
    extract(step, takesName ? target.parent : target, members, (item, to) => {
      if (sources.some(({ at }) => isWithin(to.path, at.path)))
        throw unknown('its source and its destination overlap');
      finishing.push(copy(step, item, item.from, to));
    });
    for (const finish of finishing.reverse()) finish?.();
    if (has('--remove-source-files'))
      for (const { type, from } of members) if (type !== 'folder') fs.remove(from);
  });
}

export const RSYNC_RULE: Rule = { programs: 'rsync', options: `${SELECTING} ${OTHERS}`, apply };
