/** Turns the steps of an undo into one script. The order is such that a cut at any line loses nothing. */
import { createHash } from 'node:crypto';
import { quote } from '../../../platform/shell/quote.ts';
import { batches, inGroups } from '../../files/index.ts';
import { foldersAbove, parentOf, pathOf, sameAccess, type Key, type State } from './format.ts';
import type { Layout } from './layout.ts';
import { canOwn, linesText, type Account } from './shell.ts';
import type { Step } from './steps.ts';
import type { Survey } from './survey.ts';

const absolute = (key: Key) => quote(pathOf(key));
const relative = (key: Key) => quote(`.${pathOf(key)}`);
const nameOf = (key: Key) => pathOf(key).slice(pathOf(key).lastIndexOf('/') + 1);
const local = (key: Key) => quote(`./${nameOf(key)}`);
const keyIn = (step: Step) => step.entry.key;
const modeOf = ({ mode }: State) => mode.toString(8).padStart(5, '0');
const kept = ({ entry, by }: Step) => `"$set"/${quote(entry.part)}/${by === 'copy' ? 'files' : 'links'}`;

/** For each folder: enters it, and runs the commands for its steps. */
const inFolders = (steps: Step[], commands: (steps: Step[], folder: Key) => string[]) =>
  [...Map.groupBy(steps, (step) => parentOf(keyIn(step)))].flatMap(([folder, some]) => {
    const lines = commands(some, folder);
    return lines.length > 0 ? [`enter ${absolute(folder)}`, ...lines] : [];
  });

/** One call for all the steps that have the same command. */
const calls = (
  steps: Step[],
  command: (step: Step) => string | false | undefined,
  word: (key: Key) => string,
) =>
  [...Map.groupBy(steps, command)].flatMap(([start, some]) =>
    start ? batches(some).map((few) => `${start} ${few.map(keyIn).map(word).join(' ')} || exit`) : [],
  );

/** The entries of a folder come before that folder, and so do all the steps beside them. */
const deepestFirst = (steps: Step[]) =>
  [...Map.groupBy(steps, (step) => parentOf(keyIn(step)))]
    .sort(([a], [b]) => (a < b ? 1 : -1))
    .flatMap(([, some]) => some);

/** `has` is the state that a path has by then, where that is known. */
function attributeLines(
  steps: Step[],
  account: Account,
  word: (key: Key) => string,
  has: (step: Step) => State | undefined,
) {
  const needing = (command: (before: State, now: State | undefined, step: Step) => string | false) =>
    calls(steps, (step) => step.entry.before && command(step.entry.before, has(step), step), word);
  const ownerDiffers = (before: State, now?: State) => before.uid !== now?.uid || before.gid !== now.gid;
  return [
    ...needing(
      (before, now) =>
        ownerDiffers(before, now) && canOwn(account, before) && `chown -h ${before.uid}:${before.gid}`,
    ),
    ...needing(
      (before, now) => before.type !== 'link' && !sameAccess(before, now) && `set_mode ${modeOf(before)}`,
    ),
    ...needing((before, now, { time }) => time && before.mtime !== now?.mtime && `set_time ${before.mtime}`),
  ];
}

function stageLines(layout: Layout, view: Survey): string[] {
  return layout.stages.flatMap(({ folder, steps }, number) => {
    const each = (some: Step[]) => linesText(some.map(keyIn));
    const folders = steps.filter(({ by }) => by === 'folder');
    const needed = new Set([...folders.map(keyIn), ...steps.map((step) => parentOf(keyIn(step)))]);
    const copies = steps.filter(
      (step) => step.by === 'copy' || (step.by === 'link' && !layout.linked.has(step)),
    );
    const fetch = (some: Step[], command: string) =>
      [...Map.groupBy(some, kept)].map(
        ([tree, few]) => `(cd ${tree} && ${each(few)} | each ${command} --parents -t "$held/") || exit`,
      );
    const mates = steps.flatMap((step) => {
      const mate = layout.mates.get(step);
      if (!mate) return [];
      const [from, to] = [mate.inode ? absolute(mate.key) : relative(mate.key), relative(keyIn(step))];
      const check = mate.inode ? `; [ "$(stat -c %i ${to})" = ${quote(mate.inode)} ] || changed ${from}` : '';
      return `[ ${from} -ef ${to} ] || ln -f ${from} ${to} || exit${check}`;
    });
    const unknown = (some: Step[]) => inGroups(attributeLines(some, view.account, relative, () => undefined));
    const archived = folders.filter(({ entry }) => entry.part === '.' && entry.role.name !== 'also');
    return [
      `new_stage ${absolute(folder)} ${number}; use_stage ${absolute(folder)}`,
      `${linesText([...needed])} | each mkdir -p || exit`,
      ...fetch(copies, '$copy'),
      ...fetch(
        steps.filter((step) => layout.linked.has(step)),
        'cp -Pl',
      ),
      // BusyBox's cp gives a link a new time.
      `[ -n "$gnu" ] || { :\n${unknown(copies.filter(({ entry }) => entry.before?.type === 'link'))}\n}`,
      ...attributeLines(copies, view.account, relative, (step) => {
        const source = (step.by === 'copy' ? view.copies : view.links).get(keyIn(step));
        return source && { ...source, mtime: step.entry.before?.mtime ?? '' };
      }),
      ...mates,
      archived.length > 0
        ? `[ -e "$set/folders.tar" ] && ${each(archived)} | unpack_folders 2>/dev/null || { :\n${unknown(archived.toReversed())}\n}`
        : '',
      unknown(folders.filter((step) => step.entry.part !== '.' || step.entry.role.name === 'also').reverse()),
      ...calls(
        folders,
        (step) => layout.opened.has(step) && view.account.uid !== 0 && 'chmod u+rwx',
        relative,
      ),
    ];
  });
}

/** The last look before anything is written, after the stages have taken their time. */
function checkLine(steps: Step[]): string {
  const lines = new Map(steps.map((step) => [keyIn(step), `edit ${keyIn(step)}`]));
  for (const key of new Set([...lines.keys()].map(parentOf)))
    for (const folder of [key, ...foldersAbove(key)])
      if (!lines.has(folder)) lines.set(folder, `above ${folder}`);
  const stamps = steps.map(({ now }) => `=${now?.stamp ?? ''}\n`).join('');
  const list = linesText([...lines.keys()].sort().map((key) => lines.get(key) ?? ''));
  return `unchanged "$(${list})" ${createHash('sha256').update(stamps).digest('hex')}`;
}

const removeLines = (steps: Step[]) =>
  inFolders(deepestFirst(steps), (some) =>
    calls(some, ({ now }) => (now?.type === 'folder' ? 'rmdir' : 'rm -f'), local),
  );

function moveLines(round: Step[], option: (step: Step) => string): string[] {
  return [...Map.groupBy(round, ({ entry }) => parentOf(entry.role.to ?? ''))].flatMap(([from, steps]) => [
    `hold ${absolute(from)}`,
    ...inFolders(steps, (some) => {
      const renamed = ({ entry }: Step) => nameOf(entry.key) !== nameOf(entry.role.to ?? '');
      return [
        ...calls(some, (step) => !renamed(step) && `put ${option(step)} .`, local),
        ...some
          .filter(renamed)
          .map((step) => `put_as ${option(step)} ${local(step.entry.role.to ?? '')} ${local(keyIn(step))}`),
      ];
    }),
  ]);
}

function rewriteLines(step: Step, account: Account): string[] {
  const { key, before } = step.entry;
  if (!before || !step.now) return [];
  const copy = `${kept(step)}/${relative(key)}`;
  const attributes = [
    ...(canOwn(account, before) ? [`chown ${before.uid}:${before.gid} "$file"`] : []),
    `chmod ${modeOf(before)} "$file"`,
    `touch -c -r ${copy} "$file"`,
  ];
  const owns = account.uid === 0 || account.uid === step.now.uid;
  return [
    `rewrite ${copy} ${local(key)} ${quote(step.now.inode)}`,
    ...(owns ? [`${attributes.join(' && ')} || exit`] : []),
  ];
}

export function restoreScript(steps: Step[], layout: Layout, view: Survey): string {
  const { account } = view;
  const option = (step: Step) => (layout.replacing.has(step) ? '-f' : '-n');
  const place = (wanted: (step: Step) => boolean) =>
    layout.stages.flatMap(({ folder, tops }) => {
      const put = (some: Step[], above: Key) =>
        calls(some, (step) => `put ${option(step)} ${relative(above)}`, local);
      const lines = inFolders(tops.filter(wanted), put);
      return lines.length > 0 ? [`use_stage ${absolute(folder)}`, ...lines] : [];
    });
  const lines = [
    ...stageLines(layout, view),
    checkLine(steps.filter(({ by }) => by !== 'attributes')),
    'say begun',
    ...inFolders(layout.unlocked, (some) => calls(some, () => 'set_mode u+rwx', local)),
    ...removeLines(layout.clearFirst),
    ...place(({ by }) => by === 'folder'),
    ...layout.moves.flatMap((round) => moveLines(round, option)),
    ...inFolders(layout.rewrites, (some) => some.flatMap((step) => rewriteLines(step, account))),
    ...place(({ by }) => by !== 'folder'),
    ...removeLines(layout.removeLast),
    ...inFolders(deepestFirst([...layout.attributes.keys()]), (some) =>
      attributeLines(some, account, local, (step) => layout.attributes.get(step)),
    ),
  ];
  return inGroups(lines.filter(Boolean));
}
