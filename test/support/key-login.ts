import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import ssh2, { type AnyAuthMethod } from 'ssh2';
import type { TestServer } from './sshd.ts';

export function authorise(server: TestServer, publicLine: string) {
  appendFileSync(join(server.home, '.ssh/authorized_keys'), `${publicLine.trim()}\n`);
}

/** Resolves once the server has accepted the login, and rejects with ssh2's first error. */
export function logIn(server: TestServer, methods: Iterable<AnyAuthMethod>): Promise<void> {
  const rest = methods[Symbol.iterator]();
  const authHandler = () => rest.next().value ?? false;
  const client = new ssh2.Client();
  return new Promise<void>((resolve, reject) => {
    client.on('ready', resolve).on('error', reject);
    client.connect({ host: server.address, port: server.port, username: server.user, authHandler });
    client.setNoDelay();
  }).finally(() => client.end());
}
