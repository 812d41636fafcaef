/** Fills a new database from a damaged one. Each function tells the owner what came through. */
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { recipeStep } from '../../../contract/recipes.ts';
import { parseCall, sections } from './calls.ts';
import { markForCheck } from './damage.ts';
import { HISTORY_FILE, lastKnownId, RECIPES_FILE, SPARE_FILE } from './data-files.ts';
import { HistoryPruner } from './history-pruner.ts';
import { salvage, type Table } from './salvage.ts';
import { claim } from './seals.ts';
import { SPARE_TABLE } from './spare.ts';

/** More calls than can be made between two savings of the last id. */
const UNSAVED_IDS = 20_000;

const json = (value: unknown): unknown => JSON.parse(String(value));

export function rescueHistory(dataFolder: string, target: DatabaseSync): string {
  const known = lastKnownId(dataFolder);
  const lastId = known + UNSAVED_IDS;
  const changes: Table = { name: 'changes', lastId, check: (row) => [row.record, row.way_back].map(json) };
  const complete = salvage(join(dataFolder, HISTORY_FILE), target, [
    { name: 'calls', lastId, check: parseCall },
    {
      name: 'call_texts',
      lastId,
      check: (row) => [sections.parse(json(row.sections)), row.step && recipeStep.parse(json(row.step))],
    },
    { name: 'long_outputs', lastId },
    changes,
    { name: 'tasks', lastId },
    { name: 'seals', lastId },
    ...['seal_state', 'task_notes', 'task_servers', 'current_tasks', 'loads'].map((name) => ({ name })),
  ]);
  if (!complete.includes('changes'))
    complete.push(...salvage(join(dataFolder, SPARE_FILE), target, [{ ...changes, from: SPARE_TABLE }]));
  // The damage may have been met in the spare.
  markForCheck(join(dataFolder, SPARE_FILE));
  target.exec('INSERT INTO unindexed SELECT id FROM calls WHERE NOT open');

  claim(target, 'rescuedAt', Date.now());

  const pruner = new HistoryPruner(target);
  const [hasCalls, hasChanges] = [complete.includes('calls'), complete.includes('changes')];
  if (!hasCalls || !hasChanges) pruner.noteGapInEveryTask();
  // The newest rows may be among the lost ones.
  pruner.skipIdsTo(Math.max(known, pruner.lastId + 1));
  return [
    hasCalls
      ? 'Every call was copied to a new history, though some details may be missing.'
      : `The calls that could still be read (${pruner.calls}) were copied to a new history. A detached job among the others is no longer followed.`,
    hasChanges
      ? 'Changes can be undone as before.'
      : 'Changes that are no longer listed under Files cannot be undone from here.',
  ].join(' ');
}

export function rescueRecipes(dataFolder: string, target: DatabaseSync): string {
  const tables: Table[] = [
    { name: 'steps', check: (row) => json(row.steps) },
    { name: 'recipes' },
    { name: 'versions', check: (row) => json(row.about) },
  ];
  const complete = salvage(join(dataFolder, RECIPES_FILE), target, tables);
  target.exec('DELETE FROM recipes WHERE key NOT IN (SELECT key FROM versions)');
  return complete.length === tables.length
    ? 'Every recipe was copied to a new file.'
    : 'The recipes that could still be read were copied to a new file. Some of yours may be missing or at an earlier version. If you have exported them, import them again.';
}
