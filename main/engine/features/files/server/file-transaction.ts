import { randomBytes } from 'node:crypto';
import { limits } from '../../../../contract/limits.ts';
import { ConnectionLost, type Remote, type Shell } from '../../../platform/hosts/host.ts';
import { capture, type Captured } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { PathStep } from '../path-state.ts';
import type { ResolvedPath } from './locate.ts';
import { changedMeanwhile, fileError } from './errors.ts';
import { batches } from './shell-functions.ts';
import { sha256 } from './snapshot.ts';
import type { ContentSource } from '../transfer/sources.ts';
import { restoreScript } from './restore-script.ts';
import { batchFunctions } from './batch-functions.ts';

type Phase = 'stage' | 'backup' | 'conflict' | 'apply';

const A_CENTURY_IN_DAYS = 36_500;

interface Target {
  resolved: ResolvedPath;
  steps: PathStep[];
  source: ContentSource;
}

/**
 * The shell on the server that stays open throughout a change. When it ends for any reason, a lost
 * connection or a killed app included, it removes the staging folder and rolls back a change that was not
 * completed and checked. It gets its commands in batches, so that a stop takes effect between two of them.
 */
export class FileTransaction {
  readonly stage: string;
  readonly backup: string;
  /** The text of the backup's restore.sh, and a command that runs it only if it is whole. */
  readonly restore: { script: Buffer; command: string };
  /** Whether a command that changes the files has been sent. */
  touched = false;
  /** What the commands have printed. */
  stdout = '';
  readonly #shell: Shell;
  readonly #remote: Remote;
  readonly #path: string;
  #preamble: string;
  #queued: { phase: Phase; command: string }[] = [];

  constructor(shell: Shell, remote: Remote, { resolved, source, steps }: Target) {
    const unique = randomBytes(6).toString('hex');
    const name = `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${unique}`;
    this.#shell = shell;
    this.#remote = remote;
    this.#path = resolved.path;
    this.backup = `${resolved.privateFolder}/backups/${name}`;
    this.stage = `${resolved.baseWritable ? resolved.base.replace(/\/$/, '') : this.backup}/.gatehouse-${unique}`;
    const script = Buffer.from(restoreScript(remote.facts, this.backup, steps));
    const file = quote(`${this.backup}/restore.sh`);
    const command = `if has_hash ${file} ${sha256(script)}; then sh ${file}; else echo 'The backup is gone or damaged.' >&2; false; fi`;
    this.restore = { script, command };
    this.#preamble = `${batchFunctions(remote.facts)}export LC_ALL=C
stage=${quote(this.stage)} backup=${quote(this.backup)} touched= uncommitted=
restore() { uncommitted=; ${command}; }
clean_up() {
  [ -z "$uncommitted" ] || restore
  [ -n "$touched" ] || rm -rf "$backup"
  rm -rf "$stage" || { sleep 1; rm -rf "$stage"; }
} >/dev/null 2>&1
trap clean_up EXIT; trap '' HUP PIPE; trap 'exit 1' INT TERM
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
   * Runs what is queued, until `stop` aborts. Returns the error output if it failed while applying; earlier
   * failures are thrown.
   */
  async flush(stop: AbortSignal): Promise<string | undefined> {
    for (const batch of batches(this.#queued.splice(0))) {
      if (stop.aborted) break;
      const lines = batch.map(
        ({ phase, command }, at) =>
          `${phase === batch[at - 1]?.phase ? '' : `gh_note=${phase}\n`}${command} || return`,
      );
      const text = `${this.#preamble}work() {\n${lines.join('\n')}\n}\nwork`;
      this.#preamble = '';
      this.touched ||= batch.some(({ phase }) => phase === 'apply');
      // Once files are touched, the shell must stay open to report what became of them.
      const exit = await capture(this.#shell, {
        text,
        inPlace: true,
        ...(!this.touched && { signal: stop }),
      });
      this.stdout += exit.stdout.toString();
      if (exit.code !== 0) return this.#failureOf(exit);
    }
    if (!this.touched) stop.throwIfAborted();
    return undefined;
  }

  #failureOf({ note, stderr }: Captured): string {
    if (note === 'apply') return stderr;
    if (note === 'conflict') throw changedMeanwhile(this.#path);
    if (note !== 'backup' && note !== 'stage') throw new ConnectionLost('The shell on the server was ended.');
    const what = note === 'backup' ? 'No backup could be made' : `${this.#path} could not be written`;
    throw fileError(this.#remote, `Nothing was changed. ${what}`, stderr);
  }

  /** Returns the error output if it fails. A shell that was ended counts as a lost connection, since its last action is unknown. */
  async attempt(text: string): Promise<string | undefined> {
    const exit = await capture(this.#shell, { text, inPlace: true }).catch(() => undefined);
    if (typeof exit?.code !== 'number') throw new ConnectionLost('The shell on the server was ended.');
    return exit.code === 0 ? undefined : exit.stderr.split('\n').slice(0, 5).join(' ');
  }

  /** Cleans up before the result is given, so that nobody sees the staging folder afterwards. */
  async close(): Promise<void> {
    const signal = AbortSignal.timeout(10_000);
    await this.#shell.run({ text: 'clean_up; trap - EXIT', inPlace: true, signal }).catch(() => undefined);
    this.release();
  }

  release(): void {
    this.#shell.release();
  }
}
