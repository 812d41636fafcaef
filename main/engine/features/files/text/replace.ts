/** Exact replacement in a text whose secrets the assistant has seen only as placeholders. */
import { limits } from '../../../../contract/limits.ts';
import { Refusal, withAdvice } from '../../../../contract/refusal.ts';
import type { MaskedFile } from '../../../platform/output/index.ts';

interface Replacement {
  oldText: string;
  newText: string;
  all: boolean;
}

export interface Replaced {
  text: string;
  maskedBefore: string;
  maskedAfter: string;
  count: number;
  /** A secret would stand where masking no longer recognises it. */
  exposes: boolean;
  dropsSecret: boolean;
}

const PLACEHOLDER = /\[masked:[\w-]{1,64}(?::[0-9a-f]{8})?\]/g;

function positions(text: string, sought: string): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + 1)) found.push(at);
  return found;
}

/** The pieces of a text between its matches. One that overlaps the one before does not count. */
function splitAt(text: string, found: number[], length: number): string[] {
  const pieces: string[] = [];
  let from = 0;
  for (const at of found) {
    if (at < from) continue;
    pieces.push(text.slice(from, at));
    from = at + length;
  }
  return [...pieces, text.slice(from)];
}

const withCrlf = (text: string) => text.replace(/\r?\n/g, '\r\n');

function whyNoMatch(text: string, { oldText, newText }: Replacement): string {
  const withoutSpaces = (words: string) => words.replace(/\s+/g, '');
  const near = withoutSpaces(oldText) !== '' && withoutSpaces(text).includes(withoutSpaces(oldText));
  const made =
    withoutSpaces(newText) !== '' && text.includes(newText)
      ? 'new_text is, so this edit may have been made already. '
      : '';
  return (
    made +
    (near
      ? 'old_text differs from the file in spaces, tabs or line ends.'
      : 'Read the file with remote_read and copy the text exactly.')
  );
}

/** Matching sees the masked text only, so that no refusal tells whether part of a secret was guessed right. */
export function replaceText(text: string, wanted: Replacement, mask: (text: string) => MaskedFile): Replaced {
  const masked = mask(text);
  const crlf = text.includes('\r\n');
  // Lines are read without their CR, and a secret that the assistant wrote itself is read as a placeholder.
  const spellings = [wanted.oldText, mask(wanted.oldText).text];
  const oldText = [...(crlf ? spellings.map(withCrlf) : []), ...spellings].find((one) =>
    masked.text.includes(one),
  );
  if (oldText === undefined) {
    throw new Refusal('not_found', {
      owner: 'The text to replace is not in the file.',
      assistant: `old_text is not in the file. ${whyNoMatch(masked.text, wanted)}`,
    });
  }
  const placeholders = [...masked.text.matchAll(PLACEHOLDER)];
  const inside = new Uint8Array(masked.text.length + 1);
  for (const { 0: one, index } of placeholders) inside.fill(1, index + 1, index + one.length);
  // A placeholder's own letters, such as `password`, are not in the file.
  const found = positions(masked.text, oldText).filter((at) => !inside[at] && !inside[at + oldText.length]);
  if (found.length === 0) {
    throw new Refusal('invalid_arguments', {
      owner: 'The text to replace starts or ends inside a hidden secret.',
      assistant: 'old_text starts or ends inside a placeholder. Take it whole, or leave it out.',
    });
  }
  if (found.length > 1 && !wanted.all) {
    const lines = found.slice(0, 10).map((at) => masked.text.slice(0, at).split('\n').length);
    throw new Refusal('invalid_arguments', {
      owner: `The text to replace is in the file ${found.length} times, so it is not clear which one is meant.`,
      assistant: `old_text matches ${found.length} times (lines ${lines.join(', ')}${found.length > 10 ? ', …' : ''}). Add text from around the one that you mean, or set replace_all.`,
    });
  }
  const usesCrlf = oldText.includes('\n') ? oldText.includes('\r\n') : crlf && !/(?<!\r)\n/.test(text);
  const pieces = splitAt(masked.text, found, oldText.length);
  if (text.length + (pieces.length - 1) * (wanted.newText.length - oldText.length) > 2 * limits.editBytes) {
    throw new Refusal(
      'limit_exceeded',
      withAdvice('The edit would make the file too large.', 'Use remote_load and remote_save.'),
    );
  }
  const edited = pieces.join(usesCrlf ? withCrlf(wanted.newText) : wanted.newText);
  // A placeholder that was copied wrongly is not restored, and would take the secret's place.
  const damaged = (words: string) => words.split('[masked').length - words.split(PLACEHOLDER).length;
  if (damaged(edited) > damaged(masked.text)) {
    throw new Refusal('invalid_arguments', {
      owner: 'The new text holds a damaged placeholder for a hidden secret.',
      assistant: 'new_text holds a damaged [masked:…] placeholder. Copy it exactly as remote_read shows it.',
    });
  }
  const left = new Set(edited.match(PLACEHOLDER));
  const restored = masked.restore(edited);
  const exposes = masked.exposes(edited);
  return {
    text: restored,
    maskedBefore: masked.text,
    maskedAfter: mask(exposes ? edited : restored).text,
    count: pieces.length - 1,
    exposes,
    dropsSecret: placeholders.some(({ 0: one }) => !left.has(one)),
  };
}
