/** What the history keeps of an output that is longer than its excerpt. */
import { counted } from '../../../contract/words.ts';
import { cleanText, errorLines, withoutNumbers, type JobOutput } from '../../platform/output/index.ts';
import { pacer, withNote } from '../../platform/output/read/reading.ts';

const END_CHARACTERS = 100_000;
const ERROR_CHARACTERS = 50_000;
const WHOLE_CHARACTERS = 2 * END_CHARACTERS + ERROR_CHARACTERS;
const PER_SHAPE = 3;
/** A piece may end inside a line, which then waits for its rest. An endless line does not. */
const MAX_PENDING_LINE = 4000;

/** An output that merely says the same costs a needless look at its spool, and no more. */
export const isTruncated = (excerpt: string) => excerpt.includes(' left out]');

/** The lines that report an error, a few of each kind. Minor errors leave half of the budget to severe errors. */
class ErrorSampler {
  readonly lines: string[] = [];
  readonly #seen = new Map<string, number>();
  #budget = ERROR_CHARACTERS;
  #pending = '';

  add(raw: string, isLast = false): void {
    if (this.#budget <= 0) return;
    const all = this.#pending + raw;
    const end = all.lastIndexOf('\n') + 1;
    const cut = isLast || all.length - end > MAX_PENDING_LINE ? all.length : end;
    this.#pending = all.slice(cut);
    for (const { text, isSevere } of errorLines(cleanText(all.slice(0, cut)))) {
      if (this.#budget <= (isSevere ? 0 : ERROR_CHARACTERS / 2)) continue;
      const shape = withoutNumbers(text);
      const seen = this.#seen.get(shape) ?? 0;
      if (seen >= PER_SHAPE) continue;
      this.#seen.set(shape, seen + 1);
      this.lines.push(text);
      this.#budget -= text.length + 1;
    }
  }
}

/** All of it if it fits. Otherwise both ends, and the errors between them. */
export async function longOutputOf(output: JobOutput): Promise<string> {
  const size = output.cursor;
  const [middle, ending] = size <= WHOLE_CHARACTERS ? [size, size] : [END_CHARACTERS, size - END_CHARACTERS];
  const errors = new ErrorSampler();
  const pace = pacer();
  let [head, tail] = ['', ''];
  for (const { text, offset } of output.pieces()) {
    const [from, to] = [Math.max(0, middle - offset), Math.max(0, ending - offset)];
    head += text.slice(0, from);
    errors.add(text.slice(from, to));
    tail += text.slice(to);
    await pace();
  }
  errors.add('', true);
  if (middle === size) return cleanText(head).toWellFormed();
  const note = `Of the next ${counted(ending - middle, 'character')}, only lines that report an error are kept`;
  const kept = withNote(cleanText(head), note) + errors.lines.join('\n');
  return (withNote(kept, 'The end of the output follows') + cleanText(tail)).toWellFormed();
}
