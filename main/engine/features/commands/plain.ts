import { messageOf } from '../../../contract/refusal.ts';
import { ConnectionLost, type Host } from '../../platform/hosts/host.ts';
import type { Command } from '../../core/processes/command-script.ts';
import type { Running } from '../../core/processes/command.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { processesOf } from '../../core/processes/tree.ts';

/** On a server with no POSIX shell, a command is handed over as it is, and its end cannot be enforced. */
export async function runPlain(
  host: Host,
  command: Command,
  { job, access, output, timeoutSeconds }: Running,
): Promise<Outcome> {
  const late = timeoutSeconds === undefined ? [] : [AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000))];
  const signal = AbortSignal.any([access.signal, ...late]);
  const own = processesOf('', await host.facts(access.signal), {});
  try {
    const exit = await host.runPlain({
      text: command.script,
      stdin: command.stdin,
      stdout: (chunk) => output.write('stdout', chunk),
      stderr: (chunk) => output.write('stderr', chunk),
      signal,
      voided: access.voided,
    });
    const note =
      exit.code === null && !exit.signal ? 'The server gave no exit code, so go by the output.' : undefined;
    return { status: 'done', exitCode: exit.code, signal: exit.signal, headers: { note } };
  } catch (error) {
    if (!signal.aborted && !(error instanceof ConnectionLost)) throw error;
    job.update({ leftover: own });
    const why = access.signal.aborted || !signal.aborted ? messageOf(error) : 'Its time ran out.';
    return {
      status: 'outcome_unknown',
      headers: { note: `${why} On this server, Gatehouse cannot confirm that it has ended.` },
    };
  }
}
