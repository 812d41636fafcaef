/** Reads and writes undo records through their kinds, so that nothing else needs to know the kinds. */
import { limits } from '../../../contract/limits.ts';
import {
  canUndo,
  mayBeInEffect,
  type Change,
  type ChangeRecord,
  type Changes,
} from '../../platform/store/changes.ts';
import { accountOf, type Servers } from '../../platform/store/servers.ts';
import type { Masker } from '../jobs/masker.ts';
import type { Judge } from '../plans/judge.ts';
import type { UndoContext, UndoKind, UndoKinds, UndoName, UndoRecords } from './undo-kind.ts';

interface UndoRegistryDeps {
  changes: Changes;
  servers: Pick<Servers, 'find'>;
  masker: Pick<Masker, 'mask'>;
  kinds: () => UndoKinds;
}

export class UndoRegistry {
  readonly #deps: UndoRegistryDeps;

  constructor(deps: UndoRegistryDeps) {
    this.#deps = deps;
  }

  begin<Name extends UndoName>(
    serverId: string,
    change: ChangeRecord,
    kind: Name,
    record: UndoRecords[Name],
  ): string {
    return this.#deps.changes.begin(serverId, change, ...this.#toStore(kind, record));
  }

  amend<Name extends UndoName>(
    id: string,
    seen: Partial<ChangeRecord>,
    kind: Name,
    record: UndoRecords[Name],
  ): void {
    this.#deps.changes.amend(id, seen, ...this.#toStore(kind, record));
  }

  /** The record, and its masked form where that differs. */
  #toStore<Name extends UndoName>(kind: Name, record: UndoRecords[Name]) {
    const { text }: UndoKind<UndoRecords[Name]> = this.#deps.kinds()[kind];
    const masked = text?.mask(record, (part) => this.#deps.masker.mask(part));
    const differs = masked && JSON.stringify(masked) !== JSON.stringify(record);
    return [{ kind, ...record }, differs ? { kind, ...masked } : undefined] as const;
  }

  /** Says nothing of the record itself, which for a folder may have 100,000 entries. */
  #kindOf({ id }: Change): UndoKind<unknown> {
    const name = this.#deps.changes.undoKindOf(id);
    const kind = new Map<string, UndoKind<unknown>>(Object.entries(this.#deps.kinds())).get(name);
    if (!kind) throw new Error(`${id} is a change of the kind "${name}", which this version cannot undo`);
    return kind;
  }

  #recordOf(change: Change): unknown {
    return this.#kindOf(change).schema.parse(this.#deps.changes.undoRecord(change.id));
  }

  needsPosixShell(change: Change): boolean {
    return !this.#kindOf(change).plain;
  }

  isObvious(change: Change): boolean {
    return this.#kindOf(change).obvious === true;
  }

  invert(change: Change, context: UndoContext) {
    return this.#kindOf(change).invert(this.#recordOf(change), change, context);
  }

  preview(change: Change, judge: Judge) {
    return this.#kindOf(change).preview(this.#recordOf(change), change, judge);
  }

  /** The command that undoing would run, masked, if it runs one. */
  commandOf(change: Change): string | null {
    const shown = this.#kindOf(change).text?.shown(this.#recordOf(change));
    return shown === undefined ? null : this.#deps.masker.mask(shown);
  }

  /** Why a roll-back leaves alone a change that may be in effect. */
  whyItStays(change: Change): string | undefined {
    const server = this.#deps.servers.find(change.serverId);
    if (change.emptied) return 'had files kept for its undo, which the owner has emptied';
    if (!canUndo(change)) return `is older than the ${limits.backupDays} days for which a way back is kept`;
    if (!server) return 'was made on a server that has been removed';
    if (accountOf(server) !== change.account)
      return 'was made under an address or account that this server no longer names';
    if (this.#kindOf(change).text?.hasLostSecret(this.#recordOf(change)))
      return 'had a secret in its undo command, which was not stored';
    if (change.changedNothing) return 'changed nothing, so its undo command is not needed';
    // Think of `mkdir data`, which fails because the folder exists, and its undo `rm -r data`.
    return change.failed
      ? `did not succeed, so its undo command could remove what it never made: if it is needed, undo ${change.id} by itself`
      : undefined;
  }

  canRollBack(change: Change): boolean {
    return mayBeInEffect(change) && this.whyItStays(change) === undefined;
  }
}
