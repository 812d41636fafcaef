/** Makes a change to files: stages it, backs up, applies, runs the check, and waits for the guard. */
import { limits } from '../../../../contract/limits.ts';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import type { Job, Outcome } from '../../../core/jobs/job.ts';
import { defineCommand, type Command } from '../../../core/processes/command-script.ts';
import { newToken, runCommand } from '../../../core/processes/command.ts';
import { Guard, reversalOf, type GuardVerdict } from '../../../core/processes/guard.ts';
import { ConnectionLost, type Remote } from '../../../platform/hosts/host.ts';
import type { FilesUndo, PathStep } from '../path-state.ts';
import { FileTransaction } from './file-transaction.ts';
import type { ResolvedPath } from './locate.ts';
import { PRINT_MOUNTED, staleMountWarning } from './mounts.ts';
import { fileError } from './errors.ts';
import { shellFunctions, writeBytes } from './shell-functions.ts';
import type { PathSnapshot } from './snapshot.ts';
import type { ContentSource } from '../transfer/sources.ts';
import { isLargeChange } from './batching.ts';
import { backupCommands, flushCommand, forwardCommands, replaceCommands } from './steps.ts';

export interface FileChange {
  resolved: ResolvedPath;
  steps: PathStep[];
  /** Taken when the plan was made. The change is refused unless it still holds. */
  snapshot: PathSnapshot;
  source: ContentSource;
  /** The size of the old files, where it is known for several. */
  oldBytes?: number;
  /** Over SFTP: the old versions would not fit, and the owner has been told so. */
  notKept?: boolean;
  /** Over SFTP: a replaced file gives up its name, so its hard links keep their content. */
  isMove?: boolean;
  check?: string | undefined;
  checkEnv?: Record<string, string> | undefined;
  guardSeconds?: number | undefined;
}

/** What became of a change that reached the files. One that did not is thrown as a refusal. */
export type Applied =
  | { state: 'applied'; guard?: string; unseen?: string | undefined }
  | { state: 'put_back'; result: Outcome | Refusal }
  | { state: 'unknown'; why: string; forOwner?: string };

/** Backing up more than this takes long enough to be worth a round trip in which a stop can take effect. */
const QUICK_BACKUP = { bytes: 8 * 1024 * 1024, files: 50 };

const unknown = (why: string): Applied => ({ state: 'unknown', why });

function guardRestoreScript(
  remote: Remote,
  transaction: FileTransaction,
  { check, checkEnv }: FileChange,
): string {
  const restore = `( ${shellFunctions(remote.facts)}${transaction.restore.command} )`;
  if (check === undefined) return restore;
  // The check is what reloads the service, so it has to run again for the old files to count.
  return `${defineCommand({ script: check, env: checkEnv, sudo: false }, remote.facts, newToken())}${restore}; restored=$?; gh_command; exit $restored`;
}

const restoreIncomplete = (cause: string, failure: string, transaction: FileTransaction) =>
  unknown(
    `${cause} The old content could not all be put back. ${failure} The backups are in ${transaction.backup}.`,
  );

export function stoppedAndPutBack(job: Job): Applied {
  const forOwner = 'It was stopped partway, and every file is back as it was before.';
  const note = `${messageOf(job.signal.reason)} It had begun, so the old content is back: every file is as it was before this call.`;
  return { state: 'put_back', result: { status: 'cancelled', headers: { note }, forOwner } };
}

async function restoreAfterStop(job: Job, transaction: FileTransaction): Promise<Applied> {
  const stopped = messageOf(job.signal.reason);
  job.note(`${stopped} The files are being put back.`);
  const failure = await transaction.attempt('restore');
  if (failure !== undefined) return restoreIncomplete(stopped, failure, transaction);
  return stoppedAndPutBack(job);
}

async function runCheck(
  job: Job,
  remote: Remote,
  transaction: FileTransaction,
  check: Command,
): Promise<Applied> {
  const running = {
    job,
    access: { ...remote.access, reserve: true },
    output: job.openOutput(check.script),
    timeoutSeconds: limits.checkSeconds,
  };
  const checked = await runCommand(remote.host, check, running).catch((error: unknown): Outcome => ({
    status: 'cancelled',
    headers: { note: messageOf(error) },
  }));
  if (checked.exitCode === 0) {
    await transaction.attempt('uncommitted=');
    return { state: 'applied' };
  }
  if (job.signal.aborted) return restoreAfterStop(job, transaction);
  const failure = await transaction.attempt('restore');
  if (failure !== undefined) return restoreIncomplete('The check failed.', failure, transaction);
  const how =
    typeof checked.exitCode === 'number'
      ? 'failed'
      : `did not finish (${checked.signal ?? String(checked.headers?.note)})`;
  const headers = { exit_code: checked.exitCode ?? undefined };
  return {
    state: 'put_back',
    result: new Refusal('check_failed', `The check ${how}, so the old content is back.`, headers),
  };
}

async function commit(
  job: Job,
  remote: Remote,
  transaction: FileTransaction,
  change: FileChange,
  guard: Guard,
  replacing: ReturnType<typeof replaceCommands>,
): Promise<Applied> {
  const { steps, resolved, source, check } = change;
  transaction.queue('conflict', [PRINT_MOUNTED, ...replacing.inspect, 'is_unchanged']);
  transaction.queue('apply', [
    'touched=1 uncommitted=1',
    ...forwardCommands(steps, resolved.path, source, replacing.apply),
    ...(check === undefined ? ['uncommitted='] : []),
  ]);
  try {
    const failure = await transaction.flush(job.signal);
    guard.changeIsMade();
    if (failure === undefined && job.signal.aborted) return await restoreAfterStop(job, transaction);
    if (failure === undefined) {
      return check === undefined
        ? { state: 'applied' }
        : await runCheck(job, remote, transaction, {
            script: check,
            env: change.checkEnv,
            sudo: remote.access.sudo,
          });
    }
    const restoreFailure = await transaction.attempt('restore && touched=');
    if (restoreFailure === undefined) {
      throw fileError(remote, `Nothing was changed. ${resolved.path} could not be written`, failure);
    }
    return restoreIncomplete(`It failed halfway (${failure}).`, restoreFailure, transaction);
  } catch (error) {
    if (!(error instanceof ConnectionLost) || !transaction.touched) throw error;
    const unchecked =
      check === undefined ? '' : ' The server puts back a change whose check was not seen to pass.';
    return unknown(
      `The connection was lost.${unchecked} Each file is whole, either old or new: read it to see which.`,
    );
  }
}

function withGuardVerdict(applied: Applied, verdict: GuardVerdict): Applied {
  if (verdict.kind === 'unconfirmed') return unknown(verdict.why.assistant);
  if (verdict.kind === 'kept')
    return applied.state === 'applied' ? { ...applied, guard: verdict.header } : applied;
  return { state: 'put_back', result: reversalOf(verdict, 'The guard has put the old content back.') };
}

/** `record` is called once, just before the files are touched, and may throw to prevent that. */
export async function applyChange(
  job: Job,
  remote: Remote,
  change: FileChange,
  record: (undo: FilesUndo) => void,
): Promise<Applied> {
  const { resolved, steps, guardSeconds } = change;
  const transaction = new FileTransaction(await remote.host.shell(remote.access), remote, change);
  const guard = new Guard(remote.host, remote.access, change.check);
  let applied: Applied | undefined;
  let armed = false;
  try {
    const open = (commands: string[] = []) => {
      transaction.queue('stage', commands);
      return transaction.flush(job.signal);
    };
    transaction.queue('stage', await change.source.deliver({ job, remote, stage: transaction.stage, open }));
    const replacing = replaceCommands(steps, change.source);
    transaction.queue('stage', replacing.prepare);
    const oldFiles = steps.filter(({ before }) => before.kind === 'file').length;
    // A file that has changed or gone is a conflict, whatever its copy makes of it.
    const copies = backupCommands(steps).map(
      (copy) => `{ ${copy} || { is_unchanged || gh_note=conflict; false; }; }`,
    );
    transaction.queue('backup', [
      `is_unchanged() { ${change.snapshot.unchanged}; }; :`,
      ...copies,
      writeBytes(transaction.restore.script, '"$backup/restore.sh"'),
      ...(oldFiles > 0 || guardSeconds !== undefined ? [flushCommand(oldFiles)] : []),
    ]);
    const oldBytes = change.oldBytes ?? (oldFiles > 1 ? Infinity : (resolved.entry?.size ?? 0));
    const isSlow = oldFiles > QUICK_BACKUP.files || oldBytes > QUICK_BACKUP.bytes;
    if (isSlow || guardSeconds !== undefined) await open();
    if (guardSeconds !== undefined) {
      await guard.arm(guardSeconds, guardRestoreScript(remote, transaction, change));
      armed = true;
    }
    job.signal.throwIfAborted();
    record({
      root: resolved.path,
      backup: transaction.backup,
      steps,
      ...(isLargeChange(steps) && { byPath: true }),
    });
    applied = await commit(job, remote, transaction, change, guard, replacing);
  } catch (error) {
    if (armed) await guard.disarm();
    if (!(error instanceof ConnectionLost)) throw error;
    throw new Refusal(
      'ssh_failed',
      `The connection was lost during the upload. ${resolved.path} is unchanged; try again.`,
    );
  } finally {
    if (applied?.state === 'applied') transaction.release();
    else await transaction.close();
  }
  if (applied.state === 'applied')
    applied = { ...applied, unseen: staleMountWarning(steps, transaction.stdout) };
  return armed ? withGuardVerdict(applied, await guard.settle(job)) : applied;
}
