import { limits } from '../../../contract/limits.ts';
import type { Section } from '../../../contract/views.ts';
import { sizeInWords } from '../../../contract/words.ts';
import { section } from '../../core/pipeline/card.ts';
import type { MaskedFile } from '../../platform/output/index.ts';
import type { FileContext } from './context.ts';
import { diffOf } from './text/diff.ts';
import { decodeFile } from './text/encoding.ts';

/** Larger files are described on the card by size. */
export const DIFF_BYTES = limits.editBytes;
const RECORDED_CHARACTERS = 200_000;

export const maskOf = ({ masker, server }: FileContext, text: string): MaskedFile =>
  masker.maskFile(server.id, text);

/** The history's section for a diff of masked texts. */
export function recordedDiff(diff: string): Section[] {
  const rest = diff.length - RECORDED_CHARACTERS;
  const note = rest > 0 ? `\n[${rest.toLocaleString('en')} more characters of this diff were not kept.]` : '';
  return section('Changes', 'diff', diff.slice(0, RECORDED_CHARACTERS) + note);
}

/** The owner is shown the true diff. The history gets the diff of the masked texts, where no hunk can split a key. */
export function diffSections(
  context: FileContext,
  before: { bytes: Buffer | undefined; size: number },
  after: { bytes: Buffer | undefined; size: number },
): { sections: Section[]; recorded: Section[] } {
  const [old, next] = [before, after].map(
    ({ bytes }) => bytes && decodeFile(bytes, context.server.encoding)?.text,
  );
  if (old === undefined || next === undefined) {
    const text = `Binary or too large to show. ${sizeInWords(before.size)} before, ${sizeInWords(after.size)} after.`;
    const sections = section('Content', 'text', text);
    return { sections, recorded: sections };
  }
  context.masker.learn(context.server.id, old);
  return {
    sections: section('Changes', 'diff', diffOf(old, next)),
    recorded: recordedDiff(diffOf(maskOf(context, old).text, maskOf(context, next).text)),
  };
}
