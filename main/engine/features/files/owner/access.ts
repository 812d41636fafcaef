/** How the owner's requests reach a server, and how their ends are told. */
import type { Desktop } from '../../../../contract/desktop.ts';
import type { FileReport, Place } from '../../../../contract/file-manager.ts';
import { limits } from '../../../../contract/limits.ts';
import { ownerMessageOf, Refusal } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { Arguments } from '../../../../contract/tools.ts';
import type { Job } from '../../../core/jobs/job.ts';
import type { Jobs } from '../../../core/jobs/jobs.ts';
import type { Pipeline } from '../../../core/pipeline/pipeline.ts';
import { BROWSING_MS } from '../../../core/pipeline/runner.ts';
import type { Action } from '../../../core/pipeline/tool.ts';
import { reportOf } from '../../../core/window/reports.ts';
import { noPosixShell, onlySftp, type Remote } from '../../../platform/hosts/host.ts';
import type { Hosts } from '../../../platform/hosts/hosts.ts';
import type { FileDeps } from '../context.ts';

/** A command that Gatehouse writes, with its card's title and its line in the list of changes. */
export type WordedCommand = Pick<Arguments<'remote_exec'>, 'command' | 'cwd' | 'env' | 'sudo'> & {
  words: { title: string; done: string };
};

export interface OwnerDeps extends FileDeps {
  hosts: Hosts;
  jobs: Jobs;
  pipeline: Pipeline;
  desktop: Pick<Desktop, 'pickPath' | 'pickPaths'>;
  commandAction: (command: WordedCommand) => Action;
}

/** For reading. Nothing of it is stored. */
export async function onServer<Result>(
  { servers, hosts }: OwnerDeps,
  { serverId, sudo }: Place,
  work: (remote: Remote, server: Server) => Promise<Result>,
): Promise<Result> {
  const server = servers.get(serverId);
  const borrowed = hosts.borrow(server, BROWSING_MS);
  const signal = AbortSignal.timeout(limits.approvalSeconds * 1000);
  try {
    const facts = await borrowed.host.facts(signal);
    if (!facts.posix && !facts.sftpOnly) throw noPosixShell();
    if (facts.sftpOnly && sudo) throw onlySftp('it cannot act as root');
    return await work({ host: borrowed.host, facts, access: { sudo, signal } }, server);
  } finally {
    borrowed.release();
  }
}

const DENIED = /Permission denied|not permitted/i;

function couldBeRoot({ servers, hosts }: OwnerDeps, { serverId, sudo }: Place): boolean {
  const server = servers.find(serverId);
  return !sudo && server?.user !== 'root' && !(server && hosts.isSftpOnly(server));
}

export const needsRoot = (deps: OwnerDeps, place: Place, error: unknown) =>
  couldBeRoot(deps, place) &&
  error instanceof Refusal &&
  error.code === 'file_failed' &&
  DENIED.test(error.message);

export function reportOfError(deps: OwnerDeps, place: Place, error: unknown): FileReport {
  if (!(error instanceof Refusal)) throw error;
  return { ok: false, message: ownerMessageOf(error), needsRoot: needsRoot(deps, place, error) };
}

export function reportOfJob(deps: OwnerDeps, place: Place, job: Job, done: string): FileReport {
  const { status, refusal, change, effects, exitCode, headers } = job.record;
  const report = { ...reportOf(job, done), ...(change !== null && effects !== null && { change }) };
  if (report.ok) return headers.site === 'broken' ? { ...report, partly: true } : report;
  const output = job.output
    ? deps.jobs
        .detail(job.id)
        .output.replace(/^--- stderr ---\n/m, '')
        .trim()
    : '';
  const failed =
    effects === null
      ? 'The server refused, and nothing was changed.'
      : 'It did not finish, and part of it may be done.';
  return {
    ...report,
    ...(exitCode && { message: failed }),
    ...(output && { output }),
    stopped: status === 'cancelled',
    needsRoot: couldBeRoot(deps, place) && DENIED.test(refusal === 'file_failed' ? report.message : output),
  };
}
