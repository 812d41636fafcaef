import type { Terminal } from '@xterm/headless';

/** The cursor's visibility, and the encodings of mouse reports. */
const TRACKED = [25, 1006, 1016];

/** Follows what the serialize addon leaves out of a snapshot. Returns a function that gives it as escape codes. */
export function trackModes(xterm: Terminal): () => string {
  const modes = new Map<number, string>();
  let region = '';
  const { parser } = xterm;
  for (const final of ['h', 'l']) {
    parser.registerCsiHandler({ prefix: '?', final }, (given) => {
      for (const mode of TRACKED) if (given.includes(mode)) modes.set(mode, `\x1b[?${mode}${final}`);
      return false;
    });
  }
  parser.registerCsiHandler({ final: 'r' }, ([top, bottom]) => {
    region = (top ?? bottom) ? `\x1b[${Number(top)};${Number(bottom ?? 0)}r` : '';
    return false;
  });
  parser.registerEscHandler({ final: 'c' }, () => {
    modes.clear();
    region = '';
    return false;
  });
  const forgetRegion = () => (region = '');
  xterm.onResize(forgetRegion);
  xterm.buffer.onBufferChange(forgetRegion);
  return () => {
    // Setting a region moves the cursor home.
    const { cursorX, cursorY } = xterm.buffer.active;
    return [...modes.values(), region && `${region}\x1b[${cursorY + 1};${cursorX + 1}H`].join('');
  };
}
