/** Puts changes to paths in the owner's words: a few effects, with the lists and the diffs behind them. */
import type { Effect, EffectOf } from '../../../contract/effects.ts';
import { oneLine } from '../../../contract/result.ts';
import type { Section } from '../../../contract/views.ts';
import { counted, sizeInWords } from '../../../contract/words.ts';
import { firstLines } from '../../core/pipeline/card.ts';
import type { Findings } from '../../core/plans/plan.ts';
import type { PathChange } from './forecast.ts';

type Action = EffectOf<'files'>['action'];
type Entry = PathChange & { to?: string };
type TextOf = (change: PathChange) => string | undefined;

/** Up to so many paths of one action are named one by one, and so many places are told apart. */
const NAMED = 3;
const OPEN_DIFFS = 2;
const RECORDED_LINES = 2000;

/** Each follows "The 27 files", and reads as well before the run as after it. */
const HEADINGS: Record<Action, string> = {
  delete: 'that it deletes',
  edit: 'that it changes',
  move: 'that it moves',
  create: 'that it creates',
  attributes: 'whose permissions, owner or date it changes',
};

const nameOf = (path: string) =>
  oneLine(path).replace(/^(crontab:|\/var\/spool\/cron\/crontabs\/)/, 'the scheduled jobs (crontab) of ');

/** The two ends of a move count as one, and a file that it overwrites is changed as well. */
function byAction(changes: readonly PathChange[]): [Action, Entry[]][] {
  const targets = new Map(changes.flatMap(({ movedFrom, path }) => (movedFrom ? [[movedFrom, path]] : [])));
  const groups: Record<Action, Entry[]> = { delete: [], edit: [], move: [], create: [], attributes: [] };
  const listed = new Set(changes.map(({ path }) => path));
  for (const change of changes) {
    const to = targets.get(change.path);
    if (to !== undefined) groups.move.push({ ...change, to });
    const isMoved =
      change.action === 'delete'
        ? to !== undefined
        : change.action === 'create' && listed.has(change.movedFrom ?? '');
    if (!isMoved) groups[change.action].push(change);
  }
  return (['delete', 'edit', 'move', 'create', 'attributes'] as const).flatMap(
    (action): [Action, Entry[]][] => (groups[action].length > 0 ? [[action, groups[action]]] : []),
  );
}

function commonFolder(paths: string[]): string {
  let common = paths[0] ?? '/';
  for (const path of paths) {
    while (common && path !== common && !path.startsWith(`${common}/`))
      common = common.slice(0, Math.max(0, common.lastIndexOf('/')));
  }
  return common || '/';
}

const comeBack = (action: Action, entries: Entry[]) =>
  (action === 'create' || action === 'edit') && entries.every(({ back }) => back);

function effectOf(action: Action, entries: Entry[], count: EffectOf<'files'>['count']): Effect {
  const folders = entries.filter(({ type }) => type === 'folder').length;
  const common = commonFolder(entries.map(({ path }) => path));
  const single = entries.length === 1;
  const whole = !single && entries.some(({ path, type }) => path === common && type === 'folder');
  const [attribute, ...otherAttributes] = new Set(entries.map((entry) => entry.attribute));
  return {
    kind: 'files',
    action,
    path: nameOf(common),
    single,
    ...(whole && { whole }),
    ...(attribute && otherAttributes.length === 0 && { attribute }),
    ...(comeBack(action, entries) && { back: true }),
    ...(action === 'move' && { to: nameOf(commonFolder(entries.map(({ to = '' }) => to))) }),
    files: entries.length - folders,
    folders,
    bytes: entries.reduce((sum, { bytes }) => sum + bytes, 0),
    ...(count && { count }),
  };
}

/** "In /" would say nothing, so changes in a few distant places get a line for each. */
function placesOf(entries: Entry[]): Entry[][] {
  if (entries.length <= NAMED) return entries.map((entry) => [entry]);
  const common = commonFolder(entries.map(({ path }) => path));
  if (!['/', '/var', '/usr'].includes(common)) return [entries];
  const groupsAt = (depth: number) => [
    ...Map.groupBy(entries, ({ path }) => path.split('/', depth + 1).join('/')).values(),
  ];
  return [2, 1].map(groupsAt).find((groups) => groups.length <= NAMED) ?? [entries];
}

export const effectsOf = (changes: readonly PathChange[], count?: EffectOf<'files'>['count']): Effect[] =>
  byAction(changes).flatMap(([action, entries]) =>
    placesOf(entries).map((place) => effectOf(action, place, count)),
  );

const byPath = (one: PathChange, other: PathChange) => (one.path < other.path ? -1 : 1);

function lineOf({ path, type, bytes, to, action }: Entry): string {
  const size = type === 'file' && action === 'delete' ? ` (${sizeInWords(bytes)})` : '';
  return `${nameOf(path)}${type === 'folder' ? '/' : ''}${to === undefined ? size : ` → ${nameOf(to)}`}`;
}

function amountOf(entries: Entry[]): string {
  const folders = entries.filter(({ type }) => type === 'folder').length;
  if (folders === entries.length) return counted(folders, 'folder');
  return counted(entries.length, 'file') + (folders > 0 ? ' and folders' : '');
}

export interface Secrecy {
  mask: (text: string) => string;
  isSecret: (path: string) => boolean;
}

/** Some secrets are recognised only at the start of a line, where a diff has its marks. */
function maskDiff(diff: string, { mask }: Secrecy): string | undefined {
  const lines = diff.split('\n');
  const masked = mask(lines.map((line) => line.slice(1)).join('\n')).split('\n');
  return masked.length === lines.length
    ? lines.map((line, index) => line.slice(0, 1) + (masked[index] ?? '')).join('\n')
    : undefined;
}

export function sectionsOf(
  changes: readonly PathChange[],
  secrecy: Secrecy,
): Pick<Findings, 'sections' | 'recorded'> {
  const lists = byAction(changes)
    .filter(([, entries]) => entries.length > NAMED)
    .map(([action, entries]): Section => ({
      label: `The ${amountOf(entries)} ${comeBack(action, entries) ? 'that it restores' : HEADINGS[action]}`,
      kind: 'list',
      text: entries.toSorted(byPath).map(lineOf).join('\n'),
      folded: true,
    }));
  const withDiff = changes.filter(({ diff }) => diff).sort(byPath);
  const edits = withDiff.filter(({ action }) => action !== 'create');
  const created = withDiff.filter(({ action }) => action === 'create');
  const diffs = (some: PathChange[], folded: boolean, textOf: TextOf) =>
    some.flatMap((change): Section[] => {
      const text = textOf(change);
      const label = `${change.action === 'create' ? 'Content of' : 'Changes to'} ${nameOf(change.path)}`;
      return text ? [{ label, kind: 'diff', text, ...(folded && { folded }) }] : [];
    });
  // What is overwritten matters most, and an archive's new files would bury it.
  const inOrder = (textOf: TextOf, shownLists: Section[]) => [
    ...diffs(edits, edits.length > OPEN_DIFFS, textOf),
    ...shownLists,
    ...diffs(created, withDiff.length > OPEN_DIFFS, textOf),
  ];
  return {
    sections: inOrder(({ diff }) => diff, lists),
    recorded: inOrder(
      ({ path, diff = '' }) => (secrecy.isSecret(path) ? undefined : maskDiff(diff, secrecy)),
      lists.map((list) => ({ ...list, text: firstLines(list.text, RECORDED_LINES) })),
    ),
  };
}
