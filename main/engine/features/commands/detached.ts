import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Refusal } from '../../../contract/refusal.ts';
import { capture, captureOn, query } from '../../platform/shell/capture.ts';
import { ConnectionLost, type Host, type Shell } from '../../platform/hosts/host.ts';
import type { Borrowed } from '../../platform/hosts/hosts.ts';
import { pause, reasonOf } from '../../platform/async/signals.ts';
import type { DetachedRecord, Leftover } from '../../platform/store/calls.ts';
import type { Command } from '../../core/processes/command-script.ts';
import { newToken, outcomeOfExit, type Running } from '../../core/processes/command.ts';
import { closeScript, findPidScript, pollScript, removeScript, startScript } from './detached-scripts.ts';
import { withHints } from './hints.ts';
import { Quitting, type Job, type Outcome } from '../../core/jobs/job.ts';
import { endProcesses, outcomeOfEnding, processesIn, processesOf } from '../../core/processes/tree.ts';

/** The way to a detached job's server, which is open only while the owner lets the assistant in. */
export interface DetachedJobAccess {
  /** Waits for access, and returns a signal that aborts when it ends. */
  opened(signal: AbortSignal): Promise<AbortSignal>;
  /** Undefined when the server was removed, or now names another account. */
  borrow(): Borrowed | undefined;
  /** Whether every secret that the job was given is still known. Its output on the server is not masked. */
  canMask(): boolean;
}

const SERVER_GONE: Outcome = {
  status: 'outcome_unknown',
  headers: { note: 'The server was removed or changed in Gatehouse, so this job cannot be followed.' },
};

const WITHHELD = Buffer.from(
  '[The output is withheld: the job was given a secret that Gatehouse no longer knows, and so cannot mask.]\n',
);

const CUT = Buffer.from("\n[Output is missing from here on: the server's disk was full.]\n");

/** The job is recorded as detached before it starts, so that it is found again after a crash at any moment. */
export async function startDetached(
  job: Job,
  host: Host,
  command: Command,
  {
    access,
    timeoutSeconds,
    ...given
  }: Pick<DetachedRecord, 'account' | 'secrets'> & Omit<Running, 'job' | 'output'>,
): Promise<void> {
  const token = newToken();
  const facts = await host.facts(job.signal);
  const shell = await host.shell(access);
  try {
    job.signal.throwIfAborted();
    job.commit({
      detached: { token, sudo: command.sudo, user: access.user, secretsChanged: false, ...given },
    });
    const started = await capture(shell, {
      text: startScript(command, facts, token, timeoutSeconds),
      inPlace: true,
    });
    if (started.note === 'no_room') {
      throw new Refusal(
        'file_failed',
        /No space left|quota exceeded/i.test(started.stderr)
          ? `The disk that holds the home folder on the server is full, and a detached job keeps its output there. Nothing ran. Free some space, or leave detach out. The server said: ${started.stderr}`
          : `A detached job needs a folder on the server: ${started.stderr}. Nothing ran.`,
      );
    }
    outcomeOfExit(started, command);
  } catch (error) {
    // Following it will tell whether it started.
    if (!(error instanceof ConnectionLost)) throw error;
  } finally {
    shell.release();
  }
}

function splitLine(bytes: Buffer): [string, Buffer] {
  const end = bytes.indexOf('\n');
  if (end < 0) throw new ConnectionLost('The answer was cut short.');
  return [bytes.toString('utf8', 0, end).trim(), bytes.subarray(end + 1)];
}

async function removeFolder(host: Host, { token, sudo, user }: DetachedRecord): Promise<boolean> {
  const access = { sudo, user, reserve: true, signal: AbortSignal.timeout(5000) };
  return (await captureOn(host, access, { text: removeScript(token) }).catch(() => undefined))?.code === 0;
}

/** The folder holds unmasked output, so a link that failed at the wrong moment must not leave it for a month. */
async function removeLater(detached: DetachedRecord, access: DetachedJobAccess): Promise<void> {
  for (const seconds of [1, 5, 15, 60]) {
    await sleep(seconds * 1000, undefined, { ref: false });
    await access.opened(AbortSignal.timeout(3_600_000));
    const borrowed = access.borrow();
    if (!borrowed || (await removeFolder(borrowed.host, detached).finally(() => borrowed.release()))) return;
  }
}

class Follower {
  /** The job has ended, and its folder was not seen to go. */
  leftFolder = false;
  readonly #job: Job;
  readonly #detached: DetachedRecord;
  readonly #offsets = { stdout: 0, stderr: 0 };
  readonly #access: DetachedJobAccess;
  #exitedAt: number | undefined;
  #withheld: boolean | undefined;

  constructor(job: Job, detached: DetachedRecord, access: DetachedJobAccess) {
    this.#access = access;
    this.#job = job;
    this.#detached = detached;
  }

  async #poll(shell: Shell, signal: AbortSignal): Promise<{ state: string; bytes: number }> {
    const errors: Buffer[] = [];
    const text = pollScript(this.#detached.token, this.#offsets);
    const { stdout } = await capture(shell, { text, signal, stderr: (chunk) => errors.push(chunk) });
    const [state, rest] = splitLine(stdout);
    return { state, bytes: this.#take('stdout', rest) + this.#take('stderr', Buffer.concat(errors)) };
  }

  #take(stream: 'stdout' | 'stderr', answer: Buffer): number {
    const output = this.#job.openOutput(this.#job.record.summary);
    const [from, piece] = splitLine(answer);
    const gap = Number(from) - this.#offsets[stream];
    if (Number.isNaN(gap)) throw new ConnectionLost('The answer was garbled.');
    if (gap > 0) output.write(stream, Buffer.from(`\n[${gap} bytes left out: the server keeps no more]\n`));
    if (this.#withheld === undefined && (this.#withheld = !this.#access.canMask()))
      output.write('stdout', WITHHELD);
    if (!this.#withheld) output.write(stream, piece);
    this.#offsets[stream] += gap + piece.length;
    return piece.length;
  }

  async #processes(host: Host, signal: AbortSignal): Promise<Leftover> {
    return processesOf(this.#detached.token, await host.facts(signal), this.#detached);
  }

  #outcome(line: string, bytes: number, own: Leftover): Outcome | undefined {
    const [state, ...words] = line.split(' ');
    // A background child may hold the streams open, and chatter, long after the script has exited.
    if (state === 'exited') this.#exitedAt ??= Date.now();
    const settled = this.#exitedAt !== undefined && Date.now() - this.#exitedAt > 1000 && bytes < 65_536;
    if (!settled && (bytes > 0 || state === 'running' || state === 'exited')) return undefined;
    if (state === 'timed_out')
      return outcomeOfEnding(this.#job, own, { status: state, why: 'Its time ran out.' }, processesIn(line));
    if (state !== 'vanished')
      return outcomeOfExit({ code: Number(words[0]), signal: null, note: words[1] ?? '' }, {});
    const note = 'The job is gone from the server without an exit code. The server may have restarted.';
    return { status: 'outcome_unknown', headers: { note } };
  }

  async toEnd(host: Host, signal: AbortSignal): Promise<Outcome> {
    const { token, sudo, user } = this.#detached;
    const own = await this.#processes(host, signal);
    const shell = await host.shell({ ...this.#job.access(sudo), user, reserve: true, signal });
    try {
      for (let idle = 0; ; idle++) {
        const { state, bytes } = await this.#poll(shell, signal);
        this.#job.note(undefined);
        const outcome = this.#outcome(state, bytes, own);
        if (outcome) {
          const closed = await capture(shell, { text: closeScript(token) }).catch(() => undefined);
          this.leftFolder = closed?.code !== 0;
          const said = closed?.stdout.toString() ?? '';
          if (said.startsWith('cut')) this.#job.output?.write('stdout', CUT);
          const processes = processesIn(said);
          // A job that vanished has lost its folder or its runner, and may not have lost its command.
          const kind = state === 'vanished' ? 'unseen' : 'background';
          if (processes.length > 0 && !this.#job.record.leftover)
            this.#job.update({ leftover: { ...own, kind, processes } });
          return outcome;
        }
        if (bytes > 0) idle = 0;
        if (bytes < 65_536) await pause(Math.min(100 * (idle + 1), 2000), signal);
      }
    } finally {
      shell.release();
    }
  }

  async cancel(host: Host): Promise<Outcome> {
    const { token, sudo, user } = this.#detached;
    const signal = AbortSignal.timeout(40_000);
    const own = await this.#processes(host, signal);
    const ending = { status: 'cancelled', why: reasonOf(this.#job.signal).message } as const;
    // If the server cannot be reached this throws, and the job stays open until it can.
    const { stdout } = await query(host, { sudo, user, reserve: true, signal }, findPidScript(token));
    const script = this.#job.sections.map(({ text }) => text).join('\n');
    const survivors = await endProcesses(host, own, { pid: stdout.toString().trim(), script });
    const outcome = outcomeOfEnding(this.#job, own, ending, survivors);
    if (outcome.status !== 'cancelled') return outcome;
    // The rest of its output, and its own exit code if it had ended already.
    const last = await this.toEnd(host, AbortSignal.timeout(10_000)).catch(async () => {
      this.leftFolder = !(await removeFolder(host, this.#detached));
    });
    // The runner may have noted the very signal that stopped the script.
    const endedByItself =
      last && last.status !== 'outcome_unknown' && !/^SIG(KILL|TERM)$/.test(last.signal ?? '');
    return endedByItself ? last : outcome;
  }
}

/** Reads a detached job until it ends, through lost connections and times when the switch is off. */
export async function followDetached(
  job: Job,
  detached: DetachedRecord,
  access: DetachedJobAccess,
): Promise<Outcome> {
  const follower = new Follower(job, detached, access);
  for (let failures = 0; ;) {
    const open = await access.opened(job.signal).catch(() => job.signal);
    if (job.abandoned) throw new Quitting();
    const borrowed = access.borrow();
    if (!borrowed) return SERVER_GONE;
    const signal = AbortSignal.any([job.signal, open]);
    const stopping = job.signal.aborted;
    try {
      if (stopping) return await follower.cancel(borrowed.host);
      const outcome = await follower.toEnd(borrowed.host, signal);
      return await withHints(
        outcome,
        borrowed.host,
        { command: job.record.summary, user: job.record.detached?.user },
        job.output,
      );
    } catch (error) {
      if (signal.aborted && !stopping) continue;
      job.note(`The job goes on, but Gatehouse cannot see it now. ${messageOf(error)}`);
      // Only the owner can cure a refused password, so asking again soon would only pester.
      const needsOwner = error instanceof Refusal && error.code === 'sudo_failed';
      await pause(needsOwner ? 300_000 : Math.min(500 * ++failures, 10_000), stopping ? undefined : signal);
    } finally {
      borrowed.release();
      if (follower.leftFolder) removeLater(detached, access).catch(() => undefined);
    }
  }
}
