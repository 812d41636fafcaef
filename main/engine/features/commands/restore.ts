/** Takes a command back from what was kept: its undo command if it has one, then packages, files and services. */
import { effectLines, type Effect } from '../../../contract/effects.ts';
import { hazard, type Hazard } from '../../../contract/hazards.ts';
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { OnConflict } from '../../../contract/undo.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { firstLines, section } from '../../core/pipeline/card.ts';
import type { ApplyContext, OperationKind } from '../../core/pipeline/operation-kind.ts';
import type { Findings, OperationOf } from '../../core/plans/plan.ts';
import { runCommand } from '../../core/processes/command.ts';
import {
  allSkipped,
  changedSince,
  conflictRemarks,
  namePaths,
  notInEffect,
  partlyUndone,
  skippedInWords,
  type UndoContext,
} from '../../core/undo/undo-kind.ts';
import { ConnectionLost } from '../../platform/hosts/host.ts';
import type { Change } from '../../platform/store/changes.ts';
import type { PathChange } from './forecast.ts';
import { findRoom } from './foresight.ts';
import { planRestore, restore, type RestorePlan } from './keeping/index.ts';
import { KeptRun } from './kept-run.ts';
import { changesOnlyFiles, NO_FILES, touchesFiles, type Keeping } from './observation.ts';
import { givenUndoOf, secrecyOf, type CommandDeps, type OneUndoAtATime } from './operation.ts';
import { commandSections } from './prediction.ts';
import { effectsOf, sectionsOf } from './summary.ts';
import { planSystemUndo, type SystemUndo } from './system/index.ts';
import type { CommandUndo } from './undo-record.ts';

interface Restoring {
  change: Pick<Change, 'id' | 'title'>;
  /** The undo command that the assistant gave. */
  first: OperationOf<'command'>['params'] | undefined;
  files: RestorePlan | undefined;
  system: SystemUndo | undefined;
  /** Sentences on what does not come back, besides those of `files`. */
  besides: string[];
  onConflict: OnConflict;
  keeping: Keeping;
  findings: Findings;
  /** Why this undo cannot itself be undone. */
  obstacle: string | undefined;
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    restore: Restoring;
  }
}

const skippedOf = (files: RestorePlan | undefined, onConflict: OnConflict) =>
  onConflict === 'replace' ? [] : (files?.conflicts ?? []);

export async function restoreOperation(
  deps: CommandDeps,
  context: UndoContext,
  record: CommandUndo,
  change: Change,
  first: OperationOf<'command'> | undefined,
): Promise<OperationOf<'restore'>> {
  const { shells, server, judge } = context;
  const asRoot = record.asRoot === true;
  const runner = asRoot ? shells.root : shells.own;
  // An undo command is there to deal with the files as they are now.
  const onConflict = first && context.onConflict === 'stop' ? 'skip' : context.onConflict;
  const [files, system] = await Promise.all([
    record.kept === undefined
      ? undefined
      : planRestore(runner, record.kept, onConflict).catch((error: unknown) => {
          if (first && error instanceof Refusal && error.code === 'not_found') return undefined;
          throw error;
        }),
    record.system && planSystemUndo(runner, record.system, context.onConflict),
  ]);
  const skipped = skippedOf(files, onConflict);
  const hasSystemWork = Boolean(system?.beforeFiles) || Boolean(system?.afterFiles);
  const hasWork = first !== undefined || hasSystemWork || (files?.changes.length ?? 0) > 0;
  // An undo command is there for what Gatehouse could not keep.
  const uncovered = hasWork && !first ? (record.uncovered ?? []) : [];
  const besides = [...(system?.stays ?? []), ...(record.notKept ?? []), ...uncovered];
  const stays = [...(files?.stays ?? []), ...besides];
  if (skipped.length > 0 && onConflict === 'stop') throw changedSince(change, skipped);
  if (skipped.length > 0 && !hasWork) throw allSkipped(skipped);
  if (!hasWork && stays.length > 0) throw new Refusal('conflict', `${stays.join(' ')} Nothing was changed.`);
  if (!hasWork) throw notInEffect(change);

  const ofCommand = first?.params.foresight;
  const commandFiles = ofCommand?.keeping.files ?? NO_FILES;
  const taken = new Map(commandFiles.changes.map(({ path, action }) => [path, action]));
  // Where the undo command only sets a mode or an owner, the content is still to be put back.
  const isLeft = ({ path, action }: PathChange) =>
    !taken.has(path) || (taken.get(path) === 'attributes' && action !== 'attributes');
  const restored = files?.changes.filter(isLeft).map((one) => ({ ...one, back: true })) ?? [];
  // The undo command may move such a file, which takes no copy, to a place that is then overwritten.
  const replaced = first && onConflict === 'replace' ? (files?.conflicts ?? []) : [];
  const toKeep = {
    changes: [...commandFiles.changes, ...restored],
    alsoKeep: [...commandFiles.alsoKeep, ...(files?.alsoKeep ?? []), ...replaced],
    onlyUnlinks: !first && !hasSystemWork && files?.onlyUnlinks === true,
  };
  const room = await findRoom(context, toKeep, asRoot);
  const keeping: Keeping = {
    files: toKeep,
    copies: touchesFiles(toKeep) && !room.obstacle,
    asRoot,
    watches: (hasSystemWork || first !== undefined) && runner.isRoot,
    isKnown: !hasSystemWork && (first === undefined || ofCommand?.keeping.isKnown === true),
    others: ofCommand?.keeping.others ?? [],
    reportsSpace: false,
  };
  const shown = sectionsOf(restored, secrecyOf(deps, judge));
  const more = [
    ...(system?.sections ?? []),
    ...section(
      onConflict === 'replace'
        ? `Changed since, and replaced. ${keeping.copies ? 'A' : 'No'} copy is kept`
        : 'Changed since, and not put back',
      'list',
      firstLines(files?.conflicts.map((path) => oneLine(path)).join('\n') ?? '', 200),
    ),
    ...section('Does not come back', 'list', stays.join('\n')),
  ];
  const doubt: Hazard[] =
    record.comparedLate || files?.unseen
      ? [
          hazard(
            'unknown_state',
            change.id,
            `Gatehouse did not see how "${change.title}" ended. Some of what this takes back may be somebody else's later work.`,
          ),
        ]
      : [];
  const effects: Effect[] = [...(first?.effects ?? []), ...(system?.effects ?? []), ...effectsOf(restored)];
  const others = effects.filter(({ kind }) => kind !== 'no_difference');
  return {
    kind: 'restore',
    serverId: server.id,
    params: {
      ...{
        change,
        first: first?.params,
        files,
        system,
        besides,
        onConflict,
        keeping,
        obstacle: room.obstacle,
      },
      findings: {
        unknown: ofCommand?.findings.unknown,
        sections: [...(ofCommand?.findings.sections ?? []), ...shown.sections, ...more],
        recorded: [...(ofCommand?.findings.recorded ?? []), ...shown.recorded, ...more],
      },
    },
    accounts: [...(first?.accounts ?? []), ...(asRoot || change.sudo ? [change.user ?? 'root'] : [])],
    effects: [
      ...(others.length > 0 ? others : [{ kind: 'no_difference' } as const]),
      ...(first && onConflict === 'skip' ? [] : conflictRemarks(onConflict, files?.conflicts ?? [])),
    ],
    hazards: [
      ...(first?.hazards ?? []),
      ...room.hazards,
      ...doubt,
      ...(asRoot && !context.job.record.byOwner ? judge.sudo({ sudo: true }) : []),
    ],
    mayDrift: true,
  };
}

const hasFailed = ({ status, exitCode }: Outcome) => status !== 'done' || exitCode !== 0;

/** Gives the last command's outcome, and the plan by which the files were put back if it got that far. */
async function carryOut(context: ApplyContext, run: KeptRun, params: Restoring) {
  const { job, remote, shells } = context;
  const { first, system, keeping, onConflict } = params;
  let outcome: Outcome = { status: 'done', exitCode: 0 };
  const execute = async (command: Parameters<typeof runCommand>[1], passwordless = false) => {
    shells.own.release();
    const output = job.openOutput(command.script);
    outcome = await runCommand(remote.host, command, {
      job,
      access: { ...remote.access, passwordless },
      output,
    });
    return !hasFailed(outcome);
  };
  const asRoot = (script: string | undefined) =>
    !script || execute({ script, sudo: keeping.asRoot || remote.access.sudo }, keeping.asRoot);

  if (first && !(await execute(first.command))) return { outcome };
  if (!(await asRoot(system?.beforeFiles))) return { outcome };
  let { files } = params;
  job.signal.throwIfAborted();
  if (files) {
    // Once begun it runs to its end, so that after a stop nothing is still changing files.
    const runner = run.openRunner(new AbortController().signal);
    try {
      // The removal of a package rewrites some of the files that the card has listed, and the undo has kept.
      const isOwnWork = !first && files.conflicts.length === 0;
      if (first || system?.beforeFiles)
        files = await planRestore(runner, files.name, isOwnWork ? 'replace' : onConflict);
      if (files.changes.length > 0) await restore(runner, files);
    } finally {
      runner.release();
    }
  }
  await asRoot(system?.afterFiles);
  return { outcome, files };
}

const LOST: Outcome = {
  status: 'outcome_unknown',
  headers: { note: 'The connection was lost during the undo. Nothing is lost: undo the same change again.' },
  forOwner: 'The connection was lost during the undo. Nothing is lost: press Undo again.',
};

async function apply(
  deps: CommandDeps,
  params: Restoring,
  context: ApplyContext,
): Promise<Outcome | Refusal> {
  const { job, judge } = context;
  const { first, keeping, change, besides } = params;
  const sections = first ? commandSections(first.request) : [];
  // Running the original command again would not bring back later work. The kept files do.
  const isUndoneByFiles =
    keeping.copies && changesOnlyFiles(keeping) && Boolean(params.files?.conflicts.length);
  const run = new KeptRun(context, {
    keeping,
    given: first && !isUndoneByFiles ? givenUndoOf(first.request) : undefined,
    secrecy: secrecyOf(deps, judge, first?.foresight?.read),
    sections,
  });
  await run.begin();
  const failed = { succeeded: false, reversed: false };
  let done: Awaited<ReturnType<typeof carryOut>>;
  try {
    done = await carryOut(context, run, params);
  } catch (error) {
    if (error instanceof ConnectionLost) return run.end(LOST, failed);
    if (!(error instanceof Refusal) && !job.signal.aborted) throw error;
    const ended = await run.end(
      { status: 'cancelled', headers: { note: 'It was stopped before its end.' } },
      failed,
    );
    if (!(error instanceof Refusal)) return ended;
    if (job.record.change) job.update({ ranInPart: true });
    return error;
  }
  const { outcome, files } = done;
  if (hasFailed(outcome)) return run.end(outcome, failed);
  // What an undo command has rewritten is its own work, and no skipped file.
  const skipped = first ? [] : skippedOf(files, files?.onConflict ?? params.onConflict);
  context.change.noteSkipped(skipped);
  const ended = await run.end(outcome, { succeeded: true, reversed: true });
  const differing = first ? skippedOf(files, params.onConflict) : [];
  const left = [
    ...(skipped.length > 0 ? [skippedInWords(skipped)] : []),
    ...(differing.length > 0 ? [`Not as before the change: ${namePaths(differing)}.`] : []),
    ...(files?.stays ?? []),
    ...besides,
  ].join(' ');
  const headers = { ...ended.headers, undid: change.id, skipped: skipped.length || undefined };
  const forOwner = left ? { forOwner: left } : {};
  if (first)
    return {
      ...ended,
      ...forOwner,
      headers: { ...headers, note: ended.headers?.note ?? (left || undefined) },
    };
  const verdict = skipped.length > 0 ? partlyUndone(change) : 'Undone.';
  const did = effectLines(job.record.effects ?? []).map((line) => `- ${line}`);
  const text = [verdict, ...did, left, 'A service that has read these files may need a reload.'];
  return {
    status: 'done',
    headers: { ...headers, changed: undefined },
    text: deps.masker.mask(text.filter(Boolean).join('\n')),
    ...forOwner,
  };
}

export const restoreKind = (deps: CommandDeps, oneAtATime: OneUndoAtATime): OperationKind<'restore'> => ({
  describe({ params: { change, first, findings, keeping, obstacle } }) {
    const isWhole = changesOnlyFiles(keeping) && !first;
    return {
      title: `Undo "${deps.masker.summarise(change.title)}"`,
      sections: first ? commandSections(first.request) : [],
      findings,
      change: {
        done: `Undid ${change.id}: ${change.title}`,
        undo: obstacle ? 'none' : isWhole ? 'full' : 'partial',
        undoText:
          obstacle ??
          `Gatehouse keeps the ${isWhole ? 'files as they are now' : 'listed files as they are now, and no others'}, for ${limits.backupDays} days.`,
      },
    };
  },
  apply: ({ params }, context) =>
    oneAtATime(params.change.id, context.job, () => apply(deps, params, context)),
});
