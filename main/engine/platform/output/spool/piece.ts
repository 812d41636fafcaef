export type Stream = 'stdout' | 'stderr';
export const STREAMS: readonly Stream[] = ['stdout', 'stderr'];

/** A position in a job's output. Both streams are counted together, in the order of arrival. */
export interface Position {
  /** Characters before it. This is what a cursor holds. */
  offset: number;
  /** The number of its line, from 1. */
  line: number;
}

/** Masked text of one stream, and where it begins. */
export interface Piece extends Position {
  stream: Stream;
  text: string;
}

export function perStream<Value>(make: (stream: Stream) => Value): Record<Stream, Value> {
  return { stdout: make('stdout'), stderr: make('stderr') };
}

export function endOf(piece: Piece): number {
  return piece.offset + piece.text.length;
}

export function countNewlines(text: string): number {
  let count = 0;
  let at = text.indexOf('\n');
  // indexOf is the quicker way over long lines, the plain loop over very short ones.
  for (; at >= 0 && (count < 64 || at > count * 12); at = text.indexOf('\n', at + 1)) count++;
  if (at >= 0) for (; at < text.length; at++) if (text.charCodeAt(at) === 10) count++;
  return count;
}

/** The part of a piece between two indexes of its text. */
export function slicePiece(piece: Piece, start: number, end = piece.text.length): Piece {
  return {
    stream: piece.stream,
    offset: piece.offset + start,
    line: piece.line + countNewlines(piece.text.slice(0, start)),
    text: piece.text.slice(start, end),
  };
}

/** Where the line begins that lies `count` lines above the one that holds `index`. */
export function lineStart(text: string, index: number, count = 0): number {
  let at = index;
  for (let left = count; left >= 0 && at >= 0; left--) at = at > 0 ? text.lastIndexOf('\n', at - 1) : -1;
  return at + 1;
}

/** The index just past the line that lies `count` lines below the one that holds `index`. */
export function lineEnd(text: string, index: number, count = 0): number {
  let at = index;
  for (let left = count; left >= 0 && at < text.length; left--)
    at = text.indexOf('\n', at) + 1 || text.length;
  return at;
}
