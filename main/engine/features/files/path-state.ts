/** What a path is before and after a change. Undo records store these. */
import { z } from 'zod';

const knownOwner = z.object({ uid: z.int(), gid: z.int() });
export type Owner = z.infer<typeof knownOwner>;

/** An owner of null is whoever made the entry. */
const owner = knownOwner.nullable();

const pathState = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('missing') }),
  z.object({
    kind: z.literal('file'),
    sha256: z.string(),
    mode: z.int(),
    owner,
    /** Of a removed file with hard links: the name to link it to when it comes back, or null if none was found. */
    otherName: z.string().nullable().optional(),
  }),
  z.object({ kind: z.literal('folder'), mode: z.int(), owner }),
  z.object({ kind: z.literal('link'), target: z.string(), owner }),
]);
export type PathState = z.infer<typeof pathState>;

/** `unusable` is a device, a socket, a pipe or a file that cannot be read, and so cannot be backed up. */
export type ObservedState = PathState | { kind: 'unusable'; why: string };

export function kindOf(rawMode: number): 'file' | 'folder' | 'link' | 'other' {
  const type = rawMode & 0o170000;
  return type === 0o100000 ? 'file' : type === 0o040000 ? 'folder' : type === 0o120000 ? 'link' : 'other';
}

export const pathStep = z.object({ path: z.string(), before: pathState, after: pathState });
export type PathStep = z.infer<typeof pathStep>;

/** The old content of step N is the file N in `backup`. For a removed folder, N is an empty copy of it. */
export const filesUndo = z.object({
  root: z.string(),
  backup: z.string(),
  steps: z.array(pathStep),
  /** The old files are not numbered. Each lies under its whole path in the backup's folder `files`. */
  byPath: z.boolean().optional(),
  /** `backup` is not on the server, but a name among the old versions in the data folder. */
  onThisComputer: z.boolean().optional(),
});
export type FilesUndo = z.infer<typeof filesUndo>;
