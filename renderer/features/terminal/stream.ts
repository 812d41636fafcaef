import type { Terminal } from '@xterm/xterm';
import type { TerminalEvent } from '../../../main/contract/terminals.ts';
import { ask } from '../../state/engine.ts';

/** Draws one of the engine's terminals into `xterm`, from a snapshot on. Returns a function that stops it. */
export function streamTerminal(
  xterm: Terminal,
  terminalId: number,
  onFailure: (error: unknown) => void,
): () => void {
  const viewer = crypto.randomUUID();
  let stopped = false;
  let queued = Promise.resolve();
  // An earlier stream may have left something unparsed.
  let parsed = new Promise<void>((resolve) => xterm.write('', resolve));

  // These fail only when the terminal or the engine is gone, which the state reports.
  const ignoreFailure = (request: Promise<unknown>) => void request.catch(() => undefined);

  async function draw({ snapshot, size, data }: TerminalEvent): Promise<void> {
    const resized = size.cols !== xterm.cols || size.rows !== xterm.rows;
    // xterm.js parses later but resets and resizes at once, so those wait for what was written before.
    if (snapshot || resized) await parsed;
    if (stopped) return;
    if (snapshot) xterm.reset();
    if (resized) xterm.resize(size.cols, size.rows);
    parsed = new Promise((resolve) => {
      xterm.write(data, () => {
        if (!stopped)
          ignoreFailure(ask('acknowledgeTerminal', { terminalId, viewer, characters: data.length }));
        resolve();
      });
    });
  }

  const unsubscribe = window.gatehouse.subscribe((event) => {
    if (event.event === 'terminal' && event.viewer === viewer)
      queued = queued.then(() => draw(event)).catch(onFailure);
  });
  ask('attachTerminal', { terminalId, viewer }).catch(onFailure);

  return () => {
    stopped = true;
    unsubscribe();
    ignoreFailure(ask('detachTerminal', { terminalId, viewer }));
  };
}
