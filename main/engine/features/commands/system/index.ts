/** What a change as root does to the system: `/etc`, the crontabs, the packages and the running services. */
import { z } from 'zod';
import { remark, type Effect } from '../../../../contract/effects.ts';
import type { Section } from '../../../../contract/views.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { Noticed } from '../keeping/index.ts';
import type { OtherStep } from '../targets/index.ts';
import { changedFiles } from './changed-files.ts';
import {
  EMPTY_SCRIPT,
  endScript,
  NO_ROOM,
  SIZE_SCRIPT,
  TOO_LARGE,
  watchFolder,
  watchScript,
} from './mirror.ts';
import { packageCommand } from './package-commands.ts';
import { planPackageUndo } from './package-undo.ts';
import {
  COMPARE_PACKAGES,
  NOTE_PACKAGES,
  packageChange,
  packageChanges,
  PACKAGES,
  readPackages,
  stepOf,
} from './packages.ts';
import {
  carriesAccess,
  COMPARE_SERVICES,
  NOTE_SERVICES,
  readServiceChanges,
  readServices,
  serviceChanges,
  serviceCommand,
  serviceLabel,
  SERVICES,
} from './services.ts';
import { simulate } from './simulation.ts';
import { describePackages, firstFew, type PackageStep } from './wording.ts';

/** The packages and services that a command changed. It is part of a stored undo record. */
export const systemChange = z.object({
  packages: z.array(packageChange).default([]),
  services: serviceChanges.optional(),
  /** Files of systemd changed, so it must read them again once they are back. */
  units: z.boolean().default(false),
});
export type SystemChange = z.infer<typeof systemChange>;

export interface Simulated {
  effects: Effect[];
  sections: Section[];
  /** Sentences for the owner, in place of the step's own. */
  unknown: string[];
  /** Sentences on what an undo would not bring back. */
  stays: string[];
}

function staysOf(steps: PackageStep[]): string[] {
  if (steps.length === 0) return [];
  const replaces = steps.some(({ action }) => action !== 'install');
  return [
    "What the packages' own scripts do outside /etc, such as creating or deleting data and logs, is not undone.",
    ...(replaces
      ? ['A package that is removed or replaced comes back only if that exact version is still on offer.']
      : []),
  ];
}

/** Asks the package manager what the step would do. Undefined, with no round trip, for any other step. */
export async function simulatePackages(
  runner: ScriptRunner,
  step: OtherStep,
): Promise<Simulated | undefined> {
  const command = packageCommand(step.words);
  if (!command) return undefined;
  const only = (unknown: string, ...effects: Effect[]) => ({
    effects,
    sections: [],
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
  return { effects, sections, unknown, stays: staysOf(steps) };
}

const lastLine = (stderr: string) => stderr.split('\n').at(-1) || 'the server gave no reason';

/**
 * One round trip, before the command. `name` is that of the change's kept files. Where the server cannot be watched,
 * it leaves nothing behind and returns why, as a sentence for the owner: a command that frees space must still run.
 */
export async function watchSystem(runner: ScriptRunner, name: string): Promise<string | undefined> {
  const because = (why: string) =>
    `Changes to /etc, the crontabs, the packages and the services were not recorded: ${why}.`;
  if (runner.facts.statStyle !== 'gnu') return because('that needs a Linux server');
  const { code, stderr } = await runner.run(watchScript(name, `${NOTE_PACKAGES}\n${NOTE_SERVICES}`));
  if (code === 0) return undefined;
  if (code === NO_ROOM || stderr.includes('No space left'))
    return because('the disk is too full for a copy of /etc');
  return because(code === TOO_LARGE ? '/etc is too large to copy' : lastLine(stderr));
}

/** Lets go of the old versions that `compareSystem` named. Call it once they have been added to the kept files. */
export async function endWatch(runner: ScriptRunner, name: string): Promise<void> {
  await runner.run(endScript(name));
}

/** The bytes that the copy of /etc takes on the disk. */
export async function mirrorUsage(runner: ScriptRunner): Promise<number> {
  return (parseInt((await runner.run(SIZE_SCRIPT)).stdout.toString()) || 0) * 1024;
}

/** Removes the copy of /etc, unless a running command still needs it. The next change as root makes a new one. */
export async function emptyMirror(runner: ScriptRunner): Promise<void> {
  await runner.run(EMPTY_SCRIPT);
}

export interface SystemDifference {
  files: Noticed[];
  /** Undefined where no package, no service and no file of systemd differs. */
  change: SystemChange | undefined;
  /** Of the packages and the services. */
  effects: Effect[];
  sections: Section[];
  stays: string[];
}

const serviceEffects = (action: 'start' | 'stop', names: string[] = []) =>
  names.map((name): Effect => ({ kind: 'service', action, name: serviceLabel(name) }));

/** One round trip, after the command. It also works later, on a new connection. What it cannot compare is in `stays`. */
export async function compareSystem(runner: ScriptRunner, name: string): Promise<SystemDifference> {
  const inWatch = (text: string) => runner.run(`${watchFolder(name)}\ncd "$watch" || exit\n${text}`);
  const [found, listed, running] = await Promise.all([
    changedFiles(runner, name),
    inWatch(COMPARE_PACKAGES),
    inWatch(COMPARE_SERVICES),
  ]);
  const [before, after] = listed.stdout.toString().split('\0').map(readPackages);
  const packages = before && after ? packageChanges(before, after) : [];
  const services = readServiceChanges(running.stdout.toString());
  const missed = [
    'failure' in found && `/etc and the crontabs (${lastLine(found.failure)})`,
    (listed.code !== 0 || (listed.stdout.length > 0 && !(before && after))) && 'the packages',
    !services && 'the services',
  ].filter((part) => part !== false);
  const { files, stays } = 'failure' in found ? { files: [], stays: [] } : found;
  const steps = packages.map((one) => stepOf(one.name, one.before, one.after));
  const { effects, sections } = describePackages(steps, 'done');
  effects.push(...serviceEffects('stop', services?.stopped), ...serviceEffects('start', services?.started));
  const units =
    services?.init === 'systemd' && files.some(({ path }) => /^\/etc\/(systemd|init\.d)\//.test(path));
  return {
    // The removal of a package builds the cache of libraries anew, from what is installed then.
    files: files.filter(({ path }) => packages.length === 0 || path !== '/etc/ld.so.cache'),
    change: effects.length > 0 || units ? { packages, services, units } : undefined,
    effects,
    sections,
    stays: [
      ...missed.map(
        (part) => `Gatehouse could not compare ${part}, so changes there are not listed or undone.`,
      ),
      ...stays,
      ...staysOf(steps),
      ...keptRunning(services?.started ?? []),
    ],
  };
}

function keptRunning(started: string[]): string[] {
  const names = started.filter(carriesAccess).map(serviceLabel);
  return names.length > 0 ? [`Left running, so that the server stays reachable: ${firstFew(names)}.`] : [];
}

export interface SystemUndo {
  effects: Effect[];
  sections: Section[];
  stays: string[];
  /** Shell text that runs as root like any command, before the files are put back and after. Either may be empty. */
  beforeFiles: string;
  afterFiles: string;
}

/** Tries every step, and fails if one of them did. */
const allOf = (steps: string[]) =>
  steps.length < 2
    ? steps.join('')
    : ['failed=0', ...steps.map((step) => `${step} || failed=1`), '[ $failed = 0 ]'].join('\n');

async function packageUndo(runner: ScriptRunner, { packages }: SystemChange) {
  const nothing = { steps: [], isPartial: false, stays: [], beforeFiles: [], afterFiles: [] };
  if (packages.length === 0) return nothing;
  const now = readPackages((await runner.run(`${PACKAGES}\npackages`)).stdout.toString());
  if (now) return planPackageUndo(runner, now, packages);
  return {
    ...nothing,
    isPartial: true,
    stays: ['The packages could not be listed, and are left as they are.'],
  };
}

async function serviceUndo(runner: ScriptRunner, { services }: SystemChange) {
  const { started = [], stopped = [] } = services ?? {};
  const nothing = { stop: [], start: [], stays: [], init: 'systemd' as const };
  if (started.length + stopped.length === 0) return nothing;
  const now = readServices((await runner.run(`${SERVICES}\nservices`)).stdout.toString());
  if (!now) return { ...nothing, stays: ['The services could not be listed, and are left as they are.'] };
  const stillRunning = started.filter((name) => now.running.has(name));
  return {
    stop: stillRunning.filter((name) => !carriesAccess(name)),
    start: stopped.filter((name) => !now.running.has(name)),
    stays: keptRunning(stillRunning),
    init: now.init,
  };
}

/** Changes nothing. It goes by what is on the server now, and never removes a package that the change did not add. */
export async function planSystemUndo(runner: ScriptRunner, change: SystemChange): Promise<SystemUndo> {
  const [packages, { stop, start, init, stays }] = await Promise.all([
    packageUndo(runner, change),
    serviceUndo(runner, change),
  ]);
  const { effects, sections } = describePackages(packages.steps, 'planned');
  const mismatch =
    'The files in /etc are put back all the same, so those packages may lack settings that they need.';
  return {
    effects: [...serviceEffects('stop', stop), ...effects, ...serviceEffects('start', start)],
    sections,
    stays: [
      ...packages.stays,
      ...(packages.isPartial ? [mismatch] : []),
      ...staysOf(packages.steps).slice(0, 1),
      ...stays,
    ],
    beforeFiles: allOf([...stop.map((name) => serviceCommand(init, 'stop', name)), ...packages.beforeFiles]),
    afterFiles: allOf([
      ...packages.afterFiles,
      ...(change.units ? ['systemctl daemon-reload'] : []),
      ...start.map((name) => serviceCommand(init, 'start', name)),
    ]),
  };
}
