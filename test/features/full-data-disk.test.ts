import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { settingsFile } from '../../main/electron/settings-file.ts';
import { during, remoteFolder, startGatehouse } from '../support/engine.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';
import { eventually, scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/sshd.ts';

test('calls that end on a full data disk are recorded later, and access can still be lowered', async () => {
  const dataFolder = scratchFolder();
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m,mode=700', 'data', dataFolder]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', dataFolder]));
  const server = await during(startServer());
  const desktop = { ...memoryDesktop(), ...settingsFile(dataFolder) };
  const app = await during(startGatehouse({ dataFolder, desktop }));
  const serverId = await app.addServer(server, {}, 'client_confirms');
  const setAutoRehearse = (autoRehearse: boolean) =>
    app.owner('setCommandSettings', { serverId, keptMegabytes: 5000, autoRehearse });
  await setAutoRehearse(true);
  await app.trust(serverId);
  await app.owner('setLetIn', { serverId, on: true });
  const { call, acceptRules } = await app.connect();
  await acceptRules();
  const { path, put } = remoteFolder(server);
  const jobs: string[] = [];
  for (const name of ['one', 'two']) {
    const command = `touch ${name}; until test -e go; do sleep 0.1; done; echo ${name} is over`;
    jobs.push(
      (await call('remote_exec', { command, undo: `rm ${name}`, cwd: path, wait_s: 0 })).headers.job!,
    );
    await eventually(() => expect(existsSync(join(path, name))).toBe(true));
  }

  const filler = join(dataFolder, 'filler');
  expect(() => writeFileSync(filler, Buffer.alloc(9e6))).toThrow('ENOSPC');
  put('go', '');
  await eventually(async () => expect((await app.state()).running).toEqual([]));
  const problems = async () => (await app.state()).problems.join('\n');
  expect(await problems()).toContain("this computer's disk is full");
  expect((await app.owner('readCall', { job: jobs[0]! })).call.status).toBe('done');
  expect((await call('remote_exec', { command: 'touch late', cwd: path })).headers.refused).toBe(
    'app_failed',
  );

  await app.owner('setAccess', { serverId, level: 'look_only', timeLimitMinutes: 60 });
  expect(await problems()).toContain('apply now, but are not saved');
  await expect(app.owner('setAccess', { serverId, level: 'ask_here', timeLimitMinutes: 60 })).rejects.toThrow(
    "This computer's disk is full",
  );
  expect((await app.serverState(serverId)).level).toBe('look_only');
  await setAutoRehearse(false);
  await expect(setAutoRehearse(true)).rejects.toThrow("This computer's disk is full");

  rmSync(filler);
  await eventually(async () => expect(await problems()).toBe(''));
  expect(readFileSync(join(dataFolder, 'settings.json'), 'utf8')).toContain('look_only');
  await app.stop();
  const next = await during(startGatehouse({ dataFolder, desktop }));
  for (const job of jobs) {
    expect(await next.owner('readCall', { job })).toMatchObject({
      call: { status: 'done', exitCode: 0 },
      output: expect.stringContaining('is over'),
    });
  }
  expect(await next.owner('listChanges', { serverId, before: null, limit: 9 })).toMatchObject([
    { state: 'applied' },
    { state: 'applied' },
  ]);
  expect(existsSync(join(path, 'late'))).toBe(false);
});

test('settings that the disk has only part of the room for leave the stored ones whole', async () => {
  const dataFolder = scratchFolder();
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=64k,mode=700', 'data', dataFolder]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', dataFolder]));
  const { saveSettings, loadSettings } = settingsFile(dataFolder);
  const small = { version: 2, servers: [] };
  await saveSettings(small);
  await expect(saveSettings({ ...small, localFolders: ['x'.repeat(100_000)] })).rejects.toThrow('ENOSPC');
  expect([await loadSettings(), await loadSettings('spare')]).toEqual([small, small]);

  // There is room for this once, but not for its spare.
  const larger = { ...small, localFolders: ['x'.repeat(40_000)] };
  await saveSettings(larger);
  expect([await loadSettings(), await loadSettings('spare')]).toEqual([larger, null]);
  expect(readdirSync(dataFolder)).toEqual(['settings.json']);
});
