// The tests wait for real timers, so they run side by side.
import { existsSync } from 'node:fs';
import { expect, test, vi, type TestContext } from 'vitest';
import { killableGatehouse } from '../support/engine-child.ts';
import { letIn } from '../support/engine.ts';
import { expectRefusal, textOf } from '../support/files.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type ServerOptions, type TestServer } from '../support/sshd.ts';

vi.setConfig({ maxConcurrency: 7 });

const [OPEN, SHUT] = ['PasswordAuthentication yes', 'PasswordAuthentication no'];
const reload = (server: TestServer) => `kill -HUP $(cat ${server.pidFile})`;
const guarded = { guard_s: 5, sudo: true };

async function serving({ onTestFinished }: TestContext, options: ServerOptions = {}) {
  const server = await startServer(options);
  onTestFinished(() => server.stop());
  return server;
}

async function opened(context: TestContext, options: ServerOptions = {}) {
  const server = await serving(context, options);
  const app = await letIn(server, {}, 'ask_here');
  context.onTestFinished(app.stop);
  const edit = (new_text: string, more: object = guarded) =>
    app.approving(
      app.call('remote_edit', {
        path: server.configFile,
        old_text: OPEN,
        new_text,
        check: reload(server),
        ...more,
      }),
    );
  const canLogIn = () =>
    eventually(async () =>
      expect(await app.owner('testConnection', { serverId: app.serverId })).toMatchObject({ ok: true }),
    );
  const changes = () => app.owner('listChanges', { serverId: app.serverId, before: null, limit: 9 });
  return { server, app, edit, canLogIn, changes };
}

test.concurrent.for(['password', 'requiretty'] as const)(
  'an edit that breaks the login is reversed, with sudo by %s',
  async (sudo, context) => {
    const { server, edit, canLogIn, changes } = await opened(context, { sudo });
    const before = textOf(server.configFile);
    const result = await edit(SHUT);
    expectRefusal(result, 'check_failed', /A fresh login failed.*put the old content back/);
    expect(textOf(server.configFile)).toBe(before);
    await canLogIn();
    expect(await changes()).toMatchObject([{ state: 'put_back', canUndo: false }]);
  },
);

test.concurrent(
  'a harmless edit is kept, and the card warns only when there is no guard',
  async (context) => {
    const { server, edit } = await opened(context);
    const kept = await edit(`${OPEN}\n# kept`, { ...guarded, guard_s: 60 });
    expect(kept.headers.guard, kept.text).toBe('kept: a fresh login works');
    expect(kept.card.warnings.join()).not.toContain('no guard');
    await eventually(async () => expect((await server.run('ls /root/.gatehouse/guards')).stdout).toBe(''));
    expect(textOf(server.configFile)).toContain('# kept');
    expect((await edit(`${OPEN}\n# bare`, { sudo: true })).card.warnings.join()).toContain('no guard');
  },
);

/** A command that breaks the login, with its undo. */
function breaking(server: TestServer) {
  const swap = (from: string, to: string) =>
    `sed -i 's/${from}/${to}/' ${server.configFile}; ${reload(server)}`;
  return { command: swap(OPEN, SHUT), undo: swap(SHUT, OPEN), ...guarded };
}

test.concurrent('a command that breaks the login is reversed by its undo', async (context) => {
  const { server, app, canLogIn } = await opened(context);
  const result = await app.approving(app.call('remote_exec', breaking(server)));
  expectRefusal(result, 'check_failed', 'has run the undo command');
  await canLogIn();
});

test.concurrent('a command that outlasts its guard is not called reversed', async (context) => {
  const { server, app } = await opened(context);
  const command = 'until [ -e undone ]; do sleep 0.1; done; touch late';
  const result = await app.approving(
    app.call('remote_exec', { command, undo: 'rm -f late; touch undone', cwd: server.home, guard_s: 5 }),
  );
  expect(result.headers.status, result.text).toBe('outcome_unknown');
  expect(existsSync(`${server.home}/late`)).toBe(true);
});

test.concurrent.for(['remote_edit', 'remote_exec'])(
  'the server reverses %s by itself when the engine is killed',
  async (tool, context) => {
    const server = await serving(context);
    const app = await killableGatehouse(server);
    context.onTestFinished(app.stop);
    const engine = await app.start();
    const edit = {
      path: server.configFile,
      old_text: OPEN,
      new_text: SHUT,
      check: reload(server),
      ...guarded,
    };
    const calling = app.call(tool, tool === 'remote_edit' ? edit : breaking(server));
    await eventually(() => expect(server.log()).toMatch(/SIGHUP[^]*Connection from/));
    await engine.kill();
    expect((await calling).isError).toBe(true);
    expect(textOf(server.configFile)).toContain(SHUT);

    await eventually(() => expect(server.log().match(/SIGHUP|Server listening/g)).toHaveLength(5));
    expect(textOf(server.configFile)).toContain(OPEN);
    await (await letIn(server)).stop();
  },
);
