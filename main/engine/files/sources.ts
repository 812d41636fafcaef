/** The ways by which new content reaches the stage, a private folder on the server beside the target. */
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { captureOn, type Captured } from '../hosts/capture.ts';
import type { Script } from '../hosts/host.ts';
import { quote } from '../hosts/quote.ts';
import type { Job } from '../jobs/job.ts';
import type { Step } from '../store/changes.ts';
import { pack, piecesOf, through, type Content, type Item } from './archive.ts';
import { openLanes, sendInLanes } from './lanes.ts';
import { fileTrouble, inBatches, inGroups, octal, shellFunctions, writeBytes } from './shell-functions.ts';
import { bytesOf, type Payload, type StagedItem } from './staging.ts';
import { lookAt, readSurvey, type Remote } from './survey.ts';

export interface Delivery {
  job: Job;
  remote: Remote;
  stage: string;
  /** Makes the stage now. Needed before anything but the returned commands writes to it. */
  open(): Promise<unknown>;
}

export interface Source {
  /** Returns commands that complete and verify the stage. New entries have their final modes afterwards. */
  deliver(delivery: Delivery): Promise<string[]>;
  /** Where a step's new content lies, below the stage. */
  nameOf(step: Step, index: number): string;
  /** Whether a new folder is staged whole, so that one rename brings all that it holds. */
  wholeFolders: boolean;
  readsBackups?: true;
}

/** Up to here, content travels inside the script and costs no round trip of its own. */
const INLINE_BYTES = 64 * 1024;
const SFTP_BYTES = 4 * 1024 * 1024;
const DAMAGED = 'it arrived damaged';

const uploadFailed = (remote: Remote, said: string) =>
  fileTrouble('Nothing was changed. The upload failed', said, remote.access.sudo);

const touch = (path: string, mtimeMs: number) =>
  `TZ=UTC0 touch -t ${new Date(Math.max(0, mtimeMs))
    .toISOString()
    .replace(/[-T]|:(?=\d\d:)|\.\d+Z/g, '')
    .replace(':', '.')} ${quote(path)}`;

async function runBeside({ remote }: Delivery, script: Script): Promise<Buffer> {
  const result = await captureOn(remote.host, { ...remote.access, reserve: true }, script);
  if (result.code !== 0) throw uploadFailed(remote, result.stderr);
  return result.stdout;
}

async function* counted(chunks: AsyncIterable<Buffer>, count: (bytes: number) => void) {
  for await (const chunk of chunks) {
    yield chunk;
    count(chunk.length);
  }
}

function stream(
  delivery: Delivery,
  path: string,
  chunks: AsyncIterable<Buffer>,
  count: (bytes: number) => void,
) {
  return runBeside(delivery, { text: `cat >${quote(path)}`, input: counted(chunks, count) });
}

/** Verifies the hash too. False, with nothing sent, where there are no lanes. */
async function sendLarge(delivery: Delivery, payload: Payload, path: string, count: (bytes: number) => void) {
  const { job, remote } = delivery;
  if (!('file' in payload)) return false;
  const shells = await openLanes(remote, payload.size);
  if (shells.length === 0) return false;
  try {
    const check = ({ code, stderr }: Captured) => {
      if (code !== 0) throw uploadFailed(remote, stderr);
    };
    const arrived = await sendInLanes(remote, shells, { ...payload, path, count, check, signal: job.signal });
    if (arrived !== payload.sha256) throw uploadFailed(remote, DAMAGED);
    return true;
  } finally {
    for (const shell of shells) shell.release();
  }
}

export function fileSource(payload: Payload, mode: number, mtimeMs?: number): Source {
  return {
    wholeFolders: false,
    nameOf: () => 'new',
    async deliver(delivery) {
      const { job, remote } = delivery;
      const path = `${delivery.stage}/new`;
      const attributes = [
        ...(mtimeMs === undefined ? [] : [touch(path, mtimeMs)]),
        `chmod ${octal(mode)} ${quote(path)}`,
      ];
      const finishing = [
        `{ holds ${quote(path)} ${payload.sha256} || { echo '${DAMAGED}' >&2; false; }; }`,
        ...attributes,
      ];
      if (payload.size <= INLINE_BYTES)
        return [writeBytes(await bytesOf(payload), quote(path)), ...finishing];

      await delivery.open();
      const count = job.countBytes(payload.size);
      if (await sendLarge(delivery, payload, path, count)) return attributes;
      const bySftp = 'file' in payload && payload.size >= SFTP_BYTES && !remote.access.sudo;
      if (
        bySftp &&
        (await remote.host.copy('up', [{ local: payload.file, remote: path }], count, job.signal))
      ) {
        return finishing;
      }
      await stream(
        delivery,
        path,
        'file' in payload ? createReadStream(payload.file) : Readable.from([payload.bytes]),
        count,
      );
      return finishing;
    },
  };
}

/** For a server with no tar: pipelined SFTP, or where that is missing too, the shell alone. */
async function sendEach(delivery: Delivery, top: string, items: Item[], count: (bytes: number) => void) {
  const { job, remote } = delivery;
  const pathOf = (item: Item) => `${top}/${item.name}`;
  const run = (lines: string[]) => runBeside(delivery, { text: inGroups(['set -e', ...lines]) });
  const files = items.filter((item) => item.kind === 'file');
  await run(
    inBatches(
      'mkdir -p',
      items.filter((item) => item.kind === 'folder').map((item) => quote(pathOf(item))),
    ),
  );

  const copyOf = ({ file, offset, size }: Content) => `${file}-${offset}-${size}`;
  for (const item of remote.access.sudo ? [] : files) await writeFile(copyOf(item), piecesOf(item));
  const pairs = files.map((item) => ({ local: copyOf(item), remote: pathOf(item) }));
  if (remote.access.sudo || !(await remote.host.copy('up', pairs, count, job.signal))) {
    const small = files.filter((item) => item.size <= INLINE_BYTES);
    for (let batch; (batch = small.splice(0, 64)).length > 0;) {
      await run(batch.map((item) => writeBytes(Buffer.concat([...piecesOf(item)]), quote(pathOf(item)))));
      count(batch.reduce((sum, item) => sum + item.size, 0));
    }
    for (const item of files) {
      if (item.size > INLINE_BYTES)
        await stream(delivery, pathOf(item), Readable.from(piecesOf(item)), count);
    }
  }
  await run(
    items
      .toReversed()
      .flatMap((item) =>
        item.kind === 'link'
          ? `ln -s -- ${quote(item.target)} ${quote(pathOf(item))}`
          : [`chmod ${octal(item.mode)} ${quote(pathOf(item))}`, touch(pathOf(item), item.mtimeMs)],
      ),
  );
}

/** `items` are what changes, with the folders above it, from `.` down. */
export function folderSource(root: string, items: StagedItem[], compress: boolean): Source {
  return {
    wholeFolders: true,
    nameOf: (step) => `new${step.path.slice(root.length)}`,
    async deliver(delivery) {
      const { job, remote } = delivery;
      const top = `${delivery.stage}/new`;
      const files = items.filter((item) => item.kind === 'file');
      const count = job.countBytes(files.reduce((sum, item) => sum + item.size, 0));
      await delivery.open();
      const named = items.filter((item) => item.name !== '.');
      const paths = named.map((item) => `./${item.name}`);
      const look = `${shellFunctions(remote.facts)}cd ${quote(top)} || exit\n${lookAt(paths)}`;
      let looked: Buffer;
      if (remote.facts.programs.has('tar')) {
        const archive = pack(items, count);
        looked = await runBeside(delivery, {
          text: `mkdir ${quote(top)} && cd ${quote(top)} && ${compress ? 'gzip -dc | ' : ''}tar -x -p -o -f - || exit\n${look}`,
          input: compress ? through(archive, createGzip({ level: 1, chunkSize: 65_536 })) : archive,
        });
      } else {
        await sendEach(delivery, top, items, count);
        looked = await runBeside(delivery, { text: look });
      }
      const arrived = readSurvey(paths, looked);
      const damaged = named.find((item) => {
        const state = arrived.stateOf(`./${item.name}`);
        if (state.kind === 'link' && item.kind === 'link') return state.target !== item.target;
        return state.kind !== item.kind || (state.kind === 'file' && state.sha256 !== item.sha256);
      });
      if (damaged) throw uploadFailed(remote, `${damaged.name} did not arrive whole`);
      return [];
    },
  };
}

/** For an undo. `copies` has, for each step that brings a file back, that file's place in a backup. */
export function backupSource(steps: Step[], copies: Map<string, string>): Source {
  return {
    wholeFolders: false,
    readsBackups: true,
    nameOf: (_step, index) => String(index),
    deliver: ({ stage }) =>
      Promise.resolve(
        steps.flatMap(({ path, after }, index) => {
          const [copy, staged] = [copies.get(path), quote(`${stage}/${index}`)];
          if (after.kind !== 'file' || copy === undefined) return [];
          return [`cp -p ${quote(copy)} ${staged}`, `holds ${staged} ${after.sha256}`];
        }),
      ),
  };
}
