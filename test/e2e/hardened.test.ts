import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openSsh10Folder } from '../../scripts/setup/openssh.mjs';
import { openWorld } from '../support/app-world.ts';
import { makeAuthority } from '../support/certificates.ts';
import { during, remoteFolder } from '../support/engine.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

// Debian's own ssh comes first, and Gatehouse must pick the newer one.
vi.stubEnv('PATH', `${process.env.PATH}:${join(openSsh10Folder(), 'bin')}`);
const world = await openWorld({
  keyring: false,
  daemon: 'openssh10',
  config: 'KexAlgorithms mlkem768x25519-sha256',
});
const { owner } = world;

/** The assistant looks and edits, and the owner approves and takes it back. */
async function doMainJob(name: string, server: TestServer, reason: string) {
  await owner.sees(
    new RegExp(`Connected as deploy with this computer's own ssh \\(OpenSSH 10\\.\\d+\\), because ${reason}`),
  );
  await world.letIn();
  await owner.sees(/^This computer's own ssh \(OpenSSH/);
  const path = remoteFolder(server).put('app.conf', 'workers = 2\n');
  await owner.approve(world.call('remote_exec', { server: name, command: `sed -i s/2/8/ ${path}` }));
  expect(readFileSync(path, 'utf8')).toBe('workers = 8\n');
  await owner.open('Activity');
  await owner.row('sed -i').click();
  await owner.button('Undo').click();
  await owner.button('Undo now').click();
  await expect.poll(() => readFileSync(path, 'utf8')).toBe('workers = 2\n');
  await owner.open('Connection');
  await owner.door.uncheck();
}

test('a server that accepts only ML-KEM', async () => {
  await owner.addServer('quantum', world.server);
  await doMainJob('quantum', world.server, 'the server accepts only encryption');
});

test('a server that accepts only chacha20', async () => {
  const server = await during(startServer({ config: 'Ciphers chacha20-poly1305@openssh.com' }));
  await owner.addServer('chacha', server);
  await doMainJob('chacha', server, 'the server accepts only encryption');
});

test('a server that accepts only a user certificate', async () => {
  const authority = makeAuthority();
  const server = await during(startServer({ config: authority.onlyCertificates }));
  authority.sign(server.keyFile, server.user);
  await owner.addServer('certified', { ...server, password: undefined });
  await doMainJob('certified', server, 'the key comes with a certificate');
  expect(world.app.pageErrors).toEqual([]);
});
