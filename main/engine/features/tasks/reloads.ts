/** Which of a task's checks and reloads must run again, so that its services have the files that are back. */
import { posix } from 'node:path';
import { isLasting } from '../../../contract/effects.ts';
import type { ServiceStep } from '../../../contract/undo.ts';
import { endedWell } from '../../core/jobs/job.ts';
import { serviceName } from '../../platform/policy/index.ts';
import { hasRun, type StoredCall } from '../../platform/store/calls.ts';
import type { Change } from '../../platform/store/changes.ts';
import { rowOf } from '../../platform/store/database.ts';

export interface Rerun {
  serverId: string;
  step: ServiceStep;
  /** The calls that ran it, oldest first. */
  jobs: string[];
  /** The changes whose whole undo is to check and reload, so that running it again undoes them. */
  settles: string[];
  /** A change before it was undone, and it has not succeeded since. */
  overdue: boolean;
  /** A roll-back would run it now. */
  planned: boolean;
}

export interface TaskHistory {
  /** Oldest first. */
  calls: StoredCall[];
  /** The changes that are back wholly or in part, each with the call that saw to it, oldest undo first. */
  undone: { change: Change; by: string }[];
  toReverse: Change[];
}

interface Run {
  call: StoredCall;
  serverId: string;
  step: ServiceStep;
}

/** What a shell exits with for a program that is missing or may not be run. */
const NOT_STARTED = new Set<number | null>([126, 127]);

const isAfter = (job: string, earlier: string) => rowOf('j', job) >= rowOf('j', earlier);
const sharesService = (one: ServiceStep, other: ServiceStep) =>
  one.services.some((name) => other.services.includes(name));

const keyOf = ({ serverId, step: { command, cwd, env, sudo = false, user } }: Omit<Run, 'call'>) =>
  JSON.stringify([serverId, command, cwd, sudo, user, command.includes('$') && env]);

/** Whether a reload must wait for a check: the two came in one call, or concern one service. */
export const guards = (check: Rerun, reload: Rerun) =>
  check.step.kind === 'check' &&
  reload.step.kind === 'reload' &&
  check.serverId === reload.serverId &&
  (sharesService(check.step, reload.step) || check.jobs.some((job) => reload.jobs.includes(job)));

const runsOf = (call: StoredCall, steps = call.record.serviceSteps?.steps ?? []): Run[] =>
  steps.map((step) => ({ call, serverId: call.record.serverId ?? '', step }));

/** A failed restart may have left its service down, so it counts, unless the assistant went on to one that worked. */
function isWorthRepeating({ call, serverId, step }: Run, all: Run[]): boolean {
  if (endedWell(call)) return true;
  const isReload = (run: Run) => run.step.kind === 'reload';
  const replaces = (later: Run) =>
    isReload(later) &&
    later.serverId === serverId &&
    isAfter(later.call.id, call.id) &&
    endedWell(later.call);
  return (
    !NOT_STARTED.has(call.record.exitCode) &&
    runsOf(call).some(isReload) &&
    !all.some((later) => replaces(later) && sharesService(later.step, step))
  );
}

/** Such as `php -l new.php`, which could only fail once the undo has removed that file. */
const checksNewFile = ({ call, step }: Run) =>
  step.services.length === 0 &&
  (call.record.effects ?? []).some(
    (one) =>
      one.kind === 'write_file' && one.replaces === false && step.command.includes(posix.basename(one.path)),
  );

/** The undo stops or removes these. A restart would bring them back. */
const servicesBroughtBy = ({ record }: StoredCall) =>
  (record.effects ?? []).flatMap((effect) => {
    if (effect.kind === 'service' && effect.action === 'start') return serviceName(effect.name);
    const installs = effect.kind === 'packages' && effect.action === 'install';
    return installs ? effect.names.split(', ').map(serviceName) : [];
  });

/** Whether its undo has no more to do than to run the undo command. */
const keptNothing = ({ record: { effects, observed, serviceSteps } }: StoredCall) =>
  (observed !== undefined || serviceSteps?.alone === true) && !(effects ?? []).some(isLasting);

/** systemd must have read its units before one of them is restarted. */
const rankOf = ({ step }: Rerun) => (step.kind === 'check' ? 0 : step.services.includes('systemd') ? 1 : 2);

/** Each once, checks first. One that ran before all of the changes has never seen them, and is left out. */
export function rerunsOf({ calls: given, undone, toReverse }: TaskHistory): Rerun[] {
  const calls = given.filter(hasRun);
  const all = calls.flatMap((call) => runsOf(call));
  const goingBack = new Map(
    [...undone.map(({ change }) => change), ...toReverse].map((one) => [one.job, one]),
  );
  const gone = new Set(
    calls.flatMap((call) =>
      goingBack.has(call.id)
        ? servicesBroughtBy(call).map((name) => `${call.record.serverId ?? ''} ${name}`)
        : [],
    ),
  );
  const isGone = ({ serverId, step: { services } }: Run) =>
    services.length > 0 && services.every((name) => gone.has(`${serverId} ${name}`));
  const hasSeen = (run: Run, change: Change) =>
    change.serverId === run.serverId && isAfter(run.call.id, change.job);

  function isOverdue(run: Run): boolean {
    const undo = undone.findLast(({ change }) => hasSeen(run, change));
    if (!undo) return false;
    const since = all.filter(
      ({ call, serverId, step }) =>
        serverId === run.serverId && step.kind === run.step.kind && isAfter(call.id, undo.by),
    );
    const coversIt = ({ step }: Run) =>
      sharesService(step, run.step) && run.step.services.every((name) => step.services.includes(name));
    const latest = since.findLast((other) => keyOf(other) === keyOf(run)) ?? since.findLast(coversIt);
    return !latest || !endedWell(latest.call);
  }

  const found = new Map<string, Rerun>();
  function add(run: Run, settles: string[]): void {
    const { serverId, step, call } = run;
    const rerun = found.get(keyOf(run)) ?? {
      serverId,
      step,
      jobs: [],
      settles: [],
      overdue: false,
      planned: false,
    };
    found.set(keyOf(run), rerun);
    rerun.jobs.push(call.id);
    rerun.settles.push(...settles);
    rerun.overdue ||= isOverdue(run);
    rerun.planned ||= rerun.overdue || toReverse.some((change) => hasSeen(run, change));
  }
  for (const call of calls.filter(({ record }) => record.undoes === undefined)) {
    for (const run of runsOf(call)) {
      const matters = [...goingBack.values()].some((change) => hasSeen(run, change));
      if (matters && !isGone(run) && !checksNewFile(run) && isWorthRepeating(run, all)) add(run, []);
    }
    const change = goingBack.get(call.id);
    if (!change) continue;
    const settles = toReverse.includes(change) && keptNothing(call) ? [change.id] : [];
    for (const run of runsOf(call, call.record.serviceSteps?.undo ?? [])) if (!isGone(run)) add(run, settles);
  }
  const reruns = [...found.values()].sort((one, other) => rankOf(one) - rankOf(other));
  for (const check of reruns) check.planned ||= reruns.some((one) => one.planned && guards(check, one));
  return reruns;
}

export const isOverdueReload = ({ overdue, step }: Rerun) => overdue && step.kind === 'reload';

const list = new Intl.ListFormat('en');

const servicesInWords = (steps: ServiceStep[]) =>
  list.format(new Set(steps.flatMap(({ services }) => services))) || 'a service';

/** For reloads that have not run since the files came back. */
export const mayStillRun = (steps: ServiceStep[]) =>
  `${servicesInWords(steps)} may still run with the new settings`;
