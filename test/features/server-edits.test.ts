import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { during, formOf, letIn, remoteFolder, startGatehouse } from '../support/engine.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';
import { startRelay } from '../support/relay.ts';
import { startServer } from '../support/sshd.ts';

const server = await startServer();
afterAll(() => server.stop());
const { password } = server;

/** A desktop whose keychain can come and go. */
function withKeychainSwitch() {
  const real = memoryDesktop();
  const keychain = { isThere: false };
  const guarded =
    <Args extends unknown[], Answer>(work: (...args: Args) => Promise<Answer>) =>
    (...args: Args) =>
      keychain.isThere ? work(...args) : Promise.reject(new Error('No Secret Service'));
  const desktop = {
    ...real,
    getSecret: guarded(real.getSecret),
    setSecret: guarded(real.setSecret),
    deleteSecret: guarded(real.deleteSecret),
  };
  return { desktop, keychain, stored: real.credentials };
}

async function withOneChange() {
  const app = await during(letIn(server));
  const path = remoteFolder(server).put('app.conf', 'workers = 2\n');
  const { headers } = await app.call('remote_edit', { path, old_text: '2', new_text: '8' });
  return { app, path, change: headers.change! };
}

test.each(['testConnection', 'retryKeychain', 'setNamedSecret'] as const)(
  'a keychain that comes late gets the password at %s',
  async (request) => {
    const { desktop, keychain } = withKeychainSwitch();
    const app = await during(startGatehouse({ desktop }));
    const serverId = await app.addServer(server);
    keychain.isThere = true;
    await app.owner(request, { serverId, name: 'DB', value: 'another secret' });
    expect((await app.state()).keychainProblem).toBeNull();
    await app.stop();
    const next = await during(startGatehouse({ desktop }));
    await expect.poll(async () => (await next.serverState(serverId)).held.password).toBe(true);
  },
);

test('a server that is removed while the keychain is away loses its secrets when it is back', async () => {
  const { desktop, keychain, stored } = withKeychainSwitch();
  keychain.isThere = true;
  const app = await during(startGatehouse({ desktop }));
  const serverId = await app.addServer(server);
  keychain.isThere = false;
  await app.owner('removeServer', { serverId });
  keychain.isThere = true;
  expect(stored()).toEqual([password]);
  await app.owner('retryKeychain', {});
  expect(stored()).toEqual([]);
});

test('the secrets of a way to log in go when another is chosen', async () => {
  const { desktop, keychain, stored } = withKeychainSwitch();
  keychain.isThere = true;
  const app = await during(startGatehouse({ desktop }));
  const serverId = await app.addServer(server);
  const pastedKey = readFileSync(server.keyFile, 'utf8');
  await app.owner('saveServer', { serverId, form: formOf(server, { login: 'pasted_key' }), pastedKey });
  expect(stored().join('')).toBe(pastedKey);
  await app.owner('saveServer', { serverId, form: formOf(server), password });
  expect(stored()).toEqual([password]);
});

test('named secrets and undos follow the same machine to another port, and undos no other machine', async () => {
  const { app, path, change } = await withOneChange();
  const { serverId } = app;
  await app.owner('setNamedSecret', { serverId, name: 'DB', value: 'another secret' });
  expect(await app.owner('countServerWork', { serverId })).toEqual({ undoable: 1, detached: 0 });
  const [other, relay] = [await during(startServer()), await during(startRelay(server.port))];

  await app.owner('saveServer', { serverId, form: formOf(other) });
  expect((await app.serverState(serverId)).held).toMatchObject({ password: false, named: ['DB'] });
  await app.owner('saveServer', { serverId, form: formOf(other), password: other.password });
  expect((await app.trust(serverId)).ok).toBe(true);
  expect((await app.owner('undoChange', { change })).ok).toBe(false);

  await app.owner('saveServer', { serverId, form: formOf(server, { port: relay.port }), password });
  await app.trust(serverId);
  expect(await app.owner('undoChange', { change })).toMatchObject({ ok: true });
  expect(readFileSync(path, 'utf8')).toBe('workers = 2\n');

  await app.owner('saveServer', { serverId, form: formOf(server, { user: 'root' }) });
  expect(Object.values(app.desktop.stored.keychain)).not.toContain('another secret');
});

test('a change is undone after the whole history was destroyed', async () => {
  const { app, path, change } = await withOneChange();
  await app.stop();
  writeFileSync(join(app.dataFolder, 'history.sqlite'), Buffer.alloc(8192, 7));
  const next = await during(startGatehouse(app));
  expect(await next.owner('undoChange', { change })).toMatchObject({ ok: true });
  expect(readFileSync(path, 'utf8')).toBe('workers = 2\n');
});
