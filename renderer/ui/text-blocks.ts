/** Cuts a text of any size and shape into blocks that are each cheap to draw. */

const ROW_CHARACTERS = 2000;
const BLOCK_CHARACTERS = 4000;
const BLOCK_ROWS = 50;

export type Tone = 'plain' | 'added' | 'removed' | 'heading';

export interface Row {
  /** Null for the continuation of a very long line. */
  line: number | null;
  text: string;
  tone: Tone;
}

const HUNK = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** Counts each hunk's lines, because a removed line `-- note` looks just like a file heading. */
function diffTones(): (line: string) => Tone {
  let left = 0;
  return (line) => {
    const hunk = HUNK.exec(line);
    if (hunk) left = Number(hunk[1] ?? 1) + Number(hunk[3] ?? 1);
    if (hunk || line.startsWith('\\') || (left <= 0 && /^(---|\+\+\+) /.test(line))) return 'heading';
    const tone = line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'plain';
    left -= tone === 'plain' ? 2 : 1;
    return tone;
  };
}

function* rowsOf(line: string): Generator<string> {
  let from = 0;
  do {
    let to = from + ROW_CHARACTERS;
    // Keep the two halves of a surrogate pair together.
    if ((line.codePointAt(to - 1) ?? 0) > 0xffff) to += 1;
    yield line.slice(from, to);
    from = to;
  } while (from < line.length);
}

export function toBlocks(text: string, isDiff: boolean): { blocks: Row[][]; lines: number } {
  const lines = text.split('\n');
  if (lines.length > 1 && lines.at(-1) === '') lines.pop();
  const toneOf = isDiff ? diffTones() : (): Tone => 'plain';
  let block: Row[] = [];
  let characters = 0;
  const blocks = [block];
  for (const [index, whole] of lines.entries()) {
    const tone = toneOf(whole);
    let line: number | null = index + 1;
    for (const part of rowsOf(tone === 'heading' ? whole.replace(HUNK, 'From line $2') : whole)) {
      if (block.length === BLOCK_ROWS || characters >= BLOCK_CHARACTERS) {
        block = [];
        characters = 0;
        blocks.push(block);
      }
      block.push({ line, text: part, tone });
      characters += part.length;
      line = null;
    }
  }
  return { blocks, lines: lines.length };
}
