import { counted } from '../../../../contract/words.ts';
import { cleanText } from '../escapes.ts';
import { perStream, STREAMS, type Stream } from '../spool/piece.ts';
import { chunksOf } from './chunks.ts';
import { clip, HeadAndTail, fold, type Row } from './head-and-tail.ts';
import { ErrorCollector } from './errors.ts';
import {
  AUTO_CHARACTERS,
  jobReadCall,
  droppedNote,
  joinStreams,
  withNote,
  type ReadResult,
  type OutputRange,
} from './reading.ts';
import { summaryFor } from './summaries.ts';

export type OutlineMode = 'auto' | 'preview' | 'summary';

/** Characters for the ends of both streams, lines for each end, and characters for the whole body. */
const LAYOUTS = {
  auto: { ends: 8000, head: Infinity, tail: Infinity, body: AUTO_CHARACTERS },
  preview: { ends: 12_000, head: 10, tail: 10, body: 0 },
  summary: { ends: 1500, head: 0, tail: 5, body: 5000 },
};
/** Characters kept free for the notes that say what was left out. */
const NOTE_CHARACTERS = 900;
const MIN_WIDTH = 300;

interface Selection {
  head: Row[];
  tail: Row[];
  /** The first and the last line between the two. */
  gap?: { first: number; last: number };
}

function lengthOf(rows: readonly Row[]): number {
  return rows.reduce((sum, row) => sum + row.text.length + 1, 0);
}

function select(
  rows: readonly Row[],
  budget: number,
  limits: { head: number; tail: number },
  job: string,
): Selection {
  const width = Math.max(MIN_WIDTH, Math.floor(budget / Math.min(rows.length, 20)) - 120);
  const head: Row[] = [];
  const tail: Row[] = [];
  let used = 0;
  const take = (row: Row | undefined, into: Row[], limit: number): boolean => {
    const clipped = row && clip(row, width, job);
    if (!clipped || (into.length > 0 && used + clipped.text.length >= limit)) return false;
    used += clipped.text.length + 1;
    into.push(clipped);
    return true;
  };
  // The end of an output says more than its start, so the last row is never the head's.
  while (head.length < Math.min(limits.head, rows.length - 1) && !rows[head.length]?.followsGap)
    if (!take(rows[head.length], head, budget * 0.4)) break;
  while (tail.length < Math.min(limits.tail, rows.length - head.length) && !tail.at(-1)?.followsGap)
    if (!take(rows[rows.length - 1 - tail.length], tail, budget)) break;
  const [tailStart] = tail.reverse();
  if (!tailStart || (head.length + tail.length === rows.length && !tailStart.followsGap))
    return { head, tail };
  const first = head.length > 0 ? (head.at(-1)?.last ?? 0) + 1 : (rows[0]?.first ?? 1);
  return {
    head,
    tail,
    gap: { first: Math.min(first, tailStart.first), last: Math.max(first, tailStart.first - 1) },
  };
}

function selectBoth(
  rows: Record<Stream, Row[]>,
  mode: OutlineMode,
  hasSummary: boolean,
  job: string,
): Record<Stream, Selection> {
  const layout = LAYOUTS[mode];
  const needs = perStream((stream) => lengthOf(rows[stream]));
  const isComplete = STREAMS.every((stream) =>
    rows[stream].every((row) => !row.followsGap && (row.missing === 0 || row.first < row.last)),
  );
  if (mode === 'auto' && isComplete && needs.stdout + needs.stderr <= layout.body - NOTE_CHARACTERS)
    return perStream((stream) => ({ head: [], tail: rows[stream] }));
  const budget = hasSummary && mode === 'auto' ? layout.ends / 2 : layout.ends;
  return perStream((stream) => {
    const other = needs[stream === 'stdout' ? 'stderr' : 'stdout'];
    return select(rows[stream], budget - Math.min(other, budget / 2), layout, job);
  });
}

function render({ head, tail, gap }: Selection, errors: string, job: string): string {
  const textOf = (rows: Row[]): string => rows.map((row) => `${row.text}\n`).join('');
  let text = textOf(head);
  if (gap) {
    const lines = `${gap.first}-${gap.last}`;
    text = withNote(text, `Lines ${lines} left out: ${jobReadCall(job, { lines })}`);
  }
  if (errors)
    text = withNote(
      withNote(text, 'Errors in what was left out, by line number:') + errors,
      'The output ends with:',
    );
  return text + textOf(tail);
}

/** The parts of a long range that matter most: its two ends, its errors, and a summary if its command is known. */
export async function outline(range: OutputRange, mode: OutlineMode, command: string): Promise<ReadResult> {
  const { job, from, to } = range;
  const ends = perStream(() => new HeadAndTail());
  const errors = new ErrorCollector();
  const summary = mode === 'preview' ? undefined : summaryFor(command);
  let dropped = 0;
  for await (const chunk of chunksOf(range)) {
    dropped += chunk.skipped;
    ends[chunk.stream].add(chunk);
    if (mode === 'preview') continue;
    const cleaned = cleanText(chunk.text);
    errors.add(chunk, cleaned);
    if (chunk.stream === 'stdout') summary?.add(cleaned);
  }

  const summarised = summary?.text() ?? '';
  const rows = perStream((stream) => (mode === 'auto' ? fold(ends[stream].rows()) : ends[stream].rows()));
  const chosen = selectBoth(rows, mode, summarised !== '', job);
  const visible = perStream((stream) => [...chosen[stream].head, ...chosen[stream].tail]);
  const isHidden = (stream: Stream, line: number): boolean =>
    !visible[stream].some((row) =>
      row.first < row.last
        ? line === row.first || line === row.last
        : line === row.first && row.missing === 0,
    );
  const all = [...visible.stdout, ...visible.stderr];
  const budget = LAYOUTS[mode].body - NOTE_CHARACTERS - summarised.length - lengthOf(all);
  const listed = errors.list(range, budget, isHidden, mode === 'auto');

  const shown = all.reduce((sum, row) => sum + row.size - row.missing, listed.characters);
  const isWhole = STREAMS.every((stream) => !chosen[stream].gap) && all.every((row) => row.missing === 0);
  const leftOut = isWhole ? 0 : Math.max(1, to - from - shown);
  let body =
    summarised + joinStreams(perStream((stream) => render(chosen[stream], listed.texts[stream], job)));
  if (listed.note) body = withNote(body, listed.note);
  if (leftOut > 0) {
    const call = jobReadCall(job, { output: 'full', since: from || undefined });
    body = withNote(
      body,
      `${leftOut.toLocaleString('en-US')} of ${counted(to - from, 'character')} left out. Read in pages with ${call}, or search with "pattern"`,
    );
  }
  if (dropped > 0) body = withNote(body, `${droppedNote(dropped)}, apart from a sample of their error lines`);
  const headers: ReadResult['headers'] = {};
  if (leftOut > 0) headers.left_out = leftOut;
  if (errors.count > 0) headers.error_lines = errors.count;
  return { body, cursor: to, headers };
}
