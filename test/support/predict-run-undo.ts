/** The whole life of one file command on this machine, checked against snapshots of the real files. */
import { lstatSync } from 'node:fs';
import { expect } from 'vitest';
import * as keeping from '../../main/engine/features/commands/keeping/index.ts';
import { differences, snapshot, type Difference, type Snapshot, type State } from './generated-trees.ts';
import type { LocalRunner } from './local-runner.ts';
import { preview } from './previews.ts';

const BUDGET = 2 ** 30;

const lines = (changes: Difference[]) =>
  changes.map(({ path, action, type, bytes }) => JSON.stringify([path, action, type, bytes])).sort();

const withoutTime = (state: State | undefined) => JSON.stringify({ ...state, modified: 0, names: 0 });

const timeOf = ({ path }: Difference) => lstatSync(path, { throwIfNoEntry: false })?.mtimeMs;

const contentsOf = (all: Snapshot) =>
  Object.entries(all).map(([path, { type, content }]) => [path, type, content]);

/** Only root and a file's owner may set its time. */
const withoutForeignTimes = (all: Snapshot, { isRoot, facts }: LocalRunner) =>
  Object.fromEntries(
    Object.entries(all).map(([path, state]) => [
      path,
      isRoot || state.owner.startsWith(`${facts.uid}:`) ? state : { ...state, modified: 0 },
    ]),
  );

/**
 * Watches all that is below `top`. A command that is not fully known is not run, and `unknown` says why.
 * `stays` is what the card says will not come back, and `undone` counts the paths that changed and were put back.
 */
export async function predictRunAndUndo(runner: LocalRunner, script: string, cwd: string, top: string) {
  const before = snapshot(top);
  const forecast = await preview(runner, script, { cwd });
  expect(snapshot(top), 'the tree after the prediction').toEqual(before);
  const result = { forecast, unknown: forecast.unknown[0], stays: [] as string[], undone: 0 };
  if (result.unknown) return result;
  const named = [...forecast.changes.map(({ path }) => path), ...forecast.alsoKeep];
  expect(
    named.filter((path) => !path.startsWith(`${top}/`)),
    'paths outside the scratch folder',
  ).toEqual([]);
  // An ordinary account cannot keep all that it can destroy. It is told so before anything runs.
  const { obstacle, stays } = await keeping.checkRoom(runner, forecast, BUDGET);
  if (runner.isRoot) expect([obstacle ?? [], stays].flat(), 'what root cannot keep').toEqual([]);

  const name = keeping.newKeptName();
  if (!obstacle) await keeping.keep(runner, name, forecast, BUDGET);
  // A snapshot has no times of folders, since they change with each entry. `touch` sets one on purpose.
  const folders = forecast.changes.filter(({ action, type }) => action === 'attributes' && type === 'folder');
  const times = folders.map(timeOf);
  runner.execute(script, { cwd });
  const after = snapshot(top);
  // A file that is written again with the same bytes only gets a new time, and is named as one to keep.
  const isRewritten = ({ path }: Difference) =>
    forecast.alsoKeep.includes(path) &&
    !forecast.changes.some((change) => change.path === path) &&
    withoutTime(before[path]) === withoutTime(after[path]);
  const different = differences(before, after);
  const touched = folders.filter(
    (folder, index) => timeOf(folder) !== times[index] && !different.some(({ path }) => path === folder.path),
  );
  const real = lines([...different.filter((one) => !isRewritten(one)), ...touched]);
  expect(lines(forecast.changes), 'the prediction').toEqual(real);
  if (obstacle) return result;

  expect(lines((await keeping.compare(runner, name, forecast)).changes), 'the comparison').toEqual(real);
  const plan = await keeping.planRestore(runner, name, 'stop');
  expect(plan.conflicts, 'the conflicts').toEqual([]);
  if (stays.length === 0) expect(plan.stays, 'what cannot come back').toEqual([]);
  await keeping.restore(runner, plan);
  // The card has said that this account cannot give back an owner or a hard link.
  const promised = stays.length > 0 ? contentsOf : (all: Snapshot) => withoutForeignTimes(all, runner);
  expect(promised(snapshot(top)), 'the tree after the undo').toEqual(promised(before));
  return { ...result, stays, undone: stays.length > 0 ? 0 : real.length };
}
