import { createHmac } from 'node:crypto';
import { Refusal } from '../../../../contract/refusal.ts';
import { JSON_NUMBER } from './json.ts';
import { formsOf, type KnownSecret } from './known.ts';
import type { Recall } from './learned.ts';
import { placeholder, PLACEHOLDERS } from './placeholder.ts';
import { replaceSpans, scan, type ScanValues } from './scan.ts';

const QUOTED_NUMBERS = new RegExp(String.raw`"(\[masked:${JSON_NUMBER}:\w{8}\])"`, 'g');

/** Masks a text that is complete: a command, a reason, a diff, an error. */
export function maskText(text: string, known: readonly KnownSecret[], recall?: Recall): string {
  return replaceSpans(text, scan(text, { forms: formsOf(known), recall }).spans, (span) =>
    placeholder(span.kind),
  );
}

export interface MaskedFile {
  text: string;
  count: number;
  /** Puts this file's secrets back. Refuses a placeholder that is not from this file. */
  restore(text: string): string;
  /** Whether an edit of the whole masked text leaves a secret where the next read would show it. */
  exposes(edited: string): boolean;
}

/** Masks a file so that it can be edited and restored. No placeholder spans a line end, so line numbers stay true. */
export function maskFile(
  text: string,
  known: readonly KnownSecret[],
  key: Uint8Array,
  recall?: Recall,
): MaskedFile {
  const forms = formsOf(known);
  const { spans } = scan(text, { forms, recall });
  // Text that only looks like a placeholder stands for itself.
  const values = new Map(text.match(PLACEHOLDERS)?.map((found) => [found, found]));

  const masked = replaceSpans(text, spans, ({ start, end, kind }) => {
    const value = text.slice(start, end);
    for (let attempt = 0; ; attempt++) {
      const hash = createHmac('sha256', key).update(`${attempt}:${value}`).digest('hex');
      const name = placeholder(kind, hash.slice(0, 8));
      if ((values.get(name) ?? value) !== value) continue;
      values.set(name, value);
      return name;
    }
  });

  function valueOf(name: string): string {
    const value = values.get(name);
    if (value !== undefined) return value;
    throw new Refusal(
      'invalid_arguments',
      `${name} stands for no secret in this file. Read the file with remote_read and use the placeholders that it shows.`,
    );
  }

  const unquoted = (edited: string) =>
    edited.replace(QUOTED_NUMBERS, (quoted, name: string) => (values.get(name) === name ? quoted : name));
  const restore = (edited: string): string => unquoted(edited).replace(PLACEHOLDERS, valueOf);

  /** How many of the placeholders stand for a secret that a scan of the restored text misses. */
  function missed(edited: string, scanned: ScanValues): number {
    const hidden = scan(restore(edited), scanned).spans;
    let count = 0;
    let shift = 0;
    let index = 0;
    for (const { 0: name, index: at } of unquoted(edited).matchAll(PLACEHOLDERS)) {
      const value = valueOf(name);
      const start = at + shift;
      shift += value.length - name.length;
      while ((hidden[index]?.end ?? Infinity) < start + value.length) index++;
      if (value !== name && (hidden[index]?.start ?? Infinity) > start) count++;
    }
    return count;
  }

  // A learned value can be forgotten, so moving a secret out of the rules' sight counts too.
  const exposes = (edited: string) =>
    missed(edited, { forms, recall }) > 0 || missed(edited, { forms }) > missed(masked, { forms });

  return { text: masked, count: spans.length, restore, exposes };
}
