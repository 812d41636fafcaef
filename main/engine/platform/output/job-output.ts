import { codeOf } from '../../../contract/refusal.ts';
import { counted } from '../../../contract/words.ts';
import { Decoder } from './decode.ts';
import { Excerpt } from './excerpt.ts';
import { LiveText } from './live.ts';
import { formsOf, type Form, type KnownSecret } from './mask/known.ts';
import type { Recall } from './mask/learned.ts';
import { StreamMasker } from './mask/stream.ts';
import { compare } from './read/compare.ts';
import { outline } from './read/outline.ts';
import { readPage } from './read/page.ts';
import { checkCursor, resolveRange } from './read/range.ts';
import {
  AUTO_CHARACTERS,
  withNote,
  type ReadResult,
  type ReadRequest,
  type OutputRange,
} from './read/reading.ts';
import { search } from './read/search.ts';
import { PatternWatcher } from './read/watch.ts';
import type { Trailer } from './spool/file.ts';
import { endOf, perStream, STREAMS, type Piece, type Stream } from './spool/piece.ts';
import { Spool, type SpoolCaps } from './spool/spool.ts';

export interface JobOutputOptions {
  job: string;
  spoolPath: string;
  command: string;
  encoding: string;
  known: readonly KnownSecret[];
  recall?: Recall | undefined;
  /** Masked, cleaned text for the window, a few times a second. It skips ahead during a flood. */
  onText?: (text: string) => void;
  caps?: SpoolCaps;
}

const SLICE_BYTES = 64 * 1024;
const UPDATE_MS = 50;
/** `until` may look at this much held text: enough for a prompt whose last letter also begins a secret. */
const PEEK_CHARACTERS = 3;

/** All that one job printed: decoded, masked, spooled, and readable while it runs and after. */
export class JobOutput {
  readonly #options: JobOutputOptions;
  readonly #forms: Form[];
  readonly #streams: Record<Stream, { decoder: Decoder; masker: StreamMasker }>;
  readonly #spool: Spool;
  readonly #excerpt = new Excerpt();
  readonly #live = new LiveText();
  readonly #watchers = new Set<PatternWatcher>();
  #updateTimer: NodeJS.Timeout | undefined;
  #writes = 0;
  #hasEnded = false;
  /** Unset for a spool that an earlier run of the app never closed. */
  #trailer: Trailer | undefined;

  constructor(options: JobOutputOptions) {
    this.#options = options;
    this.#forms = [...formsOf(options.known)];
    this.#streams = perStream(() => ({
      decoder: new Decoder(options.encoding),
      masker: new StreamMasker(this.#forms, options.recall),
    }));
    this.#spool = new Spool(options.spoolPath, options.caps);
    this.#spool.onDrop = (piece) => this.#watchers.forEach((watcher) => watcher.testDropped(piece));
  }

  /** An ended job's output after a restart; undefined when its spool is gone. */
  static reopen(options: Pick<JobOutputOptions, 'job' | 'spoolPath' | 'command'>): JobOutput | undefined {
    const output = new JobOutput({ ...options, encoding: 'utf-8', known: [] });
    output.#hasEnded = true;
    let reached = 0;
    try {
      output.#trailer = output.#spool.load((piece) => {
        output.#excerpt.add(piece.stream, piece.text, piece.offset - reached);
        reached = endOf(piece);
      });
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
      throw error;
    }
    return output;
  }

  get cursor(): number {
    this.#release();
    return this.#spool.end;
  }

  /** Masks one more secret from now on, such as a sudo password that the owner typed after the job began. */
  addSecret(secret: KnownSecret): void {
    this.#forms.push(...formsOf([secret]));
  }

  write(stream: Stream, bytes: Uint8Array): void {
    if (this.#hasEnded) return;
    const { decoder, masker } = this.#streams[stream];
    for (let at = 0; at < bytes.length; at += SLICE_BYTES)
      this.#append(stream, masker.push(decoder.write(bytes.subarray(at, at + SLICE_BYTES))));
    this.#updateTimer ??= setTimeout(() => this.#publish(), UPDATE_MS).unref();
    this.#changed();
  }

  end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    for (const stream of STREAMS) {
      const { decoder, masker } = this.#streams[stream];
      this.#append(stream, masker.push(decoder.end()) + masker.end());
    }
    this.#trailer = this.#newTrailer();
    this.#spool.close(this.#trailer);
    this.#changed();
    this.#publish();
  }

  async read(request: ReadRequest): Promise<ReadResult> {
    this.#release();
    const { from, to, lines } = resolveRange(request, this.#spool, this.#hasEnded);
    const total = this.#spool.lines;
    const isHolding = STREAMS.some((stream) => this.#streams[stream].masker.isHolding);
    const reading = await this.#format({ ...this.#fullRange(), from, to }, { ...request, lines });
    const { cursor, headers } = reading;
    const isPlain =
      request.mode === 'auto' && Object.keys(headers).length === 0 && request.lines === undefined;
    if (!isPlain) headers.lines = total;
    if (lines !== undefined) headers.range = lines;
    if (isHolding)
      headers.held_back = 'the end of an unfinished line, until it is clear that it is no secret';
    const { undecodable } = this.#trailer ?? this.#newTrailer();
    if (undecodable > 0) headers.undecodable = undecodable;
    if (this.#spool.diskError !== undefined) headers.spool = 'not saved';
    const body = request.mode === 'minimal' ? '' : this.#notes(reading.body).reduce(withNote, reading.body);
    return { body: body.toWellFormed(), cursor, headers };
  }

  /** The first of the patterns to match a line from `since` on. Undefined once the job ends or `signal` aborts. */
  async until(patterns: string[], since: number, signal: AbortSignal): Promise<string | undefined> {
    checkCursor(since, this.#spool);
    const watcher = new PatternWatcher(patterns, since);
    this.#watchers.add(watcher);
    try {
      while (!signal.aborted) {
        const writes = this.#writes;
        await this.#search(watcher, signal);
        if (watcher.matched !== undefined) break;
        if (writes !== this.#writes) continue;
        if (this.#hasEnded) break;
        await watcher.sleep(signal);
      }
      return watcher.matched;
    } finally {
      this.#watchers.delete(watcher);
    }
  }

  /** Whether a line from `since` on matches, in the output so far. */
  async matches(pattern: string, since: number): Promise<boolean> {
    checkCursor(since, this.#spool);
    const watcher = new PatternWatcher([pattern], since);
    await this.#search(watcher);
    return watcher.matched !== undefined;
  }

  /** A unified diff from the other job's output to this one's. */
  compareTo(other: JobOutput): Promise<ReadResult> {
    return compare(other.#fullRange(), this.#fullRange());
  }

  /** All that is kept, in order. */
  pieces(): Generator<Piece> {
    return this.#spool.pieces(0, this.cursor);
  }

  excerpt(): string {
    this.#release();
    return this.#excerpt.text();
  }

  #fullRange(): OutputRange {
    return { job: this.#options.job, spool: this.#spool, from: 0, to: this.cursor };
  }

  #format(range: OutputRange, request: ReadRequest): ReadResult | Promise<ReadResult> {
    const { mode, pattern, lines } = request;
    const size = range.to - range.from;
    if (pattern !== undefined) return search(range, pattern, request);
    if (mode === 'minimal')
      return { body: '', cursor: range.to, headers: size > 0 ? { left_out: size } : {} };
    if (mode === 'full' || mode === 'raw') return readPage(range, mode, lines);
    if (mode === 'auto' && (size <= AUTO_CHARACTERS || lines !== undefined))
      return readPage(range, 'full', lines);
    return outline(range, mode, this.#options.command);
  }

  #newTrailer(): Trailer {
    const { stdout, stderr } = this.#streams;
    return {
      undecodable: stdout.decoder.undecodable + stderr.decoder.undecodable,
      encoding: this.#options.encoding,
    };
  }

  #notes(body: string): string[] {
    const notes: string[] = [];
    const { undecodable, encoding } = this.#trailer ?? this.#newTrailer();
    if (undecodable > 0 && body.includes('\ufffd'))
      notes.push(
        `${counted(undecodable, 'byte sequence')} not valid in ${encoding} became \ufffd. For exact bytes use base64 or remote_load; the owner can set the server's encoding`,
      );
    if (this.#spool.diskError !== undefined)
      notes.push(
        `The output could not be saved on the owner's computer (${this.#spool.diskError}). Of long output only the ends and errors are kept, until the app quits`,
      );
    if (this.#hasEnded && !this.#trailer)
      notes.push('The recording stopped before the job ended, so the last output may be missing');
    return notes;
  }

  async #search(watcher: PatternWatcher, signal?: AbortSignal): Promise<void> {
    this.#release();
    const writes = this.#writes;
    await watcher.catchUp(this.#spool, signal);
    watcher.testUnfinished((stream) => {
      const held = writes === this.#writes ? this.#streams[stream].masker.peek() : '';
      return held.length <= PEEK_CHARACTERS ? held : '';
    });
  }

  #append(stream: Stream, text: string): void {
    if (text === '') return;
    this.#spool.append(stream, text);
    this.#excerpt.add(stream, text);
    if (this.#options.onText) this.#live.add(text);
  }

  #release(): void {
    for (const stream of STREAMS) this.#append(stream, this.#streams[stream].masker.release());
  }

  #changed(): void {
    this.#writes++;
    for (const watcher of this.#watchers) watcher.wake?.();
  }

  #publish(): void {
    clearTimeout(this.#updateTimer);
    this.#updateTimer = undefined;
    this.#release();
    this.#spool.flush();
    const text = this.#live.take();
    if (text) this.#options.onText?.(text);
  }
}
