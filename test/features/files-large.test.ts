import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { letIn, type LetIn } from '../support/engine.ts';
import { expectRefusal, fileWorld, hashOf, treeOf } from '../support/files.ts';
import { startRelay, type Relay } from '../support/relay.ts';
import { eventually } from '../support/scratch.ts';

const MiB = 1024 * 1024;
const noise = randomBytes(14 * MiB + 1);
const large = noise.subarray(0, 9 * MiB);

async function travelsBothWays(world: ReturnType<typeof fileWorld>, content: Buffer) {
  const local = world.local({ up: content });
  const remote_path = world.remote().put("it's a *", 'old');
  await world.done('remote_save', { local_path: `${local}/up`, remote_path });
  expect(readFileSync(remote_path).equals(content)).toBe(true);
  const { headers } = await world.done('remote_load', { local_path: `${local}/down`, remote_path });
  expect(headers.sha256).toBe(hashOf(content));
  expect(readFileSync(`${local}/down`).equals(content)).toBe(true);
}

describe('a large file, which travels over several channels,', () => {
  const world = fileWorld();

  async function standIn(program: string, script: string) {
    const path = `/usr/local/bin/${program}`;
    await world.server.run(
      `mkdir -p /usr/local/bin; cat >${path} <<'END'\n#!/bin/sh\n${script}\nEND\nchmod 755 ${path}`,
    );
    onTestFinished(async () => void (await world.server.run(`rm ${path}`)));
  }

  test.each([8 * MiB, 14 * MiB + 1])('arrives whole at %i bytes', (size) =>
    travelsBothWays(world, noise.subarray(0, size)),
  );

  test('arrives whole when each channel carries several blocks', () =>
    travelsBothWays(world, Buffer.concat([noise, noise, noise, large])));

  test('replaces nothing when a block is damaged on the way', async () => {
    await standIn('dd', 'case $* in *seek=2*) tr a b | /bin/dd "$@" ;; *) exec /bin/dd "$@" ;; esac');
    const { path, put } = world.remote();
    const local_path = `${world.local({ up: large })}/up`;
    const answer = await world.call('remote_save', { local_path, remote_path: put('file', 'old') });
    expectRefusal(answer, 'file_failed', 'arrived damaged');
    expect(treeOf(path)).toEqual({ file: 'old' });
  });

  test('is not loaded in part when a block cannot be read', async () => {
    await standIn(
      'dd',
      'case $* in *skip=2*) echo "Input/output error" >&2; exit 1 ;; esac; exec /bin/dd "$@"',
    );
    const local = world.local();
    const remote_path = world.remote().put('file', large);
    const answer = await world.call('remote_load', { local_path: `${local}/down`, remote_path });
    expectRefusal(answer, 'file_failed', 'Input/output error');
    expect(readdirSync(local)).toEqual([]);
  });

  test('is never pieced together from two files when it is replaced as the load starts', async () => {
    const { put } = world.remote();
    const [remote_path, next] = [put('file', large), put('next', noise.subarray(MiB))];
    // The swap comes once the first shell has the old file open, and before the others open theirs.
    await standIn(
      'ls',
      `if mkdir ${next}.first 2>/dev/null; then :
elif [ -e /dev/fd/3 ]; then mv ${next} ${remote_path} 2>/dev/null
else while [ -e ${next} ]; do sleep 0.01; done; fi; exec /bin/ls "$@"`,
    );
    const answer = await world.done('remote_load', { local_path: `${world.local()}/down`, remote_path });
    expect(answer.headers.sha256).toBe(hashOf(noise.subarray(MiB)));
  });

  test('names a full disk, and leaves nothing on it', async () => {
    const disk = await world.server.smallDisk(3 * MiB);
    const local_path = `${world.local({ up: large })}/up`;
    const answer = await world.call('remote_save', { local_path, remote_path: `${disk}/file` });
    expectRefusal(answer, 'file_failed', 'the disk is full');
    await eventually(() => expect(readdirSync(world.server.inside(disk))).toEqual([]));
  });

  describe('over a link that is cut,', () => {
    let relay: Relay;
    let app: LetIn;
    beforeAll(async () => {
      relay = await startRelay(world.server.port);
      app = await letIn(world.server, { port: relay.port });
    });
    afterAll(async () => {
      await app.stop();
      await relay.stop();
    });

    test('leaves both sides as they were', async () => {
      const { path, put } = world.remote();
      const source = { remote_path: world.remote().put('file', large), local_path: 'copy' };
      relay.cutAfter(5 * MiB, 'down');
      expectRefusal(await app.call('remote_load', source), 'ssh_failed');
      expect(readdirSync(app.folder)).toEqual([]);

      await app.call('remote_load', source);
      relay.cutAfter(5 * MiB, 'up');
      expectRefusal(
        await app.call('remote_save', { ...source, remote_path: put('file', 'old') }),
        'ssh_failed',
      );
      await eventually(() => expect(treeOf(path)).toEqual({ file: 'old' }));
    });
  });
});

describe.each([
  ['BusyBox and Dropbear', { shell: 'busybox', daemon: 'dropbear' }],
  ['two channels a connection', { config: 'MaxSessions 2' }],
] as const)('on a server with %s', (_name, options) => {
  const world = fileWorld(options);
  test('a large file arrives whole', () => travelsBothWays(world, large));
});
