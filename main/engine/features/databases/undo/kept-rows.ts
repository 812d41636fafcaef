/** The file of kept rows on the server: gzipped lines of JSON, each a table's number and some pairs of rows. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { Refusal } from '../../../../contract/refusal.ts';
import { sizeInWords } from '../../../../contract/words.ts';
import type { JobContext } from '../../../core/pipeline/tool.ts';

import { collectGarbageAfter } from '../../../platform/async/garbage.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import {
  discard,
  newKeptName,
  readKeptStream,
  roomForStream,
  writeKeptStream,
} from '../../commands/index.ts';
import { layout, type Layout } from '../catalog/table.ts';
import { Outgrown } from '../../../core/pipeline/operation-kind.ts';
import { bytesOf, type Pair } from '../rows.ts';
import type { KeptTable, RowsUndo } from './record.ts';

/** An undo puts one line back with one statement. */
const LINE_ROWS = 1000;
const LINE_BYTES = 256 * 1024;
const LEAST_ROOM = 100_000;

/** The obstacle is a sentence for the owner. */
export class CannotKeep extends Outgrown {
  constructor(obstacle: string) {
    super({ effects: [], obstacle });
  }
}

export interface Batch {
  table: Layout;
  pairs: Pair[];
}

export type Kept = Pick<RowsUndo, 'kept' | 'sha256' | 'tables'>;

const noRoom = (bytes: number, isBudget: boolean) =>
  isBudget
    ? `The old rows do not fit in the room for kept files, of which ${sizeInWords(bytes)} is left. It is set on the server's Connection tab.`
    : "The old rows would leave too little free space on the server's disk.";

export interface Room {
  bytes: number;
  /** What is said if they turn out not to fit. */
  ifFull: string;
  obstacle: string | undefined;
}

export async function roomFor({ shells, server, remote }: JobContext): Promise<Room> {
  if (!remote.facts.posix)
    return {
      bytes: 0,
      ifFull: '',
      obstacle: 'This server has no shell through which the old rows could be kept.',
    };
  const { budget, disk } = await roomForStream(shells.own, server.keptMegabytes * 1_000_000);
  shells.own.release();
  const [bytes, ifFull] = [Math.min(budget, disk), noRoom(budget, budget < disk)];
  return { bytes, ifFull, obstacle: bytes < LEAST_ROOM ? ifFull : undefined };
}

function* linesOf(place: number, pairs: Pair[]): Generator<string> {
  for (let from = 0, to = 0; from < pairs.length; from = to) {
    for (let bytes = 0; to < pairs.length && to - from < LINE_ROWS; to++) {
      const [before = null, after = null] = pairs[to] ?? [];
      if ((bytes += bytesOf(before) + bytesOf(after)) > LINE_BYTES && to > from) break;
    }
    const line = `${JSON.stringify([place, pairs.slice(from, to)])}\n`;
    collectGarbageAfter(line.length);
    yield line;
  }
}

/** Counts pairs by their tables. */
export class Tally {
  readonly #tables = new Map<string, KeptTable>();

  get tables(): KeptTable[] {
    return [...this.#tables.values()];
  }

  /** Gives the table's number. */
  add({ table, pairs }: Batch): number {
    const entry = this.#tables.get(table.label) ?? {
      ...layout.parse(table),
      inserted: 0,
      updated: 0,
      deleted: 0,
    };
    this.#tables.set(table.label, entry);
    for (const [before, after] of pairs) entry[before ? (after ? 'updated' : 'deleted') : 'inserted']++;
    return this.tables.indexOf(entry);
  }
}

/** The work has its database session already, so the shell comes from the reserve, and the switch does not stop it. */
export const reserved = (remote: Remote): Remote => ({
  ...remote,
  access: { ...remote.access, reserve: true },
});

export async function keepRows(remote: Remote, batches: AsyncIterable<Batch>, room: Room): Promise<Kept> {
  const [kept, hash, tally] = [newKeptName(), createHash('sha256'), new Tally()];
  async function* lines() {
    for await (const batch of batches) yield* linesOf(tally.add(batch), batch.pairs);
  }
  async function* measured(chunks: AsyncIterable<Buffer>) {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > room.bytes) throw new CannotKeep(room.ifFull);
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(lines, createGzip({ level: 3 }), (chunks: AsyncIterable<Buffer>) =>
    writeKeptStream(reserved(remote), kept, measured(chunks)),
  );
  return { kept, sha256: hash.digest('hex'), tables: tally.tables };
}

/** For a set whose change was rolled back. One that cannot be removed now goes with the old ones. */
export const discardRows = ({ shells }: JobContext, { kept }: Kept) =>
  discard(shells.own, kept).catch(() => undefined);

const damaged = () =>
  new Refusal(
    'not_found',
    'The rows that were kept on the server for this undo are damaged. Nothing was changed.',
  );

/** Throws at the end if the file is not the one that was written, so nothing may be committed before that. */
export async function* keptBatches(remote: Remote, { kept, sha256, tables }: Kept): AsyncGenerator<Batch> {
  const [hash, text, stop] = [
    createHash('sha256'),
    createGunzip().setEncoding('utf8'),
    new AbortController(),
  ];
  const signal = AbortSignal.any([remote.access.signal, stop.signal]);
  const take = (chunk: Buffer) => (hash.update(chunk), text.write(chunk) || once(text, 'drain', { signal }));
  const reading = readKeptStream(reserved({ ...remote, access: { ...remote.access, signal } }), kept, take);
  void reading.then(
    () => text.end(),
    (error: unknown) => text.destroy(error as Error),
  );
  try {
    let rest = '';
    for await (const chunk of text as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = rest + (lines[0] ?? '');
      rest = lines.pop() ?? '';
      for (const line of lines) {
        const [place, pairs] = JSON.parse(line) as [number, Pair[]];
        const table = tables[place];
        if (!table) throw damaged();
        collectGarbageAfter(line.length);
        yield { table, pairs };
      }
    }
    if (hash.digest('hex') !== sha256) throw damaged();
  } catch (error) {
    throw error instanceof SyntaxError || (error instanceof Error && 'errno' in error) ? damaged() : error;
  } finally {
    stop.abort();
  }
}
