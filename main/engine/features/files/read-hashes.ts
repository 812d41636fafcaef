/** No lost update: which version of a file the caller is working from. */
import { join } from 'node:path';
import { Refusal } from '../../../contract/refusal.ts';
import type { JobContext } from '../../core/pipeline/tool.ts';
import type { FileContext } from './context.ts';
import type { PathState, PathStep } from './path-state.ts';

const keyOf = ({ server }: JobContext, path: string) => `${server.id}${path}`;

/** The local copy of `path`, where `root` on the server was copied to `localRoot`. */
export const copyOf = (root: string, localRoot: string, path: string) =>
  join(localRoot, path.slice(root.length));

export function noteRead(context: JobContext, path: string, sha256: string | undefined): void {
  if (sha256) context.caller.readHashes.set(keyOf(context, path), sha256);
  else context.caller.readHashes.delete(keyOf(context, path));
}

/** The caller's own change is no news to it, nor to the local copy that it came from. */
export function noteChanged(
  context: FileContext,
  root: string,
  steps: PathStep[],
  localRoot: string | undefined,
): void {
  const { caller, loads, server } = context;
  const copies = steps.flatMap(({ path, after }) => {
    const sha256 = after.kind === 'file' ? after.sha256 : undefined;
    if (caller.readHashes.has(keyOf(context, path))) noteRead(context, path, sha256);
    if (localRoot === undefined || sha256 === undefined) return [];
    const copy = { remotePath: path, localPath: copyOf(root, localRoot, path) };
    return loads.hashOf(server.id, copy) === undefined ? [] : { ...copy, sha256 };
  });
  loads.remember(server.id, copies);
}

export function requireUnchanged(
  context: FileContext,
  path: string,
  now: PathState,
  from: { expected?: string | undefined; localPath?: string | undefined },
): void {
  const { caller, loads, server } = context;
  const loaded = from.localPath && loads.hashOf(server.id, { remotePath: path, localPath: from.localPath });
  const known = from.expected?.toLowerCase() ?? loaded ?? caller.readHashes.get(keyOf(context, path));
  if (known === undefined || (now.kind === 'file' && now.sha256 === known)) return;
  if (now.kind !== 'file') {
    noteRead(context, path, undefined);
    loads.forget(server.id, path);
    const advice = from.expected ? 'leave expected_sha256 out' : 'repeat the call';
    throw new Refusal(
      'conflict',
      `${path} is gone from the server. Nothing was written. To create it anew, ${advice}.`,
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
