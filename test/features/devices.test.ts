/** What OpenSSH cannot be made to do, from a small SSH server in this process. */
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import ssh2, { type Connection } from 'ssh2';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serverForm } from '../../main/contract/settings.ts';
import { during, startGatehouse } from '../support/engine.ts';
import { listen, LOOPBACK } from '../support/loopback.ts';
import { scratchFolder } from '../support/scratch.ts';

async function withDevice(serve: (client: Connection, hangUp: () => void) => void, sshClient?: string) {
  const hostKeys = [ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }).private];
  const listener = createServer((socket) => {
    const device = new ssh2.Server({ hostKeys }, (client) => {
      serve(
        client.on('error', () => undefined),
        () => socket.destroy(),
      );
    });
    // What is written in one turn arrives in one piece.
    socket.prependListener('data', () => {
      socket.cork();
      setImmediate(() => socket.uncork());
    });
    device.injectSocket(socket);
  });
  const port = await listen(listener);
  onTestFinished(async () => void (await once(listener.close(), 'close')));
  const app = await during(startGatehouse());
  const { serverId } = await app.owner('saveServer', {
    serverId: null,
    form: serverForm.parse({
      name: 'router',
      address: LOOPBACK,
      port,
      user: 'admin',
      login: 'password',
      keyFile: '',
      encoding: 'utf-8',
      sshClient,
    }),
    password: 'the stored one',
  });
  return { ...app, serverId };
}

test('a plain command keeps an exit code that comes at once, and is not repeated after a hang-up', async () => {
  let reboots = 0;
  const app = await withDevice((client, hangUp) => {
    client.on('authentication', (attempt) => attempt.accept());
    client.on('session', (accept) => {
      accept().on('exec', (start, _refuse, { command }) => {
        if (command === 'restart now') {
          reboots++;
          hangUp();
          return;
        }
        const channel = start();
        if (command === 'exec sh') {
          channel.once('data', () => {
            channel.write('bad command name\n');
            channel.exit(1);
            channel.end();
          });
          return;
        }
        channel.exit(3);
        channel.end();
      });
    });
  });
  expect((await app.trust(app.serverId)).found?.posix).toBe(false);
  await app.owner('setLetIn', { serverId: app.serverId, on: true });
  const assistant = await app.connect();
  await assistant.acceptRules();
  const exec = (command: string) => app.approving(assistant.call('remote_exec', { command }));
  expect((await exec('show nothing')).headers.exit_code).toBe('3');
  expect((await exec('restart now')).headers.status).toBe('outcome_unknown');
  expect(reboots).toBe(1);
});

test.each(['', 'off'])(
  "a plain command whose ssh ends has no known outcome, with sharing '%s'",
  async (sharing) => {
    vi.stubEnv('GATEHOUSE_SSH_SHARING', sharing);
    onTestFinished(() => void vi.unstubAllEnvs());
    const pidFile = join(scratchFolder(), 'pid');
    writeFileSync(`${pidFile}.sh`, `#!/bin/sh\necho $$ > ${pidFile}; exec ssh "$@"\n`, { mode: 0o755 });
    vi.stubEnv('GATEHOUSE_SSH', `${pidFile}.sh`);
    const app = await withDevice((client) => {
      client.on('authentication', (attempt) => attempt.accept());
      client.on('session', (accept) => {
        accept().on('exec', (start, _refuse, { command }) => {
          const channel = start();
          const [, signal] = /^await (SIG\w+)/.exec(command) ?? [];
          const end = () => {
            channel.write('bad command name\n');
            channel.exit(255);
            channel.end();
          };
          if (command.startsWith('exec sh')) channel.once('data', end);
          else if (!signal) end();
          else if (signal !== 'SIGNONE')
            channel.resume().on('end', () => process.kill(Number(readFileSync(pidFile, 'utf8')), signal));
        });
      });
    }, 'system');
    await app.trust(app.serverId);
    await app.owner('setLetIn', { serverId: app.serverId, on: true });
    const assistant = await app.connect();
    await assistant.acceptRules();
    const exec = async (command: string) =>
      (await app.approving(assistant.call('remote_exec', { command }))).headers;
    expect(await exec('show nothing')).toMatchObject({ status: 'done', exit_code: '255' });
    // While this one runs, the server counts as connected.
    await app.approving(assistant.call('remote_exec', { command: 'await SIGNONE', wait_s: 2 }));
    for (const signal of ['SIGKILL', 'SIGTERM'])
      expect((await exec(`await ${signal}`)).status).toBe('outcome_unknown');
  },
);

test('a device that hangs up on a password is not sent it with every call', async () => {
  let attempts = 0;
  const app = await withDevice((client, hangUp) => {
    client.on('authentication', (attempt) => {
      if (attempt.method !== 'password') attempt.reject(['password']);
      else if (++attempts) hangUp();
    });
  });
  expect((await app.trust(app.serverId)).failed).toBe('login');
  await app.owner('setLetIn', { serverId: app.serverId, on: true });
  const assistant = await app.connect();
  await assistant.acceptRules();
  for (const command of ['id', 'pwd'])
    expect((await assistant.call('remote_inspect', { command })).headers.refused).toBe('ssh_failed');
  // The test and the switch are one act of the owner each.
  expect(attempts).toBe(2);
});

test.each(['TOTP password:', '2FA password:', 'Authenticator password:'])(
  'the stored password is no answer to "%s"',
  async (label) => {
    const answers: string[] = [];
    const app = await withDevice((client) => {
      client.on('authentication', (attempt) => {
        const refuse = () => attempt.reject(['keyboard-interactive']);
        if (attempt.method !== 'keyboard-interactive') refuse();
        else attempt.prompt([{ prompt: label, echo: false }], (given) => (answers.push(...given), refuse()));
      });
    });
    const tested = app.trust(app.serverId);
    await app.owner('answerPrompt', { id: (await app.nextPrompt()).id, value: '123456', remember: false });
    await tested;
    expect(answers).toEqual(['123456']);
  },
);
