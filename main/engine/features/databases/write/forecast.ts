/** All that the card of a write says, and how it will be run. */
import type { Effect } from '../../../../contract/effects.ts';
import { hazard, type Hazard } from '../../../../contract/hazards.ts';
import type { Section } from '../../../../contract/views.ts';
import type { UndoExtent } from '../../../core/plans/plan.ts';
import type { Room } from '../undo/kept-rows.ts';
import type { IndexChange } from '../undo/record.ts';
import type { Link, RowShape, Target } from './targets.ts';

export interface KeptWrite {
  shape: RowShape;
  targets: Target[];
  links: Link[];
  /** What its triggers and functions do, which no undo takes back. */
  besides: Effect[];
  room: Room;
}

export type Method =
  | ({ way: 'kept' } & KeptWrite)
  /** In a transaction, which is rolled back if it changes more than so many rows. */
  | { way: 'transaction'; mostRows: number }
  | { way: 'index'; index: IndexChange }
  /** As it is. A failure may leave a part of it done. */
  | { way: 'plain' };

export interface Forecast {
  effects: Effect[];
  hazards: Hazard[];
  unknown: string[];
  undo: UndoExtent;
  undoText: string;
  /** For the owner, and for whoever reads the history. */
  sections: Section[];
  recorded: Section[];
  method: Method;
}

export const notKept = (subject: string) =>
  hazard('not_kept', subject, 'This cannot be undone, and no copy is kept.');
