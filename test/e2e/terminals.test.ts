import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import type { Owner } from '../support/app-owner.ts';
import { placesThatHold } from '../support/app-leaks.ts';
import { terminalOf } from '../support/app-terminal.ts';
import { openWorld, type World } from '../support/app-world.ts';

let world: World;
let owner: Owner;
let terminal: ReturnType<typeof terminalOf>;
beforeAll(async () => {
  // The server shares /tmp with this machine, so tmux gets a folder of the server's own for its socket.
  world = await openWorld({ config: 'SetEnv TMUX_TMPDIR=/srv/sockets' });
  await world.server.run('mkdir -m 1777 /srv/sockets');
  owner = world.owner;
  terminal = terminalOf(owner);
});
// The security policy reports each style that it refuses as an error.
afterEach(() => expect(world.app.pageErrors.splice(0)).toEqual([]));

const press = (keys: string) => owner.page.keyboard.press(keys);
const setClipboard = (text: string) =>
  world.app.electron.evaluate(({ clipboard }, text) => clipboard.writeText(text), text);

describe('on this computer', () => {
  test('the first run leads to an approved command and a terminal, with no server', async () => {
    await owner.sees('Welcome to Gatehouse');
    await owner.button('Try it on this computer').click();
    await owner.sees('This gives the assistant your own account');
    for (const name of ['Test connection', 'Edit', 'Remove server'])
      expect(await owner.button(name).count()).toBe(0);
    expect((await world.look()).headers.refused).toBe('not_let_in');

    await owner.door.check();
    await owner.strip.getByText('This computer').waitFor();
    await world.call('session_rules_accept', { rules_id: (await world.look()).headers.rules_id });
    const running = world.call('remote_exec', { command: 'echo from-the-assistant > note' });
    await owner.card.getByText('your own account').waitFor();
    expect((await owner.approve(running)).headers.exit_code).toBe('0');
    expect(existsSync(join(world.desktop.home, 'note'))).toBe(true);
    await owner.door.uncheck();

    await terminal.open();
    await owner.page.keyboard.type('cat note\n');
    await terminal.shows('from-the-assistant');
    expect(await owner.button('Watch').isDisabled()).toBe(true);
  });

  test('the terminal fits the window, and keeps its colours under the security policy', async () => {
    await terminal.enter(String.raw`clear; printf '\033[38;2;10;90;200mtrue\033[0m \033[31mred\033[0m\n'`);
    await terminal.shows(/^true red$/m);
    const colourOf = (word: string) =>
      terminal.pane.getByText(word, { exact: true }).evaluate((span) => getComputedStyle(span).color);
    await expect.poll(() => colourOf('true')).toBe('rgb(10, 90, 200)');
    await expect.poll(() => colourOf('red')).toBe('rgb(187, 42, 47)');
    await owner.page.emulateMedia({ colorScheme: 'dark' });
    await expect.poll(() => colourOf('red')).toBe('rgb(244, 122, 118)');

    const size = () => terminal.pane.getByText(/^\d+ × \d+$/).innerText();
    const before = await size();
    await owner.button('Appearance').click();
    await owner.page.getByRole('combobox', { name: 'Font size' }).selectOption('16');
    await expect.poll(async () => parseInt(await size())).toBeLessThan(parseInt(before));
    await terminal.enter('echo "$(tput cols) × $(tput lines)" | tr -d " "');
    await terminal.shows((await size()).replaceAll(' ', ''));
    await owner.button('Appearance').click();
    await expect.poll(() => readFileSync(join(world.dataFolder, 'window.json'), 'utf8')).toContain('16');
  });

  test("the menu's keys reach the program, and one shortcut leaves the terminal", async () => {
    await terminal.enter('clear; stty raw -echo; echo ready; head -c 6 | od -An -tx1; stty sane');
    await terminal.shows(/^ready/m);
    // Unlike Playwright's keys, these go on to the menu when the page leaves them alone.
    await world.app.electron.evaluate(({ webContents }) => {
      for (const keyCode of 'CWRQZA')
        for (const type of ['keyDown', 'keyUp'] as const)
          webContents.getAllWebContents()[0]?.sendInputEvent({ type, keyCode, modifiers: ['control'] });
    });
    await terminal.shows('03 17 12 11 1a 01');
    await press('Control+Shift+L');
    await terminal.handles.locator(':focus').waitFor();
  });

  test('text is found in the scrollback, copied, and pasted without running', async () => {
    await terminal.enter('clear; echo nee""dle; seq 200');
    await terminal.shows(/^200$/m);
    await press('Control+Shift+F');
    await owner.field('Find in the terminal').fill('needle');
    await owner.sees('1 of 1');
    await terminal.shows(/^needle$/m);
    await press('Escape');
    await press('Control+Shift+C');
    await expect
      .poll(() => world.app.electron.evaluate(({ clipboard }) => clipboard.readText()))
      .toBe('needle');

    await setClipboard('touch pasted\u001b[201~\necho second\n');
    await press('Control+Shift+V');
    await terminal.shows(/touch pasted\[201~\necho second$/);
    await press('Control+C');
    await terminal.showsPrompt();
    expect(existsSync(join(world.desktop.home, 'pasted'))).toBe(false);

    await terminal.enter('clear; echo "rea"ding; head -2 | wc -l');
    await terminal.shows(/^reading/m);
    await press('Control+Shift+V');
    await owner.sees('Paste 2 lines?');
    await owner.button('Paste', true).click();
    await terminal.shows(/^2$/m);
  });

  test('the right-click menu copies the selection and pastes', async () => {
    const { electron } = world.app;
    // Playwright cannot reach a native menu, so this keeps the one that would be shown.
    const menus = await electron.evaluateHandle(({ Menu }) => {
      const shown: string[][] = [];
      Menu.prototype.popup = function () {
        shown.push(this.items.map(({ role = '' }) => role));
      };
      return shown;
    });
    const choose = (role: 'copy' | 'paste') =>
      electron.evaluate(({ webContents }, role) => webContents.getAllWebContents()[0]?.[role](), role);
    await terminal.enter('clear; echo "cho"sen');
    await terminal.shows(/^chosen\n.*[$#]$/);
    const point = await terminal.pointAt('chosen');
    await owner.page.mouse.dblclick(...point);
    await owner.page.mouse.click(...point, { button: 'right' });
    await expect.poll(() => menus.jsonValue()).toEqual([expect.arrayContaining(['copy', 'paste'])]);
    await choose('copy');
    await expect.poll(() => electron.evaluate(({ clipboard }) => clipboard.readText())).toBe('chosen');
    await choose('paste');
    await terminal.shows(/[$#] chosen$/);
    await press('Control+U');
  });

  test('a link shows where it really leads, and opens only on Ctrl+click', async () => {
    const opened = await world.app.electron.evaluateHandle(({ shell }) => {
      const links: string[] = [];
      shell.openExternal = (link) => Promise.resolve(void links.push(link));
      return links;
    });
    await terminal.enter(
      String.raw`clear; printf '\033]8;;https://real.example/x\007https://shown.example\033]8;;\007\n'`,
    );
    await terminal.shows(/^https:\/\/shown.example$/m);
    const point = await terminal.pointAt('https://shown');
    // xterm.js looks for links afresh when the pointer comes from another row.
    await owner.page.mouse.move(point[0], point[1] + 60);
    await owner.page.mouse.move(...point);
    await owner.page.getByRole('tooltip').getByText('https://real.example/x').waitFor();
    await owner.page.mouse.click(...point);
    await owner.page.keyboard.down('Control');
    await owner.page.mouse.click(...point);
    await owner.page.keyboard.up('Control');
    await expect.poll(() => opened.jsonValue()).not.toEqual([]);
    expect(await owner.page.evaluate('gatehouse.openLink("file:///etc/hostname")')).toBe(false);
    expect(await opened.jsonValue()).toEqual(['https://real.example/x']);

    await terminal.enter('exit 3');
    await owner.sees('This terminal ended');
    await owner.button('Close', true).click();
    await owner.sees('No terminal is open');
  });
});

describe('on a server', () => {
  beforeAll(async () => {
    await owner.addServer('shop', world.server);
    await world.letIn();
  });

  test('the assistant drives a Python REPL while the owner watches and takes over', async () => {
    const name = (await owner.approve(world.call('terminal_open'))).headers.terminal;
    const send = (text: string, until: string) =>
      world.call('terminal_send', { terminal: name, text, until });
    await owner.strip.getByRole('button', { name: `Terminal ${name} on shop` }).click();
    await terminal.showsPrompt();
    await send('/usr/bin/python3 -q', '>>>');
    expect((await send('x = 6 * 7; print(x)', '42')).body).toContain('42');
    await terminal.shows(/^42\n>>>$/m);
    await owner.sees('test-assistant has the keyboard');

    await terminal.enter('x += 1; print(x)');
    await terminal.shows(/^43$/m);
    await owner.sees('assistant can watch');
    const refused = await send('x = 0', '>>>');
    expect(refused.isError).toBe(true);
    expect(refused.body).toMatch(/owner .*(typed|took)/);
    expect(await terminal.text()).not.toContain('x = 0');

    expect((await owner.approve(send('print(x + 1)', '44'))).body).toContain('44');
    const password = `typed-${crypto.randomUUID()}`;
    const prompt = 'Password for a name that is wider than the room which the card leaves:';
    await send(`import getpass; print(len(getpass.getpass("${prompt} ")), "letters")`, 'letters');
    await owner.sees('Waiting for a password from you');
    await owner.button('Fit to the window').waitFor();
    await terminal.shows(new RegExp(`^${prompt}$`, 'm'));
    await owner.field('Password').fill(password);
    await owner.field('Password').press('Enter');
    await terminal.shows(`${password.length} letters`);
    await owner.field('Password').waitFor({ state: 'detached' });
    expect(await placesThatHold(password, world)).toEqual([]);

    await owner.button('Take back').click();
    await owner.sees('assistant can watch');
    // The keyboard is back in the terminal without another click.
    await owner.page.keyboard.type('x * 100\n');
    await terminal.shows(/^4300$/m);
    await owner.button(`Close terminal ${name}`).click();
    await owner.button('Close it').click();
    await owner.sees('No terminal is open');
  });

  test('terminals survive a reload of the window, with their scrollback and their state', async () => {
    await terminal.open();
    await terminal.enter('KEPT=first; echo top-$KEPT; seq 300');
    await terminal.shows(/^300$/m);
    await terminal.open();
    expect(await terminal.text()).not.toContain('300');
    await terminal.handles.first().getByRole('button').first().click();
    await terminal.shows(/^300$/m);

    await owner.page.reload();
    await terminal.shows(/^300$/m);
    expect(await terminal.handles.count()).toBe(2);
    await terminal.enter('echo still-$KEPT');
    await terminal.shows('still-first');
    await owner.button('Find').click();
    await owner.field('Find in the terminal').fill('top-first');
    await terminal.shows('top-first');
    await press('Escape');
  });

  test('a flood in a shared terminal leaves the window, the switch and Ctrl+C working', async () => {
    await owner.button('Watch').click();
    await owner.sees('assistant can watch');
    await terminal.enter('yes');
    await terminal.shows(/^(y\n){10}/);
    await owner.button('Appearance').click();
    expect(await owner.page.getByRole('combobox', { name: 'Font size' }).inputValue()).toBe('16');
    expect((await world.look()).headers.exit_code).toBe('0');

    await owner.open('Connection');
    await owner.door.uncheck();
    await owner.sees('No assistant is let in');
    expect((await world.look()).headers.refused).toBe('not_let_in');

    await owner.open('Terminal');
    await owner.sees('Only you see this');
    await terminal.shows(/^(y\n){10}/);
    await terminal.input.press('Control+C');
    await terminal.showsPrompt();
  });

  test('the owner shares a tmux window, lets the assistant type in it, and takes it back there', async () => {
    writeFileSync(join(world.server.home, 'log'), 'build 17 passed\n');
    await world.letIn();
    await terminal.open();
    await terminal.enter(`tmux new -d -s work 'cat log; exec bash'; echo "sta"rted`);
    await terminal.shows('started');
    const attach = () => world.call('terminal_open', { attach: 'tmux:work:0.0' });
    expect((await attach()).headers.refused).toBe('not_found');

    await owner.button('tmux and screen').click();
    await owner.button('Share work:0.0').click();
    await owner.sees('tmux:work:0.0 is shared');
    const { headers, body } = await attach();
    expect(body).toContain('build 17 passed');

    await terminal.letType();
    const send = () =>
      world.call('terminal_send', { terminal: headers.terminal, text: 'echo $((40 + 2))nd', until: '42nd' });
    expect((await send()).body).toContain('42nd');
    await owner.button('Open it here').click();
    await terminal.shows(/build 17 passed[^]*42nd/);
    await owner.sees('test-assistant has the keyboard: tmux:work:0.0');
    expect(await terminal.pane.innerText()).not.toContain('Only you');
    await terminal.enter('echo "mi"ne');
    await terminal.shows('mine');
    expect((await send()).body).toMatch(/owner .*(typed|took)/);
  });
});
