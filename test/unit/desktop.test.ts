import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { logFolder, openLog, originOf } from '../../main/electron/log.ts';
import { fitOnScreen } from '../../main/electron/window-bounds.ts';
import { PRIVATE_MODE } from '../support/portable.ts';
import { scratchFolder } from '../support/scratch.ts';

describe('the window', () => {
  const main = { x: 0, y: 30, width: 1920, height: 1050 };
  const left = { x: -1280, y: 0, width: 1280, height: 720 };
  const size = { width: 1000, height: 700 };

  test.each([
    ['stays on a second screen', { x: -1100, y: 10, ...size }, [main, left], { x: -1100, y: 10, ...size }],
    ['leaves a screen that is gone', { x: -1100, y: 10, ...size }, [main], { x: 460, y: 205, ...size }],
    ['comes in from an edge', { x: 1800, y: -200, ...size }, [main], { x: 920, y: 30, ...size }],
    ['shrinks to its screen', { x: 0, y: 0, width: 3800, height: 2000 }, [main], main],
    [
      'is never too small',
      { x: 9, y: 40, width: 1, height: 1 },
      [main],
      { x: 9, y: 40, width: 900, height: 600 },
    ],
    ['starts in the middle', null, [main, left], { x: 340, y: 145, width: 1240, height: 820 }],
  ])('%s', (_name, saved, screens, expected) => {
    expect(fitOnScreen(saved, main, screens)).toEqual(expected);
  });
});

describe('the log', () => {
  test('keeps three private files, with the newest lines in the first', () => {
    const data = scratchFolder();
    const log = openLog(data);
    for (let number = 0; number < 50; number += 1) log('line', { number, padding: 'x'.repeat(100_000) });
    log('last', { name: 'a\nb', nothing: null });
    const folder = logFolder(data);
    expect(readdirSync(folder).sort()).toEqual(['gatehouse.1.log', 'gatehouse.2.log', 'gatehouse.log']);
    expect(readFileSync(join(folder, 'gatehouse.log'), 'utf8')).toMatch(/^\S+Z last name="a\\nb"\n$/);
    expect(readFileSync(join(folder, 'gatehouse.1.log'), 'utf8')).toContain('number=49');
    expect(statSync(join(folder, 'gatehouse.log')).mode & 0o777).toBe(PRIVATE_MODE);
  });

  test('that cannot be written stops nothing', () => {
    const data = scratchFolder();
    writeFileSync(logFolder(data), '');
    expect(() => openLog(data)('started')).not.toThrow();
  });

  test("is told an error's kind and place, and none of its message", () => {
    const origin = originOf(new TypeError('private\n    at private:1:2'));
    expect(origin).toMatchObject({ error: 'TypeError', at: expect.stringMatching(/^desktop\.test\.ts:\d+/) });
    expect(JSON.stringify(origin)).not.toContain('private');
  });
});
