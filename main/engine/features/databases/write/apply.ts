/** Runs an approved statement. */
import { effectLines, type Effect } from '../../../../contract/effects.ts';
import { counted } from '../../../../contract/words.ts';
import type { Outcome } from '../../../core/jobs/job.ts';
import { Outgrown, type ApplyContext } from '../../../core/pipeline/operation-kind.ts';
import { hasMoreRows } from '../../../core/plans/decide.ts';
import { is, type Statement } from '../../../platform/sql/index.ts';
import { dialects } from '../catalog/index.ts';
import { commit, commitKept, LOST_AT_COMMIT, unknownOutcome } from '../commit.ts';
import { DatabaseError, type Row } from '../connection/driver.ts';
import type { Session } from '../connection/session.ts';
import { refusalOf, type DatabaseDeps, type Request } from '../deps.ts';
import { discardRows, keepRows, reserved } from '../undo/kept-rows.ts';
import { effectsOfTables, recordOf, type IndexChange } from '../undo/record.ts';
import { ChangedRows } from './changed-rows.ts';
import type { Forecast, KeptWrite } from './forecast.ts';

export type Write = Request & { forecast: Forecast };

const MESSAGES = 100;
const TRIGGER_AT_UNDO = 'Undo would set off a trigger, and Gatehouse cannot see what that does.';

const bulleted = (effects: Effect[]) => effectLines(effects).map((line) => `- ${line}`);

const unreturned = ({ tokens }: Statement) =>
  tokens.some((token) => is(token, 'returning')) ? ['RETURNING gives no rows here. Use db_read.'] : [];

/** The real counts, each with what the forecast knew of its table. */
const withDetails = (real: ReturnType<typeof effectsOfTables>, foreseen: Effect[]): Effect[] =>
  real.map((one) => ({
    ...foreseen
      .filter((other) => other.kind === 'rows')
      .find(({ table, action }) => table === one.table && action === one.action),
    ...one,
  }));

async function keepAndCommit(
  context: ApplyContext,
  { database, statement, forecast }: Write,
  write: KeptWrite,
  writer: Session,
  witness: Session,
): Promise<Outcome> {
  const { job, change } = context;
  const changed = new ChangedRows(writer, witness, write);
  await changed.run();
  const kept = await keepRows(context.remote, changed.batches(), write.room);
  const real = effectsOfTables(database.name, kept.tables);
  const effects = withDetails(real, forecast.effects);
  const { besides } = write;
  const stays = besides.length > 0 ? ['What its triggers or functions did in other tables.'] : [];
  const isEmpty = real.length === 0;
  const isCommitted = await commitKept(context, writer, kept, () => {
    if (hasMoreRows(effects, forecast.effects)) throw new Outgrown({ effects });
    if (!isEmpty) change.begin('rows', { ...recordOf(database), ...kept, stays });
  });
  if (isEmpty) await discardRows(context, kept);
  if (!isCommitted) return LOST_AT_COMMIT;
  change.settle('applied');
  const undo = isEmpty ? 'none' : forecast.undo;
  const { operation } = job.record;
  job.update({
    effects: isEmpty && besides.length === 0 ? null : [...effects, ...besides],
    observed: { stays: undo === 'partial' && stays.length === 0 ? [TRIGGER_AT_UNDO] : stays },
    operation: operation && { ...operation, undo },
  });
  const own = real.filter(({ table }) => write.targets.some((target) => target.table.label === table));
  return {
    status: 'done',
    headers: {
      database: database.name,
      rows: own.reduce((sum, { rows }) => sum + rows, 0),
      undo,
      changed: isEmpty ? 'nothing' : undefined,
    },
    text: isEmpty
      ? 'No row was changed: none matched, or all had those values already.'
      : ['Committed. It:', ...bulleted([...effects, ...besides]), ...unreturned(statement)].join('\n'),
  };
}

function done({ database, forecast }: Write, affected: number, said: string[] = []): Outcome {
  const rows = affected > 0 || forecast.effects.some(({ kind }) => kind === 'rows') ? affected : undefined;
  const verdict = rows === undefined ? 'Done.' : `Done. The database counts ${counted(rows, 'row')}.`;
  return {
    status: 'done',
    headers: { database: database.name, rows, undo: forecast.undo },
    text: [verdict + (forecast.undo === 'none' ? ' It cannot be undone.' : ''), ...said].join('\n'),
  };
}

/** The forecast, with the database's own count for the table that the statement names. */
const withCount = ([first, ...rest]: Effect[], rows: number): Effect[] =>
  [first?.kind === 'rows' ? { ...first, rows } : (first ?? []), ...rest].flat();

async function inTransaction(
  { job }: ApplyContext,
  write: Write,
  mostRows: number,
  session: Session,
): Promise<Outcome> {
  for (const sql of dialects[session.kind].begin) await session.query(sql);
  const { affected } = await session.query(write.statement.text);
  const effects = withCount(write.forecast.effects, affected);
  if (affected > mostRows) throw new Outgrown({ effects: effects.filter(({ kind }) => kind === 'rows') });
  if (!(await commit(session))) return LOST_AT_COMMIT;
  if (mostRows !== Infinity) job.update({ effects });
  return done(write, affected);
}

/** Gives the count of rows if it has succeeded. No transaction is around it, so once sent it may take effect. */
async function runAlone(session: Session, sql: string, take?: (row: Row) => void): Promise<number | Outcome> {
  session.remote.access.signal.throwIfAborted();
  try {
    return (await session.query(sql, take)).affected;
  } catch (error) {
    if (error instanceof DatabaseError) throw error;
    const how = session.remote.access.signal.aborted ? 'It was stopped' : 'The connection was lost';
    return unknownOutcome(
      `${how} while the database was at it. It may have taken effect, wholly or in part.`,
    );
  }
}

/** What a statement that had no transaction around it leaves when it fails. Most of PostgreSQL's make their own. */
function failedAlone({ job }: ApplyContext, request: Request, error: unknown, isIndex = false): unknown {
  if (!(error instanceof DatabaseError)) return error;
  const { kind, tokens } = request.statement;
  const isConcurrent = kind === 'postgres' && tokens.some((token) => is(token, 'concurrently'));
  const isInParts =
    kind === 'mysql' ? !isIndex : isConcurrent || is(tokens[0], 'do', 'call', 'vacuum', 'reindex');
  if (!isInParts) return refusalOf(error, request, 'Nothing was changed.');
  job.update({ ranInPart: true });
  return refusalOf(
    error,
    request,
    isConcurrent
      ? 'An unfinished index may be left behind, which DROP INDEX removes.'
      : 'If it had begun, what it did until then stays.',
  );
}

/** MySQL's CHECK, OPTIMIZE and the like tell of a failure only in their rows: table, operation, type and message. */
async function runPlain(write: Write, session: Session): Promise<Outcome> {
  const { kind, tokens, text } = write.statement;
  const reports = kind === 'mysql' && is(tokens[0], 'check', 'optimize', 'analyze', 'repair');
  const messages: Row[] = [];
  const result = await runAlone(session, text, (row) => reports && row.length === 4 && messages.push(row));
  if (typeof result !== 'number') return result;
  const lineOf = ([table, , , message]: Row) => `${table ?? ''}: ${message ?? ''}`;
  const errors = messages.filter(([, , type]) => type?.toLowerCase() === 'error');
  if (errors.length > 0) throw new DatabaseError(errors.slice(0, MESSAGES).map(lineOf).join('; '), 'other');
  return done(write, result, messages.slice(0, MESSAGES).map(lineOf));
}

/** Gives an outcome only if that is unknown. */
export async function changeIndex(
  context: ApplyContext,
  session: Session,
  request: Request,
  index: IndexChange,
) {
  const { change } = context;
  change.begin('index', { ...recordOf(request.database), index });
  const result = await runAlone(session, request.statement.text).catch((error: unknown) => {
    change.drop();
    throw failedAlone(context, request, error, true);
  });
  if (typeof result !== 'number') return result;
  change.settle('applied', true);
  return undefined;
}

async function run(
  { sessions }: DatabaseDeps,
  context: ApplyContext,
  write: Write,
  session: Session,
): Promise<Outcome> {
  const { database, forecast } = write;
  const { method } = forecast;
  if (method.way === 'transaction') return inTransaction(context, write, method.mostRows, session);
  if (method.way === 'index')
    return (await changeIndex(context, session, write, method.index)) ?? done(write, 0);
  if (method.way === 'kept') {
    return sessions.withOwn({ ...context, remote: reserved(context.remote), database }, (witness) =>
      keepAndCommit(context, write, method, session, witness),
    );
  }
  sessions.closeIdle(context.remote.host);
  return runPlain(write, session).catch((error: unknown) => {
    throw failedAlone(context, write, error);
  });
}

export const applyWrite = (deps: DatabaseDeps, context: ApplyContext, write: Write) =>
  deps.sessions
    .withOwn({ ...context, database: write.database }, (session) => run(deps, context, write, session))
    .catch((error: unknown) => {
      throw refusalOf(error, write, 'Nothing was changed.');
    });
