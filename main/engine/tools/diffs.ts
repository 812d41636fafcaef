import type { Section } from '../../contract/views.ts';
import { decodeFile, diffOf, sizeInWords } from '../files/text.ts';
import { maskFile, type MaskedFile } from '../output/index.ts';
import { section, type Planning } from './tool.ts';

/** Larger files are described on the card by size. */
export const DIFF_BYTES = 1024 * 1024;

export const maskOf = ({ secrets, maskKey }: Planning, text: string): MaskedFile =>
  maskFile(text, secrets.known, maskKey);

/** The owner is shown the true diff. The history gets the diff of the masked texts, where no hunk can split a key. */
export function diffSections(
  planning: Planning,
  before: { bytes: Buffer | undefined; size: number },
  after: { bytes: Buffer | undefined; size: number },
): { sections: Section[]; recorded: Section[] } {
  const [old, next] = [before, after].map(
    ({ bytes }) => bytes && decodeFile(bytes, planning.server.encoding)?.text,
  );
  if (old === undefined || next === undefined) {
    const text = `Binary or too large to show. ${sizeInWords(before.size)} before, ${sizeInWords(after.size)} after.`;
    const sections = section('Content', 'text', text);
    return { sections, recorded: sections };
  }
  return {
    sections: section('Changes', 'diff', diffOf(old, next)),
    recorded: section('Changes', 'diff', diffOf(maskOf(planning, old).text, maskOf(planning, next).text)),
  };
}
