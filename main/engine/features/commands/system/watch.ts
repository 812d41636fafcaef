/** Notes the system's state before a command, and tells afterwards what differs. */
import { z } from 'zod';
import type { Effect } from '../../../../contract/effects.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { Section } from '../../../../contract/views.ts';
import type { ScriptResult, ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { Noticed } from '../keeping/index.ts';
import { changedFiles } from './changed-files.ts';
import {
  EMPTY_SCRIPT,
  endScript,
  enterWatch,
  GONE,
  NO_ROOM,
  SIZE_SCRIPT,
  TOO_LARGE,
  watchScript,
} from './mirror.ts';
import {
  COMPARE_PACKAGES,
  NOTE_PACKAGES,
  packageChange,
  packageChanges,
  readPackages,
  stepOf,
} from './packages.ts';
import {
  COMPARE_SERVICES,
  keptRunning,
  NOTE_SERVICES,
  readServiceChanges,
  serviceChanges,
  serviceEffects,
} from './services.ts';
import { describePackages, staysOf } from './wording.ts';

/** The packages and services that a command changed. It is part of a stored undo record. */
export const systemChange = z.object({
  packages: z.array(packageChange).default([]),
  /** Packages that differ too, but may be somebody else's work. They are never touched. */
  unsure: z.array(z.string()).default([]),
  services: serviceChanges.optional(),
  /** Files of systemd changed, so it must read them again once they are back. */
  units: z.boolean().default(false),
});
export type SystemChange = z.infer<typeof systemChange>;

const isDiskFull = ({ code, stderr }: ScriptResult) =>
  code === NO_ROOM || /No space left|quota exceeded/.test(stderr);

function reasonOf(result: ScriptResult): string {
  if (result.code === TOO_LARGE) return '/etc is too large to copy';
  if (isDiskFull(result)) return 'the disk is too full for a copy of /etc';
  return result.stderr.split('\n').at(-1) || 'the server gave no reason';
}

/**
 * One round trip, before the command. `name` is that of the change's kept files. Where the server cannot be watched,
 * it leaves nothing behind and returns why, as a sentence for the owner: a command that frees space must still run.
 */
export async function watchSystem(runner: ScriptRunner, name: string): Promise<string | undefined> {
  const because = (why: string) =>
    `Changes to /etc, the crontabs, the packages and the services were not recorded: ${why}.`;
  if (runner.facts.statStyle !== 'gnu') return because('that needs a Linux server');
  const result = await runner.run(watchScript(name, `${NOTE_PACKAGES}\n${NOTE_SERVICES}`));
  return result.code === 0 ? undefined : because(reasonOf(result));
}

/** Lets go of the old versions that `compareSystem` named. Call it once the change's record no longer needs them. */
export async function endWatch(runner: ScriptRunner, name: string): Promise<void> {
  await runner.run(endScript(name));
}

/** The bytes that the copy of /etc takes on the disk. */
export async function mirrorUsage(runner: ScriptRunner): Promise<number> {
  const lines = (await runner.run(SIZE_SCRIPT)).stdout.toString().split('\n');
  return lines.reduce((sum, line) => sum + (parseInt(line) || 0) * 1024, 0);
}

/** Removes the copy of /etc, unless a running command still needs it, and gives the bytes freed. One round trip. */
export async function emptyMirror(runner: ScriptRunner): Promise<number> {
  const [before, , after] = await Promise.all([
    mirrorUsage(runner),
    runner.run(EMPTY_SCRIPT),
    mirrorUsage(runner),
  ]);
  return Math.max(0, before - after);
}

export interface SystemDifference {
  files: Noticed[];
  /** Undefined where no package, no service and no file of systemd differs. */
  change: SystemChange | undefined;
  /** Of the packages and the services. */
  effects: Effect[];
  sections: Section[];
  /** Sentences on what an undo will not bring back. */
  stays: string[];
  /** Those of `stays` that the plan of an undo cannot find out for itself. */
  notKept: string[];
}

/**
 * One round trip, after the command. It also works later, on a new connection. Then `foreseen` names the only
 * packages that count as the command's. Throws `not_found` where the watch is gone, and `file_failed` where the disk
 * is too full for now.
 */
export async function compareSystem(
  runner: ScriptRunner,
  name: string,
  foreseen?: string[],
): Promise<SystemDifference> {
  const inWatch = (text: string) => runner.run(`${enterWatch(name)}\n${text}`);
  const [found, listed, running] = await Promise.all([
    changedFiles(runner, name),
    inWatch(COMPARE_PACKAGES),
    inWatch(COMPARE_SERVICES),
  ]);
  if (listed.code === GONE)
    throw new Refusal(
      'not_found',
      'The server has no record of /etc, the packages and the services from before the command, so changes there are not listed or undone.',
    );
  if ('failure' in found && isDiskFull(found.failure))
    throw new Refusal(
      'file_failed',
      "The server's disk is too full to compare /etc. Free 10 MB, and try again.",
    );
  const [before, after] = listed.stdout.toString().split('\0').map(readPackages);
  const differing = before && after ? packageChanges(before, after) : [];
  const isOwn = (one: { name: string }) => foreseen?.includes(one.name) ?? true;
  const packages = differing.filter(isOwn);
  const unsure = differing.filter((one) => !isOwn(one)).map((one) => one.name);
  const services = readServiceChanges(running.stdout.toString());
  const missed = [
    'failure' in found && `/etc and the crontabs (${reasonOf(found.failure)})`,
    (listed.code !== 0 || (listed.stdout.length > 0 && !(before && after))) && 'the packages',
    !services && 'the services',
  ].filter((part) => part !== false);
  const { files, stays } = 'failure' in found ? { files: [], stays: [] } : found;
  const steps = packages.map((one) => stepOf(one.name, one.before, one.after));
  const { effects, sections } = describePackages(steps, 'done');
  effects.push(...serviceEffects('stop', services?.stopped), ...serviceEffects('start', services?.started));
  const units =
    services?.init === 'systemd' && files.some(({ path }) => /^\/etc\/(systemd|init\.d)\//.test(path));
  const notKept = [
    ...missed.map(
      (part) => `Gatehouse could not compare ${part}, so changes there are not listed or undone.`,
    ),
    ...stays,
  ];
  return {
    // The removal of a package builds the cache of libraries anew, from what is installed then.
    files: files.filter(({ path }) => differing.length === 0 || path !== '/etc/ld.so.cache'),
    change: effects.length + unsure.length > 0 || units ? { packages, unsure, services, units } : undefined,
    effects,
    sections,
    stays: [...notKept, ...staysOf(steps), ...keptRunning(services?.started ?? [])],
    notKept,
  };
}
