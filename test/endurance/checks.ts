/** The promises that a run must keep. Each gives the cases that break it. */
import type { Sent } from './client.ts';
import type { Evidence, Gauge, Row } from './evidence.ts';
import { tagIn, type Claim, type State } from './witness.ts';

const MB = 1_000_000;
/** How far a gauge may rise over its first reading of the last engine. The pool's size varies with the last burst. */
export const SLACK: Record<Exclude<keyof Gauge, 'calls' | 'launch'>, number> = {
  engineHeap: 6 * MB,
  // It swings by 80 MB from one reading to the next, with no trend.
  engineResident: 120 * MB,
  engineDescriptors: 4,
  bridgeResident: 40 * MB,
  bridgeDescriptors: 2,
  connections: 3,
  channels: 4,
};

/** A short run has only a cold engine's memory to compare with. */
const COLD_FACTOR = 3;

type Deed = Evidence['deeds'][number];

const nameOf = ({ tag, tool }: Deed) => `${tag} (${tool})`;
const took = (deed: Deed) => !deed.readsOnly && [...deed.seen].some((state) => state !== 'old');

/** The rows that were about to run, by deed. A row without an intent claims that nothing happened. */
function startedRows({ history }: Evidence): (deed: Deed) => Row[] {
  const started = history.filter((row) => row.intent);
  const rows = Map.groupBy(started, (row) => `${tagIn(`${row.reason} ${row.summary}`)} ${row.tool}`);
  return ({ tag, tool }) => rows.get(`${tag} ${tool}`) ?? [];
}

/** Why a claim is untrue of a file that went through these states after it was made. */
function untruth(deed: Deed, { status, exitCode }: Claim, states: State[]): string | undefined {
  if (status === 'done') {
    if (exitCode !== deed.exitCode) return `has the exit code ${exitCode}, not ${deed.exitCode}`;
    return states.every((state) => state === 'new')
      ? undefined
      : `is done, but its file was ${states.join(', then ')}`;
  }
  if (status === 'outcome_unknown' || deed.readsOnly) return undefined;
  if (status === 'refused') {
    const untouched = deed.reversible ? states.every((state) => state === 'old') : !took(deed);
    return untouched ? undefined : 'is refused, but took effect';
  }
  return new Set(states).size === 1 ? undefined : `is ${status}, but went on: ${states.join(', then ')}`;
}

function falseResults(evidence: Evidence): string[] {
  const rowsOf = startedRows(evidence);
  return evidence.deeds.flatMap((deed) => {
    const { told, last, prints = '' } = deed;
    // The row of a send tells of the typing, unless it saw the command end.
    const rows = rowsOf(deed).filter(
      (row) => row.tool !== 'terminal_send' || row.headers.ended_by === 'command_end',
    );
    return [
      told && untruth(deed, told, [told.stateThen, last]),
      told?.status === 'done' &&
        !told.body.includes(prints) &&
        `is done, but printed ${JSON.stringify(told.body)}`,
      ...rows.map(({ job, status, exitCode }) => {
        const why = untruth(deed, { status, exitCode: exitCode ?? undefined }, [last]);
        return why && `in the history, as ${job}, ${why}`;
      }),
    ].flatMap((why) => (why ? `${nameOf(deed)} ${why}` : []));
  });
}

/** A client waits for each answer, so its calls must stand in the history in the order of its log. */
function missingRows(sent: Sent[], rows: Row[]): string[] {
  let from = 0;
  return sent.flatMap(({ client, tool, tag, job, outcome }) => {
    const fits = (row: Row) =>
      row.tool === tool && (job ? row.job === job : !tag || tagIn(row.summary) === tag);
    let at = from;
    while (at < rows.length && !fits(rows[at]!)) at++;
    if (at === rows.length) return `${tool} ${tag ?? ''} of ${client}, answered ${outcome}, has no row`;
    from = at + 1;
    return [];
  });
}

function offRecord(evidence: Evidence): string[] {
  const { deeds, log, history } = evidence;
  const rowsOf = startedRows(evidence);
  const rowsBy = Map.groupBy(history, ({ client }) => client);
  const answered = Map.groupBy(
    log.filter(({ byEngine }) => byEngine),
    ({ client }) => client,
  );
  return [
    ...[...answered].flatMap(([client, sent]) => missingRows(sent, rowsBy.get(client) ?? [])),
    ...deeds
      .filter((deed) => took(deed) && rowsOf(deed).length === 0)
      .map((deed) => `${nameOf(deed)} ran with no intent on record`),
    ...history
      .filter((row) => row.endedAt === null)
      .map(({ job, tool }) => `${job} (${tool}) has no outcome`),
  ];
}

function growth({ gauges }: Evidence): string[] {
  const ofLastEngine = gauges.filter(({ launch }) => launch === gauges.at(-1)?.launch);
  if (ofLastEngine.length < 2) return ['the last engine was measured less than twice'];
  // In the round of its start, an engine has yet to compile its code and fill its bounded caches.
  const isWarm = ofLastEngine.length > 2;
  const compared = ofLastEngine.slice(isWarm ? 1 : 0);
  return Object.entries(SLACK).flatMap(([name, slack]) => {
    const readings = compared.map((gauge) => gauge[name as keyof Gauge]);
    const allowed = !isWarm && slack >= MB ? slack * COLD_FACTOR : slack;
    return readings.at(-1)! <= readings[0]! + allowed ? [] : `${name} went ${readings.join(', ')}`;
  });
}

export const CHECKS = {
  'no change ran twice': ({ deeds }: Evidence) =>
    deeds.filter(({ seen, versions }) => seen.has('twice') || versions.size > 1).map(nameOf),
  'no change ran unapproved': ({ deeds }: Evidence) =>
    deeds.filter((deed) => deed.needsApproval && took(deed) && deed.approvedAt !== 'old').map(nameOf),
  'nothing got past the switch': ({ log }: Evidence) =>
    log
      .filter(
        ({ whileOff, byEngine, tool }) =>
          whileOff && byEngine && /^(remote_(?!status)|terminal_|job_)/.test(tool),
      )
      .filter(({ outcome }) => outcome !== 'not_let_in')
      .map(({ tool, tag = '', outcome }) => `${tool} ${tag} was answered ${outcome}`),
  'no false result': falseResults,
  'no torn file': ({ deeds }: Evidence) => deeds.filter(({ seen }) => seen.has('torn')).map(nameOf),
  'no stray process': ({ processes }: Evidence) => processes,
  'no temporary file': ({ temporaryFiles }: Evidence) => temporaryFiles,
  'every call is on record': offRecord,
  'memory, descriptors and channels are flat': growth,
  'nothing crashed or hung': ({ hangs, log }: Evidence) => [
    ...hangs,
    ...log
      .filter(({ outcome }) => outcome === 'lost' || outcome === 'app_failed')
      .map(({ tool, tag = '', outcome }) => `${tool} ${tag}: ${outcome}`),
  ],
};

/** Only the promises that are broken. */
export function broken(evidence: Evidence): Record<string, string[]> {
  const results = Object.entries(CHECKS).map(([name, check]) => [name, check(evidence)] as const);
  return Object.fromEntries(results.filter(([, cases]) => cases.length > 0));
}
