/** Reads and replaces a file that belongs to another program, which may be running. */
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const MAX_MB = 50;
const LOCK_WAIT_MS = 3000;
/** Claude Code counts a lock of this age as left behind. */
const STALE_LOCK_MS = 10_000;

export interface ClientFile {
  /** With symbolic links resolved. */
  path: string;
  /** Null when there is no such file. */
  bytes: Buffer | null;
  bom: string;
  /** It lies inside WSL, where Windows can give a new file no mode. */
  inPlace?: boolean;
  text: string;
}

/** A link is followed even to a file that does not exist yet. */
function resolveLinks(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync(path);
  if (dirname(path) === path) return path;
  if (!fs.lstatSync(path, { throwIfNoEntry: false }))
    return join(resolveLinks(dirname(path)), basename(path));
  return resolveLinks(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path)));
}

export function readClientFile(file: string): ClientFile {
  const path = resolveLinks(file);
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) return { path, bytes: null, bom: '', text: '' };
  if (!stats.isFile()) throw new Error('it is not a plain file');
  if (stats.size > MAX_MB * 1e6) throw new Error(`it is larger than ${MAX_MB} MB`);
  const bytes = fs.readFileSync(path);
  const whole = bytes.toString();
  if (whole.includes('\0') || !bytes.equals(Buffer.from(whole))) throw new Error('it is not saved as UTF-8');
  const bom = whole.startsWith('\uFEFF') ? '\uFEFF' : '';
  return { path, bytes, bom, text: whole.slice(bom.length) };
}

export function requireWritable({ path, bytes }: ClientFile): void {
  // A rename would replace it all the same.
  if (bytes && (fs.statSync(path).mode & 0o222) === 0) throw new Error('it is read-only');
}

function requireUnchanged({ path, bytes }: ClientFile): void {
  const now = fs.existsSync(path) ? fs.readFileSync(path) : null;
  if (now && bytes ? !now.equals(bytes) : now !== bytes) throw new Error('another program is writing it');
}

/**
 * Null removes the file. A reader sees the old bytes or the new, never a part. `atomically` would not do:
 * it cannot check the file again just before the rename, and it ignores a failed chown.
 */
export function replaceClientFile(file: ClientFile, bytes: Buffer | null): void {
  const { path } = file;
  requireWritable(file);
  const old = file.bytes && fs.statSync(path);
  if (bytes === null || (old && (old.nlink > 1 || file.inPlace))) {
    requireUnchanged(file);
    // A rename would part the file from its other names, or from a mode that this side cannot see.
    if (bytes) fs.writeFileSync(path, bytes, { flush: true });
    else fs.rmSync(path);
    return;
  }
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const staged = join(dirname(path), `.${basename(path)}.${randomUUID()}`);
  try {
    fs.writeFileSync(staged, bytes, { mode: 0o600, flag: 'wx', flush: true });
    if (old) {
      const { uid, gid } = fs.statSync(staged);
      if (uid !== old.uid || gid !== old.gid) fs.chownSync(staged, old.uid, old.gid);
      fs.chmodSync(staged, old.mode);
    }
    requireUnchanged(file);
    fs.renameSync(staged, path);
  } finally {
    fs.rmSync(staged, { force: true });
  }
}

/** Takes the lock that Claude Code takes, so that neither writes over the other. */
export async function whileLocked<Result>(file: string, work: () => Result): Promise<Result> {
  const lock = `${file}.lock`;
  if (!fs.existsSync(dirname(file))) return work();
  for (const deadline = Date.now() + LOCK_WAIT_MS; Date.now() < deadline;) {
    // It answers with the folder only if it made it.
    if (fs.mkdirSync(lock, { recursive: true }) !== undefined) {
      try {
        return work();
      } finally {
        fs.rmSync(lock, { recursive: true, force: true });
      }
    }
    const held = fs.statSync(lock, { throwIfNoEntry: false });
    if (held && Date.now() - held.mtimeMs > STALE_LOCK_MS) return work();
    await delay(25);
  }
  throw new Error('another program is writing it');
}
