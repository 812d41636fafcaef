import assert from 'node:assert/strict';
import { chownSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Bench } from './bench.ts';
import { requireDone, type Gatehouse } from './gatehouse.ts';
import type { Direction } from './openssh.ts';
import { hashOfTree, writeNoise, writeTree } from './samples.ts';
import { run } from './site.ts';
import { timed, type Trial } from './timing.ts';

export type Carrier = (direction: Direction, local: string, remote: string) => Promise<unknown>;

export const carrierOf =
  (gatehouse: Gatehouse, server?: string): Carrier =>
  async (direction, local_path, remote_path) => {
    const tool = direction === 'up' ? 'remote_save' : 'remote_load';
    requireDone(await gatehouse.call(tool, { server, local_path, remote_path }));
  };

/** Makes a file or a folder on both sides. Each trial copies it to a new name, which is compared and removed. */
export async function prepareShipment(
  { site, lifetime }: Bench,
  gatehouse: Gatehouse,
  content: { mebibytes: number } | { files: number },
) {
  const { home, uid, gid } = site.server;
  const [here, there] = [site.folder(lifetime, gatehouse.project), site.folder(lifetime, home)];
  const source = join(here, 'source');
  chownSync(there, uid, gid);
  if ('files' in content) writeTree(source, content.files);
  else await writeNoise(source, content.mebibytes);
  await run('cp', ['-R', '--link', source, there]);
  // Or the disk would still be writing the sample during the first trials.
  await run('sync', ['--file-system', here]);

  const expected = 'files' in content ? hashOfTree(source) : undefined;
  async function verify(copy: string) {
    if (expected) assert.equal(hashOfTree(copy), expected, `${copy} differs from its source.`);
    else await run('cmp', [source, copy]);
    await rm(copy, { recursive: true });
  }

  let copies = 0;
  return (carry: Carrier, direction: Direction): Trial =>
    () => {
      // A name that was loaded before would be checked for a conflict, which the peers have no match for.
      const copy = join(direction === 'up' ? there : here, `copy-${++copies}`);
      return timed(
        () => (direction === 'up' ? carry('up', source, copy) : carry('down', copy, join(there, 'source'))),
        () => verify(copy),
      );
    };
}
