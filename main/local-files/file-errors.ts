import { codeOf, messageOf, Refusal } from '../contract/refusal.ts';
import { oneLine } from '../contract/result.ts';

const CAUSES: Record<string, string> = {
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EBUSY: 'it is in use, or is a mount point',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file is too large for this disk',
  EISDIR: 'it is a folder',
  ELOOP: 'its links form a loop',
  EMFILE: 'too many files are open',
  ENAMETOOLONG: 'a name is too long',
  ENOSPC: 'the disk is full',
  ENOTDIR: 'a part of the path is a file, not a folder',
  EROFS: 'the disk is read-only',
  EXDEV: 'a part of it is on another disk',
};

export const fileFailed = (path: string, cause: string) =>
  new Refusal('file_failed', `Cannot use ${oneLine(path)} on this computer: ${cause}.`);

export const notFound = (path: string) =>
  new Refusal('not_found', `${oneLine(path)} does not exist on this computer.`);

/** `subject` names the file where the system's own error would name a temporary one, or none. */
export function asRefusal(error: unknown, subject?: string): Refusal {
  if (error instanceof Refusal) return error;
  const path = subject ?? (error instanceof Error && 'path' in error ? String(error.path) : 'the file');
  const code = String(codeOf(error));
  return code === 'ENOENT' ? notFound(path) : fileFailed(path, CAUSES[code] ?? oneLine(messageOf(error)));
}

export function withFileErrors<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw asRefusal(error, path);
  }
}
