/** Reads from a command's text which files it will change. Only read-only scripts run on the server. */
import type { Command } from '../../../core/processes/command-script.ts';
import type { Parse } from '../../../platform/policy/index.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { emptyForecast, type Forecast } from '../forecast.ts';

export interface TargetContext {
  /** Acts as the account that the command starts as. */
  runner: ScriptRunner;
  /** For a `sudo` inside the command. Its scripts reject with `sudo_failed` where sudo would want a password. */
  asRoot: ScriptRunner;
  startParsing: () => Parse;
  /** Whether a simple command is a recognised inspection, which changes nothing. */
  isInspection: (command: string, cwd: string) => boolean;
}

/** The words of a step that has no rule, where all are known. `asRoot` is also true after a `sudo`, which is taken off. */
export interface OtherStep {
  words: string[];
  cwd: string;
  asRoot: boolean;
  /** Its sentence in `unknown`. */
  why: string;
}

export interface Targets extends Forecast {
  /** A part of it goes through a `sudo` of its own, so its files must be kept as root. */
  usesSudo: boolean;
  otherSteps: OtherStep[];
}

export function predictTargets(_command: Command, _context: TargetContext): Promise<Targets> {
  return Promise.resolve({ ...emptyForecast('targets', ['Not followed.']), usesSudo: false, otherSteps: [] });
}
