import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { LINK_FILE } from '../../main/contract/link.ts';
import { during, startGatehouse } from '../support/engine.ts';
import { bridgeEnv } from '../support/http-bridge.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/sshd.ts';

const doctor = (dataFolder) =>
  new Promise((resolve) => {
    const env = bridgeEnv(dataFolder);
    execFile(inject('nodePath'), [inject('bridgePath'), 'doctor'], { env }, (error, text) =>
      resolve({ code: error?.code ?? 0, text }),
    );
  });
const breaks = (pattern) => ({ code: 1, text: expect.stringMatching(pattern) });

test('without an app, the doctor says where it looked and makes nothing there', async () => {
  const folder = scratchFolder();
  expect(await doctor(folder)).toEqual(breaks(`BROKEN +app .*${folder}.*\n +Open Gatehouse`));
  expect(readdirSync(folder)).toEqual([]);
});

test('the doctor names each broken link until the chain is whole, and leaves no trace', async () => {
  const [app, server] = await Promise.all([during(startGatehouse()), during(startServer())]);
  const serverId = await app.addServer(server);
  app.engine.setWindowOpen(false);
  expect(await doctor(app.dataFolder)).toEqual(breaks(/Open the window.*breaks at: window/s));
  app.engine.setWindowOpen(true);
  expect(await doctor(app.dataFolder)).toEqual(
    breaks(/none is connected.*Let the assistant in.*at: access/s),
  );
  await app.owner('setLetIn', { serverId, on: true });
  await app.owner('testConnection', { serverId });
  expect(await doctor(app.dataFolder)).toEqual(breaks(/shop: its host key.*Trust this key.*at: server/s));
  await Promise.all([app.trust(serverId), app.connect()]);

  const events = [];
  app.engine.subscribe(({ event }) => events.push(event));
  const { code, text } = await doctor(app.dataFolder);
  expect(text).toMatch(/connected: Claude Code\n.*let in: shop.*No link is broken/s);
  expect(code).toBe(0);
  expect(text).not.toContain(JSON.parse(readFileSync(join(app.dataFolder, LINK_FILE), 'utf8')).token);
  // Events are gathered, so any that the doctor caused would come with this one.
  await app.owner('setLetIn', { serverId, on: false });
  await expect.poll(() => [...new Set(events)]).toEqual(['state']);
});
