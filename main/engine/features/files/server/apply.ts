/**
 * Makes a change to files. One shell on the server, the keeper, stays open throughout. When it ends for
 * any reason, a lost connection or a killed app included, it clears the stage away and puts back a
 * change that was not completed and checked. It gets its commands in batches, so that a stop is heard
 * between two of them.
 */
import { randomBytes } from 'node:crypto';
import { limits } from '../../../../contract/limits.ts';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import type { Job, Outcome } from '../../../core/jobs/job.ts';
import { defineCommand, type Command } from '../../../core/processes/command-script.ts';
import { newToken, runCommand } from '../../../core/processes/command.ts';
import { Guard, reversalOf, type GuardVerdict } from '../../../core/processes/guard.ts';
import { ConnectionLost, type Remote, type Shell } from '../../../platform/hosts/host.ts';
import { capture, type Captured } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { FilesUndo, PathStep } from '../path-state.ts';
import type { ResolvedPath } from './locate.ts';
import { PRINT_MOUNTED, unseenByContainers } from './mounts.ts';
import { batches, fileTrouble, shellFunctions, writeBytes } from './shell-functions.ts';
import { sha256, type PathSnapshot } from './snapshot.ts';
import type { Source } from './sources.ts';
import { backupCommands, flushCommand, forwardCommands, restoreScript } from './steps.ts';
import { writeFunctions } from './write-functions.ts';

export interface FileChange {
  place: ResolvedPath;
  steps: PathStep[];
  /** Taken when the plan was made. The change is refused unless it still holds. */
  snapshot: PathSnapshot;
  source: Source;
  check?: string | undefined;
  checkEnv?: Record<string, string> | undefined;
  guardSeconds?: number | undefined;
}

/** What became of a change that reached the files. One that did not is thrown as a refusal. */
export type Applied =
  | { state: 'applied'; guard?: string; unseen?: string | undefined }
  | { state: 'put_back'; result: Outcome | Refusal }
  | { state: 'unknown'; why: string };

type Phase = 'stage' | 'backup' | 'conflict' | 'apply';

const A_CENTURY_IN_DAYS = 36_500;

/** Backing up more than this takes long enough to be worth a round trip in which a stop is heard. */
const QUICK_BACKUP_BYTES = 8 * 1024 * 1024;

const unknown = (why: string): Applied => ({ state: 'unknown', why });

class Keeper {
  readonly stage: string;
  readonly backup: string;
  /** The text of the backup's restore.sh, and a command that runs it only if it is whole. */
  readonly restore: { script: Buffer; command: string };
  /** Whether a command that changes the files has been sent. */
  touched = false;
  /** What the commands have printed. */
  printed = '';
  readonly #shell: Shell;
  readonly #remote: Remote;
  readonly #path: string;
  #opening: string;
  #queued: { phase: Phase; command: string }[] = [];

  constructor(shell: Shell, remote: Remote, { place, source, steps }: FileChange) {
    const unique = randomBytes(6).toString('hex');
    const name = `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${unique}`;
    this.#shell = shell;
    this.#remote = remote;
    this.#path = place.path;
    this.backup = `${place.privateFolder}/backups/${name}`;
    this.stage = `${place.baseWritable ? place.base.replace(/\/$/, '') : this.backup}/.gatehouse-${unique}`;
    const functions = writeFunctions(remote.facts);
    const script = Buffer.from(`${functions}backup=${quote(this.backup)}\n${restoreScript(steps)}`);
    const file = quote(`${this.backup}/restore.sh`);
    const command = `if holds ${file} ${sha256(script)}; then sh ${file}; else echo 'The backup is gone or damaged.' >&2; false; fi`;
    this.restore = { script, command };
    this.#opening = `${functions}export LC_ALL=C
stage=${quote(this.stage)} backup=${quote(this.backup)} touched= unsettled=
restore() { unsettled=; ${command}; }
tidy() {
  [ -z "$unsettled" ] || restore
  [ -n "$touched" ] || rm -rf "$backup"
  rm -rf "$stage" || { sleep 1; rm -rf "$stage"; }
} >/dev/null 2>&1
trap tidy EXIT; trap '' HUP PIPE; trap 'exit 1' INT TERM
`;
    // An undo must not clear out the very backup that it reads.
    const days = source.backups ? A_CENTURY_IN_DAYS : limits.backupDays;
    this.queue('backup', [`make_private backups ${name} ${days}`]);
    // A default ACL overrides the umask, while BusyBox's `mkdir -m` drops the setgid bit that new files need.
    this.queue('stage', [
      'mkdir -m 700 "$stage"',
      '{ [ ! -g "${stage%/*}/" ] || [ -g "$stage" ] || { rmdir "$stage" && new_folders 700 "$stage"; }; }',
    ]);
  }

  queue(phase: Phase, commands: string[]): void {
    for (const command of commands) this.#queued.push({ phase, command });
  }

  /**
   * Runs what is queued, until `stop` aborts. Returns the complaint if it failed while applying; earlier
   * failures are thrown.
   */
  async flush(stop: AbortSignal): Promise<string | undefined> {
    for (const batch of batches(this.#queued.splice(0))) {
      if (stop.aborted) break;
      const lines = batch.map(
        ({ phase, command }, at) =>
          `${phase === batch[at - 1]?.phase ? '' : `gh_note=${phase}\n`}${command} || return`,
      );
      const text = `${this.#opening}work() {\n${lines.join('\n')}\n}\nwork`;
      this.#opening = '';
      this.touched ||= batch.some(({ phase }) => phase === 'apply');
      // Once files are touched, the shell must stay open to report what became of them.
      const exit = await capture(this.#shell, {
        text,
        inPlace: true,
        ...(!this.touched && { signal: stop }),
      });
      this.printed += exit.stdout.toString();
      if (exit.code !== 0) return this.#complaintOf(exit);
    }
    if (!this.touched) stop.throwIfAborted();
    return undefined;
  }

  #complaintOf({ note, stderr }: Captured): string {
    if (note === 'apply') return stderr;
    if (note === 'conflict') {
      throw new Refusal('conflict', {
        owner: `${this.#path} changed on the server in the meantime. Nothing was written. Look at it before you try again.`,
        assistant: `${this.#path} changed on the server while this call waited. Nothing was written. Read it again, and make your change to that version.`,
      });
    }
    if (note !== 'backup' && note !== 'stage') throw new ConnectionLost('The shell on the server was ended.');
    const what = note === 'backup' ? 'No backup could be made' : `${this.#path} could not be written`;
    throw fileTrouble(`Nothing was changed. ${what}`, stderr, this.#remote.access.sudo);
  }

  /** Returns the complaint if it fails. A keeper that was ended is as good as a lost one: nobody knows what it did last. */
  async attempt(text: string): Promise<string | undefined> {
    const exit = await capture(this.#shell, { text, inPlace: true }).catch(() => undefined);
    if (typeof exit?.code !== 'number') throw new ConnectionLost('The shell on the server was ended.');
    return exit.code === 0 ? undefined : exit.stderr.split('\n').slice(0, 5).join(' ');
  }

  /** Tidies up before the result is given, so that nobody sees the stage afterwards. */
  async close(): Promise<void> {
    const signal = AbortSignal.timeout(10_000);
    await this.#shell.run({ text: 'tidy; trap - EXIT', inPlace: true, signal }).catch(() => undefined);
    this.release();
  }

  release(): void {
    this.#shell.release();
  }
}

function reversal(remote: Remote, keeper: Keeper, { check, checkEnv }: FileChange): string {
  const restore = `( ${shellFunctions(remote.facts)}${keeper.restore.command} )`;
  if (check === undefined) return restore;
  // The check is what reloads the service, so it has to run again for the old files to count.
  return `${defineCommand({ script: check, env: checkEnv, sudo: false }, remote.facts, newToken())}${restore}; back=$?; gh_command; exit $back`;
}

const notAllBack = (cause: string, complaint: string, keeper: Keeper) =>
  unknown(
    `${cause} The old content could not all be put back. ${complaint} The backups are in ${keeper.backup}.`,
  );

async function putBackAfterStop(job: Job, keeper: Keeper): Promise<Applied> {
  const stopped = messageOf(job.signal.reason);
  job.note(`${stopped} The files are being put back.`);
  const complaint = await keeper.attempt('restore');
  if (complaint !== undefined) return notAllBack(stopped, complaint, keeper);
  const forOwner = 'It was stopped partway, and every file is back as it was before.';
  const note = `${stopped} It had begun, so the old content is back: every file is as it was before this call.`;
  return { state: 'put_back', result: { status: 'cancelled', headers: { note }, forOwner } };
}

async function runCheck(job: Job, remote: Remote, keeper: Keeper, check: Command): Promise<Applied> {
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
    await keeper.attempt('unsettled=');
    return { state: 'applied' };
  }
  if (job.signal.aborted) return putBackAfterStop(job, keeper);
  const complaint = await keeper.attempt('restore');
  if (complaint !== undefined) return notAllBack('The check failed.', complaint, keeper);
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
  keeper: Keeper,
  change: FileChange,
  guard: Guard,
): Promise<Applied> {
  const { steps, place, source, check } = change;
  keeper.queue('conflict', [PRINT_MOUNTED, 'as_planned']);
  keeper.queue('apply', [
    'touched=1 unsettled=1',
    ...forwardCommands(steps, place.path, source),
    ...(check === undefined ? ['unsettled='] : []),
  ]);
  try {
    const complaint = await keeper.flush(job.signal);
    guard.changeIsMade();
    if (complaint === undefined && job.signal.aborted) return await putBackAfterStop(job, keeper);
    if (complaint === undefined) {
      return check === undefined
        ? { state: 'applied' }
        : await runCheck(job, remote, keeper, {
            script: check,
            env: change.checkEnv,
            sudo: remote.access.sudo,
          });
    }
    const notBack = await keeper.attempt('restore && touched=');
    if (notBack === undefined) {
      throw fileTrouble(
        `Nothing was changed. ${place.path} could not be written`,
        complaint,
        remote.access.sudo,
      );
    }
    return notAllBack(`It failed halfway (${complaint}).`, notBack, keeper);
  } catch (error) {
    if (!(error instanceof ConnectionLost) || !keeper.touched) throw error;
    const unchecked =
      check === undefined ? '' : ' The server puts back a change whose check was not seen to pass.';
    return unknown(
      `The connection was lost.${unchecked} Each file is whole, either old or new: read it to see which.`,
    );
  }
}

function afterGuard(applied: Applied, verdict: GuardVerdict): Applied {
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
  record: (back: FilesUndo) => void,
): Promise<Applied> {
  const { place, steps, guardSeconds } = change;
  const keeper = new Keeper(await remote.host.shell(remote.access), remote, change);
  const guard = new Guard(remote.host, remote.access, change.check);
  let applied: Applied | undefined;
  let armed = false;
  try {
    const open = (commands: string[] = []) => {
      keeper.queue('stage', commands);
      return keeper.flush(job.signal);
    };
    keeper.queue('stage', await change.source.deliver({ job, remote, stage: keeper.stage, open }));
    // A file that has changed or gone is a conflict, whatever its copy makes of it.
    const copies = backupCommands(steps).map(
      (copy) => `{ ${copy} || { as_planned || gh_note=conflict; false; }; }`,
    );
    keeper.queue('backup', [
      `as_planned() { ${change.snapshot.unchanged}; }; :`,
      ...copies,
      writeBytes(keeper.restore.script, '"$backup/restore.sh"'),
      ...(copies.length > 0 || guardSeconds !== undefined ? [flushCommand(copies.length)] : []),
    ]);
    const isSlow = copies.length > 1 || (place.entry?.size ?? 0) > QUICK_BACKUP_BYTES;
    if (isSlow || guardSeconds !== undefined) await open();
    if (guardSeconds !== undefined) {
      await guard.arm(guardSeconds, reversal(remote, keeper, change));
      armed = true;
    }
    job.signal.throwIfAborted();
    record({ root: place.path, backup: keeper.backup, steps });
    applied = await commit(job, remote, keeper, change, guard);
  } catch (error) {
    if (armed) await guard.disarm();
    if (!(error instanceof ConnectionLost)) throw error;
    throw new Refusal(
      'ssh_failed',
      `The connection was lost during the upload. ${place.path} is unchanged; try again.`,
    );
  } finally {
    if (applied?.state === 'applied') keeper.release();
    else await keeper.close();
  }
  if (applied.state === 'applied')
    applied = { ...applied, unseen: unseenByContainers(steps, keeper.printed) };
  return armed ? afterGuard(applied, await guard.settle(job)) : applied;
}
