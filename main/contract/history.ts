/** Searching, exporting and clearing the history. */
import { z } from 'zod';
import type { ToolDeclarations } from './declarations.ts';
import { status } from './result.ts';
import { preferences } from './settings.ts';
import { taskStatus } from './tasks.ts';
import { page, query, task } from './tool-arguments.ts';
import type { CallView } from './views.ts';

/** `failed` is a call that was done with an exit code other than 0, or ended by a signal. */
export const callFilter = z.enum([...status.options, 'refused', 'failed']);
export type CallFilter = z.infer<typeof callFilter>;

/** An empty query and null filters match everything. */
const selection = z.object({
  serverId: z.string().nullable(),
  task: z.string().nullable(),
  query: z.string().max(1000),
  status: callFilter.nullable(),
  /** Leaves out calls that only looked, and those that ended before they ran. */
  changesOnly: z.boolean(),
});
export type CallSelection = z.infer<typeof selection>;

const exportFormat = z.enum(['markdown', 'jsonl', 'csv']);
export type ExportFormat = z.infer<typeof exportFormat>;

export const historyRequests = {
  savePreferences: preferences,
  /** Newest first. `before` is the last job of the page before. */
  searchCalls: selection.extend({ before: z.string().nullable(), limit: z.int().min(1).max(500) }),
  /** Oldest first. With a task, Markdown starts with its goal, notes and receipt. */
  exportHistory: selection.extend({ format: exportFormat, file: z.string().min(1) }),
  /** The changes that locked the owner out and were reversed, until each is dismissed. Oldest first. */
  listLockOuts: z.object({}),
  dismissLockOut: z.object({ job: z.string() }),
  historySize: z.object({}),
  /** Compares every call with its seal. It takes longer the more there are. */
  verifyHistory: z.object({}),
  /** Forgets calls, their output and finished tasks. What runs, and changes that can still be undone, stay. */
  clearHistory: z.object({}),
};

/** `unconfirmed` is for what has an honest explanation that cannot be proved, such as damage or a lost key. */
export interface HistoryCheck {
  verdict: 'intact' | 'unconfirmed' | 'altered';
  summary: string;
  findings: string[];
  notChecked: string[];
}

export interface HistoryAnswers {
  verifyHistory: HistoryCheck;
  searchCalls: CallView[];
  exportHistory: { count: number };
  listLockOuts: CallView[];
  historySize: { calls: number; bytes: number };
}

export const historyTools = {
  history_search: {
    title: 'Search the history',
    description:
      'Find earlier calls and tasks by words in commands, reasons and output, newest first. job_read has more.',
    effect: 'reads',
    role: 'report',
    verb: 'Search the history',
    arguments: z.strictObject({
      query,
      server: z.string().optional(),
      task,
      status: z.enum([...new Set([...callFilter.options, ...taskStatus.options])]).optional(),
      after: z.string().optional().describe('UTC date or time.'),
      before: z.string().optional(),
      changes_only: z.boolean().optional(),
      ...page,
      reverse: z.boolean().optional(),
    }),
  },
} as const satisfies ToolDeclarations;
