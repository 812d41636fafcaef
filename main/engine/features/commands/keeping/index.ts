/** Keeps on the server what a command will lose, finds out what it really changed, and puts that back. */
import type { OnConflict } from '../../../../contract/undo.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { Forecast, PathChange } from '../forecast.ts';

export type ToKeep = Pick<Forecast, 'changes' | 'alsoKeep' | 'onlyUnlinks'>;

export interface Room {
  /** What the kept files would hold on the disk. */
  bytes: number;
  /** Why they cannot be kept, as a sentence for the owner. */
  obstacle: string | undefined;
  /** The disk that holds the files is at least nine tenths full. */
  nearlyFull: boolean;
}

/** Changes nothing. */
export declare function checkRoom(runner: ScriptRunner, what: ToKeep, budgetBytes: number): Promise<Room>;

/** The name of a new set of kept files. It is recorded before anything is kept. */
export declare function newKeptName(): string;

/** One round trip. Throws a refusal, and leaves nothing behind, unless all is kept. */
export declare function keep(
  runner: ScriptRunner,
  name: string,
  what: ToKeep,
  budgetBytes: number,
): Promise<void>;

export interface Compared {
  /** What really differs among the kept paths. */
  changes: PathChange[];
  /** The disk space that the command gave back, and what the kept files still hold. */
  freedBytes: number;
  heldBytes: number;
}

/** One round trip. Notes in the set how the command left each path. With no difference, it holds no copy any more. */
export declare function compare(runner: ScriptRunner, name: string, what: ToKeep): Promise<Compared>;

/** A change that was noticed only afterwards. `copy` is the old version elsewhere on the server, or null if the path is new. */
export interface Noticed extends PathChange {
  copy: string | null;
}

/** Adds to a set, which need not exist yet, as if these paths had been kept and compared. */
export declare function addToKept(runner: ScriptRunner, name: string, noticed: Noticed[]): Promise<void>;

export declare function discard(runner: ScriptRunner, name: string): Promise<void>;

export interface RestorePlan extends ToKeep {
  name: string;
  /** Paths that are neither as the command left them nor as they were. With `replace` they are among `changes` too. */
  conflicts: string[];
  /** The set was never compared, so nobody knows whose the differences are. They are all conflicts. */
  unseen: boolean;
  /** Sentences on what will not come back, such as a new folder that holds other files by now. */
  stays: string[];
}

/** Changes nothing, and does not throw for conflicts. Throws `not_found` where the set is gone or damaged. */
export declare function planRestore(
  runner: ScriptRunner,
  name: string,
  onConflict: OnConflict,
): Promise<RestorePlan>;

/** Checks again before it writes. It leaves the set whole, and can be planned and run again after a cut. */
export declare function restore(runner: ScriptRunner, plan: RestorePlan): Promise<void>;

/** For a command that runs with nothing kept. It writes nothing, so it works on a full disk. Call the result afterwards. */
export declare function measure(
  runner: ScriptRunner,
  what: ToKeep,
): Promise<(runner: ScriptRunner) => Promise<Compared>>;

export interface KeptUsage {
  bytes: number;
  sets: number;
  /** Of the file tools' backups, which are outside the budget. */
  backupBytes: number;
}

export declare function keptUsage(runner: ScriptRunner): Promise<KeptUsage>;

/** Removes every set that is not in use. */
export declare function emptyKept(runner: ScriptRunner): Promise<{ removed: string[]; freedBytes: number }>;
