/** An editor works on text without a byte order mark and with LF. These keep what the owner did not edit. */
import { diffArrays } from 'diff';

const BOM = '\ufeff';

export const editorText = (text: string) => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');

const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
const isCrlf = (line: string) => line.endsWith('\r\n');

export function formatInWords({ text, encoding }: { text: string; encoding: string }): string {
  const name = encoding === 'latin1' ? 'Latin-1' : encoding.toUpperCase();
  const ends = /(?<!\r)\n/.test(text) ? 'mixed line ends' : 'Windows line ends';
  return [text.startsWith(BOM) ? `${name} with BOM` : name, ...(text.includes('\r\n') ? [ends] : [])].join(
    ', ',
  );
}

/** `edited` in the manner of `original`. A line that stays or is rewritten keeps its end, and a new one gets the commoner. */
export function fileText(original: string, edited: string): string {
  const mark = original.startsWith(BOM) ? BOM : '';
  const old = linesOf(original.slice(mark.length));
  const ends = old.filter((line) => line.endsWith('\n')).map((line) => (isCrlf(line) ? '\r\n' : '\n'));
  const crlfs = ends.filter((end) => end === '\r\n').length;
  const usual = crlfs * 2 > ends.length ? '\r\n' : '\n';
  if (crlfs === 0 || crlfs === ends.length) return mark + edited.replaceAll('\n', usual);

  const bare = old.map((line) => line.replace(/\r\n$/, '\n'));
  const next = linesOf(edited);
  // Where the texts are too unlike to compare quickly, every line counts as rewritten.
  const runs = diffArrays(bare, next, { timeout: 2000 }) ?? [
    { value: bare, removed: true, added: false },
    { value: next, removed: false, added: true },
  ];
  let [text, at] = [mark, 0];
  let replaced: string[] = [];
  for (const { value, added, removed } of runs) {
    const own = added ? replaced : ends.slice(at, (at += value.length));
    replaced = removed ? own : [];
    if (!removed) text += value.map((line, index) => line.replace('\n', own[index] ?? usual)).join('');
  }
  return text;
}
