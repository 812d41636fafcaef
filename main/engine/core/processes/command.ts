import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { messageOf, Refusal } from '../../../contract/refusal.ts';
import { ConnectionLost, type Access, type Exit, type Host, type Shell } from '../../platform/hosts/host.ts';
import { onAbort, pause } from '../../platform/async/signals.ts';
import type { JobOutput } from '../../platform/output/index.ts';
import { defineCommand, inFolder, type Command } from './command-script.ts';
import { reachInTime } from './deadline.ts';
import { Quitting, type Job, type Outcome } from '../jobs/job.ts';
import { endJob, LEFT_SINCE, processesIn, processesOf, type Ending } from './tree.ts';

export interface Running {
  job: Job;
  access: Access;
  output: Pick<JobOutput, 'write'>;
  timeoutSeconds?: number | undefined;
  /** A shell of the right account that is open already. Its owner releases it. */
  shell?: Shell | undefined;
}

export const newToken = () => randomBytes(12).toString('hex');

const LOST: Outcome = {
  status: 'outcome_unknown',
  headers: {
    note: 'The connection, or the shell on the server, was lost. It may have run in part or in full, and may still run. Gatehouse has not repeated it: look at the server first.',
  },
};

export function outcomeOfExit(exit: Exit, command: Pick<Command, 'cwd'>): Outcome {
  if (exit.note === 'no_folder') {
    throw new Refusal(
      'not_found',
      `The folder ${command.cwd ?? ''} does not exist or cannot be entered. Nothing ran.`,
    );
  }
  const signal = /^SIG[^,]*/.exec(exit.note)?.[0] ?? exit.signal;
  return signal ? { status: 'done', signal } : { status: 'done', exitCode: exit.code };
}

/** Prints a line with the shell's start time, which tells it from a later process with its id. Starts no process. */
const PRINT_START = `gh_stat=; { read -r gh_stat </proc/$$/stat; } 2>/dev/null; set -- \${gh_stat##*) }; echo "\${20}"; set --\n`;

/** Takes the first line off a stream. */
function afterFirstLine(heard: (line: string) => void, write: (chunk: Buffer) => unknown) {
  let line: string | undefined = '';
  return (chunk: Buffer) => {
    if (line === undefined) return write(chunk);
    const end = chunk.indexOf('\n');
    line += chunk.toString('latin1', 0, end < 0 ? undefined : end);
    if (end < 0) return undefined;
    heard(line);
    line = undefined;
    return end + 1 < chunk.length ? write(chunk.subarray(end + 1)) : undefined;
  };
}

const BYTES_IN_ONE_GO = 128 * 1024;

/** A socket hands over megabytes at once. Masking them all in one go would keep other calls and the switch waiting. */
function inTurns(write: (chunk: Buffer) => void) {
  let bytes = 0;
  return (chunk: Buffer) => {
    write(chunk);
    bytes += chunk.length;
    if (bytes < BYTES_IN_ONE_GO) return undefined;
    bytes = 0;
    return setImmediate();
  };
}

/** Runs a command once. Stopping it, or its time running out, ends its whole process tree. */
export async function runCommand(host: Host, command: Command, running: Running): Promise<Outcome> {
  const { job, output, timeoutSeconds } = running;
  const access = { ...running.access, sudo: command.sudo };
  const facts = await host.facts(access.signal);
  // The time-out covers opening the shell too, except with sudo, where the owner may be typing.
  const shell =
    running.shell ??
    (await reachInTime(access.sudo ? undefined : timeoutSeconds, access.signal, (signal) =>
      host.shell({ ...access, signal }),
    ));
  const earlier = job.record.leftover ?? null;
  const own = {
    ...processesOf(earlier?.token ?? newToken(), facts, access),
    processes: earlier?.processes ?? [],
  };
  // An inspection starts nothing in the background, and so need not pay for the search or the record.
  const changes = job.record.effects !== null;
  const noteShell = (start: string) =>
    void began.promise.then((pid) => {
      if (start) own.shell = `${pid}:${start}`;
      try {
        if (changes) job.commit({ leftover: own });
      } catch {
        // The command has begun. The owner is told that the history cannot be written.
      }
    });
  const began = Promise.withResolvers<number>();
  const interrupted = Promise.withResolvers<Ending>();
  const timer =
    timeoutSeconds === undefined
      ? undefined
      : setTimeout(
          () =>
            interrupted.resolve({ status: 'timed_out', why: `It ran for more than ${timeoutSeconds} s.` }),
          timeoutSeconds * 1000,
        );
  const stopListening = onAbort(access.signal, (reason) => {
    if (!(reason instanceof Quitting)) interrupted.resolve({ status: 'cancelled', why: messageOf(reason) });
  });
  let stopping = false;
  try {
    access.signal.throwIfAborted();
    job.update({ leftover: own });
    // What an earlier attempt left is older than any mark.
    const mark = earlier ? '' : '$(new_mark)';
    const run = changes
      ? `${LEFT_SINCE}gh_mark=${mark}; gh_command; gh_note=$gh_note,$(left_since "$gh_mark" ${own.token}); (exit "$gh_code")`
      : 'gh_command';
    const finished = shell
      .run({
        text: PRINT_START + defineCommand(command, facts, own.token) + inFolder(command, run),
        inPlace: true,
        stdout: afterFirstLine(
          noteShell,
          inTurns((chunk) => output.write('stdout', chunk)),
        ),
        stderr: (chunk) => output.write('stderr', chunk),
        began: began.resolve,
      })
      .then(
        (exit) => {
          const processes = processesIn(exit.note);
          if (!stopping)
            job.update({ leftover: processes.length > 0 ? { ...own, kind: 'background', processes } : null });
          return outcomeOfExit(exit, command);
        },
        (error: unknown) => {
          if (error instanceof ConnectionLost) return LOST;
          throw error;
        },
      );
    const first = await Promise.race([finished, interrupted.promise]);
    if (!('why' in first)) return first;

    const pid = await Promise.race([began.promise, finished]);
    if (typeof pid !== 'number') return pid;
    stopping = true;
    const ended = await endJob(job, host, own, { ...first, pid: String(pid), script: command.script });
    const drained = new AbortController();
    const last = await Promise.race([finished, pause(2000, drained.signal)]).finally(() => drained.abort());
    // It may have come to its own end in the meantime.
    return typeof last?.exitCode === 'number' && job.record.leftover?.kind !== 'survived' ? last : ended;
  } finally {
    clearTimeout(timer);
    stopListening();
    // Closing the channel can wait until the answer is on its way.
    if (!running.shell) void setImmediate().then(() => shell.release());
  }
}

export interface Retry {
  attempts: number;
  backoff_s?: number | undefined;
  success_pattern?: string | undefined;
}

const LONGEST_PAUSE_SECONDS = 300;

/** Only a command that is known to have ended is run again, and only while the assistant is let in. */
export async function runWithRetry(
  host: Host,
  command: Command,
  running: Running & { output: JobOutput },
  retry: Retry,
): Promise<Outcome> {
  const { output, access } = running;
  const allowed = AbortSignal.any([access.signal, access.voided ?? access.signal]);
  let last: Outcome | undefined;
  for (let attempt = 1; ; attempt++) {
    let outcome: Outcome;
    let since: number;
    try {
      allowed.throwIfAborted();
      if (last) output.write('stdout', Buffer.from(`\n--- attempt ${attempt} ---\n`));
      since = output.cursor;
      outcome = await runCommand(host, command, running);
    } catch (error) {
      if (!last) throw error;
      const note = `Attempt ${attempt} did not start. ${messageOf(error)}`;
      return {
        ...last,
        status: access.signal.aborted ? 'cancelled' : last.status,
        headers: { ...last.headers, note },
      };
    }
    const pattern = retry.success_pattern;
    const succeeded =
      outcome.exitCode === 0 && (pattern === undefined || (await output.matches(pattern, since)));
    last = {
      ...outcome,
      headers: { ...outcome.headers, attempts: attempt, succeeded: succeeded ? 'yes' : 'no' },
    };
    const repeatable = outcome.status === 'done' || outcome.status === 'timed_out';
    if (succeeded || !repeatable || attempt >= retry.attempts) return last;
    await pause(Math.min((retry.backoff_s ?? 1) * 2 ** (attempt - 1), LONGEST_PAUSE_SECONDS) * 1000, allowed);
  }
}
