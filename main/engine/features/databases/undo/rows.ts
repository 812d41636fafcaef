/** The undo of changed rows. It puts back only what the write changed, and is itself a change that can be undone. */
import { effectLines, remark, type Effect } from '../../../../contract/effects.ts';
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { Database } from '../../../../contract/settings.ts';
import type { OnConflict } from '../../../../contract/undo.ts';
import { counted, plural } from '../../../../contract/words.ts';
import type { Outcome } from '../../../core/jobs/job.ts';
import { section } from '../../../core/pipeline/card.ts';
import type { ApplyContext, OperationKind } from '../../../core/pipeline/operation-kind.ts';
import type { OperationOf } from '../../../core/plans/plan.ts';
import { namePaths, notInEffect, type UndoContext, type UndoKind } from '../../../core/undo/undo-kind.ts';
import { mayBeInEffect, type Change } from '../../../platform/store/changes.ts';
import { Catalog, dialects } from '../catalog/index.ts';
import { theTriggers, type Table } from '../catalog/table.ts';
import { commitKept, LOST_AT_COMMIT } from '../commit.ts';
import { DatabaseError } from '../connection/driver.ts';
import type { Session } from '../connection/session.ts';
import type { DatabaseDeps } from '../deps.ts';
import { withoutValues } from '../masks.ts';
import { TableRows } from '../rows.ts';
import { notKept } from '../write/forecast.ts';
import { keepRows, keptBatches, roomFor, Tally, type Room } from './kept-rows.ts';
import {
  databaseOf,
  effectsOfTables,
  recordOf,
  reversed,
  rowsUndo,
  type KeptTable,
  type RowsUndo,
} from './record.ts';
import { Restorer } from './restorer.ts';
import { RowList, Steps } from './steps.ts';

interface Restoring {
  change: Change;
  record: RowsUndo;
  database: Database;
  tables: Map<string, Table>;
  onConflict: OnConflict;
  room: Room;
}

declare module '../../../core/plans/plan.ts' {
  interface OperationParams {
    restore_rows: Restoring;
  }
}

const named = ({ count, names }: RowList) =>
  `${counted(count, 'row')} (${namePaths([...new Set(names)], count)})`;
const them = ({ count }: RowList) => plural(count, 'it', 'them');
const changedLater = (list: RowList) =>
  `${named(list)} ${plural(list.count, 'was', 'were')} changed again later`;
const inTheWay = (list: RowList) =>
  `${named(list)} cannot be put back: newer rows depend on ${them(list)} or hold the same unique value, or what ${plural(list.count, 'it points', 'they point')} at is gone`;

function conflict(conflicts: RowList, blocked: RowList): Refusal {
  const list = conflicts.count > 0 ? conflicts : blocked;
  const fact =
    list === conflicts ? `${changedLater(list)}, and undoing would lose that.` : `${inTheWay(list)}.`;
  const or = (text: string) => (list === conflicts ? text : '');
  return new Refusal(
    'conflict',
    {
      owner: `${fact} Nothing was changed. You can skip ${them(list)} and undo the rest${or(`, or replace ${them(list)} and keep a copy`)}.`,
      assistant: `${fact} Nothing was changed. Undo later changes first, or set on_conflict: skip leaves ${them(list)} and undoes the rest${or(', replace overwrites the columns that the change had set and keeps a copy')}.`,
    },
    { conflicts: list.count },
  );
}

const leftOut = (skipped: RowList, blocked: RowList) =>
  [
    skipped.count > 0 && `${changedLater(skipped)}, and stayed so.`,
    blocked.count > 0 && `${inTheWay(blocked)}.`,
  ].filter((one) => one !== false);

/** Those that it sets off to do so much to the tables. */
const triggersFor = (done: KeptTable[], tables: Map<string, Table>) =>
  done.flatMap(({ label, inserted, updated, deleted }) => {
    const rows = { insert: inserted, update: updated, delete: deleted };
    const all = tables.get(label)?.triggers ?? [];
    return all.filter(({ events }) => events.some((event) => rows[event] > 0)).map(({ name }) => name);
  });

const allSkipped = ({ name }: Database, sentences: string[], count: number) =>
  new Refusal('conflict', `${sentences.join(' ')} Nothing else was left to undo.`, {
    database: name,
    skipped: count,
  });

/** A database's error may quote a row's value. */
function failure(error: unknown): never {
  if (!(error instanceof DatabaseError)) throw error;
  throw new Refusal(
    'database_failed',
    `The database said: ${withoutValues(error.message, () => false)}. Nothing was changed.`,
  );
}

async function tablesNow(session: Session, { tables }: RowsUndo): Promise<Map<string, Table>> {
  const [catalog, found] = [new Catalog(session), new Map<string, Table>()];
  for (const kept of tables) {
    const now = await catalog.find(kept);
    const has = ({ name, type }: Table['columns'][number]) =>
      now?.columns.some((one) => one.name === name && one.type === type);
    if (
      !now?.transactional ||
      !kept.columns.every(has) ||
      now.key.join() !== kept.key.join() ||
      now.keyIndex !== kept.keyIndex
    )
      throw new Refusal(
        'conflict',
        `The table ${kept.label} is gone, or its structure was changed since, so the kept rows no longer fit. Nothing was changed.`,
      );
    found.set(kept.label, now);
  }
  return found;
}

async function invert(
  { sessions }: DatabaseDeps,
  record: RowsUndo,
  change: Change,
  context: UndoContext,
): Promise<OperationOf<'restore_rows'>> {
  if (!mayBeInEffect(change)) throw notInEffect(change);
  if (!record.kept)
    throw new Refusal(
      'not_found',
      'There was no room to keep the rows before this undo, so it cannot be taken back. Nothing was changed.',
    );
  const { server, onConflict, tried } = context;
  const reach = { ...context, database: databaseOf(server, record) };
  const tables = await sessions.reading(reach, (session) => tablesNow(session, record));
  const tally = new Tally();
  const { conflicts, blocked } = await sessions.withOwn(reach, async (session) => {
    const steps = new Steps(session, tables, onConflict);
    for (const sql of dialects[session.kind].exactSession) await session.query(sql);
    for await (const { table, pairs } of keptBatches(context.remote, record))
      tally.add({ table, pairs: await steps.for(new TableRows(table, session.kind), pairs, false) });
    return steps;
  });
  const stuck = conflicts.count + blocked.count;
  if (stuck > 0 && onConflict === 'stop') throw conflict(conflicts, blocked);
  const effects: Effect[] = effectsOfTables(reach.database.name, tally.tables, true);
  if (effects.length === 0)
    throw stuck > 0 ? allSkipped(reach.database, leftOut(conflicts, blocked), stuck) : notInEffect(change);
  const found = await roomFor(context);
  const room = { ...found, obstacle: tried?.obstacle ?? found.obstacle };
  const which = `${named(conflicts)}, which ${plural(conflicts.count, 'was', 'were')} changed again later`;
  const triggers = triggersFor(tally.tables, tables);
  return {
    kind: 'restore_rows',
    serverId: server.id,
    params: { change, record, database: reach.database, tables, onConflict, room },
    accounts: [],
    effects: [
      ...effects,
      ...(conflicts.count > 0 ? [remark(`${onConflict === 'skip' ? 'skips' : 'replaces'} ${which}`)] : []),
      ...(blocked.count > 0 ? [remark(`skips ${named(blocked)}, since newer rows are in the way`)] : []),
      ...(triggers.length > 0
        ? [{ kind: 'unknown', hint: `sets off ${theTriggers(triggers)}` } as const]
        : []),
    ],
    hazards: room.obstacle ? [notKept(change.id)] : [],
  };
}

async function restore(
  context: ApplyContext,
  { change: earlier, record, database, tables, onConflict, room }: Restoring,
  session: Session,
): Promise<Outcome> {
  const { job, change, remote } = context;
  await dialects[session.kind].beginUndo(session);
  const restorer = new Restorer(session, tables, onConflict);
  const withAdded = record.tables.filter(({ inserted }) => inserted > 0).map(({ label }) => label);
  const batches = restorer.restore(
    () => keptBatches(remote, record),
    withAdded,
    record.tables.some(({ updated, deleted }) => updated + deleted > 0),
  );
  const tally = new Tally();
  if (room.obstacle) for await (const batch of batches) tally.add(batch);
  const kept = room.obstacle ? undefined : await keepRows(remote, batches, room);
  const { altered } = restorer;
  const { conflicts, blocked } = restorer.steps;
  const skipped = onConflict === 'skip' ? conflicts : new RowList();
  const [skippedCount, effects] = [
    skipped.count + blocked.count,
    effectsOfTables(database.name, kept?.tables ?? tally.tables, true),
  ];
  const left = leftOut(skipped, blocked);
  const isCommitted = await commitKept(context, session, kept, () => {
    if (onConflict === 'stop' && conflicts.count + blocked.count > 0) throw conflict(conflicts, blocked);
    if (effects.length === 0)
      throw skippedCount > 0 ? allSkipped(database, left, skippedCount) : notInEffect(earlier);
    change.begin('rows', {
      ...recordOf(database),
      ...(kept ?? { kept: '', sha256: '', tables: tally.tables }),
      stays: [],
    });
  });
  if (!isCommitted) return LOST_AT_COMMIT;
  change.noteSkipped([...skipped.names, ...blocked.names], skippedCount);
  change.settle('applied', true);
  if (!kept) change.forgetUndo();
  job.update({ effects });
  const stays = record.stays.map(
    (sentence) => `Not taken back: ${sentence.charAt(0).toLowerCase()}${sentence.slice(1)}`,
  );
  const triggers = triggersFor(kept?.tables ?? tally.tables, tables);
  const notes = [
    ...left,
    ...(triggers.length > 0
      ? [`The undo set off ${theTriggers(triggers)}, and Gatehouse cannot see what that did.`]
      : []),
    ...(altered.size > 0
      ? [`The database did not take the old value of ${[...altered].join(', ')}; a trigger may set it.`]
      : []),
    ...stays,
  ].join(' ');
  const verdict =
    skippedCount > 0
      ? `Undone in part: ${earlier.id} stays in effect for the skipped rows, and can be undone again.`
      : altered.size > 0
        ? 'Undone, but not exactly.'
        : 'Undone.';
  return {
    status: 'done',
    headers: {
      undid: earlier.id,
      database: database.name,
      rows: effects.reduce((sum, { rows }) => sum + rows, 0),
      skipped: skippedCount || undefined,
      undo: job.record.operation?.undo,
    },
    text: [verdict, ...effectLines(effects).map((line) => `- ${line}`), notes].filter(Boolean).join('\n'),
    ...(notes && { forOwner: notes }),
  };
}

export const restoreRowsKind = ({ sessions, masker }: DatabaseDeps): OperationKind<'restore_rows'> => ({
  describe: ({ params: { change, record, room, tables } }) => ({
    title: `Undo "${masker.summarise(change.title)}"`,
    sections: [],
    findings: {
      sources: ['database'],
      sections: section('Does not come back', 'list', record.stays.join('\n')),
      recorded: [],
    },
    change: {
      done: `Undid ${change.id}: ${change.title}`,
      undo: room.obstacle
        ? 'none'
        : [...tables.values()].some(({ triggers }) => triggers.length > 0)
          ? 'partial'
          : 'full',
      undoText: room.obstacle ?? `Gatehouse keeps the rows as they are now, for ${limits.backupDays} days.`,
    },
  }),
  apply: ({ params }, context) =>
    sessions
      .withOwn({ ...context, database: params.database }, (session) => restore(context, params, session))
      .catch(failure),
});

export const rowsUndoKind = (deps: DatabaseDeps): UndoKind<RowsUndo> => ({
  schema: rowsUndo,
  invert: (record, change, context) => invert(deps, record, change, context).catch(failure),
  preview({ database, tables }) {
    const effects = effectsOfTables(database, tables.map(reversed), true);
    return { accounts: [], effects, hazards: [], sections: section('Database', 'text', database) };
  },
});
