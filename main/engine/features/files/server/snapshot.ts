/** What paths on a server are, in a form that the server can compare again just before a change. */
import { createHash } from 'node:crypto';
import { ConnectionLost, type Remote } from '../../../platform/hosts/host.ts';
import { query } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import { kindOf, type ObservedState, type PathState } from '../path-state.ts';
import * as sftp from '../sftp/paths.ts';
import { inBatches, shellFunctions } from './shell-functions.ts';

export interface PathSnapshot {
  stateOf(path: string): ObservedState;
  /** A shell test that holds while every path is as it was. */
  unchanged: string;
}

export const sha256 = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export const snapshotScript = (paths: string[]) =>
  [':', ...inBatches('snapshot', paths.map(quote))].join('\n');

/** Reads the output of `snapshot` for exactly these paths. */
export function readSnapshot(paths: string[], output: Buffer): PathSnapshot {
  const stats = new Map<string, { raw: number; owner: { uid: number; gid: number } }>();
  const contents = new Map<string, string>();
  const fields = output.toString().split('\0').values();
  const next = () => fields.next().value ?? '';
  for (const tag of fields) {
    if (tag === 'L') contents.set(next(), next().slice(0, -1));
    else if (tag === 'F') contents.set(next(), next());
    else if (tag === 'H') {
      for (const [, hash = '', path = ''] of next().matchAll(/^([0-9a-f]{64}) [ *]?([^\n]*)/gm))
        contents.set(path, hash);
    } else if (tag === 'S') {
      for (const [, raw = '', uid, gid, path = ''] of next().matchAll(
        /([0-9a-fA-F]+)\/(\d+)\/(\d+)\/(.+?)\/\/\n/gs,
      )) {
        stats.set(path, { raw: parseInt(raw, 16), owner: { uid: Number(uid), gid: Number(gid) } });
      }
    }
  }
  return {
    unchanged: `[ "$({ ${snapshotScript(paths)}\n} | sum)" = ${sha256(output)} ]`,
    stateOf(path) {
      const stat = stats.get(path);
      if (!stat) return { kind: 'missing' };
      const [kind, mode, owner, content] = [
        kindOf(stat.raw),
        stat.raw & 0o7777,
        stat.owner,
        contents.get(path),
      ];
      if (kind === 'folder') return { kind, mode, owner };
      if (kind === 'other') return { kind: 'unusable', why: `${path} is a device, a socket or a pipe` };
      if (!content) return { kind: 'unusable', why: `${path}: Permission denied` };
      if (content.includes('\ufffd'))
        return { kind: 'unusable', why: `${path} is a link to a name that is not UTF-8` };
      return kind === 'link' ? { kind, target: content, owner } : { kind, sha256: content, mode, owner };
    },
  };
}

export async function takeSnapshot(remote: Remote, paths: string[]): Promise<PathSnapshot> {
  const { host, facts, access } = remote;
  if (facts.sftpOnly) return sftp.takeSnapshot(remote, paths);
  const { code, stdout } = await query(host, access, shellFunctions(facts) + snapshotScript(paths));
  // Half a snapshot would take files that are there for missing.
  if (code !== 0) throw new ConnectionLost('The shell on the server was ended.');
  return readSnapshot(paths, stdout);
}

/** Whether `actual` is the state that was expected. An owner that is not known matches any. */
export function matches(actual: ObservedState, expected: PathState): boolean {
  if (actual.kind === 'link') return expected.kind === 'link' && actual.target === expected.target;
  if (actual.kind !== 'file' || expected.kind !== 'file') return actual.kind === expected.kind;
  const sameOwner =
    !expected.owner || (actual.owner?.uid === expected.owner.uid && actual.owner.gid === expected.owner.gid);
  return actual.sha256 === expected.sha256 && actual.mode === expected.mode && sameOwner;
}
