import { chownSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectRefusal, fileWorld, hashOf, textOf } from '../support/files.ts';
import { eventually } from '../support/scratch.ts';

const [short, long] = ['s'.repeat(20_000), 'l'.repeat(200_000)];

describe.each(['bash', 'busybox'] as const)('a check that fills the disk and fails, with %s,', (shell) => {
  const world = fileWorld({ shell });

  async function save(old: string, content: string) {
    const disk = await world.server.smallDisk(1024 * 1024);
    const [file, filler] = [world.server.inside(`${disk}/file`), world.server.inside(`${disk}/filler`)];
    writeFileSync(file, old);
    chownSync(file, world.server.uid, world.server.gid);
    const check = `cat /dev/zero >${disk}/filler; false`;
    const answer = await world.call('remote_save', { remote_path: `${disk}/file`, content, check });
    return { answer, filler, hash: () => hashOf(readFileSync(file)) };
  }

  test('gets the old content back where that needs no room', async () => {
    const { answer, hash } = await save(short, long);
    expectRefusal(answer, 'check_failed');
    expect(hash()).toBe(hashOf(short));
  });

  test('otherwise leaves the new content whole, to be undone once there is room', async () => {
    const { answer, filler, hash } = await save(long, short);
    expect(answer.headers.status, answer.text).toBe('outcome_unknown');
    expect(hash()).toBe(hashOf(short));
    rmSync(filler);
    await world.done('remote_undo', { change: answer.headers.change });
    expect(hash()).toBe(hashOf(long));
  });
});

describe('a bridge that dies just after it has put a load in place', () => {
  const world = fileWorld();
  const DYING = `const fs = require('node:fs'), { renameSync } = fs;
fs.renameSync = (from, to) => {
  renameSync(from, to);
  if (from.includes('.gatehouse-load-')) process.kill(process.pid, 'SIGKILL');
};
require('node:module').syncBuiltinESMExports();`;

  test('leaves the call on record as unknown, not as refused', async () => {
    const { app } = world;
    const local = world.local({ 'dying.cjs': DYING });
    const assistant = await app.connect({ env: { NODE_OPTIONS: `--require ${join(local, 'dying.cjs')}` } });
    await assistant.acceptRules();
    const paths = { remote_path: world.remote().put('file', 'text'), local_path: join(local, 'copy') };
    await expect(assistant.call('remote_load', paths)).rejects.toThrow();
    expect(textOf(paths.local_path)).toBe('text');
    await eventually(async () => {
      const [last] = await app.owner('listCalls', { serverId: app.serverId, before: null, limit: 1 });
      expect(last).toMatchObject({ tool: 'remote_load', status: 'outcome_unknown' });
    });
  });
});
