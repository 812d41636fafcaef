import { Refusal } from '../../../contract/refusal.ts';
import { declarationOf, type Arguments } from '../../../contract/tools.ts';
import type { CallerAccess, Target } from '../../core/access/caller.ts';
import { Stopped, type Job } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import { membersOf, present } from '../../core/jobs/presenting.ts';
import { DEFAULT_WAIT_SECONDS, resultOf, waitForEnd } from '../../core/jobs/result.ts';
import type { Query } from '../../core/pipeline/tool.ts';
import { refusesChanges } from '../../core/plans/decide.ts';
import type { Leftovers } from '../../core/processes/leftovers.ts';
import { survivorsInWords } from '../../core/processes/tree.ts';
import { pause, unlessAborted, whenAborted } from '../../platform/async/signals.ts';
import { checkPattern } from '../../platform/output/index.ts';
import type { TaskReader } from '../tasks/index.ts';
import { TRANSCRIPT_TOOL } from '../terminals/index.ts';

export interface JobToolDeps {
  jobs: Jobs;
  leftovers: Leftovers;
  taskReader: Pick<TaskReader, 'query'>;
}

const CANCEL_SECONDS = 45;

const noSuchJob = (id: string) =>
  new Refusal('not_found', `There is no job "${id}". remote_status lists the recent ones.`);

/** What the owner did in the window is not the assistant's to read. */
function findJob(jobs: Jobs, id: string): Job | undefined {
  const named = jobs.find(id);
  const job = named?.duplicateOf ?? named;
  const isWork = job && (job.record.serverId !== null || declarationOf(job.record.tool)?.role === 'proposal');
  return isWork && !job.record.byOwner ? job : undefined;
}

/** A proposal concerns no server that must be let in. */
function targetOf(job: Job | undefined, id: string, jobs: Jobs): { target?: Target } {
  if (!job) return { target: { missing: noSuchJob(id) } };
  const anyOf = membersOf(job, jobs).flatMap(({ record }) => record.serverId ?? []);
  if (anyOf.length > 0) return { target: { anyOf } };
  return job.record.serverId === null ? {} : { target: { id: job.record.serverId } };
}

async function waitUntil(job: Job, patterns: string[], since: number, seconds: number, signal: AbortSignal) {
  const over = new AbortController();
  void pause(Math.max(seconds, 0.05) * 1000, AbortSignal.any([signal, over.signal])).then(() => over.abort());
  try {
    // A job has no output until it is approved.
    const opened = new AbortController();
    const stopListening = job.onChange(() => job.output && opened.abort());
    if (!job.output) await whenAborted(AbortSignal.any([opened.signal, job.ended, over.signal]));
    stopListening();
    return await job.output?.until(patterns, since, over.signal);
  } finally {
    over.abort();
  }
}

async function read(job: Job, args: Arguments<'job_read'>, signal: AbortSignal) {
  const { since, pattern, context } = args;
  const lines = typeof args.lines === 'number' ? `-${args.lines}` : args.lines;
  const request = { mode: args.output ?? 'auto', since, lines, pattern, context };
  if (args.until === undefined) {
    await waitForEnd(
      job,
      args.wait_s ?? ((lines ?? pattern) === undefined ? DEFAULT_WAIT_SECONDS : 0),
      signal,
    );
    return { request, matched: undefined };
  }
  const matched = await waitUntil(
    job,
    [args.until].flat(),
    since ?? 0,
    args.wait_s ?? DEFAULT_WAIT_SECONDS,
    signal,
  );
  return { request, matched: matched ?? 'none' };
}

export function jobRead({ jobs, taskReader }: JobToolDeps, args: Arguments<'job_read'>): Query {
  if (/^k\d+$/i.test(args.job.trim())) return taskReader.query(args.job);
  for (const pattern of [args.pattern ?? [], args.until ?? []].flat()) checkPattern(pattern);
  const job = findJob(jobs, args.job);
  return {
    kind: 'query',
    summary: args.job,
    ...targetOf(job, args.job, jobs),
    async answer({ signal, access, waitsFor }) {
      if (!job) throw noSuchJob(args.job);
      waitsFor(job);
      const other = args.compare_to === undefined ? undefined : findJob(jobs, args.compare_to);
      if (args.compare_to !== undefined && !access.to(other?.record.serverId ?? null)?.rulesAccepted) {
        throw noSuchJob(args.compare_to);
      }
      const { request, matched } = await read(job, args, signal);
      signal.throwIfAborted();
      job.collected = job.ended.aborted;
      if (!other) return present(job, request, { matched }, jobs, access);
      if (!job.output || !other.output)
        throw new Refusal('not_found', `${job.output ? other.id : job.id} has no output to compare.`);
      return resultOf(job, await job.output.compareTo(other.output), { matched });
    },
  };
}

/** At Look only, the assistant may withdraw a request or end an inspection, but not break a change off. */
function requireMayEnd(jobs: Job[], access: CallerAccess): void {
  for (const { record, ended } of jobs) {
    const level = access.to(record.serverId)?.level;
    const underWay = ended.aborted ? record.leftover : record.intent;
    if (!underWay || !record.effects || !level || !refusesChanges(level)) continue;
    throw new Refusal(
      'look_only',
      `${record.serverName ?? ''} is at "Look only", and ending this change halfway could lose work. It runs on. The owner can stop it in Gatehouse's window.`,
    );
  }
}

/** For a job that has ended for Gatehouse. Says what became of its processes. */
async function endLeftover(job: Job, { leftovers, jobs }: JobToolDeps): Promise<string> {
  const record = jobs.recordOf(job.id) ?? job.record;
  const kind = record.leftover?.kind;
  if (kind === undefined || kind === 'background') return 'it had ended already';
  const retry = leftovers.retry({ id: job.id, record }, { endBackground: false, byOwner: false });
  await unlessAborted(retry, AbortSignal.timeout(CANCEL_SECONDS * 1000)).catch(() => undefined);
  if (!record.leftover) return 'none of its processes runs any more; how far it got is not known';
  const running = survivorsInWords(record.leftover.processes);
  return record.leftover.kind === 'background'
    ? `it had come to its end unseen, and left these in the background: ${running}`
    : `its end could not be confirmed, so it may still run${running && `: ${running}`}`;
}

export function jobCancel(deps: JobToolDeps, args: Arguments<'job_cancel'>): Query {
  const { jobs } = deps;
  const job = findJob(jobs, args.job);
  return {
    kind: 'query',
    summary: args.job,
    ...targetOf(job, args.job, jobs),
    async answer({ signal, access }) {
      if (!job) throw noSuchJob(args.job);
      if (job.record.tool === TRANSCRIPT_TOOL) {
        throw new Refusal('invalid_arguments', `${job.id} is the history of a terminal. Use terminal_close.`);
      }
      requireMayEnd([job, ...membersOf(job, jobs)], access);
      const late = job.ended.aborted ? { cancel: await endLeftover(job, deps) } : {};
      job.stop(new Stopped('The assistant cancelled it.'));
      await waitForEnd(job, CANCEL_SECONDS, signal);
      job.collected = job.ended.aborted;
      return present(job, { mode: 'auto' }, late, jobs, access);
    },
  };
}
