/** Tells the card whether a command's files can be kept. It changes nothing. */
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { PathChange } from '../forecast.ts';
import { BLOCK, MANIFEST_BYTES } from './decide-program.ts';
import { isCrontab, keyOf, parentOf, splitLine, type ToKeep } from './format.ts';
import { decideFunction, obstacleOf, plainObstacle } from './keep.ts';
import { linesText, listsOf, runScript } from './shell.ts';
import { named } from './words.ts';

export interface Room {
  /** What the kept files would hold on the disk. */
  bytes: number;
  /** Why they cannot be kept, as a sentence for the owner. */
  obstacle: string | undefined;
  /** The disk that holds the files is at least nine tenths full. */
  nearlyFull: boolean;
  /** Sentences on what an undo would not bring back, though the files can be kept. */
  stays: string[];
}

/** From this many deleted files on, asking about each one would delay the card. */
const MANY = 1000;

/** `first` is shell text that runs before the decision, and `last` prints one more list after it. */
async function ask(runner: ScriptRunner, what: ToKeep, budgetBytes: number, { first = '', last = '' } = {}) {
  const text = `${decideFunction(runner, what, budgetBytes)}${first}
decide 1
say "$verdict" --; say "$how" | grep -e ^foreign -e ^parted; say --
pick where "$how" | each stat -f -c '%b %f %a' 2>/dev/null; say --
${last}
:`;
  const result = await runScript(runner, undefined, text);
  const [[verdict = ''] = [], notes = [], [disk = ''] = [], more = []] = listsOf(
    result,
    'The files could not be read.',
  );
  const [blocks = 0, free = 0, available = 0] = disk.split(' ').map(Number);
  const replaced = new Set(notes.length > 0 ? what.replaced?.map(keyOf) : []);
  const noted = (word: string) =>
    notes
      .map(splitLine)
      .filter(([key, [why]]) => why === word || (why === `${word}-if-replaced` && replaced.has(key)))
      .map(([key]) => key);
  const room: Room = {
    bytes: Number(verdict.split(' ')[1]),
    obstacle: obstacleOf(verdict, budgetBytes),
    nearlyFull: blocks > 0 && available * 9 <= blocks - free,
    stays: [
      ...named('This account cannot give these back to the same owner and group', noted('foreign')),
      ...named('These come back without their hard links to other files', noted('parted')),
    ],
  };
  return { room, more };
}

/**
 * For a large plain deletion, one file of each folder stands for the others. That holds if all can be linked, the
 * folders have no file that needs a closer look, and twice their size would fit. Otherwise it gives undefined.
 */
async function askByFolder(
  runner: ScriptRunner,
  what: ToKeep,
  budgetBytes: number,
): Promise<Room | undefined> {
  const isBulk = ({ action, type, path }: PathChange) =>
    action === 'delete' && type === 'file' && !isCrontab(path);
  const bulk = what.changes.filter(isBulk);
  const isPlain =
    what.onlyUnlinks && what.alsoKeep.length === 0 && what.changes.every((one) => !one.movedFrom);
  if (!isPlain || bulk.length < MANY) return undefined;
  const folders = [...Map.groupBy(bulk, ({ path }) => path.slice(0, path.lastIndexOf('/'))).values()];
  const [asked, others] = [
    folders.flatMap((files) => files.slice(0, 1)),
    folders.flatMap((files) => files.slice(1)),
  ];
  const bytes = others.reduce((sum, one) => sum + Math.ceil(one.bytes / BLOCK) * BLOCK, 0);
  const noted = others.reduce((sum, { path }) => sum + MANIFEST_BYTES + 4 * Buffer.byteLength(path), 0);
  const unusual = runner.isRoot ? '' : '-o ! -user "$(id -u)" -o ! -group "$(id -g)" -o ! -perm -400';
  const { room, more } = await ask(
    runner,
    { ...what, changes: [...what.changes.filter((one) => !isBulk(one)), ...asked] },
    budgetBytes,
    {
      first: `unlisted='${others.length} ${2 * bytes} ${noted}'`,
      last: `say "$how" | grep -c '^link '
${linesText(asked.map(({ path }) => parentOf(keyOf(path))))} |
  each sh -c 'find "$@" -maxdepth 1 -type f \\( -links +1 ${unusual} \\)' sh 2>&1 | head -n 1`,
    },
  );
  return !room.obstacle && more.join() === String(asked.length)
    ? { ...room, bytes: room.bytes - bytes }
    : undefined;
}

export async function checkRoom(runner: ScriptRunner, what: ToKeep, budgetBytes: number): Promise<Room> {
  const obstacle = plainObstacle(runner, what);
  if (obstacle) return { bytes: 0, obstacle, nearlyFull: false, stays: [] };
  return (await askByFolder(runner, what, budgetBytes)) ?? (await ask(runner, what, budgetBytes)).room;
}
