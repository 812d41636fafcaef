import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, vi } from 'vitest';
import { formOf, letIn, passwordAttempts, remoteFolder, startGatehouse } from '../support/engine.ts';
import { freePort } from '../support/loopback.ts';
import { startRelay } from '../support/relay.ts';
import { sideBySide as test, type During } from '../support/side-by-side.ts';
import { startServer, type ServerOptions } from '../support/sshd.ts';

vi.setConfig({ maxConcurrency: 2 });

async function throughRelay(during: During) {
  const server = await during(startServer());
  const relay = await during(startRelay(server.port));
  return { server, relay, app: await during(letIn(server, { port: relay.port })) };
}

describe('connections', () => {
  test('one connection serves call after call, and stderr is never lost', async ({ during, expect }) => {
    const { relay, app } = await throughRelay(during);
    const before = relay.connections;
    for (let call = 0; call < 200; call++) {
      expect(await app.exec('echo why >&2; exit 1')).toMatchObject({
        headers: { exit_code: '1' },
        body: '--- stderr ---\nwhy\n',
      });
    }
    expect(relay.connections).toBe(before);
  });

  test('a cut in the middle of a command is an unknown outcome, and no rerun', async ({ during, expect }) => {
    const { server, relay, app } = await throughRelay(during);
    const trace = `${remoteFolder(server).path}/trace`;
    const call = app.exec(`echo ran >> ${trace}; sleep 20`, { retry: { attempts: 3, backoff_s: 0 } });
    await expect.poll(() => existsSync(trace)).toBe(true);
    relay.cut();
    const { headers, isError } = await call;
    expect([headers.status, headers.exit_code, isError]).toEqual(['outcome_unknown', undefined, true]);
    expect((await app.exec('echo back')).body).toBe('back\n');
    expect(readFileSync(trace, 'utf8')).toBe('ran\n');
  });

  test('a frozen link is given up, and the next call connects afresh', async ({ during, expect }) => {
    const { relay, app } = await throughRelay(during);
    relay.freeze();
    expect((await app.exec('./never', { timeout_s: 1 })).headers.status).toBe('outcome_unknown');
    expect((await app.exec('echo back')).body).toBe('back\n');
  });

  test('a cut or silent handshake fails one call only', async ({ during, expect }) => {
    const { relay, app } = await throughRelay(during);
    const disconnect = async () => {
      relay.cut();
      await expect.poll(async () => (await app.serverState(app.serverId)).connection.state).toBe('idle');
    };
    await disconnect();
    relay.cutNextHandshake();
    expect((await app.exec('true')).headers.refused).toBe('ssh_failed');
    expect((await app.exec('true')).headers.exit_code).toBe('0');
    await disconnect();
    relay.freezeAll();
    expect((await app.exec('true', { timeout_s: 1 })).text).toMatch(/ssh_failed[^]*did not answer/);
  });

  test.for([[[]], [['MaxSessions 2']], [['MaxSessions 1']]])(
    '30 calls at once all succeed with %j',
    async ([config], { during, expect }) => {
      const app = await during(letIn(await during(startServer({ config }))));
      const results = await Promise.all(
        Array.from({ length: 30 }, (_, index) => app.exec(`sleep 0.1; echo ${index}`)),
      );
      expect(results.map((result) => result.body)).toEqual(results.map((_, index) => `${index}\n`));
    },
  );

  test('a wrong password is tried once, until the owner acts', async ({ during, expect }) => {
    const server = await during(startServer());
    const app = await during(letIn(server));
    const before = passwordAttempts(server);
    await app.owner('saveServer', { serverId: app.serverId, form: formOf(server), password: 'not-the-one' });
    for (const result of [
      ...(await Promise.all([app.exec('true'), app.exec('id')])),
      await app.exec('true'),
    ]) {
      expect(result.text).toMatch(/ssh_failed[^]*did not accept the password/);
    }
    expect(passwordAttempts(server)).toBe(before + 1);
    await app.owner('saveServer', {
      serverId: app.serverId,
      form: formOf(server),
      password: server.password,
    });
    expect((await app.exec('true')).headers.exit_code).toBe('0');
  });

  test('a closed port, and an account with no shell, are named as such', async ({ during, expect }) => {
    const server = await during(startServer());
    const app = await during(startGatehouse());
    const closed = await app.addServer(server, { name: 'closed', port: await freePort() });
    expect((await app.trust(closed)).message).toContain('nothing listens');
    await server.run('usermod -s /usr/sbin/nologin deploy');
    expect((await app.trust(await app.addServer(server))).message).toMatch(/no POSIX shell[^]*not available/);
  });

  test('a key file logs in however it was saved, and each mistake has its own message', async ({
    during,
    expect,
  }) => {
    const server = await during(startServer());
    const app = await during(startGatehouse());
    const keyFile = join(app.homeFolder, 'key');
    writeFileSync(keyFile, `\ufeff${readFileSync(server.keyFile, 'utf8').replaceAll('\n', '\r\n  ')}`);
    const form = formOf(server, { login: 'key', keyFile: '~/key' });
    const serverId = await app.addServer(server, form);
    expect((await app.trust(serverId)).ok).toBe(true);

    const tryWith = async (passphrase: string) => {
      await app.owner('saveServer', { serverId, form, passphrase });
      return (await app.owner('testConnection', { serverId })).message;
    };
    rmSync(keyFile);
    expect(await tryWith('')).toContain('does not exist');
    writeFileSync(keyFile, readFileSync(server.keyFile), { mode: 0o600 });
    const publicKey = execFileSync('ssh-keygen', ['-y', '-f', keyFile]);
    execFileSync('ssh-keygen', ['-q', '-p', '-a', '1', '-N', 'open sesame', '-f', keyFile]);
    expect(await tryWith('')).toMatch(/locked with a passphrase/);
    expect(await tryWith('shut sesame')).toMatch(/passphrase does not unlock/);
    expect(await tryWith('open sesame')).toContain('Connected');
    writeFileSync(keyFile, publicKey);
    expect(await tryWith('')).toContain('public half');
  });
});

describe('host keys', () => {
  async function unpinned(during: During, options?: ServerOptions) {
    const server = await during(startServer(options));
    const app = await during(startGatehouse());
    const serverId = await app.addServer(server);
    const assistant = await app.connect();
    const name = `[${server.address}]:${server.port}`;
    const attempt = async () => {
      await app.owner('setLetIn', { serverId, on: false });
      await app.owner('setLetIn', { serverId, on: true });
      await assistant.acceptRules();
      const { headers } = await assistant.call('remote_inspect', { command: 'true' });
      return headers.refused ?? headers.status;
    };
    return { server, app, serverId, name, attempt, pinFile: join(app.dataFolder, 'known_hosts') };
  }

  test('a new key waits for the owner, and a changed one gets no credential', async ({ during, expect }) => {
    const { server, app, serverId, name, attempt, pinFile } = await unpinned(during);
    expect(await attempt()).toBe('host_key_unknown');
    expect(passwordAttempts(server)).toBe(0);
    await expect(app.owner('trustHostKey', { serverId, fingerprint: 'SHA256:other' })).rejects.toThrow(
      'no longer shows',
    );
    const first = (await app.serverState(serverId)).hostKeyQuestion!.presented;
    await app.trust(serverId);
    expect(execFileSync('ssh-keygen', ['-l', '-F', name, '-f', pinFile]).toString()).toContain(
      first.fingerprint,
    );
    expect(await attempt()).toBe('done');

    await server.restart({ newHostKey: true });
    const before = passwordAttempts(server);
    expect(await attempt()).toBe('host_key_changed');
    expect((await app.serverState(serverId)).hostKeyQuestion!.pinned).toEqual([first]);
    writeFileSync(pinFile, '');
    expect(await attempt()).toBe('host_key_unknown');
    expect(passwordAttempts(server)).toBe(before);
    await app.trust(serverId);
    expect(await attempt()).toBe('done');
  });

  test("the owner's own known_hosts vouches, and is not written to", async ({ during, expect }) => {
    const { server, app, name, attempt, pinFile } = await unpinned(during);
    const own = join(app.homeFolder, '.ssh', 'known_hosts');
    mkdirSync(join(app.homeFolder, '.ssh'));
    writeFileSync(own, `# mine\r\n${name} ${server.hostKeys[0]}\r\n`);
    execFileSync('ssh-keygen', ['-H', '-f', own], { stdio: 'ignore' });
    const hashed = readFileSync(own);
    expect(await attempt()).toBe('done');
    expect(readFileSync(pinFile, 'utf8')).toContain(server.hostKeys[0]);
    expect(readFileSync(own)).toEqual(hashed);
  });

  test('the pinned type is asked for, and another type is never a first use', async ({ during, expect }) => {
    const { server, name, attempt, pinFile } = await unpinned(during, { hostKeyTypes: ['ed25519', 'rsa'] });
    writeFileSync(pinFile, `${name} ${server.hostKeys.find((key) => key.startsWith('ssh-rsa'))}\n`);
    expect(await attempt()).toBe('done');
    await server.restart({ hostKeyTypes: ['ed25519'] });
    expect(await attempt()).toBe('host_key_changed');
  });

  test('a revoked key, an authority and an unreadable file all keep the credential back', async ({
    during,
    expect,
  }) => {
    const { server, app, serverId, name, attempt, pinFile } = await unpinned(during);
    const [key] = server.hostKeys;
    writeFileSync(pinFile, `${name} ${key}\n@revoked * ${key}\n`);
    expect(await attempt()).toBe('host_key_changed');
    expect((await app.serverState(serverId)).hostKeyQuestion).toBeNull();
    writeFileSync(pinFile, `@cert-authority * ${key}\n`);
    expect(await attempt()).toBe('host_key_unknown');
    rmSync(pinFile);
    mkdirSync(pinFile);
    expect(await attempt()).toBe('host_key_unknown');
    expect(passwordAttempts(server)).toBe(0);
  });
});
