/** Runs a command on a throw-away copy of the server's files, and lists what it changed there. */
import type { Command } from '../../../core/processes/command-script.ts';
import type { Facts } from '../../../platform/hosts/host.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { Forecast } from '../forecast.ts';

export interface RehearsalOptions {
  /** The owner has not clicked for this one, so it runs only where processes and memory can be capped. */
  automatic: boolean;
}

/** `unavailable` is a sentence for the owner on why the command was not tried. */
export type Rehearsed = Forecast | { unavailable: string };

/** Whether the server has the programs, of which `unshare` exists only on Linux. The self-test has the last word. */
export const mayRehearse = ({ programs }: Facts): boolean =>
  ['bash', 'unshare', 'setpriv', 'findmnt'].every((name) => programs.has(name)) &&
  (programs.has('perl') || programs.has('python3'));

/** The runner is root's. The caller has made sure that the owner allows it and that the command has no hazard. */
export declare function rehearse(
  runner: ScriptRunner,
  command: Command,
  options: RehearsalOptions,
): Promise<Rehearsed>;
