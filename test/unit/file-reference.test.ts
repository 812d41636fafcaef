import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileText } from '../../main/engine/features/terminals/file-reference.ts';
import { runs } from '../support/fuzzing.ts';

function read(content: Buffer | string, inside: string, name = 'f') {
  const unread = [Buffer.from(content)];
  const local = {
    'local/describe': async ({ path }) => ({
      kind: path === name ? 'file' : 'missing',
      size: content.length,
    }),
    'local/startRead': async () => ({ transfer: 1 }),
    'local/read': async () => ({ data: unread.pop() ?? Buffer.alloc(0) }),
    'local/finish': async () => ({}),
  };
  return fileText({ caller: { local }, servers: { localFolders: [] } }, `\${file:${inside}}`);
}

const TEXT = 'a😀cd\n\nefgh\n';

test.each([
  ['1:2-1:3', '😀c'],
  ['1:4-3:1', 'd\n\ne'],
  ['2:1-2:1', ''],
  ['1:3-1:99', 'cd'],
  ['3:2-99999999999:1', 'fgh'],
])('the columns %s give %j', async (range, text) => {
  expect(await read(TEXT, `f::${range}`)).toBe(text);
});

test.each([
  ['f::4:1-4:2', 'the file has 3'],
  ['f::1:5-3:1', 'past the end of line 1, whose length is 4'],
  ['f::3:1-1:1', 'ends before it starts'],
  ['f::1:3-1:2', 'ends before it starts'],
  ['f::1:1-3:0', 'counted from 1'],
  ['f::1-2', 'columns path::1:1-2:3'],
  ['f:1:1-2:3', 'columns path::1:1-2:3'],
])('%s is refused with the cause', async (inside, cause) => {
  await expect(read(TEXT, inside)).rejects.toThrow(cause);
});

test.each(['C:\\work\\a.sql', 'a::b', 'log-10:20'])('the name %s keeps its colons', async (name) => {
  expect(await read(TEXT, `${name}::3:1-3:2`, name)).toBe('ef');
  expect(await read(TEXT, `${name}:3`, name)).toBe('efgh');
});

test('a range gives the characters between its ends, however the file was saved, or is refused', async () => {
  const character = fc.constantFrom('a', 'b', ' ', '\t', 'é', '\u0301', '漢', '😀', '𝒳', '\u2028');
  const position = fc.tuple(fc.nat(5), fc.nat(7));
  const saved = fc.record({
    lines: fc.array(fc.array(character, { maxLength: 6 }), { minLength: 1, maxLength: 4 }),
    lineEnd: fc.constantFrom('\n', '\r\n', '\r'),
    endsLine: fc.boolean(),
    form: fc.constantFrom(['', 'utf8'], ['\ufeff', 'utf8'], ['\ufeff', 'utf16le']),
  });
  const rank = ([line, column]: number[]) => line! * 100 + column!;
  let given = 0;
  const property = fc.asyncProperty(saved, position, position, async (file, from, to) => {
    const {
      lines,
      lineEnd,
      endsLine,
      form: [mark, encoding],
    } = file;
    const last = endsLine || lines.at(-1)!.length === 0 ? lineEnd : '';
    const content = Buffer.from(mark + lines.map((line) => line.join('')).join(lineEnd) + last, encoding);
    const reading = read(content, `f::${from.join(':')}-${to.join(':')}`);
    const first = lines[from[0] - 1];
    if (!first || from[1] > (first.length || 1) || from[1] * to[1] === 0 || rank(to) < rank(from)) {
      await expect(reading).rejects.toMatchObject({ code: 'invalid_arguments' });
      return;
    }
    // A line end counts as column 0 of the line that it begins.
    const inRange = lines.flatMap((line, index) =>
      ['\n', ...line].filter((_, column) => {
        const at = rank([index + 1, column]);
        return at >= rank(from) && at <= rank(to);
      }),
    );
    expect(await reading).toBe(inRange.join(''));
    given++;
  });
  await fc.assert(property, runs(2000));
  expect(given).toBeGreaterThan(100);
});
