import { readdirSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectRefusal, fileWorld, hashOf, modeOf, textOf, treeOf } from '../support/files.ts';

const world = fileWorld();
const { call, done } = world;

function site(files: Record<string, string>) {
  const { path, put } = world.remote();
  for (const [name, content] of Object.entries(files)) put(name, content);
  return path;
}

describe('saving a folder', () => {
  test('merges by default, leaves out what is excluded, and skips or refuses on request', async () => {
    const remote_path = site({ same: '1', changed: 'old', theirs: 'x' });
    const local_path = world.local({
      same: '1',
      changed: 'new',
      'a/new': 'n',
      'a/x.log': '',
      'node_modules/m': '',
      '.git/HEAD': '',
    });
    const both = { remote_path, local_path, exclude: ['*.log', 'node_modules'] };
    expectRefusal(await call('remote_save', { ...both, if_exists: 'error' }), 'conflict');
    expect((await done('remote_save', { ...both, if_exists: 'skip' })).headers.skipped).toBe('yes');
    const saved = await done('remote_save', both);
    expect(saved.headers).toMatchObject({ new: '2', replaced: '1', removed: '0', unchanged: '1' });
    expect(saved.body).toContain('.git');
    expect(treeOf(remote_path)).toEqual({ same: '1', changed: 'new', theirs: 'x', a: '/', 'a/new': 'n' });
    expect((await done('remote_save', both)).headers.change).toBeUndefined();
  });

  test('replace removes what the source lacks, lists it on the card, and is undone', async () => {
    const kept = { 'logs/a.log': 'l', '.git/HEAD': 'g', '.gatehouse/backups/0': 'b' };
    const remote_path = site({ ...kept, 'logs/old': 'o', 'gone/file': 'f', toFolder: 'x', 'toFile/in': 'y' });
    const before = treeOf(remote_path);
    const local_path = world.local({ 'toFolder/in': 'z', toFile: 'w' });
    const both = { remote_path, local_path, exclude: ['*.log'] };
    expectRefusal(await call('remote_save', both), 'conflict', 'if_exists: "replace"');

    const setLevel = (level: 'ask_here' | 'client_confirms') =>
      world.app.owner('setAccess', { serverId: world.app.serverId, level, timeLimitMinutes: null });
    await setLevel('ask_here');
    const { card, headers } = await world.app.approving(
      done('remote_save', { ...both, if_exists: 'replace' }),
    );
    await setLevel('client_confirms');
    expect(card.sections.map(({ label, text }) => [label, ...text.split('\n')])).toEqual([
      ['Removed (4)', 'gone/', 'gone/file', 'logs/old', 'toFile/in'],
      ['Replaced (2)', 'toFile', 'toFolder/'],
      ['New (1)', 'toFolder/in'],
    ]);
    expect(
      Object.fromEntries(Object.entries(treeOf(remote_path)).filter(([, what]) => what !== '/')),
    ).toEqual({ ...kept, 'toFolder/in': 'z', toFile: 'w' });
    await done('remote_undo', { change: headers.change });
    expect(treeOf(remote_path)).toEqual(before);
  });

  test('a link that becomes a folder never harms what it led to', async () => {
    const [shared, remote_path] = [site({ logo: 'same' }), site({})];
    symlinkSync(shared, `${remote_path}/assets`);
    const replacing = {
      remote_path,
      local_path: world.local({ 'assets/logo': 'same' }),
      if_exists: 'replace',
    };
    expectRefusal(await call('remote_save', { ...replacing, check: 'false' }), 'check_failed');
    const { change } = (await done('remote_save', replacing)).headers;
    const undone = await done('remote_undo', { change });
    expectRefusal(await call('remote_undo', { change }), 'conflict');
    expect(treeOf(remote_path)).toEqual({ assets: `-> ${shared}` });
    await done('remote_undo', { change: undone.headers.change });
    expect([treeOf(remote_path), treeOf(shared)]).toEqual([
      { assets: '/', 'assets/logo': 'same' },
      { logo: 'same' },
    ]);
  });

  test('takes the modes that are given, and new times on request', async () => {
    const local_path = world.local({ 'a/file': 'x' });
    utimesSync(`${local_path}/a/file`, 1e9, 1e9);
    const remote_path = site({});
    await done('remote_save', {
      remote_path,
      local_path,
      mode: '660',
      dir_mode: '770',
      preserve_times: false,
    });
    expect([modeOf(`${remote_path}/a`), modeOf(`${remote_path}/a/file`)]).toEqual(['770', '660']);
    expect(statSync(`${remote_path}/a/file`).mtimeMs).toBeGreaterThan(1e12);
  });

  test('a full disk that is mounted inside it leaves every file as it was', async () => {
    const remote_path = site({ first: 'old', 'small/keep': '' });
    const { uid, run, inside } = world.server;
    await run(
      `cd ${remote_path}; mount -t tmpfs -o size=64k,uid=${uid} disk small; printf old >small/file; chown ${uid}:${uid} small/file`,
    );
    for (const name of ['small/file', 'small/new']) {
      const local_path = world.local({ first: 'new', [name]: 'x'.repeat(200_000) });
      expectRefusal(await call('remote_save', { remote_path, local_path }), 'file_failed', 'disk is full');
      expect(treeOf(inside(remote_path))).toEqual({ first: 'old', small: '/', 'small/file': 'old' });
    }
  });
});

describe('loading a folder', () => {
  test('merges, replaces, skips or refuses, and leaves out a link that leads away', async () => {
    const remote_path = site({ file: 'new', 'cache/x': '', 'a/b.tmp': '' });
    symlinkSync('/etc', `${remote_path}/away`);
    const local_path = world.local({ file: 'old', mine: 'm' });
    const both = { remote_path, local_path, exclude: ['cache', 'a/*.tmp'] };
    expectRefusal(await call('remote_load', { ...both, if_exists: 'error' }), 'conflict');
    await done('remote_load', { ...both, if_exists: 'skip' });
    expect(textOf(`${local_path}/file`)).toBe('old');
    expect((await done('remote_load', both)).body).toContain('away');
    expect(treeOf(local_path)).toEqual({ file: 'new', mine: 'm', a: '/' });
    await done('remote_load', { ...both, if_exists: 'replace' });
    expect(treeOf(local_path)).toEqual({ file: 'new', a: '/' });
  });

  test('fails whole when a file cannot be read', async () => {
    const remote_path = site({ file: 'x' });
    writeFileSync(`${remote_path}/roots`, 'x', { mode: 0o600 });
    const local = world.local();
    expectRefusal(
      await call('remote_load', { remote_path, local_path: `${local}/copy` }),
      'file_failed',
      'Permission denied',
    );
    expect(treeOf(local)).toEqual({});
  });

  test('saving it back does not undo what changed on the server meanwhile', async () => {
    const both = { remote_path: site({ 'a/file': 'one' }), local_path: world.local() };
    await done('remote_load', both);
    writeFileSync(`${both.remote_path}/a/file`, 'theirs');
    expectRefusal(await call('remote_save', both), 'conflict', 'a/file has changed since you loaded');
  });
});

describe('large transfers', () => {
  test('2,000 files go up and come back', async () => {
    const local_path = world.local(
      Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`${index % 40}/${index}`, `${index}`])),
    );
    const [remote_path, back] = [join(site({}), 'site'), world.local()];
    expect((await done('remote_save', { remote_path, local_path })).headers).toMatchObject({
      new: '2041',
      compression: 'gzip',
    });
    expect((await done('remote_load', { remote_path, local_path: back })).headers.files).toBe('2000');
    expect(treeOf(back)).toEqual(treeOf(local_path));
  });

  test('90 MB go up and come back', async () => {
    const bytes = Buffer.alloc(
      90_000_000,
      Uint8Array.from({ length: 1_000_003 }, (_, index) => index % 251),
    );
    const [remote, local] = [site({}), world.local({ up: bytes })];
    await done('remote_save', { remote_path: `${remote}/big`, local_path: `${local}/up`, wait_s: 60 });
    await done('remote_load', { remote_path: `${remote}/big`, local_path: `${local}/down`, wait_s: 60 });
    expect(hashOf(readFileSync(`${local}/down`))).toBe(hashOf(bytes));
    expect(readdirSync(remote)).toEqual(['big']);
  });
});
