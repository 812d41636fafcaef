/** Runs a command on a throw-away copy of the server's files, and lists what it changed there. */
import { defineCommand, type Command } from '../../../core/processes/command-script.ts';
import { newToken } from '../../../core/processes/command.ts';
import type { Facts } from '../../../platform/hosts/host.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { emptyForecast, type Forecast } from '../forecast.ts';
import { changesIn, withoutScratch } from './changes.ts';
import { Report } from './report.ts';
import { BEGIN, inSandbox } from './sandbox.ts';
import { selfTest } from './self-test.ts';
import { serviceEffects, unseenIn } from './unseen.ts';

export interface RehearsalOptions {
  /** The owner has not clicked for this one, so it runs only where processes and memory can be capped. */
  automatic: boolean;
  /** How long the command may run, in whole seconds. */
  seconds?: number;
}

/** `unavailable` is a sentence for the owner on why the command was not tried. */
export type Rehearsed = Forecast | { unavailable: string };

/** Whether the server has the programs, of which `unshare` exists only on Linux. The self-test has the last word. */
export const mayRehearse = ({ programs }: Facts): boolean =>
  ['bash', 'unshare', 'setpriv', 'findmnt'].every((name) => programs.has(name)) &&
  (programs.has('perl') || programs.has('python3'));

const SECONDS = 20;

const REASONS = {
  not_root: 'Only a command that runs as root can be tried on a copy.',
  lacks_programs:
    'Trying a command on a copy needs Linux with bash, util-linux, and Perl or Python. This server lacks one of them.',
  uncapped:
    'The command was not tried automatically, because Gatehouse cannot limit the memory and processes of a trial on this server.',
  no_copy: 'Gatehouse could not set up a copy on this server, so the command was not tried.',
  failed: 'A copy on this server did not pass Gatehouse’s safety test, so the command was not tried.',
  no_folder: 'The command was not tried, because its folder does not exist.',
  unfinished:
    'The trial on a copy took too long or too much memory, so Gatehouse cannot say what it changed.',
};

/** Facts last as long as their connection. A failure is never remembered. */
const passed = new WeakSet<Facts>();

function scriptOf(command: Command, facts: Facts): string {
  const folder = `(cd ${quote(command.cwd ?? '.')}) || { echo no_folder >&3; exit; }`;
  return `${defineCommand(command, facts, newToken())}${folder}\n${BEGIN}\ngh_command\n`;
}

/** The runner is root's. The caller has made sure that the owner allows it and that the command has no hazard. */
export async function rehearse(
  runner: ScriptRunner,
  command: Command,
  { automatic, seconds = SECONDS }: RehearsalOptions,
): Promise<Rehearsed> {
  const { facts } = runner;
  if (!mayRehearse(facts)) return { unavailable: REASONS.lacks_programs };
  if (!runner.isRoot || (!command.sudo && facts.uid !== 0)) return { unavailable: REASONS.not_root };
  if (!passed.has(facts)) {
    const verdict = await selfTest(runner, automatic);
    if (verdict !== 'passed') return { unavailable: REASONS[verdict] };
    passed.add(facts);
  }

  const { stdout } = await runner.run(inSandbox(scriptOf(command, facts), seconds, automatic));
  const report = new Report(stdout);
  if (report.has('uncapped')) return { unavailable: REASONS.uncapped };
  if (report.has('no_folder')) return { unavailable: REASONS.no_folder };
  if (!report.has('began') && !report.has('running')) return { unavailable: REASONS.no_copy };
  if (!report.has('began') || !report.has('end')) return { unavailable: REASONS.unfinished };
  const { unnamed, ...files } = withoutScratch(changesIn(report), command.script);
  return {
    ...emptyForecast('rehearsal', unseenIn(report, seconds, unnamed)),
    ...files,
    others: serviceEffects(report, command.script),
  };
}
