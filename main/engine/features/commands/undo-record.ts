/** What is stored in order to undo a command. The fields are a stored format. */
import { z } from 'zod';
import { effect } from '../../../contract/effects.ts';
import { systemChange } from './system/index.ts';

export const commandUndo = z.object({
  /** The undo command that the assistant gave, and how to run it. */
  command: z.string().optional(),
  /** The command that was reversed, for undoing the undo. */
  redo: z.string().optional(),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  /** The name of its kept files on the server. */
  kept: z.string().optional(),
  /** The name under which the system's earlier state waits on the server, until it has been compared. */
  watch: z.string().optional(),
  /** The packages that it was expected to change. A late comparison takes no others for its work. */
  foreseen: z.array(z.string()).optional(),
  /** The system was compared only long after the command, so the differences may be anybody's. */
  comparedLate: z.boolean().optional(),
  /** Those are root's, although the call was another account's. */
  asRoot: z.boolean().optional(),
  system: systemChange.optional(),
  /** Sentences on what it changed in the system and no undo brings back, masked. */
  notKept: z.array(z.string()).optional(),
  /** Sentences on what else it did or may have done to files that were not kept. */
  uncovered: z.array(z.string()).optional(),
  /** What it was seen to do, masked. */
  effects: z.array(effect).optional(),
});
export type CommandUndo = z.infer<typeof commandUndo>;

export type GivenUndo = Pick<CommandUndo, 'redo' | 'cwd' | 'env'> & { command: string };

declare module '../../core/undo/undo-kind.ts' {
  interface UndoRecords {
    command: CommandUndo;
  }
}
