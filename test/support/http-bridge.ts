/** The real bridge, serving HTTP on a free port. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { eventually, scratchFolder } from './scratch.ts';

export const bridgeEnv = (dataFolder: string) => ({
  PATH: process.env.PATH,
  HOME: scratchFolder(),
  GATEHOUSE_HOME: dataFolder,
});

export async function startHttpBridge(dataFolder: string, folder = scratchFolder()) {
  const child = spawn(inject('nodePath'), [inject('bridgePath'), '--http', '--port', '0'], {
    cwd: folder,
    env: bridgeEnv(dataFolder),
  });
  const exited = once(child, 'exit');
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
  const url = await eventually(() => {
    const found = /Listening on (\S+)\n/.exec(printed)?.[1];
    if (!found) throw new Error(`The bridge does not listen. It printed: ${printed}`);
    return found;
  });
  async function stop() {
    child.kill();
    await exited;
  }
  const token = readFileSync(join(dataFolder, 'http-token'), 'utf8').trim();
  return { url, token, printed: () => printed, stop };
}
