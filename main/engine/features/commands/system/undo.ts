/** Plans how the packages and the services return to what they were. */
import type { Effect } from '../../../../contract/effects.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { OnConflict } from '../../../../contract/undo.ts';
import type { Section } from '../../../../contract/views.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { planPackageUndo } from './package-undo.ts';
import { PACKAGES, readPackages } from './packages.ts';
import {
  carriesAccess,
  keptRunning,
  readServices,
  serviceCommand,
  serviceEffects,
  SERVICES,
} from './services.ts';
import type { SystemChange } from './watch.ts';
import { describePackages, firstFew, OWN_SCRIPTS } from './wording.ts';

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
  const nothing = { steps: [], isPartial: false, staying: [], stays: [], beforeFiles: [], afterFiles: [] };
  if (packages.length === 0) return nothing;
  const now = readPackages((await runner.run(`${PACKAGES}\npackages`)).stdout.toString());
  if (now) return planPackageUndo(runner, now, packages);
  return {
    ...nothing,
    isPartial: true,
    staying: packages.filter(({ before }) => before === null).map(({ name }) => name),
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

/** Its headers are those of files that were changed since, so the window and a roll-back offer the same choice. */
function packagesInTheWay(reasons: string[], count: number, onConflict: OnConflict): Refusal {
  const fact = `${reasons.join(' ')} Undoing the rest could take away their settings and accounts, so nothing was changed.`;
  return new Refusal(
    'conflict',
    {
      owner: `${fact} Choose to replace if you want the rest undone anyway.`,
      assistant: `${fact} Undo later changes first, or set on_conflict: replace to undo the rest anyway.`,
    },
    onConflict === 'skip' ? { skipped: count } : { conflicts: count },
  );
}

/** Changes nothing. It goes by what is on the server now, and never removes a package that the change did not add. */
export async function planSystemUndo(
  runner: ScriptRunner,
  change: SystemChange,
  onConflict: OnConflict,
): Promise<SystemUndo> {
  const [packages, { stop, start, init, stays }] = await Promise.all([
    packageUndo(runner, change),
    serviceUndo(runner, change),
  ]);
  const { unsure } = change;
  const left = [
    ...packages.stays,
    ...(unsure.length > 0
      ? [`These packages may be somebody else's work, and are left as they are: ${firstFew(unsure)}.`]
      : []),
  ];
  const inTheWay = packages.staying.length + unsure.length;
  if (inTheWay > 0 && onConflict !== 'replace') throw packagesInTheWay(left, inTheWay, onConflict);
  const { effects, sections } = describePackages(packages.steps, 'planned');
  const mismatch =
    'The files in /etc are put back all the same, so those packages may lack settings that they need.';
  return {
    effects: [...serviceEffects('stop', stop), ...effects, ...serviceEffects('start', start)],
    sections,
    stays: [
      ...left,
      ...(packages.isPartial || inTheWay > 0 ? [mismatch] : []),
      ...(packages.steps.length > 0 ? [OWN_SCRIPTS] : []),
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
