import { expect, test } from 'vitest';
import { Screen } from '../../main/engine/features/terminals/live/screen.ts';

async function showing(text: string) {
  const screen = new Screen({ cols: 20, rows: 5 });
  await new Promise((resolve) => screen.write(text, resolve));
  return screen;
}

test('a snapshot keeps the scroll region, the hidden cursor and the mouse encoding', async () => {
  const snapshot = (await showing('\x1b[5;1Hstatus\x1b[1;4r\x1b[?25l\x1b[?1000;1006h\x1b[4;1Ha')).snapshot();
  expect(snapshot).toContain('\x1b[?25l\x1b[?1006h');
  const { active } = (await showing(`${snapshot}b\r\nc`)).xterm.buffer;
  const rows = [2, 3, 4].map((row) => active.getLine(active.baseY + row)?.translateToString(true));
  expect(rows).toEqual(['ab', 'c', 'status']);
});
