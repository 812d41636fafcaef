/** How new content reaches the stage, a private folder on the server beside the target. */
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import type { Job } from '../../../core/jobs/job.ts';
import type { Remote, Script } from '../../../platform/hosts/host.ts';
import { captureOn } from '../../../platform/shell/capture.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { Owner, PathStep } from '../path-state.ts';
import { openParallelShells, sendInParallel } from './parallel-transfer.ts';
import { requireUploaded, uploadFailed } from '../server/errors.ts';
import { octal, writeBytes } from '../server/shell-functions.ts';
import { bytesOf, type Payload } from './staging.ts';

export interface UploadContext {
  job: Job;
  remote: Remote;
  stage: string;
  /** Makes the stage now, and runs these. Needed before anything but the returned commands writes to it. */
  open(commands?: string[]): Promise<unknown>;
}

/** A file's new content, and the time that it is to have. */
export type ContentOf = (path: string) => {
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>;
  mtimeMs?: number | undefined;
};

export interface ContentSource {
  /** Returns commands that complete and verify the stage. New entries have their final modes and owners afterwards. */
  deliver(context: UploadContext): Promise<string[]>;
  /** The same content for an account with only SFTP, by the path that gets it. */
  contentOf(path: string, remote: Remote): ReturnType<ContentOf>;
  /** The size of all of it, where that is known. */
  bytes?: number;
  /** Where a step's new content lies, below the stage. */
  nameOf(step: PathStep, index: number): string;
  /** Whether a new folder is staged whole, so that one rename brings all that it holds. */
  wholeFolders: boolean;
  /** For an undo: where a backup holds each file, and an empty copy of each folder, that comes back. */
  backups?: Map<string, string>;
}

/** Up to here, content travels inside the script and costs no round trip of its own. */
export const INLINE_BYTES = 64 * 1024;
const DAMAGED = 'it arrived damaged';

export const touchCommand = (mtimeMs: number) =>
  `TZ=UTC0 touch -t ${new Date(Math.max(0, mtimeMs))
    .toISOString()
    .replace(/[-T]|:(?=\d\d:)|\.\d+Z/g, '')
    .replace(':', '.')}`;

export async function runInSecondShell({ remote }: UploadContext, script: Script): Promise<Buffer> {
  return requireUploaded(remote, await captureOn(remote.host, { ...remote.access, reserve: true }, script));
}

async function* counted(chunks: AsyncIterable<Buffer>, count: (bytes: number) => void) {
  for await (const chunk of chunks) {
    yield chunk;
    count(chunk.length);
  }
}

export function streamToFile(
  context: UploadContext,
  path: string,
  chunks: AsyncIterable<Buffer>,
  count: (bytes: number) => void,
) {
  return runInSecondShell(context, { text: `cat >${quote(path)}`, input: counted(chunks, count) });
}

/** Verifies the hash too. False, with nothing sent, where no parallel shells are free. */
async function sendLarge(
  context: UploadContext,
  payload: Payload,
  path: string,
  count: (bytes: number) => void,
) {
  const { job, remote } = context;
  if (!('file' in payload)) return false;
  const shells = await openParallelShells(remote, payload.size);
  if (shells.length === 0) return false;
  try {
    const arrived = await sendInParallel(remote, shells, { ...payload, path, count, signal: job.signal });
    if (arrived !== payload.sha256) throw uploadFailed(remote, DAMAGED);
    return true;
  } finally {
    for (const shell of shells) shell.release();
  }
}

export function fileSource(
  payload: Payload,
  mode: number,
  mtimeMs?: number,
  owner?: Owner | null,
): ContentSource {
  return {
    wholeFolders: false,
    nameOf: () => 'new',
    bytes: payload.size,
    contentOf: () => ({
      chunks: 'file' in payload ? createReadStream(payload.file) : [payload.bytes],
      mtimeMs,
    }),
    async deliver(context) {
      const { job } = context;
      const path = `${context.stage}/new`;
      const attributes = [
        ...(mtimeMs === undefined ? [] : [`${touchCommand(mtimeMs)} ${quote(path)}`]),
        ...(owner ? [`chown ${owner.uid}:${owner.gid} ${quote(path)}`] : []),
        `chmod ${octal(mode)} ${quote(path)}`,
      ];
      const finishing = [
        `{ has_hash ${quote(path)} ${payload.sha256} || { echo '${DAMAGED}' >&2; false; }; }`,
        ...attributes,
      ];
      if (payload.size <= INLINE_BYTES)
        return [writeBytes(await bytesOf(payload), quote(path)), ...finishing];

      await context.open();
      const count = job.countBytes(payload.size);
      if (await sendLarge(context, payload, path, count)) return attributes;
      await streamToFile(
        context,
        path,
        'file' in payload ? createReadStream(payload.file) : Readable.from([payload.bytes]),
        count,
      );
      return finishing;
    },
  };
}
