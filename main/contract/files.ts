/** Reading, moving and changing files. */
import { z } from 'zod';
import type { ToolDeclarations } from './declarations.ts';
import { check, guard_s, octal, path, reason, server, sudo, task, text, transfer } from './tool-arguments.ts';

export const fileTools = {
  remote_read: {
    title: 'Read a file or folder',
    description:
      "Read a text file's lines with its size, mode, owner, time and sha256, or list a folder. Secrets appear as [masked:…] placeholders, which remote_edit on the same file understands.",
    effect: 'reads',
    role: 'work',
    verb: 'Read',
    arguments: z.strictObject({
      server,
      path,
      offset: z.int().min(0).optional().describe('First line or entry, counted from 1.'),
      limit: z.int().min(1).optional().describe('How many lines or entries (2000).'),
      recursive: z.boolean().optional(),
      hidden: z.boolean().optional().describe('List names that start with a dot.'),
      sudo,
      task,
    }),
  },
  remote_load: {
    title: 'Download from a server',
    description:
      'Copy a file or folder from a server to this computer, byte for byte. local_path is the name of the copy and must be inside your working folders.',
    effect: 'writes_local',
    role: 'job',
    verb: 'Download',
    arguments: z.strictObject({ server, remote_path: path, local_path: path, ...transfer, task }),
  },
  remote_save: {
    title: 'Save to a server',
    description:
      'Write a file (from content or local_path) or a folder (from local_path) to remote_path. Mode and owner are kept, missing folders are made, and the old version is kept for remote_undo. Refused as a conflict if the file changed since you loaded or read it.',
    effect: 'changes_server',
    role: 'job',
    verb: 'Upload',
    inRecipes: 'change',
    arguments: z.strictObject({
      server,
      remote_path: path,
      local_path: path.optional(),
      content: z.string().optional(),
      reason,
      mode: octal.optional().describe('File mode, such as "644".'),
      dir_mode: octal.optional().describe('Mode of new folders.'),
      owner: text
        .refine((name) => /^\w[\w.$-]{0,63}(:\w[\w.$-]{0,63})?$/.test(name), 'must be "user" or "user:group"')
        .optional()
        .describe('As root: "user" or "user:group". Default: new files are owned like their folder.'),
      expected_sha256: z
        .string()
        .regex(/^[0-9a-fA-F]{64}$/, 'must be 64 hexadecimal digits')
        .optional()
        .describe('Save only if the file on the server has this hash.'),
      check,
      guard_s,
      dry_run: z.boolean().optional().describe('Only list what would change. Needs no approval.'),
      gitignore: z.boolean().optional().describe('Leave out what .gitignore files name.'),
      ...transfer,
      task,
    }),
  },
  remote_edit: {
    title: 'Edit a file on a server',
    description:
      'Replace exact text in a file; every other byte stays. old_text must match once unless replace_all is set. Placeholders from remote_read are restored, so secrets survive unseen. Can be undone with remote_undo.',
    effect: 'changes_server',
    role: 'job',
    verb: 'Edit',
    arguments: z.strictObject({
      server,
      path,
      old_text: z.string().min(1),
      new_text: z.string(),
      replace_all: z.boolean().optional(),
      reason,
      check,
      guard_s,
      sudo,
      task,
    }),
  },
} as const satisfies ToolDeclarations;
