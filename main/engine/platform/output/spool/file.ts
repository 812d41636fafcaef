import { closeSync, mkdirSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { codeOf, Refusal, withAdvice } from '../../../../contract/refusal.ts';
import { lastIndexWhere } from '../bisect.ts';
import { endOf, type Piece, type Position, STREAMS } from './piece.ts';

/** A record is a type (1 byte), a length (4), an offset (6) and a line number (6), then that much UTF-8. */
const HEADER_BYTES = 17;
const TRAILER_TYPE = 2;
const BLOCK_BYTES = 64 * 1024;

const trailer = z.object({ undecodable: z.number(), encoding: z.string() });
/** The last record of a job that ended. */
export type Trailer = z.infer<typeof trailer>;

function encode(type: number, position: Position, text: string): Buffer {
  const length = Buffer.byteLength(text);
  const record = Buffer.allocUnsafe(HEADER_BYTES + length);
  record.writeUInt8(type, 0);
  record.writeUInt32LE(length, 1);
  record.writeUIntLE(position.offset, 5, 6);
  record.writeUIntLE(position.line, 11, 6);
  record.write(text, HEADER_BYTES);
  return record;
}

/** Stops at a record that a crash or a full disk cut short. */
function* decode(bytes: Buffer): Generator<Position & { type: number; text: string; size: number }> {
  for (let at = 0; at + HEADER_BYTES <= bytes.length;) {
    const size = HEADER_BYTES + bytes.readUInt32LE(at + 1);
    if (at + size > bytes.length) return;
    const text = bytes.toString('utf8', at + HEADER_BYTES, at + size);
    yield {
      type: bytes.readUInt8(at),
      offset: bytes.readUIntLE(at + 5, 6),
      line: bytes.readUIntLE(at + 11, 6),
      text,
      size,
    };
    at += size;
  }
}

function parseTrailer(text: string): Trailer | undefined {
  try {
    return trailer.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The pieces of one job on disk, in order, with an index in memory. The file is open only during a call. */
export class SpoolFile {
  readonly #path: string;
  readonly #blocks: (Position & { byteOffset: number })[] = [];
  bytes = 0;
  /** The offset just past the last piece. */
  end = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** Indexes a file that an earlier run wrote. Throws if it cannot be read. */
  load(onPiece: (piece: Piece) => void): Trailer | undefined {
    for (const { type, size, ...record } of decode(readFileSync(this.#path))) {
      const stream = STREAMS[type];
      if (!stream) return parseTrailer(record.text);
      if (record.offset < this.end) break;
      this.#index({ stream, ...record }, size);
      onPiece({ stream, ...record });
    }
    return undefined;
  }

  /** Throws if the disk refuses. Nothing may be appended after that. */
  append(pieces: readonly Piece[], last?: Trailer): void {
    const records = pieces.map((piece) => ({
      piece,
      bytes: encode(STREAMS.indexOf(piece.stream), piece, piece.text),
    }));
    const buffers = records.map(({ bytes }) => bytes);
    if (last) buffers.push(encode(TRAILER_TYPE, { offset: 0, line: 0 }, JSON.stringify(last)));
    if (this.bytes === 0) mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    writeFileSync(this.#path, Buffer.concat(buffers), { flag: this.bytes === 0 ? 'w' : 'a', mode: 0o600 });
    for (const { piece, bytes } of records) this.#index(piece, bytes.length);
  }

  /** The first pieces that end after `offset`. */
  after(offset: number): Piece[] {
    const first = Math.max(
      0,
      lastIndexWhere(this.#blocks, (block) => block.offset <= offset),
    );
    const pieces = this.#readBlock(first).filter((piece) => endOf(piece) > offset);
    return pieces.length > 0 ? pieces : this.#readBlock(first + 1);
  }

  /** An offset shortly before `line` begins. */
  offsetBefore(line: number): number {
    return this.#blocks[lastIndexWhere(this.#blocks, (block) => block.line < line)]?.offset ?? 0;
  }

  #index(piece: Piece, size: number): void {
    if (this.bytes - (this.#blocks.at(-1)?.byteOffset ?? -Infinity) >= BLOCK_BYTES)
      this.#blocks.push({ byteOffset: this.bytes, offset: piece.offset, line: piece.line });
    this.bytes += size;
    this.end = endOf(piece);
  }

  #readBlock(index: number): Piece[] {
    const start = this.#blocks[index]?.byteOffset ?? this.bytes;
    const bytes = Buffer.allocUnsafe((this.#blocks[index + 1]?.byteOffset ?? this.bytes) - start);
    let file: number | undefined;
    try {
      file = openSync(this.#path, 'r');
      const records = [...decode(bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start)))];
      return records.map(({ type, offset, line, text }) => ({
        stream: STREAMS[type] ?? 'stdout',
        offset,
        line,
        text,
      }));
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
      throw new Refusal(
        'not_found',
        withAdvice("This job's output is no longer kept.", 'history_search has an excerpt of it.'),
      );
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }
}
