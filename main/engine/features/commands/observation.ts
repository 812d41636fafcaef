/** Turns what was seen after a command into its effects, its way back and its result's headers. */
import { effectLines, isReload, remark, type Effect } from '../../../contract/effects.ts';
import { oneLine } from '../../../contract/result.ts';
import { sizeInWords } from '../../../contract/words.ts';
import type { UndoExtent } from '../../core/plans/plan.ts';
import type { PathChange } from './forecast.ts';
import type { Compared, ToKeep } from './keeping/index.ts';
import { effectsOf } from './summary.ts';
import type { SystemDifference } from './system/index.ts';

export interface Keeping {
  files: ToKeep;
  /** False where the files cannot be kept, or the owner wants the space. */
  copies: boolean;
  /** The call is another account's, and a `sudo` in it makes keeping root's work. */
  asRoot: boolean;
  /** Some of it runs as root, so the system is compared too. */
  watches: boolean;
  /** Every step was followed, so whatever else differs afterwards is somebody else's work. */
  isKnown: boolean;
  /** What it does besides changing files. */
  others: Effect[];
  /** The packages that the package manager's simulation named. */
  packages?: string[];
  /** Sentences on what the undo of the kept files cannot give back, such as another account's ownership. */
  stays?: string[];
  reportsSpace: boolean;
}

export const NO_FILES: ToKeep = { changes: [], alsoKeep: [], onlyUnlinks: false };

export const NO_KEEPING: Keeping = {
  files: NO_FILES,
  copies: false,
  asRoot: false,
  watches: false,
  isKnown: false,
  others: [],
  reportsSpace: false,
};

export const touchesFiles = ({ changes, alsoKeep }: ToKeep) => changes.length + alsoKeep.length > 0;

/** Every step was followed, and none does more than change files. */
export const changesOnlyFiles = ({ isKnown, others }: Keeping) => isKnown && others.length === 0;

export interface Seen {
  files?: Compared | undefined;
  /** Without the files that `files` covers. */
  system?: SystemDifference | undefined;
  /** Why the system was not compared, as a sentence. */
  unwatched?: string | undefined;
}

const PATHS_NOTICED = 50;

/** They may be somebody else's work, and the effects only count them. */
function listOf(noticed: PathChange[]): string | undefined {
  const paths = noticed.slice(0, PATHS_NOTICED).map(({ path }) => oneLine(path));
  const more = noticed.length - paths.length;
  return paths.join(', ') + (more > 0 ? ` and ${more} more, which the history lists` : '') || undefined;
}

/** The comparison sees only that a file differs. How and why it differs was worked out just before the run. */
function withPredicted(seen: PathChange[], predicted: PathChange[]): PathChange[] {
  const expected = new Map(predicted.map((change) => [change.path, change]));
  return seen.map((change) => {
    const { action, diff, back } = expected.get(change.path) ?? {};
    return action === change.action ? { diff, back, ...change } : change;
  });
}

export function observe(
  keeping: Keeping,
  { files, system, unwatched }: Seen,
  { succeeded, hasUndoCommand }: { succeeded: boolean; hasUndoCommand: boolean },
) {
  const { files: predicted, copies, isKnown, others, reportsSpace, stays: ofFiles = [] } = keeping;
  const [noticed, foreign] = isKnown ? [[], system?.files ?? []] : [system?.files ?? [], []];
  const changes = [
    ...withPredicted(files?.changes ?? [], isKnown && succeeded ? predicted.changes : []),
    ...noticed,
  ];
  const onlyFiles = changesOnlyFiles(keeping);
  const ownSystem = onlyFiles ? undefined : system;
  // A reload leaves nothing to compare, so the command's success stands for it.
  const services = others.filter((one) => succeeded && one.kind === 'service' && (!system || isReload(one)));
  const effects = [...effectsOf(changes), ...(ownSystem?.effects ?? []), ...services];
  const lost = copies ? 0 : (files?.changes.length ?? 0);
  const hasKeptFiles = changes.length > lost;
  const canUndo = hasKeptFiles || ownSystem?.change !== undefined || hasUndoCommand;
  const compared = system
    ? ' Only /etc, the scheduled jobs, the packages and the services were compared.'
    : '';
  const stays = [
    ...(unwatched && !onlyFiles ? [unwatched] : []),
    ...(ownSystem?.stays ?? []),
    ...ofFiles,
    ...(lost > 0 ? ['No copy was kept of the files that it was known to change.'] : []),
    ...(isKnown
      ? []
      : [`It may have changed other files or a database, which Undo does not cover.${compared}`]),
  ];
  const uncovered = [
    ...(lost > 0 ? ['Files of which no copy was kept are not back.'] : []),
    ...(isKnown ? [] : ['Whatever else the command did is not known, and stays.']),
  ];
  const undo: UndoExtent = !canUndo
    ? 'none'
    : onlyFiles && lost === 0 && ofFiles.length === 0 && !hasUndoCommand
      ? 'full'
      : 'partial';
  const remarks = [
    ...(noticed.length > 0 || (!isKnown && system?.change)
      ? [remark('may not have made all these changes itself: they are what differed once it had run')]
      : []),
    ...effectLines(effectsOf(foreign)).map((line) =>
      remark(`ran beside something else, which ${line}: Undo leaves that alone`),
    ),
  ];
  const [here, there] = files?.isHeldElsewhere ? [' on that disk', ' on another disk'] : ['', ''];
  const held =
    copies && files?.heldBytes
      ? `${here}; ${sizeInWords(files.heldBytes)} stays in use for undo${there} until the kept files are emptied`
      : '';
  return {
    changes,
    effects,
    remarks,
    stays,
    uncovered,
    undo,
    hasKeptFiles,
    noticed: listOf(noticed),
    system: ownSystem,
    changedNothing: effects.length === 0 && isKnown && (onlyFiles || (succeeded && system !== undefined)),
    freed: files && reportsSpace ? sizeInWords(Math.max(0, files.freedBytes)) + held : undefined,
  };
}
