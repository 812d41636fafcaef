/** The fields of each kind of step, in the owner's words. The reader and the editor both go by this table. */
import { z } from 'zod';
import type { RecipeStep } from '../../../main/contract/recipes.ts';

export const stepKind = z.enum(['command', 'upload', 'save', 'edit', 'sql']);
export type StepKind = z.infer<typeof stepKind>;

export const kindNames: Record<StepKind, string> = {
  command: 'Run a command',
  upload: 'Upload a folder',
  save: 'Write a file',
  edit: 'Edit a file',
  sql: 'Run SQL',
};

export function kindOf(step: RecipeStep): StepKind {
  if (step.command !== undefined) return 'command';
  if (step.sql !== undefined) return 'sql';
  if (step.local_path !== undefined) return 'upload';
  return step.content === undefined ? 'edit' : 'save';
}

interface FieldLabel {
  label: string;
  hint?: string;
  /** For a text that may have several lines. */
  rows?: number;
}

const words = {
  command: { label: 'Command', rows: 2 },
  undo: { label: 'Undo command', rows: 1, hint: 'Without one, this step cannot be rolled back.' },
  cwd: { label: 'Folder', hint: 'Empty means the home folder.' },
  user: { label: 'Run as', hint: 'Another account, such as www-data. Empty means the one that logs in.' },
  stdin: { label: 'Input', rows: 1 },
  timeout_s: { label: 'Time limit in seconds' },
  attempts: { label: 'Attempts', hint: 'It runs again until it succeeds, at most this often.' },
  backoff_s: { label: 'Seconds before the second attempt' },
  success_pattern: { label: 'Pattern that a successful attempt prints' },
  path: { label: 'Path' },
  local_path: { label: 'From this computer', hint: 'Each run uploads what is in this folder then.' },
  exclude: { label: 'Leave out', rows: 1, hint: 'One pattern a line, such as node_modules or *.log.' },
  dir_mode: { label: 'Mode of new folders', hint: 'Such as 755.' },
  owner: {
    label: 'Owner',
    hint: 'As root only, such as www-data. Empty means that of the folder on the server.',
  },
  content: { label: 'Content', rows: 3 },
  mode: { label: 'Mode', hint: 'Such as 644.' },
  old_text: { label: 'Replace', rows: 1 },
  new_text: { label: 'With', rows: 1 },
  sql: { label: 'SQL', rows: 2, hint: 'One statement.' },
  database: { label: 'Database', hint: 'As on the Databases tab. Empty means the only one.' },
  check: { label: 'Check command', rows: 1, hint: 'If it fails, the old content is put back.' },
  guard_s: {
    label: 'Guard in seconds',
    hint: 'The server reverses the step after this long, unless a fresh login works.',
  },
} satisfies Record<string, FieldLabel>;

export type StepField = keyof typeof words;

export const fieldsOf: Record<StepKind, { main: StepField[]; more: StepField[] }> = {
  command: {
    main: ['command'],
    more: [
      'undo',
      'cwd',
      'user',
      'stdin',
      'timeout_s',
      'attempts',
      'backoff_s',
      'success_pattern',
      'guard_s',
    ],
  },
  upload: {
    main: ['local_path', 'path'],
    more: ['exclude', 'check', 'mode', 'dir_mode', 'owner', 'guard_s'],
  },
  save: { main: ['path', 'content'], more: ['check', 'mode', 'guard_s'] },
  edit: { main: ['path', 'old_text', 'new_text'], more: ['check', 'guard_s'] },
  sql: { main: ['sql'], more: ['database'] },
};

export const isRetryField = (field: StepField) =>
  field === 'attempts' || field === 'backoff_s' || field === 'success_pattern';

export function valueOf(step: RecipeStep, field: StepField): string | number | undefined {
  if (field === 'exclude') return step.exclude?.join('\n');
  return isRetryField(field) ? step.retry?.[field] : step[field];
}

export const labelOf = (kind: StepKind, field: StepField): FieldLabel =>
  kind === 'upload' && field === 'path' ? { label: 'To the server' } : words[field];
