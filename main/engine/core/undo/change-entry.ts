import type { ChangeState, UndoRecord } from '../../platform/store/changes.ts';
import { accountOf } from '../../platform/store/servers.ts';
import type { Planning } from '../pipeline/tool.ts';

/** A job's entry in the list of changes. */
export class ChangeEntry {
  readonly #planning: Planning;
  readonly #title: string;
  readonly #undoes: string | undefined;
  #id: string | undefined;
  /** The state of the change that this one undoes, from before it was put in doubt. */
  #wasState: ChangeState | undefined;

  constructor(planning: Planning, title: string, undoes?: string) {
    this.#planning = planning;
    this.#title = title;
    this.#undoes = undoes;
  }

  /** Throws when it cannot be recorded, and the change is then not made. */
  begin(back: UndoRecord): void {
    const { job, changes, server, remote } = this.#planning;
    const record = {
      job: job.id,
      client: job.record.client,
      account: accountOf(server),
      sudo: remote.access.sudo,
      user: remote.access.user,
      title: this.#title,
      reason: job.record.reason,
      sections: job.sections,
      undoes: this.#undoes ?? null,
      task: job.record.task,
    };
    this.#id = changes.begin(server.id, record, back, this.#storable(back));
    changes.markUnderWay(server.id, this.#id, 'in_progress', job.ended);
    if (this.#undoes) changes.markUnderWay(server.id, this.#undoes, 'undoing', job.ended);
    this.#doubtEarlier();
    job.commit({ change: this.#id });
  }

  /** Until an undo is seen to end, nobody knows whether the change that it undoes is in effect. */
  #doubtEarlier(): void {
    const { changes } = this.#planning;
    if (!this.#undoes) return;
    this.#wasState ??= changes.find(this.#undoes)?.state;
    changes.mark(this.#undoes, 'unknown');
  }

  #restoreEarlier(): void {
    if (this.#undoes && this.#wasState) this.#planning.changes.mark(this.#undoes, this.#wasState);
  }

  #storable(back: UndoRecord): UndoRecord {
    if (back.kind !== 'command') return back;
    const mask = (text: string) => this.#planning.jobs.mask(text);
    const maskVariable = ([name, value]: [string, string]) =>
      [name, mask(`${name}=${value}`).slice(name.length + 1)] as const;
    const masked = {
      ...back,
      command: mask(back.command),
      redo: back.redo && mask(back.redo),
      env: back.env && Object.fromEntries(Object.entries(back.env).map(maskVariable)),
    };
    return JSON.stringify(masked) === JSON.stringify(back) ? back : masked;
  }

  /** `reversed` says whether the change that this one undoes is now undone. */
  settle(state: ChangeState, reversed = false): void {
    const { changes } = this.#planning;
    if (this.#id) changes.mark(this.#id, state);
    if (state === 'unknown') this.#doubtEarlier();
    else if (!reversed) this.#restoreEarlier();
    // Undoing an undo puts the change before it in effect again.
    let [earlier, undone] = [reversed ? this.#undoes : undefined, true];
    for (; earlier; earlier = changes.find(earlier)?.undoes ?? undefined, undone = !undone)
      changes.mark(earlier, undone ? 'undone' : 'applied');
  }

  drop(): void {
    if (this.#id) this.#planning.changes.drop(this.#id);
    this.#restoreEarlier();
    this.#planning.job.update({ change: null });
  }
}
