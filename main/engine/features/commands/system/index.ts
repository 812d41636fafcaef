/** What a change as root does to the system: `/etc`, the crontabs, the packages and the running services. */
import { z } from 'zod';
import type { Effect } from '../../../../contract/effects.ts';
import type { Section } from '../../../../contract/views.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { Noticed } from '../keeping/index.ts';
import type { OtherStep } from '../targets/index.ts';

/** The packages and services that a command changed. It is part of a stored undo record. */
export const systemChange = z.object({});
export type SystemChange = z.infer<typeof systemChange>;

export interface Simulated {
  effects: Effect[];
  sections: Section[];
  /** Sentences for the owner, in place of the step's own. */
  unknown: string[];
  /** Sentences on what an undo would not bring back. */
  stays: string[];
}

/** Asks the package manager what the step would do. Undefined, with no round trip, for any other step. */
export declare function simulatePackages(
  runner: ScriptRunner,
  step: OtherStep,
): Promise<Simulated | undefined>;

/** One round trip, before the command. `name` is that of the change's kept files. Throws a refusal if it fails. */
export declare function watchSystem(runner: ScriptRunner, name: string): Promise<void>;

export interface SystemDifference {
  files: Noticed[];
  /** Undefined where no package and no service differs. */
  change: SystemChange | undefined;
  /** Of the packages and the services. */
  effects: Effect[];
  sections: Section[];
  stays: string[];
}

/** One round trip, after the command. It also works later, on a new connection. */
export declare function compareSystem(runner: ScriptRunner, name: string): Promise<SystemDifference>;

export interface SystemUndo {
  effects: Effect[];
  sections: Section[];
  stays: string[];
  /** Shell text that runs as root like any command, before the files are put back and after. Either may be empty. */
  beforeFiles: string;
  afterFiles: string;
}

/** Changes nothing. It goes by what is on the server now, and never removes a package that the change did not add. */
export declare function planSystemUndo(runner: ScriptRunner, change: SystemChange): Promise<SystemUndo>;
