/** What the owner has typed and not saved. It lasts while the window is open, and may hold a password. */
import { cell, type Cell } from './cell.ts';
import type { Place } from './place.ts';

export interface Unsaved {
  /** A sentence without its full stop. */
  fact: string;
  /** The page that holds it. */
  at: Place;
}

export const unsaved = cell<ReadonlyMap<object, Unsaved>>(new Map());

/** Changes a draft. Null means that it is saved or discarded. */
export function setDraft<Value>(draft: Cell<Value | null>, value: Value | null, about: Unsaved): void {
  const all = new Map(unsaved.get());
  if (value === null) all.delete(draft);
  else all.set(draft, about);
  draft.set(value);
  unsaved.set(all);
}
