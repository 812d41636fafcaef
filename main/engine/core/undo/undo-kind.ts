import type { z } from 'zod';
import { Refusal } from '../../../contract/refusal.ts';
import type { Change } from '../../platform/store/changes.ts';
import type { JobContext } from '../pipeline/tool.ts';
import type { Judge } from '../plans/judge.ts';
import type { Operation, Preview } from '../plans/plan.ts';

/**
 * What each kind of change keeps in order to be undone, by the kind's name. A feature adds its own with
 * `declare module`. The name and the fields are a stored format.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface UndoRecords {}

export type UndoName = keyof UndoRecords;

export interface UndoKind<Record> {
  schema: z.ZodType<Record>;
  /** The operation that reverses the change. It may read the server, and throws what stands in the way. */
  invert(record: Record, change: Change, context: JobContext): Operation | Promise<Operation>;
  /** What that operation will do, as far as is known without the server. */
  preview(record: Record, change: Change, judge: Judge): Preview;
  /** For a record that holds the assistant's own text, such as a command, which may hold a secret. */
  text?: {
    /** The record as it may be stored. If that differs, the real one lasts only until Gatehouse restarts. */
    mask(record: Record, mask: (text: string) => string): Record;
    /** Whether masking has left a stored record unusable. */
    hasLostSecret(record: Record): boolean;
    /** What the owner confirms before it runs. */
    shown(record: Record): string;
  };
  /** It can be undone on a server without a POSIX shell. */
  plain?: true;
}

export type UndoKinds = { [Name in UndoName]: UndoKind<UndoRecords[Name]> };

export const notInEffect = ({ id }: Change) =>
  new Refusal(
    'conflict',
    `${id} is not in effect: it was undone, put back or never made. Nothing was changed.`,
    {
      in_effect: 'no',
    },
  );
