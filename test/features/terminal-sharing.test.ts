import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Level } from '../../main/contract/settings.ts';
import { PasswordWatch } from '../../main/engine/features/terminals/live/password.ts';
import type { LetIn } from '../support/engine.ts';
import type { TestServer } from '../support/sshd.ts';
import { nextPrompt, onServer, openTerminal, startOver, terminalNamed, watch } from './terminal-support.ts';

let app: LetIn;
let server: TestServer;
let stop: () => Promise<void>;
const size = { cols: 80, rows: 24 };
const patterns = { alwaysAsk: ['touch asked'], never: ['touch never'], secretPaths: [] };

beforeAll(async () => {
  ({ app, server, stop } = await onServer());
  await app.owner('saveServerRules', { serverId: app.serverId, rules: '', patterns });
});
afterEach(() => startOver(app));
afterAll(() => stop());

const setLevel = (level: Level) =>
  app.owner('setAccess', { serverId: app.serverId, level, timeLimitMinutes: null });
const setLetIn = (on: boolean) => app.owner('setLetIn', { serverId: app.serverId, on });
const made = (name: string) => existsSync(join(server.home, name));
const runs = (command: string) => server.processes().includes(command);

async function denying<Answer>(call: Promise<Answer>) {
  const card = await app.nextCard();
  await app.owner('deny', { job: card.job, note: '' });
  return { ...(await call), card };
}

async function ownersTerminal() {
  const { terminalId } = await app.owner('openTerminal', { serverId: app.serverId, size });
  const window = await watch(app, terminalId);
  await window.shows('$ ');
  async function share(sharing: 'watch' | 'type') {
    await app.owner('shareTerminal', { terminalId, sharing });
    return terminalNamed(app, (await app.state()).terminals.find(({ id }) => id === terminalId)!.name!);
  }
  return {
    terminalId,
    window,
    share,
    types: (data: string) => app.owner('typeInTerminal', { terminalId, data }),
  };
}

const everythingStored = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('');

describe('the lease', () => {
  test('it is never granted without the owner, and never at Look only', async () => {
    expect((await denying(app.call('terminal_open'))).headers.refused).toBe('denied');
    const own = await ownersTerminal();
    await setLevel('look_only');
    expect((await app.call('terminal_open')).headers.refused).toBe('look_only');
    await expect(own.share('type')).rejects.toThrow('Look only');
    const t = await own.share('watch');
    expect((await t.send('true')).headers.refused).toBe('look_only');
    expect((await t.read()).body).toContain('$');
  });

  test("the owner's keystroke ends it; the next send is told, and the one after asks", async () => {
    await setLevel('ask_here');
    const t = await openTerminal(app);
    const waiting = t.send('cat');
    await expect.poll(async () => (await t.view()).typing).toBe('assistant');
    await t.ownerTypes('x');
    expect(await t.view()).toMatchObject({ sharing: 'watch', leaseHolder: null, typing: 'owner' });
    expect((await waiting).headers).toMatchObject({ ended_by: 'interrupted', lease: 'ended' });
    expect(await t.send('unseen')).toMatchObject({
      isError: true,
      body: expect.stringContaining('took the terminal back'),
    });
    const again = await app.approving(t.press('ctrl+c'));
    expect(again.card.warnings[0]).toContain('full shell');
    expect((await t.read({ view: 'history' })).body).not.toContain('unseen');
    await t.ownerTypes(' ');
    expect((await t.close()).headers.note).toContain('stays open');
  });

  test('the switch and Look only end it for good', async () => {
    const t = await openTerminal(app);
    await setLetIn(false);
    expect((await t.read()).headers.refused).toBe('not_let_in');
    await setLetIn(true);
    expect((await t.send('true')).body).toContain('was turned off');
    await app.approving(t.send('true'));
    await setLevel('look_only');
    await setLevel('ask_here');
    expect((await t.send('true')).body).toContain('Look only');
  });

  test('an approval grants nothing if the switch goes off before the typing begins', async () => {
    const t = await openTerminal(app);
    await app.owner('revokeLease', { terminalId: t.terminalId });
    await t.send('true');
    const sent = t.send('touch late');
    const { job } = await app.nextCard();
    const lastCheck = vi.spyOn(PasswordWatch.prototype, 'prompt');
    onTestFinished(() => lastCheck.mockRestore());
    lastCheck.mockImplementationOnce(() => setLetIn(false).then(() => undefined));
    await app.owner('approve', { job });
    expect((await sent).headers.refused).toBe('denied');
    expect((await t.view()).leaseHolder).toBeNull();
    expect(made('late')).toBe(false);
  });

  test('Look only keeps the assistant from hanging up on a command', async () => {
    const t = await openTerminal(app);
    await t.send('echo on; cat', { until: '^on' });
    await setLevel('look_only');
    expect((await t.close()).headers.note).toContain('stays open');
    expect((await t.view()).ended).toBeNull();
  });

  test('cancelling the job of an earlier sharing leaves the terminal alone', async () => {
    const own = await ownersTerminal();
    const { terminal } = await own.share('watch');
    await app.owner('shareTerminal', { terminalId: own.terminalId, sharing: 'private' });
    const t = await own.share('watch');
    const cancelled = await app.call('job_cancel', { job: terminal.replace('t', 'j') });
    expect(cancelled.text).toMatch(/invalid_arguments[^]*terminal_close/);
    expect((await t.view()).sharing).toBe('watch');
  });

  test('it belongs to one assistant, and ends when that one leaves', async () => {
    const other = await app.connect({ client: { name: 'other', version: '1' } });
    await other.acceptRules();
    const { headers } = await app.approving(other.call('terminal_open'));
    const t = await terminalNamed(app, headers.terminal!);
    expect((await denying(t.send('touch stolen'))).headers.refused).toBe('denied');
    expect((await t.close()).headers.refused).toBe('denied');
    await other.close();
    await expect.poll(async () => (await t.view()).leaseHolder).toBeNull();
    expect(made('stolen')).toBe(false);
  });

  test("xterm.js's replies and reports are no keystroke, and a query is answered once", async () => {
    const t = await openTerminal(app);
    await t.send(String.raw`stty -icanon -echo; printf '\033[5n'; cat -v`, { until: '\\[0n' });
    for (const data of ['\x1b[0n', '\x1b[?1;2c', '\x1b[12;1R', '\x1b[I', '\x1b[<0;3;4M'])
      await t.ownerTypes(data);
    expect((await t.read({ until: '4M' })).body).toContain('\n^[[0n^[[I^[[<0;3;4M\n');
    expect((await t.view()).sharing).toBe('type');
  });

  test('Stop everything ends what runs in a terminal, even if it ignores a hang-up', async () => {
    const t = await openTerminal(app);
    const sent = t.send(`trap '' HUP INT; sleep 4001`);
    await expect.poll(() => runs('sleep 4001')).toBe(true);
    expect(await app.owner('stopEverything', {})).toMatchObject({ ok: true });
    expect(runs('sleep 4001')).toBe(false);
    expect((await sent).headers.status).toBe('cancelled');
    expect((await t.view()).ended).not.toBeNull();
  });
});

describe('submitted lines', () => {
  test('a tripwire asks, also when it is typed in pieces or continued', async () => {
    const t = await openTerminal(app);
    // cat takes these lines, so none could run.
    await t.send('echo on; cat >/dev/null', { until: '^on' });
    await t.send('rm -r', { enter: false, wait_s: 0 });
    await t.send('f /x', { keys: ['backspace'], wait_s: 0 });
    expect((await denying(t.press('enter'))).card.warnings.join()).toContain('Deletes /');
    await t.send(undefined, { keys: ['ctrl+u'], wait_s: 0 });
    await t.send('rm -rf \\', { wait_s: 0 });
    expect((await denying(t.send('/'))).card.warnings.join()).toContain('Deletes /');
  });

  test('a key that a program has used up does not hide the next command', async () => {
    const t = await openTerminal(app);
    await t.send('echo on; read -n1', { until: '^on' });
    expect((await t.press('q')).headers.ended_by).toBe('command_end');
    expect((await t.send('touch never')).headers.refused).toBe('denied');
  });

  test('a line is judged in the folder that an earlier line or an inner shell may have entered', async () => {
    const t = await openTerminal(app, { cwd: '/usr/share/doc' });
    // cat takes these lines, so none could run.
    await t.send('echo on; cat >/dev/null', { until: '^on' });
    expect((await denying(t.send('cd /\nrm -rf usr'))).card.warnings.join()).toContain('Deletes /usr');
    expect((await denying(t.send('rm -rf *'))).card.warnings.join()).toContain('Deletes');
  });

  test('a line that is recalled after leaving a password prompt is judged', async () => {
    const t = await openTerminal(app);
    await app.approving(t.send('touch asked; rm asked; read -sp "Password: "'));
    expect((await t.press('ctrl+c', 'up', 'enter')).body).toContain('Enter was not pressed');
  });

  test("the owner's patterns hold for a line that was edited or recalled", async () => {
    const t = await openTerminal(app);
    expect((await t.send('touch never')).headers.refused).toBe('denied');
    const edited = await t.send('ouch never', { keys: ['home', 't', 'enter'] });
    expect(edited.body).toContain('Enter was not pressed');
    expect((await t.press('enter')).headers.refused).toBe('denied');
    await t.press('ctrl+c');
    await app.approving(t.send('touch asked'));
    expect((await t.press('up', 'enter')).body).toContain('send the key enter by itself');
    expect((await app.approving(t.press('enter'))).headers.exit_code).toBe('0');
    expect([made('never'), made('asked')]).toEqual([false, true]);
  });

  test('text that only looks like a password prompt is judged like any other', async () => {
    const t = await (await ownersTerminal()).share('type');
    expect((await t.send('touch never # password:', { enter: false })).headers.ended_by).toBe('quiet');
    expect((await t.press('enter')).body).toContain('never allows');
  });

  test('a named secret may answer sudo, with a yes; declining a prompt interrupts it', async () => {
    await app.owner('setNamedSecret', { serverId: app.serverId, name: 'SUDO', value: server.password });
    const t = await openTerminal(app);
    expect((await t.send('sudo -k id -un')).headers.ended_by).toBe('password_prompt');
    const answered = await app.approving(t.send('${secret:SUDO}'));
    expect(answered.card.warnings).toEqual(['Your secret SUDO is typed into the terminal.']);
    expect(answered.body).toContain('\nroot\n');
    expect((await app.state()).prompts).toEqual([]);
    await t.send('read -sp "Password: "');
    await app.owner('answerPrompt', { id: (await nextPrompt(app)).id, value: null, remember: false });
    expect((await t.read({ wait_s: 30 })).headers.exit_code).toBe('130');
    expect(everythingStored(app.dataFolder)).not.toContain(server.password);
  });

  test('a local file is typed by its lines, and only from the allowed folders', async () => {
    writeFileSync(
      join(app.folder, 'steps.sh'),
      "\ufeffecho 1\r\necho 2\r\necho '${secret:SUDO}' | wc -c\r\necho 4\r\n",
    );
    const t = await openTerminal(app);
    expect((await t.send('${file:steps.sh:2-3}')).body).toMatch(/\n2\n15\n[^\n]*\$\n$/);
    expect((await t.send("echo '$${file:steps.sh}'")).body).toContain('\n${file:steps.sh}\n');
    const refusals = ['${file:/etc/hostname}', '${file:none}', '${file:steps.sh:9}', '${secret:NONE}'];
    const codes = await Promise.all(refusals.map(async (text) => (await t.send(text)).headers.refused));
    expect(codes).toEqual(['local_path_forbidden', 'not_found', 'invalid_arguments', 'not_found']);
  });
});

describe("the owner's terminals", () => {
  test('one is invisible until shared, shows only its screen then, and no keystroke is kept', async () => {
    const [earlier, unechoed] = [randomBytes(8).toString('hex'), randomBytes(8).toString('hex')];
    const own = await ownersTerminal();
    await own.types(`echo ${earlier}; seq 40; printf 'say%s' :; read -s; echo fin$?\r`);
    await own.window.shows('say:');
    expect((await app.call('remote_status')).body).not.toContain('deploy@shop');
    expect((await app.call('terminal_read', { terminal: `t${own.terminalId}` })).headers.refused).toBe(
      'not_found',
    );

    const t = await own.share('watch');
    expect((await app.call('remote_status')).body).toContain(
      `${t.terminal} deploy@shop, shared by the owner`,
    );
    await own.types(`${unechoed}\r`);
    expect((await t.read({ until: 'fin0', view: 'history' })).body).toMatch(/^18\n[^]*40\nsay:fin0\n/);
    await setLetIn(false);
    await setLetIn(true);
    await own.types('echo afterwards-$?\r');
    await own.window.shows('afterwards-0');
    expect(await t.view()).toMatchObject({ sharing: 'private', name: null });
    expect((await t.read()).headers.state).toBe('closed');
    expect(everythingStored(app.dataFolder)).not.toMatch(new RegExp(`${earlier}|${unechoed}|afterwards`));
  });

  test('one that is shared to type needs no card, and cannot be closed by the assistant', async () => {
    const t = await (await ownersTerminal()).share('type');
    expect((await t.send('echo $((6 * 7))', { until: '^42' })).headers.matched).toBe('^42');
    expect((await t.close()).body).toContain('42');
    expect(await t.view()).toMatchObject({ sharing: 'watch', ended: null });
  });

  test('a reloaded window gets the screen back, and a resize reaches the program', async () => {
    const own = await ownersTerminal();
    await app.owner('resizeTerminal', { terminalId: own.terminalId, size: { cols: 91, rows: 17 } });
    await own.types('stty size\r');
    await own.window.shows('17 91');
    const reloaded = await watch(app, own.terminalId);
    expect(reloaded.events[0]).toMatchObject({
      snapshot: true,
      size: { cols: 91, rows: 17 },
      data: expect.stringContaining('17 91'),
    });
  });

  test('a window that lags holds the program back, and one that stays silent is passed over', async () => {
    const own = await ownersTerminal();
    const lagging = await watch(app, own.terminalId, false);
    await own.types(`yes ${'y'.repeat(70)} | head -c 6000000; touch flooded; echo over-$?\r`);
    await expect.poll(() => made('flooded')).toBe(true);
    expect(lagging.text().length).toBeLessThan(512 * 1024);
    await lagging.acknowledge(lagging.text().length);
    expect(lagging.events.at(-1)?.snapshot).toBe(true);
    await own.types('echo seen-$?\r');
    await watch(app, own.terminalId).then((fresh) => fresh.shows('seen-0'));
  });
});
