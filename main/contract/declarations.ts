/** What the file of each feature in this folder is made of: its tools and its window requests. */
import { z } from 'zod';

export type ToolEffect = 'reads' | 'app_state' | 'writes_local' | 'changes_server';

export interface ToolDeclaration {
  title: string;
  description: string;
  effect: ToolEffect;
  /**
   * Where an assistant finds its calls again. `job`: in remote_status and the history. `work`: in the history.
   * `proposal`: there too, and job_read follows it although it has no server. `report`: nowhere.
   */
  role: 'job' | 'work' | 'proposal' | 'report';
  /** What the window puts before a call's summary. Null where the summary speaks for itself. */
  verb: string | null;
  /** For a summary that holds the value of an argument, where the owner needs a word. */
  shownSummary?: (summary: string) => string;
  /** What a call that changed nothing is in a recipe that is made from its task. Left out, it is nothing. */
  inRecipes?: 'check' | 'change';
  arguments: z.ZodObject;
}

export type ToolDeclarations = Record<string, ToolDeclaration>;

export const none = z.object({});
export const ofServer = z.object({ serverId: z.string() });
export const secret = z.string().max(16_384);

/** How something that the owner asked for has ended. */
export interface Report {
  ok: boolean;
  message: string;
  /** It worked, but left something that the owner must know of. */
  partly?: boolean;
  /** An undo met files that were changed since. It can be asked to skip or replace them. */
  conflicts?: boolean;
}
