/**
 * Makes a change to files. One shell on the server, the keeper, stays open throughout. When it ends for
 * any reason, a lost connection or a killed app included, it clears the stage away and puts back a
 * change that was not completed and checked.
 */
import { randomBytes } from 'node:crypto';
import { limits } from '../../contract/limits.ts';
import { messageOf, Refusal } from '../../contract/refusal.ts';
import { capture } from '../hosts/capture.ts';
import { ConnectionLost, type Shell } from '../hosts/host.ts';
import { quote } from '../hosts/quote.ts';
import { defineCommand, type Command } from '../jobs/command-script.ts';
import { newToken, runCommand } from '../jobs/command.ts';
import { Guard, reversalOf, type GuardVerdict } from '../jobs/guard.ts';
import type { Job, Outcome } from '../jobs/job.ts';
import type { Step, WayBack } from '../store/changes.ts';
import type { Place } from './locate.ts';
import { fileTrouble, inGroups, shellFunctions, writeBytes } from './shell-functions.ts';
import type { Source } from './sources.ts';
import { backupCommands, forwardCommands, restoreScript } from './steps.ts';
import type { Remote, Survey } from './survey.ts';

export interface FileChange {
  place: Place;
  steps: Step[];
  /** Taken when the plan was made. The change is refused unless it still holds. */
  survey: Survey;
  source: Source;
  check?: string | undefined;
  checkEnv?: Record<string, string> | undefined;
  guardSeconds?: number | undefined;
}

/** What became of a change that reached the files. One that did not is thrown as a refusal. */
export type Applied =
  | { state: 'applied'; guard?: string }
  | { state: 'put_back'; result: Outcome | Refusal }
  | { state: 'unknown'; why: string };

type Phase = 'stage' | 'backup' | 'conflict' | 'apply';

const A_CENTURY_IN_DAYS = 36_500;

const unknown = (why: string): Applied => ({ state: 'unknown', why });

class Keeper {
  readonly stage: string;
  readonly backup: string;
  readonly #shell: Shell;
  readonly #remote: Remote;
  readonly #path: string;
  #opening: string;
  #queued: string[] = [];

  constructor(shell: Shell, remote: Remote, { place, source }: FileChange) {
    const unique = randomBytes(6).toString('hex');
    const name = `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${unique}`;
    this.#shell = shell;
    this.#remote = remote;
    this.#path = place.path;
    this.backup = `${place.privateFolder}/backups/${name}`;
    this.stage = `${place.baseWritable ? place.base.replace(/\/$/, '') : this.backup}/.gatehouse-${unique}`;
    this.#opening = `${shellFunctions(remote.facts)}export LC_ALL=C
stage=${quote(this.stage)} backup=${quote(this.backup)} touched= unsettled=
restore() { unsettled=; sh "$backup/restore.sh"; }
tidy() {
  [ -z "$unsettled" ] || restore
  [ -n "$touched" ] || rm -rf "$backup"
  rm -rf "$stage" || { sleep 1; rm -rf "$stage"; }
} >/dev/null 2>&1
trap tidy EXIT; trap '' HUP PIPE; trap 'exit 1' INT TERM
`;
    // An undo must not clear out the very backup that it reads.
    const days = source.readsBackups ? A_CENTURY_IN_DAYS : limits.backupDays;
    this.queue('backup', [`make_private backups ${name} ${days}`]);
    this.queue('stage', ['(umask 077; mkdir "$stage")']);
  }

  queue(phase: Phase, commands: string[]): void {
    this.#queued.push(`gh_note=${phase}`, inGroups(commands.map((command) => `${command} || return`)));
  }

  /** Runs what is queued. Returns the complaint if it failed while applying; earlier failures are thrown. */
  async flush(signal?: AbortSignal): Promise<string | undefined> {
    const text = `${this.#opening}work() {\n${this.#queued.join('\n')}\n}\nwork`;
    [this.#opening, this.#queued] = ['', []];
    const { code, note, stderr } = await capture(this.#shell, {
      text,
      inPlace: true,
      ...(signal && { signal }),
    });
    if (code === 0) return undefined;
    if (note === 'apply') return stderr;
    if (note === 'conflict') {
      throw new Refusal(
        'conflict',
        `${this.#path} changed on the server while this call waited. Nothing was written. Read it again, and make your change to that version.`,
      );
    }
    if (note !== 'backup' && note !== 'stage') throw new ConnectionLost('The shell on the server was ended.');
    const what = note === 'backup' ? 'No backup could be made' : `${this.#path} could not be written`;
    throw fileTrouble(`Nothing was changed. ${what}`, stderr, this.#remote.access.sudo);
  }

  /** A keeper that was ended is as good as a lost one: nobody knows what it did last. */
  async succeeds(text: string): Promise<boolean> {
    const exit = await capture(this.#shell, { text, inPlace: true }).catch(() => undefined);
    if (typeof exit?.code !== 'number') throw new ConnectionLost('The shell on the server was ended.');
    return exit.code === 0;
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
  const restore = `sh ${quote(`${keeper.backup}/restore.sh`)}`;
  if (check === undefined) return restore;
  // The check is what reloads the service, so it has to run again for the old files to count.
  return `${defineCommand({ script: check, env: checkEnv, sudo: false }, remote.facts, newToken())}${restore}; back=$?; gh_command; exit $back`;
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
    await keeper.succeeds('unsettled=');
    return { state: 'applied' };
  }
  if (!(await keeper.succeeds('restore'))) {
    return unknown(
      `The check failed, and the old content could not all be put back. It is in ${keeper.backup}.`,
    );
  }
  if (job.signal.aborted) {
    const note = `${messageOf(job.signal.reason)} The check had not passed, so the old content is back.`;
    return { state: 'put_back', result: { status: 'cancelled', headers: { note } } };
  }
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
  keeper.queue('conflict', ['as_planned']);
  keeper.queue('apply', [
    'touched=1 unsettled=1',
    ...forwardCommands(steps, place.path, source),
    ...(check === undefined ? ['unsettled='] : []),
  ]);
  try {
    const complaint = await keeper.flush();
    guard.changeIsMade();
    if (complaint === undefined) {
      return check === undefined
        ? { state: 'applied' }
        : await runCheck(job, remote, keeper, {
            script: check,
            env: change.checkEnv,
            sudo: remote.access.sudo,
          });
    }
    if (await keeper.succeeds('restore && touched=')) {
      throw fileTrouble(
        `Nothing was changed. ${place.path} could not be written`,
        complaint,
        remote.access.sudo,
      );
    }
    return unknown(
      `It failed halfway (${complaint}) and could not all be put back. The old content is in ${keeper.backup}.`,
    );
  } catch (error) {
    if (!(error instanceof ConnectionLost)) throw error;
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
  record: (back: WayBack) => void,
): Promise<Applied> {
  const { place, steps, guardSeconds } = change;
  const keeper = new Keeper(await remote.host.shell(remote.access), remote, change);
  const guard = new Guard(remote.host, remote.access, change.check);
  let applied: Applied | undefined;
  let armed = false;
  try {
    const open = () => keeper.flush(job.signal);
    keeper.queue('stage', await change.source.deliver({ job, remote, stage: keeper.stage, open }));
    const restore = `${shellFunctions(remote.facts)}backup=${quote(keeper.backup)}\n${restoreScript(steps)}`;
    // A file that has changed or gone is a conflict, whatever its copy makes of it.
    const copies = backupCommands(steps).map(
      (copy) => `{ ${copy} || { as_planned || gh_note=conflict; false; }; }`,
    );
    keeper.queue('backup', [
      `as_planned() { ${change.survey.unchanged}; }; :`,
      ...copies,
      writeBytes(Buffer.from(restore), '"$backup/restore.sh"'),
    ]);
    if (guardSeconds !== undefined) {
      await open();
      await guard.arm(guardSeconds, reversal(remote, keeper, change));
      armed = true;
    }
    job.signal.throwIfAborted();
    record({ kind: 'files', root: place.path, backup: keeper.backup, steps });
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
  return armed ? afterGuard(applied, await guard.settle(job)) : applied;
}
