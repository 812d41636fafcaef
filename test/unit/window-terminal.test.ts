import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { webLink } from '../../main/electron/web-link.ts';
import { pasteable, shortcutOf } from '../../renderer/features/terminal/input.ts';

const NONE = { ctrlKey: false, shiftKey: false, altKey: false, metaKey: false };
const keys = (key: string, held: Partial<typeof NONE>, code = `Key${key.toUpperCase()}`) => ({
  ...NONE,
  ...held,
  key,
  code,
});

test('a web link is handed on in its parsed form, with a look-alike host spelled out', () => {
  expect(webLink('HTTPS://Shop.example/a b')).toBe('https://shop.example/a%20b');
  expect(webLink('http://sh\u043ep.example')).toMatch(/^http:\/\/xn--/);
});

test.each([
  'file:///etc/hostname',
  'javascript:void 0',
  'ssh://shop.example',
  'https://bank.example@elsewhere.example',
  'shop.example',
  17,
])('%s is not opened', (link) => {
  expect(webLink(link)).toBeNull();
});

test("Ctrl with any letter is the program's, on every platform", () => {
  for (const letter of 'abcdefghijklmnopqrstuvwxyz')
    for (const mac of [false, true]) expect(shortcutOf(keys(letter, { ctrlKey: true }), mac)).toBeNull();
});

test('shortcuts follow the letter, or the position in a layout without Latin letters', () => {
  const held = { ctrlKey: true, shiftKey: true };
  expect(shortcutOf(keys('C', held, 'KeyI'), false)).toBe('copy');
  expect(shortcutOf(keys('\u041c', held, 'KeyV'), false)).toBe('paste');
  expect(shortcutOf(keys('f', { metaKey: true }), true)).toBe('find');
  expect(shortcutOf(keys('C', { ...held, altKey: true }), false)).toBeNull();
});

test('a paste keeps its text, and can never end its brackets', () => {
  expect(pasteable('a\tb\r\n日本語 👩‍💻\n')).toBe('a\tb\r\n日本語 👩‍💻\n');
  const piece = fc.constantFrom('\u001b', '\u009b', '\u0003', '[', '201~', 'x');
  fc.assert(
    fc.property(fc.array(piece), (pieces) => /^[ -~]*$/.test(pasteable(pieces.join('')))),
    { seed: 7, numRuns: 100 },
  );
});
