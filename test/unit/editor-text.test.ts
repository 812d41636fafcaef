import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { symbolicMode } from '../../main/engine/features/files/owner/action-commands.ts';
import { merge } from '../../main/engine/features/files/owner/editing.ts';
import { editorText, fileText } from '../../main/engine/features/files/text/editor-text.ts';
import { runs } from '../support/fuzzing.ts';

const seeded = runs(300);
const texts = fc.array(fc.constantFrom('a', 'b', '\n', '\r\n', '\r', '\ufeff'), { maxLength: 30 });

test('a text that was not edited comes back exactly', () => {
  fc.assert(
    fc.property(texts, (pieces) => {
      const text = pieces.join('');
      expect(fileText(text, editorText(text))).toBe(text);
    }),
    seeded,
  );
});

test.each([
  ['\ufeffa\r\nb', 'a\nnew\nb', '\ufeffa\r\nnew\r\nb'],
  ['a\r\nb\nc\r\nd\r\n', 'a\nB\nc\nnew\nd\n', 'a\r\nB\nc\r\nnew\r\nd\r\n'],
  ['a\nb\r\nc\nd', 'b\nc\nd\ne', 'b\r\nc\nd\ne'],
  ['', 'a\n', 'a\n'],
])('%j edited to %j is saved as %j', (original, edited, saved) => {
  expect(fileText(original, edited)).toBe(saved);
});

test('changes to lines that lie apart are merged exactly, and others are not', () => {
  const edit = fc.record({ at: fc.nat(7), how: fc.constantFrom('add', 'drop', 'rewrite') });
  fc.assert(
    fc.property(edit, edit, fc.constantFrom('', '\n'), (mine, theirs, end) => {
      const textWith = (...edits: (typeof mine)[]) =>
        Array.from({ length: 8 }, (_, at) => {
          const own = edits.find((one) => one.at === at);
          const by = own === mine ? 'mine' : 'theirs';
          return own ? { add: [by, `${at}`], drop: [], rewrite: [by] }[own.how] : [`${at}`];
        })
          .flat()
          .join('\n') + end;
      const merged = merge(textWith(), textWith(mine), textWith(theirs));
      if (mine.at === theirs.at) expect(merged).toBeNull();
      else if (merged !== null || Math.abs(mine.at - theirs.at) > 2)
        expect(merged).toBe(textWith(mine, theirs));
    }),
    seeded,
  );
});

test('a mode names only the bits that were chosen, and makes no program of a file inside a folder', () => {
  expect(symbolicMode(0o750, 0o027, false)).toBe('u+rwx,g+rx,g-w,o-rwx');
  expect(symbolicMode(0o110, 0o002, true)).toBe('u+X,g+X,o-w');
});
