/** What a package command will do, by the package manager's own simulation. */
import { remark, type Effect } from '../../../../contract/effects.ts';
import type { Section } from '../../../../contract/views.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { OtherStep } from '../targets/index.ts';
import { packageCommand } from './package-commands.ts';
import { simulate } from './simulation.ts';
import { describePackages, staysOf } from './wording.ts';

export interface Simulated {
  effects: Effect[];
  sections: Section[];
  /** The names of all packages that it would touch. */
  packages: string[];
  /** Sentences for the owner, in place of the step's own. */
  unknown: string[];
  /** Sentences on what an undo would not bring back. */
  stays: string[];
}

/** Asks the package manager what the step would do. Undefined, with no round trip, for any other step. */
export async function simulatePackages(
  runner: ScriptRunner,
  step: Pick<OtherStep, 'words' | 'cwd'>,
): Promise<Simulated | undefined> {
  const command = packageCommand(step.words);
  if (!command) return undefined;
  const only = (unknown: string, ...effects: Effect[]) => ({
    effects,
    sections: [],
    packages: [],
    unknown: [unknown],
    stays: [],
  });
  if (command === 'refresh') {
    return only(
      'It fetches the newest lists of packages, so a later step may install other packages or versions than shown here.',
      { kind: 'unknown', hint: 'refreshes the lists of available packages' },
    );
  }
  const simulation = await simulate(runner, command.manager, command.simulation, step.cwd);
  if ('failure' in simulation)
    return only(`The package manager could not tell what it would install or remove: ${simulation.failure}.`);
  const { steps } = simulation;
  if (steps.length === 0)
    return only(
      'By the lists of packages that the server has now, the package manager finds nothing to install or remove.',
    );
  const { effects, sections } = describePackages(steps, 'planned');
  if (steps.some(({ purges }) => purges))
    effects.splice(1, 0, remark('also deletes their settings, and may delete their data, such as databases'));
  const unknown = ['Packages run their own set-up scripts as root. What those will do is not known ahead.'];
  return { effects, sections, packages: steps.map(({ name }) => name), unknown, stays: staysOf(steps) };
}
