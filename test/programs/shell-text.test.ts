import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { printBytes, quote } from '../../main/engine/platform/shell/quote.ts';
import { Frame } from '../../main/engine/platform/shell/frame.ts';

const seed = 20;
const awkward = fc.string({
  unit: fc.constantFrom(...'\'"\\$`!*?~#%-;&|<>(){} \t\r\na0\x01\x1e€'.split('')),
});

describe.each([['bash'], ['dash'], ['busybox', 'sh']])('in %s', (shell, ...args) => {
  const run = (script: string) => execFileSync(shell, args, { input: script });

  test('a quoted word is exactly its text', async () => {
    const words = await fc.sample(fc.oneof(awkward, fc.string({ unit: 'grapheme' })), { seed, numRuns: 500 });
    const given = words.filter((word) => !word.includes('\0'));
    expect(
      run(`printf '%s\\0' ${given.map(quote).join(' ')}`)
        .toString()
        .split('\0'),
    ).toEqual([...given, '']);
  });

  test('printed bytes are exactly those bytes', async () => {
    const anyBytes = fc.oneof(
      fc.uint8Array({ maxLength: 300 }),
      awkward.map((text) => Buffer.from(text)),
    );
    const pieces = [...(await fc.sample(anyBytes, { seed, numRuns: 300 })), Buffer.alloc(40_000, '-')].map(
      (bytes) => Buffer.from(bytes),
    );
    expect(run(pieces.map(printBytes).join('\n')).equals(Buffer.concat(pieces))).toBe(true);
  });
});

test('a frame yields the output between its marks, however the stream is cut', async () => {
  const mark = '\x1eabab';
  const text = fc
    .string({ unit: fc.constantFrom('\x1e', 'a', 'b', '\n', ' ') })
    .filter((one) => !one.includes(mark));
  await fc.assert(
    fc.property(
      text,
      text,
      text,
      fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 }),
      (greeting, output, late, sizes) => {
        const stream = Buffer.from(`${greeting}${mark} 42\n${output}${mark} 3 note\n${late}`);
        const frame = new Frame(mark);
        let got = '';
        for (let at = 0, turn = 0; at < stream.length; turn++) {
          got += frame.push(stream.subarray(at, (at += sizes[turn % sizes.length]!))).toString();
        }
        expect([frame.opening, got, frame.closing]).toEqual(['42', output, '3 note']);
      },
    ),
    { seed, numRuns: 2000 },
  );
});
