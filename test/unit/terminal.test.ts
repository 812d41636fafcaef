import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { limits } from '../../main/contract/limits.ts';
import { Echo } from '../../main/engine/features/terminals/live/echo.ts';
import { keyData, originOf } from '../../main/engine/features/terminals/live/keys.ts';
import { maskScreen } from '../../main/engine/features/terminals/live/masking.ts';
import { readsAsPassword } from '../../main/engine/features/terminals/live/password.ts';
import { Screen } from '../../main/engine/features/terminals/live/screen.ts';
import { overlap } from '../../main/engine/features/terminals/live/session.ts';

const size = { cols: 20, rows: 5 };

function followedScreen() {
  const screen = new Screen(size);
  const lines: string[] = [];
  screen.follow((final) => lines.push(...final));
  const write = (text: string) => {
    screen.write(text, () => undefined);
    return new Promise<void>((resolve) => screen.xterm.write('', resolve));
  };
  return { screen, lines, write };
}

describe('the lines that a screen leaves behind', () => {
  test('are those that were printed, each once, however reads and resizes fall', async () => {
    const step = fc.record({
      lines: fc.array(fc.stringMatching(/^[a-z]{0,50}$/), { maxLength: 8 }),
      then: fc.constantFrom('nothing', 'read', 'resize', 'clear', 'editor'),
      cols: fc.integer({ min: 10, max: 40 }),
      rows: fc.integer({ min: 3, max: 12 }),
    });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 8 }), async (steps) => {
      const { screen, lines, write } = followedScreen();
      for (const { lines: printed, then, cols, rows } of steps) {
        await write(printed.map((line) => `${line}.\r\n`).join(''));
        if (then === 'read') screen.commit();
        if (then === 'resize') screen.resize({ cols, rows });
        if (then === 'clear') await write('\x1b[H\x1b[2J\x1b[3J');
        if (then === 'editor') await write(`\x1b[?1049h${'draft\r\n'.repeat(20)}\x1b[?1049l`);
      }
      screen.commit(true);
      expect(lines).toEqual(steps.flatMap((one) => one.lines.map((line) => `${line}.`)));
    });
    await fc.assert(property, { seed: 5, numRuns: 150 });
  });

  test('include none of a full scrollback when the sharing began inside a full-screen program', async () => {
    const { screen, lines, write } = followedScreen();
    screen.follow(undefined);
    const earlier = Array.from({ length: limits.terminalScrollback + 50 }, (_, n) => `private ${n}\r\n`);
    await write(`${earlier.join('')}\x1b[?1049h`);
    screen.follow((final) => lines.push(...final));
    await write('\x1b[?1049lafter\r\n');
    screen.commit();
    expect(lines).toEqual(['after']);
  });

  test('include a line that was rewritten after it was read', async () => {
    const { screen, lines, write } = followedScreen();
    await write('a: done\r\nb: 10%\r\n');
    screen.commit();
    await write('\x1b[Ab: done\r\n');
    screen.commit();
    expect(lines).toEqual(['a: done', 'b: 10%', 'b: done']);
  });
});

describe('masking a screen', () => {
  const known = [{ name: 'KEY', value: 'correct-horse-staple' }];
  async function masked(text: string) {
    const { screen, write } = followedScreen();
    await write(text);
    const screenState = screen.screenState();
    return maskScreen(screenState, size, known).slice(screenState.top).join('\n');
  }

  test('finds a secret that a program wrapped by itself, and joins no other rows', async () => {
    expect(await masked('0123456789 correct-h\r\norse-staple end')).toBe('0123456789 [masked:KEY] end\n');
    expect(await masked(`${'='.repeat(20)}\r\nnext`)).toBe(`${'='.repeat(20)}\nnext`);
  });

  test('hides a secret that has only half arrived', async () => {
    expect(await masked('is correct-ho')).toBe('is [masked:unfinished]');
  });

  test('knows a private key whose first line has scrolled away', async () => {
    const body = `${'QUJD'.repeat(16)}\r\n`.repeat(4);
    expect(await masked(`-----BEGIN ${'PRIVATE'} KEY-----\r\n${body}`)).not.toContain('QUJD');
  });
});

test.each([
  ['ctrl+c', '\x03'],
  ['C-d', '\x04'],
  ['Escape', '\x1b'],
  ['shift+tab', '\x1b[Z'],
  ['ArrowUp', '\x1b[A'],
  ['ctrl+left', '\x1b[1;5D'],
  ['page_down', '\x1b[6~'],
  ['f1', '\x1bOP'],
  ['f12', '\x1b[24~'],
  ['alt+b', '\x1bb'],
  ['+', '+'],
  [' ', ' '],
])('the key %j is sent as xterm sends it, and counts as a keystroke', (name, data) => {
  expect(keyData(name, false)).toBe(data);
  expect(originOf(data)).toBe('keystroke');
});

test('arrows take their application form when a program asks for it', () => {
  expect(keyData('up', true)).toBe('\x1bOA');
});

test.each([
  ['[sudo] password for deploy: ', true],
  ["root@db's password:", true],
  ["Enter passphrase for key '/root/.ssh/id': ", true],
  ['Verification code: ', true],
  ['Change the password (y/n): ', false],
  ['Password file name: ', false],
  ['spin: ', false],
])('%j reads as a password prompt: %s', (prompt, expected) => {
  expect(readsAsPassword(prompt)).toBe(expected);
});

test('an echo is taken out once, also when it is wrapped or half there', () => {
  const answer = (lines: string[]) => {
    const echo = new Echo('> ', ['say hello']);
    return lines.flatMap((line, index) => echo.strip(line, index === lines.length - 1) ?? []);
  };
  expect(answer(['> say hello', 'say hello', '>'])).toEqual(['say hello', '>']);
  expect(answer(['> say he', 'llo', 'hello'])).toEqual(['hello']);
  expect(answer(['> say hel'])).toEqual([]);
});

test("a session's new capture is lined up with the last, after its scrollback has lost lines", () => {
  expect(overlap(['a', 'b', 'c', 'd'], ['c', 'd', 'e'], 1)).toBe(2);
  expect(overlap(['a', 'b', 'c', 'd'], ['a', 'b', 'c', 'x'], 1)).toBe(3);
  expect(overlap(['a', 'b', 'c', 'd'], ['a', 'x'], 1)).toBe(0);
});
