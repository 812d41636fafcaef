import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { eventually, scratchFolder } from '../support/scratch.ts';
import { onServer, onThisComputer, terminalNamed, watch, type Place } from './terminal-support.ts';

const SHELL = `env 'PS1=in> ' HISTFILE= bash --norc`;
const programs = {
  tmux: {
    start: `tmux new-session -d -s work -n first -x 70 -y 20 "${SHELL}" && tmux new-window -t work -n 'second one' "${SHELL}"`,
    state: `tmux list-windows -t work -F '#{window_active} #{window_width}x#{window_height} #{session_attached}'`,
    leave: `tmux send-keys -t work:first -l 'echo </etc/shado'`,
    stop: 'tmux kill-session -t work',
  },
  screen: {
    start: `screen -dmS work -t first ${SHELL} && until screen -S work -X screen -t 'second one' ${SHELL}; do sleep 0.1; done`,
    state: 'screen -S work -Q number; screen -ls | grep -c Detached',
    leave: `screen -S work -p first -X stuff 'echo </etc/shado'`,
    stop: 'screen -S work -X quit',
  },
};

function onServerWithScreen() {
  return onServer().then(async (place) => {
    await place.server.run('mkdir -p /run/screen && chmod 777 /run/screen');
    return place;
  });
}

/** The sockets of its own keep the test away from any session of the person who runs it. */
function onThisComputerApart() {
  for (const name of ['TMUX_TMPDIR', 'SCREENDIR']) vi.stubEnv(name, scratchFolder());
  return onThisComputer();
}

describe.each([
  ['a server', onServerWithScreen],
  ['this computer', onThisComputerApart],
])('sessions on %s', (_name, start) => {
  const secret = `s${randomBytes(12).toString('hex')}`;
  let place: Place;
  beforeAll(async () => {
    place = await start();
    await place.app.owner('setNamedSecret', { serverId: place.app.serverId, name: 'KEY', value: secret });
  });
  afterAll(async () => {
    await place.stop();
    vi.unstubAllEnvs();
  });

  describe.each(['tmux', 'screen'] as const)('with %s', (program) => {
    const scripts = programs[program];
    let target: string;
    let t: Awaited<ReturnType<typeof terminalNamed>>;
    let stateBefore: string;
    beforeAll(async () => {
      const { app } = place;
      const started = await app.approving(app.exec(scripts.start, { env: { GIVEN: '${secret:KEY}' } }));
      expect(started.headers.exit_code, started.text).toBe('0');
    });
    afterAll(() => place.app.exec(scripts.stop));

    test('the owner lists the windows, and the assistant reaches only the one that is shared', async () => {
      const { app } = place;
      const windows = await eventually(async () => {
        const listed = (await app.owner('listSessions', { serverId: app.serverId })).filter(
          (one) => one.program === program,
        );
        expect(listed).toMatchObject([{ title: 'first', attached: false }, { title: 'second one' }]);
        return listed;
      });
      stateBefore = (await app.exec(scripts.state)).body;
      target = windows[0]!.target;
      expect((await app.call('terminal_open', { attach: target })).headers.refused).toBe('not_found');
      await app.owner('shareSession', { serverId: app.serverId, target, sharing: 'watch' });
      const status = (await app.call('remote_status')).body;
      expect(status).toContain(target);
      expect(status).not.toContain(windows[1]!.target);
      const attached = await app.call('terminal_open', { attach: `${program}:work` });
      t = await terminalNamed(app, attached.headers.terminal!);
      await expect.poll(async () => (await t.read()).body).toBe('in>\n');
    });

    test('typing needs the lease, and returns what it caused', async () => {
      const sent = await place.app.approving(
        t.send(String.raw`seq 100; echo "$((6 * 7))" '^a\b$HOME;'`, { until: '^42' }),
      );
      expect(sent.card.title).toContain('full shell');
      expect(sent.body).toMatch(/^in> seq 100;.*\n1\n2\n[^]*\n100\n42 \^a\\b\$HOME;\n/);
    });

    test('its scrollback is searched, masked across a wrap, and nothing is disturbed', async () => {
      await t.send(`printf '%0*d' $((COLUMNS - 11)) 0; echo " $GIVEN"`, { until: 'masked' });
      expect((await t.read({ pattern: '^5$', context: 1 })).body).toBe('5-4\n6:5\n7-6\n');
      for (const view of ['screen', 'history']) {
        const { body } = await t.read({ view });
        expect(body).toContain('0 [masked:KEY]\n');
        expect(body).not.toContain(secret.slice(-8));
      }
      expect((await t.send(undefined, { size: { cols: 50, rows: 9 } })).headers.refused).toBe(
        'invalid_arguments',
      );
      expect((await place.app.exec(scripts.state)).body).toBe(stateBefore);
    });

    test('what somebody else left on the line is judged before Enter', async () => {
      const { app } = place;
      await app.exec(scripts.leave);
      await expect.poll(async () => (await t.read()).body).toMatch(/in> echo <\/etc\/shado\n$/);
      const sent = t.send('w');
      const { job, warnings } = await app.nextCard();
      await app.owner('deny', { job, note: '' });
      expect(warnings.join()).toContain('/etc/shadow');
      expect((await sent).headers.refused).toBe('denied');
      await t.send(undefined, { keys: ['ctrl+c'], quiet_ms: 100 });
    });

    test('sends that do not wait still keep to their own lines', async () => {
      await Promise.all(['echo one-$?', 'echo two-$?'].map((text) => t.send(text, { wait_s: 0 })));
      await expect.poll(async () => (await t.read()).body).toMatch(/^one-\d+\n.*\ntwo-0\nin>\n$/m);
    });

    test('reads, listings and typing at the same time all get their answers', async () => {
      const { app } = place;
      const several = <Result>(work: () => Promise<Result>) => Promise.all(Array.from({ length: 6 }, work));
      const [lists, reads, sends] = await Promise.all([
        several(() => app.owner('listSessions', { serverId: app.serverId })),
        several(() => t.read()),
        several(() => t.send(undefined, { keys: ['ctrl+e'], quiet_ms: 50 })),
      ]);
      for (const list of lists) expect(list.filter((one) => one.program === program)).toHaveLength(2);
      for (const { headers, text } of [...reads, ...sends])
        expect([headers.status, headers.state], text).toEqual(['done', undefined]);
    });

    test('a password prompt refuses text', async () => {
      const asking = await t.send('read -sp "Password: "');
      expect(asking.headers.ended_by, asking.text).toBe('password_prompt');
      expect((await t.send('a-guess')).headers.refused).toBe('denied');
      await t.send(undefined, { keys: ['ctrl+c'], until: 'in>' });
    });

    // This costs a whole time-out, and does not depend on the host.
    if (start === onServerWithScreen)
      test('Enter is held back when the text does not appear', async () => {
        await t.send(`stty -echo -icanon min 1 time 0; echo deaf; read; touch heard`, { until: '^deaf' });
        expect((await t.send('hello')).body).toContain('Enter was not pressed');
        expect(existsSync(join(place.home, 'heard'))).toBe(false);
        await t.send(undefined, { keys: ['ctrl+c'], until: 'in>' });
      });

    test('the owner opens it in the window, and a keystroke there takes it back', async () => {
      const { app } = place;
      const { terminalId } = await app.owner('openTerminal', {
        serverId: app.serverId,
        size: { cols: 80, rows: 24 },
        target,
      });
      const window = await watch(app, terminalId);
      await window.shows('in>');
      await t.read();
      await app.owner('listSessions', { serverId: app.serverId });
      await app.owner('typeInTerminal', { terminalId, data: ' ' });
      expect((await t.send('true')).body).toContain('took the terminal back');
      await app.owner('typeInTerminal', { terminalId, data: 'echo mine-$((1 + 1))\r' });
      await window.shows('mine-2');
      if (program === 'screen') expect(window.text()).not.toMatch(/written|first|flow/);
      await app.owner('closeTerminal', { terminalId });
    });

    test('its end is noticed', async () => {
      await place.app.exec(scripts.stop);
      await expect.poll(async () => (await t.read()).headers.state).toBe('closed');
    });
  });
});
