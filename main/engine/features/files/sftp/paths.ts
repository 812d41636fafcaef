/** What paths are, asked over SFTP. Each function stands in for a script of the folder `server`. */
import { posix } from 'node:path';
import { Refusal } from '../../../../contract/refusal.ts';
import type { FileEntry } from '../../../../contract/views.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import { SftpError, type SftpSession, type Stats } from '../../../platform/hosts/ssh/sftp-session.ts';
import { kindOf, type ObservedState } from '../path-state.ts';
import { octal } from '../server/shell-functions.ts';
import { forEach, hashOf, reading, refusal } from './session.ts';

const MAX_LINKS = 40;
/** SFTP cannot ask for the account's own. */
export const UMASK = 0o022;

export const entryOf = (name: string, stats: Stats & { owner?: string }): FileEntry => ({
  name,
  kind: kindOf(stats.mode),
  size: stats.size,
  mode: octal(stats.mode & 0o7777),
  owner: stats.owner ?? `${stats.uid}:${stats.gid}`,
  mtimeMs: stats.mtime * 1000,
  target: null,
});

/** `content` is a link's target, or a file's hash. */
export function stateFrom(path: string, stats: Stats | undefined, content: string): ObservedState {
  if (!stats) return { kind: 'missing' };
  const [kind, mode, owner] = [kindOf(stats.mode), stats.mode & 0o7777, { uid: stats.uid, gid: stats.gid }];
  if (kind === 'other') return { kind: 'unusable', why: `${path} is a device, a socket or a pipe` };
  if (content.includes('\ufffd'))
    return { kind: 'unusable', why: `${path} is a link to a name that is not UTF-8` };
  if (kind === 'link') return { kind, target: content, owner };
  return kind === 'folder' ? { kind, mode, owner } : { kind, sha256: content, mode, owner };
}

/** The server cannot hash, so a file is read whole. Without `hashes`, its hash is left empty. */
export async function stateOf(sftp: SftpSession, path: string, hashes: boolean, signal?: AbortSignal) {
  signal?.throwIfAborted();
  try {
    const stats = await sftp.stat(path);
    const kind = stats && kindOf(stats.mode);
    if (kind === 'link') return stateFrom(path, stats, await sftp.readLink(path));
    return stateFrom(path, stats, kind === 'file' && hashes ? await hashOf(sftp.read(path, signal)) : '');
  } catch (error) {
    const { isMissing, message } = refusal(error);
    return isMissing ? ({ kind: 'missing' } as const) : ({ kind: 'unusable', why: message } as const);
  }
}

/** No shell will test it again. The change compares each of its own paths instead. */
export const snapshotOf = (states: Map<string, ObservedState>) => ({
  unchanged: 'false',
  stateOf: (path: string): ObservedState => states.get(path) ?? { kind: 'missing' },
});

export const takeSnapshot = (remote: Remote, paths: string[], hashes = true) =>
  reading(remote, 'The files cannot be read', async (sftp) => {
    const states = new Map<string, ObservedState>();
    await forEach(paths, async (path) =>
      states.set(path, await stateOf(sftp, path, hashes, remote.access.signal)),
    );
    return snapshotOf(states);
  });

/** Of those of the paths that can be seen. */
export const statsAt = (remote: Remote, paths: string[], how?: 'stat') =>
  reading(remote, 'The files cannot be read', async (sftp) => {
    const found = new Map<string, Stats>();
    await forEach(paths, async (path) => {
      remote.access.signal.throwIfAborted();
      const stats = await sftp.stat(path, how).catch(refusal);
      if (stats && !(stats instanceof SftpError)) found.set(path, stats);
    });
    return found;
  });

/** Only a folder's listing tells how many names a file has. Which they are, SFTP does not tell. */
export async function linkCounts(sftp: SftpSession, paths: string[]): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  await forEach(new Set(paths.map((path) => posix.dirname(path))), async (folder) => {
    const listed = await sftp.list(folder).catch(refusal);
    if (listed instanceof SftpError) return;
    for (const { name, links } of listed) counts.set(posix.join(folder, name), links);
  });
  return counts;
}

export async function inodesAt(remote: Remote, paths: string[]) {
  const [stats, counts] = await Promise.all([
    statsAt(remote, paths),
    reading(remote, 'The files cannot be read', (sftp) => linkCounts(sftp, paths)),
  ]);
  return new Map([...stats].map(([id, { size }]) => [id, { id, size, links: counts.get(id) ?? 1 }]));
}

export const inheritanceOf = ({ uid, gid, mode }: Stats) => ({
  owner: { uid, gid },
  setgid: (mode & 0o2000) !== 0,
  aclMode: undefined,
});

/** The server's own `realpath` may fail on a missing path, or leave links as they are, so they are followed here. */
async function resolve(sftp: SftpSession, asked: string) {
  let [base, rest] = ['/', asked.split('/')];
  const known = new Map<string, Promise<Stats | SftpError | undefined>>();
  const look = (path: string) => {
    const answer = known.get(path) ?? sftp.stat(path).catch(refusal);
    known.set(path, answer);
    return answer;
  };
  for (let hops = 0; ;) {
    // All at once, so that a path without links takes one round trip.
    await Promise.all(rest.map((_, at) => look(posix.join(base, ...rest.slice(0, at + 1)))));
    rest = rest.filter((part) => part !== '' && part !== '.');
    const path = posix.join(base, rest.shift() ?? '');
    const stats = await look(path);
    if (stats instanceof SftpError) throw stats;
    const kind = stats && kindOf(stats.mode);
    if (kind === 'link') {
      if (++hops > MAX_LINKS) throw new Refusal('file_failed', `${asked} is a loop of links.`);
      const target = await sftp.readLink(path);
      if (target.includes('\ufffd'))
        throw new Refusal('file_failed', `${asked} leads to a name that is not UTF-8.`);
      if (target.startsWith('/')) base = '/';
      rest = [...target.split('/'), ...rest];
      continue;
    }
    if (kind === 'folder') base = path;
    if (rest.length > 0 && kind === 'folder') continue;
    if (rest.length > 0 && stats)
      throw new Refusal('not_found', `${path} is not a folder, so ${asked} cannot exist.`);
    const above = await look(base);
    if (rest.includes('..') || !above || above instanceof SftpError)
      throw new Refusal('not_found', `${asked} leads through a folder that does not exist.`);
    return { path: posix.join(path, ...rest), base, stats, inheritance: inheritanceOf(above) };
  }
}

export const locate = (remote: Remote, asked: string, want: { bytes: number; snapshot?: boolean }) =>
  reading(remote, `${asked} cannot be read`, async (sftp) => {
    const { stats, ...found } = await resolve(sftp, asked);
    const { path } = found;
    const start: Buffer[] = [];
    let size = 0;
    async function* content() {
      for await (const chunk of sftp.read(path, remote.access.signal)) {
        if (size <= want.bytes) start.push(chunk);
        size += chunk.length;
        if (size > want.bytes && !want.snapshot) return;
        yield chunk;
      }
    }
    const hash = stats && kindOf(stats.mode) === 'file' ? await hashOf(content()).catch(refusal) : '';
    if (hash instanceof SftpError && !hash.isDenied) throw hash;
    const isRead = typeof hash === 'string' && hash !== '';
    const state: ObservedState =
      hash instanceof SftpError ? { kind: 'unusable', why: hash.message } : stateFrom(path, stats, hash);
    return {
      ...found,
      asked,
      // Only an attempt tells.
      baseWritable: true,
      umask: UMASK,
      privateFolder: '',
      entry: stats && entryOf(path, stats),
      snapshot: snapshotOf(new Map(want.snapshot ? [[path, state]] : [])),
      head: isRead ? Buffer.concat(start).subarray(0, want.bytes) : undefined,
      whole: isRead && size <= want.bytes,
    };
  });
