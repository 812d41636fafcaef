import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import { sparingOccupied, usable } from './server/folder-steps.ts';
import { inodesOf, withOtherNames } from './server/hard-links.ts';
import { locate } from './server/locate.ts';
import { octal } from './server/shell-functions.ts';
import { backupSource } from './server/sources.ts';
import { foldersAbove } from './server/steps.ts';
import { matches, takeSnapshot } from './server/snapshot.ts';
import { hasLostItsSecret } from '../tasks/receipt.ts';
import { holdsPlaceholder } from '../../platform/output/index.ts';
import { mayBeInEffect, type Change, type PathStep, type UndoRecord } from '../../platform/store/changes.ts';
import { accountOf } from '../../platform/store/servers.ts';
import type { CommandRequest } from '../commands/prediction.ts';
import { planCommand } from '../commands/operation.ts';
import { DIFF_BYTES, diffSections } from './diffs.ts';
import { planFileChange } from './operation.ts';
import { listSteps } from './save-folder.ts';
import type { Plan, PlannedCall, Planning, Services } from '../../core/pipeline/tool.ts';

const alreadyBack = (change: Change) =>
  new Refusal(
    'conflict',
    `${change.id} is not in effect: it was undone, put back or never made. Nothing was changed.`,
    { in_effect: 'no' },
  );

/** Goes by what is on the server, not by the record's state, so it also settles a change whose outcome is unknown. */
async function planFilesBack(
  planning: Planning,
  change: Change,
  back: Extract<UndoRecord, { kind: 'files' }>,
): Promise<Plan> {
  const { remote } = planning;
  const copies = new Map(
    back.steps.flatMap((step, index) =>
      ['file', 'folder'].includes(step.before.kind) ? [[step.path, `${back.backup}/${index}`]] : [],
    ),
  );
  const place = await locate(remote, back.root, { bytes: DIFF_BYTES });
  if (place.path !== back.root)
    throw new Refusal('conflict', `${back.root} now leads to ${place.path}. Nothing was changed.`);
  const now = await takeSnapshot(
    remote,
    back.steps.map((step) => step.path),
  );
  const kept = await takeSnapshot(remote, [...copies.values()]);

  // Below a link, the survey has seen some other place.
  const isDiverted = (path: string) => foldersAbove(path).some((above) => now.stateOf(above).kind === 'link');
  const reversed = back.steps.flatMap(({ path, before, after }): PathStep[] => {
    const current = usable(isDiverted(path) ? { kind: 'missing' } : now.stateOf(path), remote);
    if (matches(current, before)) return [];
    // A new file that was only handed to another account since holds nobody's work.
    if (
      !matches(
        current,
        before.kind === 'missing' && after.kind === 'file' ? { ...after, owner: null } : after,
      )
    ) {
      throw new Refusal(
        'conflict',
        `${path} was changed after ${change.id}, and undoing would lose that. Nothing was changed. Undo later changes first, or edit the file.`,
      );
    }
    const copy = kept.stateOf(copies.get(path) ?? '');
    if (before.kind === 'file' && (copy.kind !== 'file' || copy.sha256 !== before.sha256)) {
      throw new Refusal(
        'not_found',
        `The backup of ${path} is gone or damaged. Backups are kept ${limits.backupDays} days. Nothing was changed.`,
      );
    }
    return [{ path, before: current, after: before }];
  });
  const { steps: possible, spared } = await sparingOccupied(remote, reversed);
  if (possible.length === 0) throw alreadyBack(change);
  const removals = possible.filter(({ after }) => after.kind !== 'file');
  const steps = await withOtherNames(remote, back.root, possible, await inodesOf(remote, removals));

  const listed = listSteps(back.root, steps);
  const single = steps.find(
    (step) => step.path === back.root && (step.before.kind === 'file' || step.after.kind === 'file'),
  );
  const copy = single?.after.kind === 'file' ? copies.get(back.root) : undefined;
  const old = single && copy ? await locate(remote, copy, { bytes: DIFF_BYTES }) : undefined;
  const content = (of: typeof old) =>
    of?.entry
      ? { bytes: of.whole ? of.head : undefined, size: of.entry.size }
      : { bytes: Buffer.alloc(0), size: 0 };
  const unlinked = steps.filter(({ after }) => after.kind === 'file' && after.otherName === null);
  const keeps = [
    ...spared.map((path) => `keeps the folder ${oneLine(path)}, which holds other files by now`),
    ...unlinked.map(
      ({ path }) => `brings ${oneLine(path)} back apart from its hard links elsewhere, which were not found`,
    ),
  ].slice(0, 10);
  return planFileChange(planning, {
    verb: [`Undo ${change.id} on`, `Undid ${change.id} on`],
    place,
    steps,
    snapshot: now,
    source: backupSource(steps, copies),
    undoes: change.id,
    ...(single ? diffSections(planning, content(place), content(old)) : { sections: listed.sections }),
    effects: [
      single?.after.kind === 'missing'
        ? `removes ${back.root}`
        : `puts ${back.root} back as it was before ${change.id}`,
      ...(single?.before.kind === 'file' &&
      single.after.kind === 'file' &&
      single.before.mode !== single.after.mode
        ? [`sets its mode to ${octal(single.after.mode)}`]
        : []),
      ...keeps,
    ],
    done: {
      headers: { undid: change.id },
      text: [
        `Undone. What the undo did:${listed.names}`,
        ...keeps.map((words) => `The undo ${words}.`),
        'A service that has read these files may need a reload.',
      ].join('\n'),
    },
  });
}

type CommandBack = Extract<UndoRecord, { kind: 'command' }>;

export function commandBack(change: Change, back: CommandBack): CommandRequest {
  const redo = back.redo === undefined || holdsPlaceholder(back.redo) ? undefined : back.redo;
  const { command, cwd, env } = back;
  return { command, cwd, env, user: change.user, undo: redo, undoes: change.id };
}

function planCommandBack(planning: Planning, change: Change, back: CommandBack): Plan {
  const requireInEffect = () => {
    if (!mayBeInEffect(planning.changes.find(change.id) ?? change)) throw alreadyBack(change);
  };
  requireInEffect();
  if (hasLostItsSecret(back)) {
    throw new Refusal(
      'not_found',
      `The undo command of ${change.id} held a secret, so it was kept only until Gatehouse restarted. Run it with remote_exec.`,
    );
  }
  const plan = planCommand(planning, commandBack(change, back));
  // Unlike a file, a command cannot see that another undo has come first.
  const once = () => {
    requireInEffect();
    return plan.run();
  };
  return { ...plan, run: () => planning.fileTurns.run(change.id, planning.job.signal, once) };
}

export function undoCall(id: string, { changes }: Services): PlannedCall {
  const change = changes.find(id);
  const missing = new Refusal(
    'not_found',
    `There is no change "${id}". remote_status lists the recent ones.`,
  );
  return {
    summary: change ? `${change.id}: ${change.title}` : id,
    target: change ? { id: change.serverId } : { missing },
    sudo: change?.sudo ?? false,
    user: change?.user,
    alwaysChanges: true,
    plain: changes.isCommand(id),
    prepare(planning) {
      if (!change) throw missing;
      if (change.account !== accountOf(planning.server)) {
        throw new Refusal(
          'conflict',
          `${change.id} was made as ${change.account}, which this server no longer names.`,
        );
      }
      if (changes.find(id)?.underWay === 'in_progress') {
        throw new Refusal(
          'conflict',
          `${change.id} is still in progress. Wait for ${change.job} to end, or stop it. Nothing was changed.`,
        );
      }
      const back = changes.undoRecord(change.id);
      return back.kind === 'files'
        ? planFilesBack(planning, change, back)
        : planCommandBack(planning, change, back);
    },
  };
}
