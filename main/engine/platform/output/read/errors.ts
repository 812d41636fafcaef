import { counted } from '../../../../contract/words.ts';
import { errorLines, withoutNumbers } from '../error-lines.ts';
import { cleanText } from '../escapes.ts';
import { countNewlines, perStream, type Stream } from '../spool/piece.ts';
import { Chunker, linesOf, type Chunk } from './chunks.ts';
import { jobReadCall, type OutputRange } from './reading.ts';

const MAX_GROUPS = 5000;
/** Up to this many similar errors are each shown; of more, the first and the last. */
const MAX_SIMILAR_SHOWN = 10;
const CONTEXT_WIDTH = 240;
const CONTEXT_CHARACTERS = 32 * 1024;
/** A search that finds about the same lines as `errorLines`. */
const ERROR_PATTERN =
  '(?i)err|fail|fatal|panic|exception|crit|denied|refused|cannot|unable|not found|no such';

interface Occurrence {
  line: number;
  text: string;
}

interface Group {
  stream: Stream;
  isSevere: boolean;
  count: number;
  /** The first few, and the last. */
  seen: Occurrence[];
}

interface Entry extends Occurrence {
  stream: Stream;
  countNote: string;
}

type Shown = Record<Stream, Map<number, string>>;

/** The lines around an error, from the same stream. Long neighbours end it early. */
function contextOf({ spool, from, to }: OutputRange, entry: Entry): Occurrence[] {
  const first = Math.max(1, entry.line - 2);
  const last = entry.line + (/traceback|exception|panic/i.test(entry.text) ? 8 : 3);
  const start = Math.max(from, spool.findLine(first).latest);
  const chunker = new Chunker(start);
  const end = Math.min(to, start + CONTEXT_CHARACTERS, spool.findLine(last + 1).latest);
  return [...[...spool.pieces(start, end)].flatMap((piece) => [...chunker.push(piece)]), ...chunker.end()]
    .filter((chunk) => chunk.stream === entry.stream)
    .flatMap((chunk) => [...linesOf(chunk)])
    .map(({ number, text }) => ({ line: number, text: cleanText(text) }))
    .map(({ line, text }) => ({
      line,
      text: text.length > CONTEXT_WIDTH ? `${text.slice(0, CONTEXT_WIDTH)}…` : text,
    }));
}

function format(lines: Map<number, string>, hasContext: boolean): string {
  const sorted = [...lines].sort((a, b) => a[0] - b[0]);
  return sorted
    .map(
      ([number, text], index) =>
        `${hasContext && number > (sorted[index - 1]?.[0] ?? number) + 1 ? '--\n' : ''}${text}\n`,
    )
    .join('');
}

/** The error lines of a range, with similar ones counted together. */
export class ErrorCollector {
  readonly #groups = new Map<string, Group>();
  readonly #lastLine = perStream(() => 0);
  #ungrouped = 0;
  count = 0;

  add(chunk: Chunk, cleaned: string): void {
    let { line } = chunk;
    let counted = 0;
    let previous = { text: '', key: '' };
    for (const { index, text, isSevere } of errorLines(cleaned)) {
      line += countNewlines(cleaned.slice(counted, index));
      counted = index;
      if (line === this.#lastLine[chunk.stream]) continue;
      this.#lastLine[chunk.stream] = line;
      this.count++;
      if (text !== previous.text) previous = { text, key: chunk.stream + withoutNumbers(text) };
      const group = this.#groups.get(previous.key);
      if (group) group.seen[Math.min(group.count++, MAX_SIMILAR_SHOWN)] = { line, text };
      else if (this.#groups.size >= (isSevere ? MAX_GROUPS : MAX_GROUPS / 2)) this.#ungrouped++;
      else
        this.#groups.set(previous.key, { stream: chunk.stream, isSevere, count: 1, seen: [{ line, text }] });
    }
  }

  /** Lists the errors that `isHidden` says the reader would miss, as grep does, within `budget` characters. */
  list(
    range: OutputRange,
    budget: number,
    isHidden: (stream: Stream, line: number) => boolean,
    withContext: boolean,
  ): { texts: Record<Stream, string>; characters: number; note?: string } {
    const shown: Shown = perStream(() => new Map());
    const entries = this.#entries(isHidden);
    const listed: Entry[] = [];
    let left = budget;
    let characters = 0;
    for (const entry of entries) {
      const text = `${entry.line}:${entry.text}${entry.countNote}`;
      if (text.length + 4 > left) break;
      shown[entry.stream].set(entry.line, text);
      listed.push(entry);
      left -= text.length + 4;
      characters += entry.text.length + 1;
    }
    let hasContext = false;
    for (const entry of withContext ? listed : []) {
      const lines = shown[entry.stream];
      const context = contextOf(range, entry).filter(
        ({ line }) => !lines.has(line) && isHidden(entry.stream, line),
      );
      left -= context.reduce((sum, { line, text }) => sum + `${line}-${text}\n`.length, 0);
      if (left < 0) break;
      hasContext = true;
      for (const { line, text } of context) {
        lines.set(line, `${line}-${text}`);
        characters += text.length + 1;
      }
    }
    const texts = perStream((stream) => format(shown[stream], hasContext));
    if (listed.length === entries.length && this.#ungrouped === 0) return { texts, characters };
    const call = jobReadCall(range.job, { pattern: ERROR_PATTERN, since: range.from || undefined });
    return {
      texts,
      characters,
      note: `Not all of the ${counted(this.count, 'error line')} fit. Search them with ${call}`,
    };
  }

  /** By priority: one of each kind before any repeat, severe before minor, rare before common, outer before inner. */
  #entries(isHidden: (stream: Stream, line: number) => boolean): Entry[] {
    const groups = [...this.#groups.values()]
      .map((group, index, all) => ({ ...group, depth: Math.min(index, all.length - 1 - index) }))
      .sort((a, b) => Number(b.isSevere) - Number(a.isSevere) || a.count - b.count || a.depth - b.depth);
    const leading: Entry[] = [];
    const repeats: Entry[] = [];
    for (const { stream, count, seen } of groups) {
      const hidden = seen.filter(({ line }) => isHidden(stream, line));
      const [first, ...others] = hidden.length === 0 && count > seen.length ? seen : hidden;
      if (!first) continue;
      const span = `lines ${(seen[0] ?? first).line}-${(seen.at(-1) ?? first).line}`;
      leading.push({
        ...first,
        stream,
        countNote: count > 1 ? `  [${counted(count, 'line')} like this in ${span}]` : '',
      });
      repeats.push(
        ...(count > MAX_SIMILAR_SHOWN ? others.slice(-1) : others).map((other) => ({
          ...other,
          stream,
          countNote: '',
        })),
      );
    }
    return [...leading, ...repeats];
  }
}
