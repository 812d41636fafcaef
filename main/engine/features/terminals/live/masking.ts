import type { TerminalSize } from '../../../../contract/terminals.ts';
import { maskText, readsAsText, type KnownSecret, type Recall } from '../../../platform/output/index.ts';
import { Findings } from '../../../platform/output/mask/findings.ts';
import { exceptEndOf } from '../../../platform/output/mask/learned.ts';
import { placeholder } from '../../../platform/output/mask/placeholder.ts';
import type { ScreenState } from './backend.ts';

const SHORTEST_BEGINNING = 4;

/** Whether a line ends at the right edge. Some line editors leave the last column empty. */
export const reachesEdge = (line: string, cols: number) =>
  line.length >= cols - 1 && (line.length + 1) % cols <= 1;

/**
 * Editors and multiplexers wrap lines themselves, so the terminal does not know that two rows are one line.
 * Where a secret runs over such an edge, this moves the rest of the line up, and leaves empty lines behind.
 */
export function rejoin(
  lines: string[],
  cols: number,
  known: readonly KnownSecret[],
  recall?: Recall,
): string[] {
  const mask = (text: string) => maskText(text, known, recall && { find: recall.find });
  const joined = [...lines];
  for (let first = 0; first < lines.length; first++) {
    let last = first;
    while (reachesEdge(lines[last] ?? '', cols) && lines[last + 1]) last++;
    if (last === first) continue;
    const rows = lines.slice(first, last + 1);
    if (mask(rows.join('')) !== mask(rows.join('\n')).replaceAll('\n', ''))
      joined.fill('', first, last + 1)[first] = rows.join('');
    first = last;
  }
  return joined;
}

/** The rest of a secret may still be on its way. */
function withoutBeginning(line: string, known: readonly KnownSecret[], recall?: Recall): string {
  for (const { value } of known) {
    for (let length = Math.min(value.length - 1, line.length); length >= SHORTEST_BEGINNING; length--)
      if (line.endsWith(value.slice(0, length))) return line.slice(0, -length) + placeholder('unfinished');
  }
  const findings = new Findings();
  recall?.find(line, findings, true);
  const from = findings.undecidedFrom;
  // Any word may be the beginning of one of the many learned values.
  const isBeginning = line.length - from >= SHORTEST_BEGINNING && !readsAsText(line.slice(from));
  return isBeginning ? line.slice(0, from) + placeholder('unfinished') : line;
}

/** The screen's lines as the assistant may read them, at the same indexes. */
export function maskScreen(
  screenState: ScreenState,
  { cols, rows }: TerminalSize,
  known: readonly KnownSecret[],
  recall?: Recall,
): string[] {
  const text = rejoin(screenState.lines, cols, known, recall).join('\n');
  const lines = maskText(
    text,
    known,
    recall && exceptEndOf(screenState.lines[screenState.cursor] ?? '', recall),
  ).split('\n');
  // A clipped line may start with the end of a secret, far above the screen.
  if (screenState.clipped) lines[0] = `…${(lines[0] ?? '').slice(cols).slice(-cols * rows)}`;
  return lines.map((line, index) =>
    index === screenState.cursor ? withoutBeginning(line, known, recall) : line,
  );
}
