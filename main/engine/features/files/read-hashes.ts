/** No lost update: which version of a file the caller is working from. */
import { join } from 'node:path';
import { Refusal } from '../../../contract/refusal.ts';
import type { PathState, PathStep } from '../../platform/store/changes.ts';
import type { Planning } from '../../core/pipeline/tool.ts';

const keyOf = ({ server }: Planning, path: string) => `${server.id}${path}`;

/** The local copy of `path`, where `root` on the server was copied to `localRoot`. */
export const copyOf = (root: string, localRoot: string, path: string) =>
  join(localRoot, path.slice(root.length));

export function noteRead(planning: Planning, path: string, sha256: string | undefined): void {
  if (sha256) planning.caller.readHashes.set(keyOf(planning, path), sha256);
  else planning.caller.readHashes.delete(keyOf(planning, path));
}

/** The caller's own change is no news to it, nor to the local copy that it came from. */
export function noteChanged(
  planning: Planning,
  root: string,
  steps: PathStep[],
  localRoot: string | undefined,
): void {
  const { caller, loads, server } = planning;
  const copies = steps.flatMap(({ path, after }) => {
    const sha256 = after.kind === 'file' ? after.sha256 : undefined;
    if (caller.readHashes.has(keyOf(planning, path))) noteRead(planning, path, sha256);
    if (localRoot === undefined || sha256 === undefined) return [];
    const copy = { remotePath: path, localPath: copyOf(root, localRoot, path) };
    return loads.hashOf(server.id, copy) === undefined ? [] : { ...copy, sha256 };
  });
  loads.remember(server.id, copies);
}

export function requireUnchanged(
  planning: Planning,
  path: string,
  now: PathState,
  from: { expected?: string | undefined; localPath?: string | undefined },
): void {
  const { caller, loads, server } = planning;
  const loaded = from.localPath && loads.hashOf(server.id, { remotePath: path, localPath: from.localPath });
  const known = from.expected?.toLowerCase() ?? loaded ?? caller.readHashes.get(keyOf(planning, path));
  if (known === undefined || (now.kind === 'file' && now.sha256 === known)) return;
  if (now.kind !== 'file') {
    noteRead(planning, path, undefined);
    loads.forget(server.id, path);
    const cure = from.expected ? 'leave expected_sha256 out' : 'repeat the call';
    throw new Refusal(
      'conflict',
      `${path} is gone from the server. Nothing was written. To create it anew, ${cure}.`,
    );
  }
  const since = from.expected
    ? 'does not have expected_sha256'
    : `has changed since you ${loaded ? 'loaded' : 'read'} it`;
  throw new Refusal(
    'conflict',
    `${path} ${since}. Nothing was written. ${loaded ? 'Load' : 'Read'} it again, and make your change to that version.`,
    { sha256: now.sha256 },
  );
}
