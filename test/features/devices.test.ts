/** What OpenSSH cannot be made to do, from a small SSH server in this process. */
import { once } from 'node:events';
import { createServer } from 'node:net';
import ssh2, { type Connection } from 'ssh2';
import { expect, onTestFinished, test } from 'vitest';
import { serverForm } from '../../main/contract/settings.ts';
import { during, startGatehouse } from '../support/engine.ts';
import { listen, LOOPBACK } from '../support/loopback.ts';

async function withDevice(serve: (client: Connection, hangUp: () => void) => void) {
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
