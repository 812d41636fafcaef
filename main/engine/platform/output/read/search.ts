import { counted } from '../../../../contract/words.ts';
import { cleanText } from '../escapes.ts';
import { lineStart, perStream, slicePiece } from '../spool/piece.ts';
import { chunksOf, linesOf, type Chunk, type Line } from './chunks.ts';
import { Pattern, SEARCH_OVERLAP } from './pattern.ts';
import {
  AUTO_CHARACTERS,
  jobReadCall,
  droppedNote,
  joinStreams,
  PAGE_CHARACTERS,
  withNote,
  type ReadResult,
  type ReadRequest,
  type OutputRange,
} from './reading.ts';

const MAX_COUNTED = 100_000;
const BUDGETS = {
  auto: AUTO_CHARACTERS,
  full: PAGE_CHARACTERS,
  raw: PAGE_CHARACTERS,
  preview: 4000,
  summary: 2000,
  minimal: 0,
};

/** One stream's matches as grep prints them: `12:match`, `13-context`, and `--` between groups. */
class MatchListing {
  text = '';
  wasCut = false;
  #before: Line[] = [];
  #afterLeft = 0;
  #lastShown = 0;
  #hasSkippedLines = false;
  readonly #context: number;
  readonly #width: number;
  readonly #isRaw: boolean;

  constructor(context: number, budget: number, isRaw: boolean) {
    this.#context = context;
    this.#width = Math.min(1000, Math.floor(budget / 2 / (2 * context + 1)));
    this.#isRaw = isRaw;
  }

  match(line: Line, locate: () => number): void {
    if (this.#hasSkippedLines && this.#context > 0 && this.text) this.text += '--\n';
    for (const earlier of this.#before.splice(0))
      if (earlier.number < line.number) this.#show(earlier, '-', 0);
    this.#show(line, ':', line.text.length > this.#width ? locate() : 0);
    this.#afterLeft = this.#context;
    this.#hasSkippedLines = false;
  }

  nonMatch(line: Line): void {
    if (line.number === this.#lastShown || line.number === this.#before.at(-1)?.number) return;
    if (this.#afterLeft > 0) {
      this.#afterLeft--;
      this.#show(line, '-', 0);
    } else if (this.#before.push(line) > this.#context) {
      this.#before.shift();
      this.#hasSkippedLines = true;
    }
  }

  /** Of a chunk without a match only the two ends can be context. */
  skipChunk(chunk: Chunk): void {
    if (this.#context === 0) return;
    const ending = this.#afterLeft > 0 ? 0 : lineStart(chunk.text, chunk.text.length, this.#context + 1);
    for (const line of linesOf(slicePiece(chunk, ending))) this.nonMatch(line);
  }

  #show(line: Line, mark: string, focus: number): void {
    const text = this.#isRaw ? line.text : cleanText(line.text);
    const start = text.length > this.#width ? Math.max(0, focus - Math.floor(this.#width / 4)) : 0;
    const end = start + this.#width;
    this.wasCut ||= text.length > this.#width;
    this.text += `${line.number}${mark}${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}\n`;
    this.#lastShown = line.number;
  }
}

export async function search(
  range: OutputRange,
  source: string,
  { mode, context = 0, lines }: ReadRequest,
): Promise<ReadResult> {
  const pattern = new Pattern(source);
  const budget = BUDGETS[mode];
  const listings = perStream(() => new MatchListing(context, budget, mode === 'raw'));
  const lastMatch = perStream(() => 0);
  let matches = 0;
  let shown = 0;
  let dropped = 0;
  let resumeAt: number | undefined;

  for await (const chunk of chunksOf(range, pattern.chunkSize, SEARCH_OVERLAP)) {
    dropped += chunk.skipped;
    const listing = listings[chunk.stream];
    if (!pattern.mayMatch(cleanText(chunk.text))) {
      if (resumeAt === undefined) listing.skipChunk(chunk);
      continue;
    }
    for (const line of linesOf(chunk)) {
      const text = cleanText(line.text);
      if (line.number === lastMatch[chunk.stream] || !pattern.matchesLine(text)) {
        if (resumeAt === undefined) listing.nonMatch(line);
        continue;
      }
      matches++;
      lastMatch[chunk.stream] = line.number;
      const used = listings.stdout.text.length + listings.stderr.text.length;
      if (used >= budget - Math.min(budget / 2, 1000 * (2 * context + 1))) resumeAt ??= line.offset;
      if (resumeAt !== undefined) continue;
      listing.match(line, () => pattern.indexIn(text));
      shown++;
    }
    if (matches > MAX_COUNTED) break;
  }

  const headers = { matches: matches > MAX_COUNTED ? `over ${MAX_COUNTED}` : matches };
  if (mode === 'minimal') return { body: '', cursor: range.to, headers };
  let body =
    matches === 0 ? '[No line matches]\n' : joinStreams(perStream((stream) => listings[stream].text));
  if (listings.stdout.wasCut || listings.stderr.wasCut)
    body = withNote(
      body,
      `Long lines are cut at …. Read one whole by its number, as in ${jobReadCall(range.job, { lines: String(lastMatch.stdout || lastMatch.stderr) })}`,
    );
  if (dropped > 0) body = withNote(body, `Not searched: ${droppedNote(dropped)}`);
  if (resumeAt === undefined) return { body, cursor: range.to, headers };
  const next = jobReadCall(range.job, {
    pattern: source,
    context: context || undefined,
    lines,
    output: mode === 'auto' ? undefined : mode,
    since: resumeAt,
  });
  body = withNote(body, `${counted(shown, 'matching line')} shown. Go on with ${next}`);
  return { body, cursor: resumeAt, headers: { ...headers, more: 'yes' } };
}
