import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { killableGatehouse } from '../support/engine-child.ts';
import { letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { hashOf, textOf, treeOf } from '../support/files.ts';
import { startRelay, type Relay } from '../support/relay.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
let relay: Relay;
beforeAll(async () => {
  server = await startServer({ sudo: 'requiretty' });
  relay = await startRelay(server.port, { delayMs: 1 });
});
afterAll(async () => {
  await relay.stop();
  await server.stop();
});

const noise = (size: number) => randomBytes(size / 2).toString('hex');

/** Waits until the folder holds its one file and nothing else, and gives that file's hash. */
async function settled(folder: string) {
  await eventually(() => expect(readdirSync(folder)).toEqual(['file']));
  return hashOf(textOf(`${folder}/file`));
}

/** A check that shows when it has begun, and then takes its time. */
function slowCheck() {
  const sign = join(remoteFolder(server).path, 'checking');
  return {
    check: `touch ${sign}; sleep 20`,
    begun: () => eventually(() => expect(existsSync(sign)).toBe(true)),
  };
}

describe('when the link fails', () => {
  let app: LetIn;
  beforeAll(async () => void (app = await letIn(server, { port: relay.port })));
  afterAll(() => app.stop());

  test.each([
    { size: 2000, direction: 'up', cuts: 8, sudo: false },
    { size: 2000, direction: 'down', cuts: 8, sudo: false },
    { size: 300_000, direction: 'down', cuts: 6, sudo: false },
    { size: 300_000, direction: 'up', cuts: 3, sudo: true },
    { size: 4_400_000, direction: 'up', cuts: 2, sudo: false },
  ] as const)(
    'a save of $size bytes that is cut going $direction is whole and truly reported (sudo: $sudo)',
    async ({ size, direction, cuts, sudo }) => {
      const content = noise(size);
      const local_path = join(app.folder, 'up');
      writeFileSync(local_path, content);
      async function save(cutAt: number) {
        const { path, put } = remoteFolder(server);
        await app.exec('true');
        const start = relay.bytes[direction];
        relay.cutAfter(cutAt, direction);
        const answer = await app.call('remote_save', { remote_path: put('file', 'old'), local_path, sudo });
        relay.cutAfter(Infinity, direction);
        const outcome = answer.headers.status ?? answer.headers.refused!;
        const allowed = { done: [content], ssh_failed: ['old'], outcome_unknown: ['old', content] }[outcome];
        expect(allowed?.map(hashOf), answer.text).toContain(await settled(path));
        return { outcome, bytes: relay.bytes[direction] - start };
      }
      await save(Infinity);
      const { bytes } = await save(Infinity);
      const outcomes = [];
      for (let cut = 1; cut <= cuts; cut++)
        outcomes.push((await save(Math.floor((bytes * cut) / (cuts + 0.5)))).outcome);
      // A cut during planning is retried, and spare shells move the short stretch in which one shows.
      for (
        let at = bytes;
        at > 0 && outcomes.every((outcome) => outcome === 'done');
        at -= Math.ceil(bytes / 40)
      )
        outcomes.push((await save(at)).outcome);
      expect(outcomes.filter((outcome) => outcome !== 'done')).not.toEqual([]);
    },
  );

  test.each([false, true])(
    'a change whose check is cut off is put back by the server (sudo: %s)',
    async (sudo) => {
      const { path, put } = remoteFolder(server);
      const { check, begun } = slowCheck();
      const saving = app.call('remote_save', {
        remote_path: put('file', 'old'),
        content: 'new',
        check,
        sudo,
      });
      await begun();
      relay.cut();
      expect((await saving).headers.status).toBe('outcome_unknown');
      await eventually(() => expect(treeOf(path)).toEqual({ file: 'old' }));
    },
  );

  test('a change whose check is cancelled is put back', async () => {
    const { path, put } = remoteFolder(server);
    const { check, begun } = slowCheck();
    const { job } = (
      await app.call('remote_save', { remote_path: put('file', 'old'), content: 'new', check, wait_s: 0 })
    ).headers;
    await begun();
    await app.call('job_cancel', { job });
    expect((await app.call('job_read', { job })).headers.status).toBe('cancelled');
    expect(treeOf(path)).toEqual({ file: 'old' });
  });

  test.each(['remote_save', 'remote_load'])(
    'a folder in %s shows progress, and a cancel or a cut leaves nothing',
    async (tool) => {
      const { path: remote_path, put } = remoteFolder(server);
      const local_path = join(app.folder, tool);
      mkdirSync(local_path);
      const [content, saving] = ['x\n'.repeat(20_000_000), tool === 'remote_save'];
      if (saving) writeFileSync(`${local_path}/big`, content);
      else put('big', content);
      const both = { remote_path, local_path, compression: 'never' };
      const isEmpty = () => expect(readdirSync(saving ? remote_path : local_path)).toEqual([]);

      const { job } = (await app.call(tool, { ...both, wait_s: 0 })).headers;
      await eventually(async () => expect((await app.state()).running[0]?.progress?.done).toBeGreaterThan(0));
      relay.freeze();
      expect((await app.call('job_read', { job, wait_s: 0 })).headers.progress).toMatch(
        /^\d+ of 40000000 bytes$/,
      );
      await Promise.all([app.owner('stopJob', { job: job! }), relay.thaw()]);
      expect((await app.call('job_read', { job, wait_s: 30 })).headers.status).toBe('cancelled');
      await eventually(isEmpty);

      relay.cutAfter(1_000_000, saving ? 'up' : 'down');
      const cut = await app.call(tool, both);
      expect(cut.headers.refused, cut.text).toBe('ssh_failed');
      await eventually(isEmpty);
      expect(readdirSync(app.folder).filter((name) => name.startsWith('.'))).toEqual([]);
    },
  );
});

test('an engine that is killed at any step of a save leaves a whole file, and a way back', async () => {
  const app = await killableGatehouse(server, relay.port);
  onTestFinished(app.stop);
  const [content, local_path] = [noise(3_000_000), join(app.folder, 'up')];
  writeFileSync(local_path, content);
  const { check, begun } = slowCheck();
  const isStaged = (folder: string) => readdirSync(folder).length > 1;
  const isNew = (folder: string) => textOf(`${folder}/file`) !== 'old';
  const soon = async (holds: () => boolean) => {
    while (!holds()) await new Promise(setImmediate);
  };
  const moments = [
    { reached: (folder: string) => soon(() => isStaged(folder)), ends: 'old' },
    {
      reached: (_folder: string, sent: number) => soon(() => relay.bytes.up > sent + 1_000_000),
      ends: 'old',
    },
    { reached: begun, check, ends: 'old' },
    { reached: (folder: string) => soon(() => isNew(folder)), ends: content },
  ];
  let folder = '';
  for (const { reached, check, ends } of moments) {
    const engine = await app.start();
    const { path, put } = remoteFolder(server);
    const saving = app.call('remote_save', { remote_path: put('file', 'old'), local_path, check });
    await reached((folder = path), relay.bytes.up);
    relay.freeze();
    await engine.kill();
    relay.cut();
    expect((await saving).headers.status).not.toBe('running');
    await eventually(async () => expect(await settled(path)).toBe(hashOf(ends)));
  }
  const { owner } = await app.start();
  const [last] = await owner('listChanges', { serverId: app.serverId, before: null, limit: 1 });
  expect(await owner('undoChange', { change: last!.id })).toMatchObject({ ok: true });
  expect(treeOf(folder)).toEqual({ file: 'old' });
  // It starts six engines.
}, 180_000);
