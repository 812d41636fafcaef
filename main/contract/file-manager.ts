/** What the owner does on the Files tab. It works whether or not the switch is on, and nothing is masked. */
import { z } from 'zod';
import { ofServer, type Report } from './declarations.ts';
import { limits } from './limits.ts';
import type { Card, PathView } from './views.ts';

const path = z
  .string()
  .min(1, 'Type a path.')
  .refine((text) => !text.includes('\0'), 'A path cannot hold a NUL character.');
/** `~` is the home folder. */
const place = ofServer.extend({ path, sudo: z.boolean() });
export type Place = z.infer<typeof place>;

export const entryName = z
  .string()
  .min(1, 'Type a name.')
  .refine((name) => !/[/\0]/.test(name), 'A name cannot hold a slash.')
  .refine((name) => name !== '.' && name !== '..', 'A name cannot be only one or two dots.');

export const ownerName = z
  .string()
  .regex(/^\w[\w.$-]{0,63}(:\w[\w.$-]{0,63})?$/, 'Type an account, such as www-data, or account:group.');

const names = z
  .array(entryName)
  .min(1)
  .max(limits.selectedEntries, `Select at most ${limits.selectedEntries.toLocaleString('en')} at a time.`);
const modeBits = z.int().min(0).max(0o777);

/** A change to entries of one folder. `inside` includes all that the folders among them hold. */
const fileAction = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('folder'), name: entryName }),
  z.object({ kind: z.literal('rename'), name: entryName, to: entryName }),
  z.object({ kind: z.literal('move'), names, to: path }),
  z.object({ kind: z.literal('delete'), names, freeSpace: z.boolean().optional() }),
  // A bit that is neither set nor cleared stays as each entry has it.
  z.object({ kind: z.literal('mode'), names, set: modeBits, clear: modeBits, inside: z.boolean() }),
  z.object({ kind: z.literal('owner'), names, owner: ownerName, inside: z.boolean() }),
]);
export type FileAction = z.infer<typeof fileAction>;

/** How far a log was read. `tail` is the last bytes in base64, by which a rewritten file is recognised. */
const logCursor = z.object({ file: z.string(), offset: z.int().min(0), tail: z.string() });
export type LogCursor = z.infer<typeof logCursor>;

export const fileRequests = {
  /** Opens the system's file dialog. */
  pickPath: z.object({ kind: z.enum(['file', 'folder', 'save']), suggestedName: z.string().optional() }),
  pickPaths: z.object({ kind: z.enum(['file', 'folder']) }),
  /** A folder's entries or a file's text. */
  openPath: place,
  /** Which of these names the folder holds now. */
  findTaken: place.extend({ names: z.array(entryName) }),
  /**
   * Writes a local file or folder to `path`, as a change that can be undone. Progress shows in `running`. Without
   * `replace`, it is refused if `path` exists. With it, a folder is merged.
   */
  upload: place.extend({ localPath: path, replace: z.boolean().optional() }),
  /** `localPath` is a file that a dialog has agreed to replace. With `into`, it is a folder, where the copy gets a free name. */
  download: place.extend({ localPath: path, into: z.boolean().optional() }),
  /** `path` is the folder. */
  previewFileAction: place.extend({ action: fileAction }),
  /** `cautions` and `replaces` are those of the preview. If there is another by now, nothing runs. */
  runFileAction: place.extend({
    action: fileAction,
    cautions: z.array(z.string()),
    replaces: z.array(z.string()),
  }),
  /** Compares the owner's `text`, which began as `base`, with the file as it is now. */
  reviewEdit: place.extend({ base: z.string(), text: z.string() }),
  /** `sha256` is that of the review. If the check fails, the old content is put back. */
  saveEdit: place.extend({ text: z.string(), sha256: z.string().nullable(), check: z.string().optional() }),
  /** What was written since `cursor`, or else the end of the file. */
  readLog: place.extend({ cursor: logCursor.nullable() }),
};

export interface FileReport extends Report {
  /** The change that it made, if only in part. */
  change?: string;
  /** The account lacks a permission that root may have. */
  needsRoot?: boolean;
  /** The owner has cancelled it. */
  stopped?: boolean;
  /** What the command or the check printed, if it failed. */
  output?: string;
}

export interface FileActionPreview {
  card: Card;
  /** What the owner must have read first: the card's warnings, and why its undo is not full. */
  cautions: string[];
  /** The files that a rename or a move would replace. */
  replaces: string[];
}

export interface EditReview {
  /** Of the file as it is now. Null if it is gone. */
  sha256: string | null;
  /** What saving would do to the file as it is now. */
  diff: string;
  /** It was changed since `base`. `merged` has both sets of changes, and is null where they overlap. */
  conflict: { text: string; diff: string; merged: string | null } | null;
}

export interface LogRead {
  /** Null while the file has never been there. */
  cursor: LogCursor | null;
  /** In order: whole lines, and what happened to the file between them. */
  parts: ({ lines: string[] } | { event: 'rotated' | 'truncated' | 'skipped' })[];
  /** The last line, while it has no end. A later read gives it again. */
  unfinished: string;
  missing: boolean;
}

export interface FileAnswers {
  pickPath: string | null;
  pickPaths: string[];
  openPath: PathView;
  findTaken: { name: string; isFolder: boolean }[];
  upload: FileReport;
  download: FileReport;
  previewFileAction: FileActionPreview | FileReport;
  runFileAction: FileReport;
  reviewEdit: EditReview | FileReport;
  saveEdit: FileReport;
  readLog: LogRead;
}
