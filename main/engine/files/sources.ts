/** The ways by which new content reaches the stage, a private folder on the server beside the target. */
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { captureOn } from '../hosts/capture.ts';
import type { Script } from '../hosts/host.ts';
import { quote } from '../hosts/quote.ts';
import type { Job } from '../jobs/job.ts';
import type { Step } from '../store/changes.ts';
import { pack, through, type Item } from './archive.ts';
import { fileTrouble, inBatches, inGroups, octal, writeBytes } from './shell-functions.ts';
import { bytesOf, type Payload, type StagedItem } from './staging.ts';
import { survey, type Remote } from './survey.ts';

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

const touch = (path: string, mtimeMs: number) =>
  `TZ=UTC0 touch -t ${new Date(Math.max(0, mtimeMs))
    .toISOString()
    .replace(/[-T]|:(?=\d\d:)|\.\d+Z/g, '')
    .replace(':', '.')} ${quote(path)}`;

async function runBeside({ remote }: Delivery, script: Script): Promise<void> {
  const { code, stderr } = await captureOn(remote.host, { ...remote.access, reserve: true }, script);
  if (code !== 0) throw fileTrouble('Nothing was changed. The upload failed', stderr, remote.access.sudo);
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

export function fileSource(payload: Payload, mode: number, mtimeMs?: number): Source {
  return {
    wholeFolders: false,
    nameOf: () => 'new',
    async deliver(delivery) {
      const { job, remote } = delivery;
      const path = `${delivery.stage}/new`;
      const finishing = [
        `{ holds ${quote(path)} ${payload.sha256} || { echo 'it arrived damaged' >&2; false; }; }`,
        ...(mtimeMs === undefined ? [] : [touch(path, mtimeMs)]),
        `chmod ${octal(mode)} ${quote(path)}`,
      ];
      if (payload.size <= INLINE_BYTES)
        return [writeBytes(await bytesOf(payload), quote(path)), ...finishing];

      await delivery.open();
      const count = job.countBytes(payload.size);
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

  const pairs = files.map((item) => ({ local: item.file, remote: pathOf(item) }));
  if (remote.access.sudo || !(await remote.host.copy('up', pairs, count, job.signal))) {
    const small = files.filter((item) => item.size <= INLINE_BYTES);
    for (let batch; (batch = small.splice(0, 64)).length > 0;) {
      const write = async (item: (typeof files)[number]) =>
        writeBytes(await readFile(item.file), quote(pathOf(item)));
      await run(await Promise.all(batch.map(write)));
      count(batch.reduce((sum, item) => sum + item.size, 0));
    }
    for (const item of files) {
      if (item.size > INLINE_BYTES) await stream(delivery, pathOf(item), createReadStream(item.file), count);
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
      if (remote.facts.programs.has('tar')) {
        const archive = pack(items, count);
        await runBeside(delivery, {
          text: `mkdir ${quote(top)} && cd ${quote(top)} && ${compress ? 'gzip -dc | ' : ''}tar -x -p -o -f -`,
          input: compress ? through(archive, createGzip({ level: 1, chunkSize: 65_536 })) : archive,
        });
      } else {
        await sendEach(delivery, top, items, count);
      }
      const named = items.filter((item) => item.name !== '.');
      const reserved = { ...remote, access: { ...remote.access, reserve: true } };
      const arrived = await survey(
        reserved,
        named.map((item) => `${top}/${item.name}`),
      );
      const damaged = named.find((item) => {
        const state = arrived.stateOf(`${top}/${item.name}`);
        if (state.kind === 'link' && item.kind === 'link') return state.target !== item.target;
        return state.kind !== item.kind || (state.kind === 'file' && state.sha256 !== item.sha256);
      });
      if (damaged)
        throw fileTrouble(
          'Nothing was changed. The upload failed',
          `${damaged.name} did not arrive whole`,
          remote.access.sudo,
        );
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
