import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { THIS_COMPUTER } from '../../main/contract/settings.ts';
import { Calls } from '../../main/engine/platform/store/calls.ts';
import { during, startGatehouse } from '../support/engine.ts';
import { seedHistory } from '../support/history-seed.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';
import { scratchFolder } from '../support/scratch.ts';

/** A sealed history of 100 calls over 100 days, with the app closed. */
async function sealed() {
  const dataFolder = scratchFolder();
  const file = join(dataFolder, 'history.sqlite');
  const real = memoryDesktop();
  const keychain = { reads: true, writes: true, written: 0 };
  const locked = () => Promise.reject(new Error('Locked'));
  const desktop = {
    ...real,
    getSecret: (item: string) => (keychain.reads ? real.getSecret(item) : locked()),
    setSecret: (item: string, value: string) =>
      keychain.writes ? (keychain.written++, real.setSecret(item, value)) : locked(),
  };
  async function start() {
    const app = await during(startGatehouse({ dataFolder, desktop }));
    const nothing = {
      serverId: THIS_COMPUTER,
      path: '/',
      localPath: join(dataFolder, 'absent'),
      sudo: false,
    };
    return {
      ...app,
      call: () => app.owner('upload', nothing),
      keep: async (historyDays: number) =>
        app.owner('savePreferences', { ...(await app.state()).preferences, historyDays }),
    };
  }
  async function verify() {
    const app = await start();
    const { verdict, summary, findings, notChecked } = await app.owner('verifyHistory', {});
    await app.stop();
    return `${verdict}: ${[summary, ...findings, ...notChecked].join(' ')}`;
  }
  function inFile<Result>(work: (database: DatabaseSync) => Result) {
    const database = new DatabaseSync(file);
    try {
      return work(database);
    } finally {
      database.close();
    }
  }
  seedHistory(dataFolder, 100, [THIS_COMPUTER], 100);
  expect(await verify()).toMatch(/^intact.* 100 calls match.* 100 calls were sealed late/);
  const sql = (text: string) => inFile((database) => database.exec(text));
  return { file, real, keychain, start, verify, inFile, sql };
}

test.each([
  [
    "UPDATE calls SET record = json_set(record, '$.approvedBy', 'client') WHERE id = 40",
    'differs from its seal: j40',
  ],
  ["UPDATE call_texts SET output = 'fine' WHERE id = 41", 'differs from its seal: j41'],
  ["INSERT INTO long_outputs VALUES (42, 'fine')", 'differs from its seal: j42'],
  ['DELETE FROM calls WHERE id IN (1, 50, 100)', '3 calls are gone: j1, j50, j100'],
  ['DELETE FROM calls WHERE id = 1; DELETE FROM seals WHERE call = 1', 'lacks 1 seal'],
  ['DELETE FROM calls WHERE id > 98; DELETE FROM seals WHERE call > 98', 'lacks 2 seals'],
  ['DELETE FROM calls WHERE id = 7; UPDATE seals SET started_at = 0 WHERE call = 7', 'no valid seal: j7'],
  ['UPDATE calls SET started_at = 1 WHERE id = 90', '1 call is gone: j90'],
  [
    'INSERT INTO calls SELECT 0, server_id, started_at, 0, record, NULL FROM calls WHERE id = 9',
    'no valid seal: j0',
  ],
  ['DELETE FROM seals; DELETE FROM seal_state', 'no longer the one that Gatehouse had sealed'],
])('it shows, also after later calls: %s', async (change, finding) => {
  const { sql, start, verify } = await sealed();
  sql(change);
  const app = await start();
  await app.call();
  await app.stop();
  expect(await verify()).toMatch(new RegExp(`^altered.*${finding}`));
});

test('an older copy of the file shows, until the owner clears the history', async () => {
  const { file, start, verify } = await sealed();
  cpSync(file, `${file}.copy`);
  const app = await start();
  await app.call();
  await app.stop();
  cpSync(`${file}.copy`, file);
  expect(await verify()).toMatch(/^altered.*100 calls match.*newest sealed calls were gone/);
  const next = await start();
  await next.owner('clearHistory', {});
  await next.call();
  await next.stop();
  expect(await verify()).toMatch(/^intact.* 1 call matches.*You cleared the history/);
});

test('pruning takes the seals along, and the oldest call that is left is still missed', async () => {
  const { start, verify, inFile, sql } = await sealed();
  const app = await start();
  await app.keep(50);
  await app.stop();
  expect(await verify()).toMatch(/^intact.* 49 calls match.*removed by your limits/);
  expect(inFile((database) => database.prepare('SELECT id FROM seals').all())).toHaveLength(49);
  sql('DELETE FROM calls WHERE id = 52');
  expect(await verify()).toMatch(/^altered.*gone: j52/);
});

test('what Gatehouse writes after the end of a call, or settles after a crash, is no tampering', async () => {
  const { start, verify, inFile } = await sealed();
  inFile((database) => {
    const calls = new Calls(database);
    const { record } = calls.find('j5')!;
    calls.setLeftover('j5', null);
    calls.dismissLockOut('j5');
    calls.save('j5', { ...record, summary: 'late' }, calls.texts('j5'));
    calls.keepLongOutput('j5', 'late');
    calls.add({ ...record, startedAt: Date.now(), endedAt: null });
  });
  await (await start()).stop();
  expect(await verify()).toMatch(/^intact.* 101 calls match/);
});

test('a call writes nothing to the keychain, and seals that the keychain never heard of still count', async () => {
  const { keychain, start, verify } = await sealed();
  const app = await start();
  const { written } = keychain;
  await app.call();
  expect(keychain.written).toBe(written);
  keychain.writes = false;
  await app.stop();
  keychain.writes = true;
  expect(await verify()).toMatch(/^intact.* 101 calls match.* 100 calls were sealed late/);
});

test('a locked keychain checks nothing, and pruning without it is not called tampering', async () => {
  const { keychain, start, verify } = await sealed();
  keychain.reads = keychain.writes = false;
  const app = await start();
  await app.call();
  await app.keep(50);
  await app.stop();
  expect(await verify()).toMatch(/^unconfirmed: Nothing was checked.*Locked/);
  keychain.reads = keychain.writes = true;
  expect(await verify()).toMatch(/^unconfirmed.* 50 calls match.* 51 calls are gone.*cannot be confirmed/);
  const next = await start();
  await next.keep(40);
  await next.stop();
  expect(await verify()).toMatch(/^intact/);
});

test('a lost key and a damaged file cannot be confirmed', async () => {
  const { file, real, verify, inFile } = await sealed();
  const sql = "SELECT max(pageno) AS page FROM dbstat WHERE name = 'calls' AND pagetype = 'leaf'";
  const end = 4096 * Number(inFile((database) => database.prepare(sql).get()?.page));
  writeFileSync(file, readFileSync(file).fill(7, end - 4096, end));
  expect(await verify()).toMatch(/^unconfirmed.* 9\d calls match.*rescued from a damaged file.*gone/);
  real.stored.keychain = {};
  expect(await verify()).toMatch(/^unconfirmed.*had no key for this history/);
  rmSync(file);
  expect(await verify()).toMatch(/^altered.*Deleting its file/);
});
