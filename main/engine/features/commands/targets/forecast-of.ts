/** Puts the outcomes of a command together into one forecast. */
import { limits } from '../../../../contract/limits.ts';
import { excerpt } from '../../../platform/policy/wording.ts';
import type { PathChange } from '../forecast.ts';
import { compareContents, compareCrontabs } from './contents.ts';
import { Differences } from './differences.ts';
import type { Targets } from './targets.ts';
import { disagreement, isSubset, type Outcomes } from './outcomes.ts';
import type { Pass } from './pass.ts';
import { hasPlaceholder, hidePlaceholders, isDated } from './placeholders.ts';

const MAX_SENTENCES = 10;
const AFTER_UNKNOWN = 'The files are listed as they are now. An earlier step may change them first.';

const allChanges = ({ changes, rewritten }: Differences) => [
  ...changes,
  ...rewritten.map(({ change }) => change),
];

/** The paths that a pass has written to, or has named where it could not tell what would be there. */
function touchedPaths({ tree, named }: Pass): string[] {
  const edited = tree.edits.filter(({ kind }) => kind !== 'attributes').map(({ at }) => at.path);
  return [...named, ...tree.missingPaths, ...edited];
}

function unnamedSentences({ tree }: Pass, { unnamed }: Differences): string[] {
  const top = [...tree.datedPaths].find(isDated) ?? unnamed[0]?.path;
  if (top === undefined) return [];
  const moved = unnamed.find(({ path }) => path === top)?.movedFrom;
  const name = excerpt(hidePlaceholders(top), 200);
  return [
    moved
      ? `It moves ${excerpt(moved, 200)} to ${name}, whose full name is known only when it runs.`
      : `It uses ${name}, whose full name is known only when it runs.`,
  ];
}

/** A move is told only where both of its ends are listed, and each near end once. */
function withSoundMoves(changes: PathChange[]): PathChange[] {
  const sources = new Set(
    changes.filter(({ action }) => action === 'delete' || action === 'edit').map(({ path }) => path),
  );
  return changes.map((change) => {
    const { movedFrom, ...rest } = change;
    return movedFrom === undefined || sources.delete(movedFrom) ? change : rest;
  });
}

/** Throws `PENDING` until the server has answered. */
export function forecastOf({ main, others, isTooLong, isCut }: Outcomes): Targets {
  const { tree } = main;
  const { disk } = tree;
  const passes = [main, ...others.map(({ pass }) => pass)];
  const found = new Differences(tree);
  const tooMany = disk.tooMany || allChanges(found).length > limits.previewFiles;
  const compared = tooMany
    ? { changes: found.rewritten.map(({ change }) => change), alsoKeep: [], unknown: [] }
    : compareContents(found, tree);
  const renamed = new Set(found.unnamed.map(({ movedFrom }) => movedFrom));
  const crontabs = compareCrontabs(tree);
  let changes = [...found.changes, ...compared.changes, ...crontabs.changes].filter(
    ({ path, action }) => action !== 'delete' || !renamed.has(path),
  );
  const alsoKeep = new Set([...found.alsoKeep, ...compared.alsoKeep, ...crontabs.alsoKeep]);
  const unknown = passes.flatMap((pass) => [...pass.unknown]);
  unknown.push(...found.unknown, ...compared.unknown, ...unnamedSentences(main, found));
  if (main.blindFrom < tree.edits.length && changes.length > 0) unknown.push(AFTER_UNKNOWN);
  if ((isTooLong && !tooMany) || (isCut && unknown.length === 0))
    unknown.push('This command has too many steps for Gatehouse to follow.');

  const actions = new Map(changes.map(({ path, action }) => [path, action]));
  const keepUnlisted = (path: string) => actions.has(path) || alsoKeep.add(path);
  const isKept = (change: PathChange) => change.action === 'attributes' || change.action === 'edit';
  for (const path of renamed) if (path !== undefined) keepUnlisted(path);
  for (const path of main.named) alsoKeep.add(path);
  for (const path of main.isBlind ? touchedPaths(main) : []) keepUnlisted(path);
  for (const path of [...tree.datedPaths, ...found.unnamed.map((one) => one.path)]) keepUnlisted(path);
  for (const other of others) {
    const { pass, fork } = other;
    const sentence = disagreement(other);
    if (
      pass.editCount === main.editCount &&
      pass.acts.size === main.acts.size &&
      isSubset(pass.acts, main.acts) &&
      !pass.isBlind
    )
      continue;
    const theirs = new Map(
      [...allChanges(new Differences(pass.tree)), ...compareCrontabs(pass.tree).changes].map((change) => [
        change.path,
        change,
      ]),
    );
    for (const path of pass.isBlind ? touchedPaths(pass) : []) keepUnlisted(path);
    for (const change of theirs.values()) {
      const action = actions.get(change.path);
      if (action !== change.action && (action !== 'delete' || isKept(change)) && action !== 'edit')
        alsoKeep.add(change.path);
    }
    if (sentence) unknown.push(sentence);
    if (!sentence || fork.doubt.isLikely || fork.from !== main) continue;
    // Only what happens either way is listed.
    const isSure = ({ path, action }: PathChange) => theirs.get(path)?.action === action && action !== 'edit';
    for (const change of changes) if (!isSure(change)) alsoKeep.add(change.path);
    changes = changes.filter(isSure);
  }

  const services = new Set(main.others.map((effect) => 'name' in effect && effect.name));
  const fallBacks = passes
    .flatMap((pass) => pass.others)
    .filter((effect) => !services.has('name' in effect && effect.name));
  const sentences = [...new Set(unknown.map(hidePlaceholders))];
  const otherWhys = new Set(main.otherSteps.map(({ why }) => why));
  const told = sentences.filter((why, index) => index < MAX_SENTENCES || otherWhys.has(why));
  const more = sentences.length - told.length;
  return {
    source: 'targets',
    changes: withSoundMoves(changes).slice(0, limits.previewFiles),
    alsoKeep: [...new Set([...alsoKeep].map((path) => (isDated(path) ? disk.withToday(path) : path)))].filter(
      (path) => !hasPlaceholder(path),
    ),
    replaced: found.replaced,
    others: [
      ...new Map([...main.others, ...fallBacks].map((effect) => [JSON.stringify(effect), effect])).values(),
    ],
    unknown: more > 0 ? [...told, `There are ${more} more parts that Gatehouse could not follow.`] : told,
    tooMany,
    onlyUnlinks:
      sentences.length === 0 &&
      tree.edits.length > 0 &&
      tree.crontabs.size === 0 &&
      passes.every((pass) => pass.tree.edits.every(({ kind }) => kind === 'removed')),
    usesSudo: passes.some(({ usesSudo }) => usesSudo),
    otherSteps: main.otherSteps,
    read: [...new Set(passes.flatMap((pass) => [...pass.tree.reads]))],
  };
}
