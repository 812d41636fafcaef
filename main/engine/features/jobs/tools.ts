import { Refusal } from '../../../contract/refusal.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import { pause, unlessAborted } from '../../platform/async/signals.ts';
import { Stopped, type Job } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import { DEFAULT_WAIT_SECONDS, resultOf, waitForEnd } from '../../core/jobs/result.ts';
import { survivorsInWords } from '../../core/processes/tree.ts';
import { checkPattern } from '../../platform/output/index.ts';
import { membersOf, present } from '../../core/jobs/presenting.ts';
import { TRANSCRIPT_TOOL } from '../terminals/live/transcript.ts';
import { tool, type Answering, type Target } from '../../core/pipeline/tool.ts';

const PROPOSING = new Set(['server_propose', 'recipe_save']);
const CANCEL_SECONDS = 45;

const noSuchJob = (id: string) =>
  new Refusal('not_found', `There is no job "${id}". remote_status lists the recent ones.`);

/** What the owner did in the window is not the assistant's to read. */
function findJob(jobs: Jobs, id: string): Job | undefined {
  const named = jobs.find(id);
  const job = named?.duplicateOf ?? named;
  const isWork = job && (job.record.serverId !== null || PROPOSING.has(job.record.tool));
  return isWork && !job.record.byOwner ? job : undefined;
}

/** A proposal concerns no server that must be let in. */
function targetOf(job: Job | undefined, id: string, jobs: Jobs): { target?: Target } {
  if (!job) return { target: { missing: noSuchJob(id) } };
  const anyOf = membersOf(job, { jobs }).flatMap(({ record }) => record.serverId ?? []);
  if (anyOf.length > 0) return { target: { anyOf } };
  return job.record.serverId === null ? {} : { target: { id: job.record.serverId } };
}

async function waitUntil(job: Job, patterns: string[], since: number, seconds: number, signal: AbortSignal) {
  const over = new AbortController();
  void pause(Math.max(seconds, 0.05) * 1000, AbortSignal.any([signal, over.signal])).then(() => over.abort());
  try {
    // A job has no output until it is approved.
    while (!job.output && !job.ended.aborted && !over.signal.aborted)
      await waitForEnd(job, 0.05, over.signal);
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

export const jobRead = tool(tools.job_read, (args, { jobs }) => {
  for (const pattern of [args.pattern ?? [], args.until ?? []].flat()) checkPattern(pattern);
  const job = findJob(jobs, args.job);
  return {
    summary: args.job,
    ...targetOf(job, args.job, jobs),
    async answer({ signal, standing, servers, waitsFor }) {
      if (!job) throw noSuchJob(args.job);
      waitsFor?.(job);
      const other = args.compare_to === undefined ? undefined : findJob(jobs, args.compare_to);
      const otherServer = servers.find(other?.record.serverId ?? null);
      if (args.compare_to !== undefined && !(otherServer && standing.accessTo(otherServer)?.rulesAccepted)) {
        throw noSuchJob(args.compare_to);
      }
      const { request, matched } = await read(job, args, signal);
      signal.throwIfAborted();
      job.collected = job.ended.aborted;
      if (!other) return present(job, request, { matched }, { jobs, servers, standing });
      if (!job.output || !other.output)
        throw new Refusal('not_found', `${job.output ? other.id : job.id} has no output to compare.`);
      return resultOf(job, await job.output.compareTo(other.output), { matched });
    },
  };
});

/** At Look only, the assistant may withdraw a request or end an inspection, but not break a change off. */
function requireMayEnd(jobs: Job[], { servers, standing }: Answering): void {
  for (const { record, ended } of jobs) {
    const server = servers.find(record.serverId);
    const underWay = ended.aborted ? record.leftover : record.intent;
    if (!server || !underWay || !record.effects || standing.accessTo(server)?.level !== 'look_only') continue;
    throw new Refusal(
      'look_only',
      `${server.name} is at "Look only", and ending this change halfway could lose work. It runs on. The owner can stop it in Gatehouse's window.`,
    );
  }
}

/** For a job that has ended for Gatehouse. Says what became of its processes. */
async function endLeftover(job: Job, { leftovers, jobs }: Answering): Promise<string> {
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

export const jobCancel = tool(tools.job_cancel, (args, { jobs }) => {
  const job = findJob(jobs, args.job);
  return {
    summary: args.job,
    ...targetOf(job, args.job, jobs),
    async answer(answering) {
      const { signal, servers, standing } = answering;
      if (!job) throw noSuchJob(args.job);
      if (job.record.tool === TRANSCRIPT_TOOL) {
        throw new Refusal('invalid_arguments', `${job.id} is the history of a terminal. Use terminal_close.`);
      }
      requireMayEnd([job, ...membersOf(job, answering)], answering);
      const late = job.ended.aborted ? { cancel: await endLeftover(job, answering) } : {};
      job.stop(new Stopped('The assistant cancelled it.'));
      await waitForEnd(job, CANCEL_SECONDS, signal);
      job.collected = job.ended.aborted;
      return present(job, { mode: 'auto' }, late, { jobs, servers, standing });
    },
  };
});
