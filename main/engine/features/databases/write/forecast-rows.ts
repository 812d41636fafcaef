/** The forecast of an INSERT, an UPDATE or a DELETE. */
import { remark, type Effect } from '../../../../contract/effects.ts';
import { hazard, type Hazard } from '../../../../contract/hazards.ts';
import { limits } from '../../../../contract/limits.ts';
import { tableText } from '../../../../contract/table-text.ts';
import type { Section } from '../../../../contract/views.ts';
import { counted } from '../../../../contract/words.ts';
import type { PlanContext } from '../../../core/pipeline/tool.ts';
import { hasMoreRows } from '../../../core/plans/decide.ts';
import { doubtfulCalls } from '../../../platform/sql/index.ts';
import { Catalog } from '../catalog/index.ts';
import { theTriggers } from '../catalog/table.ts';
import { DatabaseError } from '../connection/driver.ts';
import type { Session } from '../connection/session.ts';
import type { DatabaseDeps, Request } from '../deps.ts';
import { maskerFor } from '../masks.ts';
import { roomFor } from '../undo/kept-rows.ts';
import { Counter, Uncounted, type Counted } from './count.ts';
import { notKept, type Forecast } from './forecast.ts';
import { canFindKeys } from './keys.ts';
import { cellsOfSample, sampleOf, type Sample } from './samples.ts';
import { linksOf, obstacleTo, targetsOf, type RowShape, type Target } from './targets.ts';

/** A change is warned about from this share of a table on, unless it is only a few rows. */
const LARGE_SHARE = 0.2;
const FEW_ROWS = 10;

type Touched = Pick<Counted, 'table' | 'event'>;

const list = new Intl.ListFormat('en');

function shareHazards(shape: RowShape, targets: Target[], effects: readonly Effect[]): Hazard[] {
  const isUnbounded = shape.verb !== 'insert' && !shape.where && !shape.limit && !shape.joins;
  const unbounded = isUnbounded ? targets.map(({ table }) => table.label) : [];
  const verbOf = (action: string) => (action === 'delete' ? 'deletes' : 'changes');
  return [
    ...unbounded.map((table) =>
      hazard(
        'many_rows',
        table,
        `It has no WHERE to pick rows, so it ${verbOf(shape.verb)} every row in ${table}.`,
      ),
    ),
    ...effects.flatMap((one) => {
      if (one.kind !== 'rows' || !one.of || unbounded.includes(one.table)) return [];
      const share = one.rows / one.of;
      if (share < LARGE_SHARE || (one.rows < FEW_ROWS && (share < 1 || one.rows === 1))) return [];
      const amount = share >= 1 && !one.ofIsEstimate ? 'all' : `${Math.min(99, Math.floor(share * 100))}%`;
      return hazard(
        'many_rows',
        one.table,
        `It ${verbOf(one.action)} ${amount} of the rows in ${one.table}. Check that so many are meant.`,
      );
    }),
  ];
}

/** The triggers that the statement sets off, and those that only its undo would. */
function triggersOf(shape: RowShape, touched: Touched[], targets: Target[], { kind }: Session) {
  const namesFor = (all: Touched[], added: string, deleted: string) =>
    all.flatMap(({ table, event }) => {
      const events =
        event === 'delete' ? [deleted] : [shape.verb === 'insert' && added, event.length > 0 && 'update'];
      return table.triggers
        .filter((trigger) => trigger.events.some((one) => events.includes(one)))
        .map(({ name }) => name);
    });
  // MySQL runs no trigger for what a foreign key does.
  const firing = touched.filter(
    ({ table }) => kind !== 'mysql' || targets.some((one) => one.table === table),
  );
  const triggers = [...new Set(namesFor(firing, 'insert', 'delete'))];
  const atUndo = [...new Set(namesFor(touched, 'delete', 'insert'))];
  return { triggers, atUndo: atUndo.filter((name) => !triggers.includes(name)) };
}

/** Which of an upsert's rows are there already is not known before it runs. */
const overwriteHazards = (counts: Counted[]) =>
  counts.flatMap(({ table, effect, mayOverwrite = 0 }) =>
    Math.min(effect.rows, mayOverwrite) >= Math.max(FEW_ROWS, mayOverwrite * LARGE_SHARE)
      ? hazard(
          'many_rows',
          table.label,
          `It may overwrite up to ${Math.min(effect.rows, mayOverwrite).toLocaleString('en')} of the ${counted(mayOverwrite, 'row')} in ${table.label}. Check that so many are meant.`,
        )
      : [],
  );

async function samplesOf(
  counter: Counter,
  shape: RowShape,
  targets: Target[],
  session: Session,
  computes: boolean,
) {
  const samples = new Map<Target, Sample>();
  if (shape.verb === 'insert') return samples;
  for (const target of targets) {
    // The card can do without them.
    const sample =
      session.isOpen &&
      (await sampleOf(counter, shape, target, session.kind, computes).catch((error: unknown) => {
        if (error instanceof Uncounted || error instanceof DatabaseError) return undefined;
        throw error;
      }));
    if (sample && sample.rows.length > 0) samples.set(target, sample);
  }
  return samples;
}

function sampleSections(
  { masker }: DatabaseDeps,
  { statement, database }: Request,
  samples: Map<Target, Sample>,
) {
  const sectionsWith = (masksPersonal: boolean, mask: (text: string) => string) =>
    [...samples].map(([{ table, event }, sample]): Section => ({
      label:
        event === 'delete'
          ? `Rows that it deletes from ${table.label}, for example`
          : `Rows of ${table.label} now and afterwards, for example`,
      kind: 'table',
      text: tableText(
        cellsOfSample(sample, maskerFor(statement, { ...database, masksPersonal }, mask).rowOf),
      ),
    }));
  // The assistant can read the history.
  const mayBeRead =
    database.readable && !database.reader && !maskerFor(statement, database, String).touchesSensitive;
  return {
    sections: sectionsWith(false, (text) => masker.maskForCard(text)),
    recorded: mayBeRead ? sectionsWith(database.masksPersonal, (text) => masker.mask(text)) : [],
  };
}

export async function forecastRows(
  deps: DatabaseDeps,
  context: PlanContext,
  session: Session,
  request: Request,
  shape: RowShape,
): Promise<Forecast> {
  const { kind } = session;
  const { tried } = context;
  const catalog = new Catalog(session);
  const targets = await targetsOf(shape, catalog, kind);
  const links = await linksOf(targets, catalog);
  const calls = await doubtfulCalls(request.statement, session.driver.functions);
  const counter = new Counter(session, request.database);
  const counts = await counter.count(shape, targets, links).catch((error: unknown) => {
    if (error instanceof Uncounted) return error;
    throw error;
  });
  const isCounted = !(counts instanceof Uncounted);
  const touched: Touched[] = [...targets, ...(isCounted ? counts : [])];
  const samples = isCounted
    ? await samplesOf(counter, shape, targets, session, calls.length === 0)
    : new Map<Target, Sample>();
  const foreseen: Effect[] = isCounted ? counts.map(({ effect }) => effect) : [];
  const effects = tried && hasMoreRows(tried.effects, foreseen) ? [...tried.effects] : foreseen;
  const total = effects.reduce((sum, one) => sum + (one.kind === 'rows' ? one.rows : 0), 0);
  const room = await roomFor(context);
  const indirect = targets.filter(({ table }) => table.isIndirect);
  const { triggers, atUndo } = triggersOf(shape, touched, targets, session);
  const [obstacle] = [
    tried?.obstacle,
    ...touched.map(({ table, event }) => obstacleTo(table, event)),
    !canFindKeys(session, shape, targets) &&
      'This version of the database does not tell which rows such a statement adds.',
    total > limits.keptRows && `Gatehouse keeps at most ${counted(limits.keptRows, 'row')} for one undo.`,
    room.obstacle,
  ].filter((one) => typeof one === 'string');
  const besides = [
    ...(triggers.length > 0 ? [theTriggers(triggers)] : []),
    ...(targets.some(({ table }) => table.mayHideTriggers)
      ? ['any trigger that this account may not see']
      : []),
    ...calls.map((name) => `the function ${name}()`),
  ];
  const unseen: Effect[] =
    besides.length > 0 ? [{ kind: 'unknown', hint: `sets off ${list.format(besides)}` }] : [];
  const labels = list.format(new Set(targets.map(({ table }) => table.label)));
  const isTransactional = targets.every(({ table }) => table.transactional);
  const sets = new Set(targets.flatMap(({ assignments }) => assignments.map(({ column }) => column)));
  const kept = `Gatehouse first keeps the ${shape.verb === 'insert' && sets.size === 0 ? 'list of the new rows' : 'old rows'} on the server, for ${limits.backupDays} days.`;
  const [direct] = effects.filter((one) => one.kind === 'rows');
  const mostRows = direct && targets.length === 1 && direct.action !== 'upsert' ? direct.rows : Infinity;
  return {
    effects: [
      ...(isCounted
        ? effects
        : [{ kind: 'unknown', hint: `changes an unknown number of rows in ${labels}` } as const]),
      ...(sets.size > 0 ? [remark(`sets ${list.format(sets)}`)] : []),
      ...unseen,
      ...(indirect.length > 0 ? [{ kind: 'unknown' } as const] : []),
    ],
    hazards: [
      ...shareHazards(shape, targets, effects),
      ...(isCounted
        ? overwriteHazards(counts)
        : [hazard('many_rows', `uncounted ${labels}`, 'It is not known how many rows this changes.')]),
      ...(calls.length > 0
        ? [
            hazard(
              'many_rows',
              `calls ${calls.join()}`,
              `It calls ${calls[0] ?? ''}(), which may do more than compute a value.`,
            ),
          ]
        : []),
      ...(obstacle ? [notKept(labels)] : []),
    ],
    unknown: [
      ...(isCounted ? [] : [counts.message]),
      ...(besides.length > 0 ? [`Gatehouse cannot see what ${list.format(besides)} will do besides.`] : []),
      ...indirect.map(({ table }) => `Gatehouse cannot see which tables are changed through ${table.label}.`),
      ...(isTransactional
        ? []
        : ['If it fails or the connection is lost halfway, some rows may be changed and others not.']),
    ],
    undo: obstacle ? 'none' : besides.length + atUndo.length > 0 ? 'partial' : 'full',
    undoText:
      obstacle ??
      `${kept}${besides.length > 0 ? ' What happens in other tables besides is not taken back.' : ''}${atUndo.length > 0 ? ` Undo would set off ${theTriggers(atUndo)}, and Gatehouse cannot see what that does.` : ''}`,
    ...sampleSections(deps, request, samples),
    method: !obstacle
      ? { way: 'kept', shape, targets, links, besides: unseen, room }
      : isTransactional
        ? { way: 'transaction', mostRows }
        : { way: 'plain' },
  };
}
