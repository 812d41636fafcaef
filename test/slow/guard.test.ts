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

const syntaxOnly = (server: TestServer) => ({ ...guarded, check: `sshd -t -f ${server.configFile}` });

test.concurrent('settings that sshd has not read are loaded before they count as tested', async (context) => {
  const { server, edit, canLogIn } = await opened(context);
  const kept = await edit(`${OPEN}\nMaxAuthTries 5`, { ...syntaxOnly(server), guard_s: 60 });
  expect(kept.headers.guard, kept.text).toBe('kept: a fresh login works');
  expect(kept.card.effects.join()).toContain('reloads the SSH service');
  expect(server.log()).toContain('SIGHUP');

  const before = textOf(server.configFile);
  const locked = await edit(SHUT, { ...syntaxOnly(server), guard_s: 10 });
  expectRefusal(locked, 'check_failed', /A fresh login failed.*put the old content back/);
  expect(textOf(server.configFile)).toBe(before);
  await canLogIn();
});

test.concurrent(
  'a file that is included in quotes, and by another included file, is loaded too',
  async (context) => {
    const { server, app, canLogIn } = await opened(context, { config: 'Include "/etc/ssh/first/*.conf"' });
    await server.run(`mkdir /etc/ssh/first /etc/ssh/second
echo 'Include second/*.conf' >/etc/ssh/first/a.conf; touch -d yesterday /etc/ssh/first/a.conf`);
    const saving = { remote_path: '/etc/ssh/second/b.conf', content: `${SHUT}\n`, ...guarded, guard_s: 10 };
    expectRefusal(
      await app.approving(app.call('remote_save', saving)),
      'check_failed',
      'A fresh login failed',
    );
    await canLogIn();
  },
);

test.concurrent('settings that sshd would die of are reversed without being loaded', async (context) => {
  const { server, edit, canLogIn } = await opened(context);
  const result = await edit('NoSuchSetting yes', { ...guarded, guard_s: 60, check: undefined });
  expectRefusal(result, 'check_failed', /would not load.*NoSuchSetting/);
  expect(textOf(server.configFile)).toContain(OPEN);
  expect(server.log()).not.toContain('SIGHUP');
  await canLogIn();
});

test.concurrent("the guard does not load somebody else's waiting edit", async (context) => {
  const { server, edit } = await opened(context);
  await server.run(`echo 'DenyUsers deploy' >>${server.configFile}`);
  const result = await edit(`${OPEN}\n# mine`, { ...syntaxOnly(server), guard_s: 60 });
  expectRefusal(result, 'check_failed', /Earlier edits/);
  expect(textOf(server.configFile)).not.toContain('# mine');
  expect(server.log()).not.toContain('SIGHUP');
});

test.concurrent('firewall rules that nothing loaded are not called tested', async (context) => {
  const { app } = await opened(context);
  const saving = { remote_path: '/etc/nftables.conf', content: '# rules\n', ...guarded, guard_s: 60 };
  const { headers } = await app.approving(app.call('remote_save', saving));
  expect(headers.guard).toMatch(/^unproven/);
});

test.concurrent(
  'where logind ends a session, the timer runs outside it, or nothing runs',
  async (context) => {
    const { server, app } = await opened(context);
    // There is no systemd here: a stand-in notes what it is asked for.
    await server.run(`mkdir -p /run/systemd/system /usr/local/bin; echo KillUserProcesses=yes >/etc/systemd/logind.conf
printf '#!/bin/sh\\necho "$@" >/run/scope; shift 2; exec "$@"\\n' >/usr/local/bin/systemd-run
chmod +x /usr/local/bin/systemd-run`);
    const change = { command: 'touch made', undo: 'rm made', cwd: server.home, guard_s: 60 };
    expectRefusal(await app.approving(app.call('remote_exec', change)), 'unavailable', /KillUserProcesses/);
    expect(existsSync(`${server.home}/made`)).toBe(false);

    const { headers } = await app.approving(app.call('remote_exec', { ...change, sudo: true }));
    expect(headers.guard).toBe('kept: a fresh login works');
    expect(textOf(server.inside('/run/scope'))).toBe('--scope --quiet sh\n');
  },
);
