import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { agentSockets } from '../../main/engine/platform/transport/ssh2/keys/agent-sockets.ts';
import { agentAttempts, findAgent } from '../../main/engine/platform/transport/ssh2/keys/agent.ts';
import { publicKeyOf } from '../../main/engine/platform/transport/ssh2/keys/index.ts';
import { firstLine } from '../support/child.ts';
import { authorise, logIn } from '../support/key-login.ts';
import { scratchFolder } from '../support/scratch.ts';
import { makeKey } from '../support/sshd-keys.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

const folder = scratchFolder();
const full = join(folder, 'full');
const empty = join(folder, 'empty');
const TYPES = [...Array(5).fill('ed25519'), 'rsa', 'ecdsa', 'ed25519'];
const keyFile = (index: number) => join(folder, `key${index}`);
const blob = (index: number) => publicKeyOf(readFileSync(keyFile(index)));
const agents: ChildProcess[] = [];
let server: TestServer;

beforeAll(async () => {
  server = await startServer({ config: 'MaxAuthTries 3' });
  for (const socket of [full, empty]) {
    const agent = spawn('ssh-agent', ['-D', '-a', socket]);
    agents.push(agent);
    await firstLine(agent, 'ssh-agent');
  }
  const lines = TYPES.map((type, index) => makeKey(keyFile(index), type));
  for (const line of lines.slice(5)) authorise(server, line);
  // ssh-add loads this certificate beside its key.
  execFileSync('ssh-keygen', ['-q', '-s', keyFile(1), '-I', 'ann', `${keyFile(0)}.pub`]);
  const env = { PATH: process.env.PATH, HOME: folder, SSH_AUTH_SOCK: full };
  execFileSync('ssh-add', ['-q', ...TYPES.map((_, index) => keyFile(index))], { env });
});
afterAll(async () => {
  for (const agent of agents) agent.kill();
  await server.stop();
});

describe('an agent with eight keys, and a server that allows three tries', () => {
  async function logInWith(socket: string, preferred: Buffer | undefined, only: boolean) {
    const attempts = await agentAttempts(socket, preferred, only);
    await logIn(
      server,
      attempts.map((agent) => ({ type: 'agent', username: server.user, agent })),
    );
  }

  test('fails when no key is preferred', async () => {
    await expect(logInWith(full, undefined, false)).rejects.toThrow('Too many authentication failures');
  });

  test.each([5, 6, 7])('logs in when key %i is preferred', async (index) => {
    await expect(logInWith(full, blob(index), false)).resolves.toBeUndefined();
  });

  test('offers the others after the preferred key, unless it is to be the only one', async () => {
    async function offered(only: boolean) {
      const attempts = [...(await agentAttempts(full, blob(3), only))];
      const keys = await Promise.all(attempts.map((agent) => promisify(agent.getIdentities).call(agent)));
      return keys.flat().map((key) => key.getPublicSSH());
    }
    expect(await offered(false)).toEqual([3, 0, 1, 2, 4, 5, 6, 7].map(blob));
    expect(await offered(true)).toEqual([blob(3)]);
    await expect(logInWith(full, blob(3), true)).rejects.toThrow('All configured authentication methods');
  });

  test('leaves tries for a password that has to follow the key', async () => {
    const strict = await startServer({
      config: ['MaxAuthTries 3', 'AuthenticationMethods publickey,password'],
    });
    onTestFinished(() => strict.stop());
    authorise(strict, makeKey(keyFile(0), 'ed25519'));
    const attempts = await agentAttempts(full, blob(7), false);
    function* methods() {
      for (const agent of attempts) yield { type: 'agent', username: strict.user, agent };
      yield { type: 'password', username: strict.user, password: strict.password };
    }
    await expect(logIn(strict, methods())).resolves.toBeUndefined();
  });

  test('says why there is no key to offer', async () => {
    const certificate = publicKeyOf(readFileSync(`${keyFile(0)}-cert.pub`));
    await expect(logInWith(full, certificate, true)).rejects.toMatchObject({ kind: 'certificate' });
    await expect(logInWith(empty, blob(7), true)).rejects.toThrow('does not hold the key chosen');
    await expect(logInWith(empty, undefined, false)).rejects.toThrow('holds no key');
    await expect(logInWith(join(folder, 'gone'), undefined, false)).rejects.toThrow('does not answer');
  });
});

describe('finding the agent', () => {
  const find = (search) => findAgent({ configured: '', env: {}, home: folder, platform: 'linux', ...search });
  function homeWith(name: string) {
    const home = scratchFolder();
    mkdirSync(dirname(join(home, name)), { recursive: true });
    symlinkSync(full, join(home, name));
    return home;
  }

  test('takes the configured one, and no other in its place', async () => {
    const env = { SSH_AUTH_SOCK: full, MINE: empty, HERE: folder };
    for (const configured of [empty, '~/empty', '"~/empty"', '$MINE', '${HERE}/empty']) {
      expect(await find({ configured, env })).toBe(empty);
    }
    for (const configured of ['none', '~/gone', '$UNSET', '${UNSET}/x']) {
      expect(await find({ configured, env })).toBeUndefined();
    }
    for (const configured of ['', 'SSH_AUTH_SOCK']) expect(await find({ configured, env })).toBe(full);
  });

  test.each([
    ['linux', '.1password/agent.sock'],
    ['linux', 'run/gcr/ssh'],
    ['linux', 'run/keyring/ssh'],
    ['linux', 'run/ssh-agent.socket'],
    ['linux', 'run/openssh_agent'],
    ['linux', 'run/gnupg/S.gpg-agent.ssh'],
    ['darwin', '.gnupg/S.gpg-agent.ssh'],
    ['darwin', 'Library/Group Containers/2BUA8C4S2C.com.1password/t/agent.sock'],
  ])("without the shell's environment on %s, finds %s", async (platform, name) => {
    const home = homeWith(name);
    const env = { XDG_RUNTIME_DIR: join(home, 'run'), PATH: home };
    expect(await find({ home, env, platform })).toBe(join(home, name));
  });

  test('passes over a dead or empty agent for one with keys', async () => {
    const home = homeWith('.1password/agent.sock');
    for (const SSH_AUTH_SOCK of [empty, keyFile(0)]) {
      expect(await find({ home, env: { SSH_AUTH_SOCK } })).toBe(join(home, '.1password/agent.sock'));
    }
    expect(await find({ env: { SSH_AUTH_SOCK: empty } })).toBe(empty);
    expect(await find({})).toBeUndefined();
  });

  test('asks launchctl for macOS', async () => {
    const script = `#!/bin/sh\n[ "$*" = "getenv SSH_AUTH_SOCK" ] && echo ${full}\n`;
    writeFileSync(join(folder, 'launchctl'), script, { mode: 0o755 });
    expect(await find({ platform: 'darwin', env: { PATH: folder } })).toBe(full);
  });

  test("looks at OpenSSH's pipe for Windows", async () => {
    const places = await agentSockets({ configured: '', env: {}, home: 'C:\\Users\\ann', platform: 'win32' });
    expect(places).toEqual(['\\\\.\\pipe\\openssh-ssh-agent']);
  });
});
