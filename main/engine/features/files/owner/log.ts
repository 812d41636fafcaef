/** Follows a log by short reads that the window asks for, so that no process follows it on the server. */
import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import iconv from 'iconv-lite';
import type { LogCursor, LogRead, Place } from '../../../../contract/file-manager.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { OwnerParams } from '../../../../contract/window.ts';
import { absolutePath, type Remote } from '../../../platform/hosts/host.ts';
import { cleanText } from '../../../platform/output/index.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { HeldShell, type ScriptRunner } from '../../../platform/shell/script-runner.ts';
import { statCommands } from '../server/shell-functions.ts';
import { onServer, type OwnerDeps } from './access.ts';

/** The most that one read brings. Of a log that grows faster, the newest lines are shown. */
const READ_BYTES = 256 * 1024;
const TAIL_BYTES = 64;
const IDLE_MS = 3000;
const [NEWLINE, MISSING] = [0x0a, 90];

/** Undefined if the file is not there. `find` is shell text that sets `path`. */
async function readFrom(runner: ScriptRunner, find: string, start: number) {
  const { code, stdout, stderr } = await runner.run(`${find}
[ -f "$path" ] || exit ${MISSING}
${statCommands(runner.facts).inode} -L "$path" && true <"$path" || exit
tail -c +${start + 1} "$path" | head -c ${TAIL_BYTES + READ_BYTES}`);
  if (code === MISSING) return undefined;
  if (code !== 0) throw new Refusal('file_failed', `The log cannot be read: ${stderr}`);
  const end = stdout.indexOf('//\n');
  const [file = '', , size] = stdout.toString('latin1', 0, end).split('/');
  return { file, size: Number(size), bytes: stdout.subarray(end + 3) };
}

/** A writer that goes on at its old place after a truncation leaves NULs before its lines. Colours go too. */
const decode = (bytes: Buffer, encoding: string) =>
  cleanText(
    isUtf8(bytes) ? bytes.toString() : iconv.decode(bytes, encoding === 'utf-8' ? 'latin1' : encoding),
  ).replaceAll('\0', '');

const linesOf = (text: string) => (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/));

export async function readLog(
  runner: ScriptRunner,
  path: string,
  cursor: LogCursor | null,
  encoding: string,
): Promise<LogRead> {
  const atPath = `path=${quote(path)}`;
  const parts: LogRead['parts'] = [];
  let tail: Buffer = Buffer.from(cursor?.tail ?? '', 'base64');
  let offset = cursor?.offset ?? 0;
  const continues = (bytes: Buffer) => bytes.subarray(0, tail.length).equals(tail);
  let read = await readFrom(runner, atPath, offset - tail.length);
  if (!read) return { cursor, parts, unfinished: '', missing: true };

  if (cursor && read.file !== cursor.file) {
    // The old file's last lines, if it still lies beside the new one.
    const inode = quote(cursor.file.split(':')[1] ?? '');
    const beside = `path=$(find ${quote(posix.dirname(path))} -maxdepth 1 -inum ${inode} 2>/dev/null | head -n 1)`;
    const old = await readFrom(runner, beside, offset - tail.length).catch(() => undefined);
    if (old && continues(old.bytes)) {
      parts.push({ lines: linesOf(decode(old.bytes.subarray(tail.length), encoding)) });
      if (old.size - offset > old.bytes.length - tail.length) parts.push({ event: 'skipped' });
    }
    parts.push({ event: 'rotated' });
  } else if (!continues(read.bytes)) parts.push({ event: 'truncated' });
  if (parts.length > 0) [offset, tail] = [0, Buffer.alloc(0)];

  const skips = read.size - offset > READ_BYTES;
  if (skips) [offset, tail] = [read.size - READ_BYTES, Buffer.alloc(0)];
  if (skips && cursor) parts.push({ event: 'skipped' });
  if (skips || parts.length > 0) {
    const again = await readFrom(runner, atPath, offset);
    // It was replaced between the two reads. The next one sorts that out.
    if (again?.file !== read.file) return { cursor, parts: [], unfinished: '', missing: false };
    read = again;
  }

  const { bytes, file } = read;
  const start = skips ? bytes.indexOf(NEWLINE) + 1 : tail.length;
  const lastEnd = Math.max(start, bytes.lastIndexOf(NEWLINE) + 1);
  // A line without an end in all that was read is shown in pieces.
  const end = bytes.length - lastEnd >= READ_BYTES ? bytes.length : lastEnd;
  return {
    cursor: {
      file,
      offset: offset - tail.length + end,
      tail: bytes.toString('base64', Math.max(0, end - TAIL_BYTES), end),
    },
    parts: [...parts, { lines: linesOf(decode(bytes.subarray(start, end), encoding)) }],
    unfinished: decode(bytes.subarray(end), encoding),
    missing: false,
  };
}

/** The reads share a shell until they pause, since each new one under sudo would add lines to the server's own logs. */
export function logReader(deps: OwnerDeps) {
  const idle = new Map<string, { remote: Remote; shell: HeldShell; timer: NodeJS.Timeout }>();

  function shellFor(key: string, { host, facts }: Remote, { sudo }: Place): HeldShell {
    const held = idle.get(key);
    idle.delete(key);
    clearTimeout(held?.timer);
    if (held?.remote.host === host) return held.shell;
    held?.shell.close();
    return new HeldShell(host, facts, { sudo, signal: new AbortController().signal });
  }

  return ({ cursor, ...place }: OwnerParams<'readLog'>) =>
    onServer(deps, place, async (remote, { encoding }) => {
      const key = `${place.serverId} ${String(place.sudo)}`;
      const shell = shellFor(key, remote, place);
      try {
        return await readLog(shell, absolutePath(place.path, remote.facts), cursor, encoding);
      } finally {
        const timer = setTimeout(() => {
          shell.close();
          if (idle.get(key)?.shell === shell) idle.delete(key);
        }, IDLE_MS).unref();
        idle.set(key, { remote, shell, timer });
      }
    });
}
