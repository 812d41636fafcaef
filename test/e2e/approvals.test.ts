import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { placesThatHold } from '../support/app-leaks.ts';
import { openWorld, type World } from '../support/app-world.ts';
import { scratchFolder } from '../support/scratch.ts';

let world: World;
beforeAll(async () => {
  world = await openWorld();
  await world.owner.addServer('shop', { ...world.server, password: undefined });
});
beforeEach(() => world.letIn());
afterEach(() => expect(world.app.pageErrors).toEqual([]));

const exec = (command: string, more = {}) => world.call('remote_exec', { command, ...more });
const made = (name: string) => existsSync(join(world.server.home, name));

test('Approve is off when a card appears and after it moves, and never takes the focus', async () => {
  const { page, button, card } = world.owner;
  await button('Settings').click();
  await page.evaluate(`window.disabled = [];
    new MutationObserver(() => {
      const now = [...document.querySelectorAll('button')].find((b) => b.innerText === 'Approve')?.disabled;
      if (now !== undefined && now !== disabled.at(-1)) disabled.push(now);
    }).observe(document.body, { subtree: true, childList: true, attributes: true })`);
  const waiting = exec('touch steady');
  await expect.poll(() => page.evaluate('disabled')).toEqual([true, false]);
  expect(await page.evaluate('document.activeElement.innerText')).toContain('Settings');

  // A click in the same instant as the move, before the button could turn itself off.
  await button('Approve').evaluate((approve: HTMLElement) => {
    approve.style.marginRight = '40px';
    approve.click();
  });
  await expect.poll(() => page.evaluate('disabled')).toEqual([true, false, true, false]);
  await card.getByRole('textbox').press('Enter');
  expect((await waiting).headers.refused).toBe('denied');
  expect(made('steady')).toBe(false);
  await button('shop').click();
});

test('a waiting request raises a system notification', async () => {
  // The test desktop has no notification service, so this listens at Electron's end.
  const titles = await world.app.electron.evaluateHandle(({ Notification }) => {
    const shown: string[] = [];
    Notification.isSupported = () => true;
    Notification.prototype.show = function () {
      shown.push(this.title);
    };
    return shown;
  });
  const waiting = exec('touch noticed');
  await expect.poll(() => titles.jsonValue()).toEqual([expect.stringContaining('test-assistant')]);
  await world.owner.button('Deny').click();
  await waiting;
});

test('markup stays text, and invisible characters are shown by name', async () => {
  const { owner } = world;
  const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
  const waiting = exec(`touch a\u202eb; echo '${markup}'`, { reason: markup });
  await owner.card.getByText('invisible characters').first().waitFor();
  const shown = await owner.card.innerText();
  expect(shown).toContain(`touch aU+202Eb; echo '${markup}'`);
  expect(shown).not.toContain('\u202e');
  expect(await owner.page.locator('img, b').count()).toBe(0);
  await owner.approve(waiting);

  await owner.open('Activity');
  await owner.page.getByRole('group', { name: 'Output' }).getByText(markup).waitFor();
  expect(await owner.page.locator('img, b').count()).toBe(0);
});

test('a script of a megabyte says that there is more, and can be read to its last line', async () => {
  const { card, button } = world.owner;
  const waiting = exec(`${`: ${'padding '.repeat(12)}\n`.repeat(10_000)}touch the-last-line`);
  await card.getByText('10,001 lines').waitFor();
  await card.getByText('More below').first().waitFor();
  expect(await card.locator('.text-row').count()).toBeLessThan(500);
  const script = card.locator('.command .scroller-viewport');
  await expect
    .poll(async () => {
      await script.press('End');
      return script.innerText();
    })
    .toContain('touch the-last-line');
  await button('Deny').click();
  expect((await waiting).headers.refused).toBe('denied');
});

test('several requests queue up, and each answer goes to the one that is shown', async () => {
  const { card, button, sees, approve } = world.owner;
  const first = exec('touch first');
  await card.waitFor();
  const second = exec('touch second');
  await sees('1 of 2');
  expect(await card.innerText()).toContain('touch first');
  await button('Next request').click();
  await approve(second);
  await card.getByText('touch first').waitFor();
  await button('Deny').click();
  await first;
  expect([made('first'), made('second')]).toEqual([false, true]);
});

test('output shows while a job runs, and Stop ends it', async () => {
  const { owner, server } = world;
  await owner.open('Activity');
  const running = exec('echo $((6 * 7))nd; sleep 601');
  await owner.button('Approve').click();
  await owner.sees('42nd');
  await owner.button('Stop', true).click();
  expect((await running).headers.status).toBe('cancelled');
  await owner.row(/sleep 601.*Stopped/).waitFor();
  expect(server.processes()).not.toContain('sleep 601');
});

test('switching off lists what still runs, and Stop everything ends it and says so', async () => {
  const { owner, server } = world;
  const running = exec('sleep 602; touch late');
  await owner.button('Approve').click();
  await expect.poll(() => server.processes()).toContain('sleep 602');
  await owner.door.uncheck();
  await owner.strip.getByText('Still running on shop').waitFor();
  expect(server.processes()).toContain('sleep 602');

  await owner.button('Stop everything').click();
  await owner.strip.locator('.notice.good').waitFor();
  expect(server.processes()).not.toContain('sleep 602');
  expect(await owner.strip.innerText()).not.toContain('Still running');
  await running;
});

test('Activity reaches calls beyond its first page', async () => {
  const { owner, call } = world;
  await call('remote_inspect', { command: 'echo the-oldest' });
  for (let made = 0; made < 130; made++) await call('remote_status');
  await owner.open('Activity');
  const list = owner.page.getByRole('listbox', { name: 'Calls' });
  await expect
    .poll(async () => {
      await list.press('PageDown');
      return owner.row('the-oldest').count();
    })
    .toBe(1);
  expect(await list.getByRole('option').count()).toBeLessThan(60);
});

test('a time limit counts down in the strip', async () => {
  const limit = world.owner.page.getByLabel('Time limit');
  await limit.selectOption('15 minutes');
  await world.owner.strip.getByText(/14 min \d+ s left/).waitFor();
  await limit.selectOption('No limit');
  await world.owner.strip.getByText('no time limit').waitFor();
});

test('sudo asks the owner for its password, which then is in the keyring and nowhere else', async () => {
  const { owner, server } = world;
  const running = exec('touch /srv/by-root; id -un', { sudo: true });
  await owner.field('Password').fill(server.password);
  await owner.page.getByRole('checkbox', { name: 'Remember' }).check();
  await owner.button('Continue').click();
  await owner.card.getByText('root', { exact: true }).waitFor();
  await owner.button('Approve').click();
  expect((await running).body.trim()).toBe('root');
  await expect
    .poll(async () => JSON.stringify(await world.desktop.searchKeyring('Gatehouse')))
    .toContain(server.password);
  expect(await placesThatHold(server.password, world)).toEqual([]);
});

test('rules, patterns and named secrets from the Rules tab reach the assistant', async () => {
  const { owner, call, look } = world;
  await owner.open('Rules');
  await owner.field('General rules').fill('Be brief.');
  await owner.field('own rules').fill('No restarts before noon.');
  await owner.field('Never allow').fill('touch forbidden*');
  await owner.field('Try a command').fill('touch forbidden-file');
  await owner.page.getByText('Never allowed', { exact: true }).waitFor();
  await owner.open('Activity');
  await owner.open('Rules');
  await owner.button('Save').click();
  await owner.sees('The rules are saved');

  const { headers, body } = await look();
  expect(body).toMatch(/Be brief\.[^]*No restarts before noon\./);
  await call('session_rules_accept', { rules_id: headers.rules_id });
  expect((await exec('touch forbidden-file')).isError).toBe(true);

  const secret = crypto.randomUUID();
  await owner.field('Secret name').fill('DB_PASSWORD');
  await owner.field('Secret value').fill(secret);
  await owner.button('Add secret').click();
  await owner.sees('${secret:DB_PASSWORD}');
  const using = exec('echo "$P" ${#P}', { env: { P: '${secret:DB_PASSWORD}' } });
  await owner.card.getByText('DB_PASSWORD').first().waitFor();
  expect((await owner.approve(using)).body).toMatch(/ 36\s*$/);
  expect(await placesThatHold(secret, world)).toEqual([]);

  await owner.field('Variable').fill('$DEPLOY_TOKEN');
  await owner.sees('Give only the name');
  await owner.field('Variable').fill(' DEPLOY_TOKEN ');
  await owner.button('Add variable').click();
  await owner.sees('${env:DEPLOY_TOKEN}');
  expect((await call('remote_status')).text).toContain('${env:DEPLOY_TOKEN}');
  await owner.button('Remove DEPLOY_TOKEN').click();
  await expect.poll(async () => (await call('remote_status')).text).not.toContain('${env:');

  await owner.button('Restore default').click();
  await owner.button('Save').click();
  await owner.sees('The rules are saved');
  expect((await look()).body).toContain('live server');
});

test('a folder that the owner adds in Settings opens to the assistant', async () => {
  const { owner, app, call } = world;
  const folder = scratchFolder();
  const load = () => call('remote_load', { remote_path: '/etc/hosts', local_path: join(folder, 'hosts') });
  expect((await load()).headers.refused).toBe('local_path_forbidden');
  await app.answerDialogsWith(folder);
  await owner.button('Settings').click();
  await owner.button('Add folder').click();
  await owner.button(`Remove ${folder}`).waitFor();
  expect((await load()).headers.status).toBe('done');
  await owner.button('shop').click();
});

test('the form says when another address needs the secrets again', async () => {
  const { button, field, sees } = world.owner;
  await button('Edit').click();
  await button('More options').click();
  await field('Password for sudo').fill(world.server.password);
  await button('Save').click();
  await button('Edit').click();
  await field('Port').fill('none');
  await sees('enter them again');
  await button('Save').click();
  await sees('The port is a number from 1 to 65535');
  await button('Cancel').click();
});

test('a changed host key shows both fingerprints, and nothing logs in until the owner trusts it', async () => {
  const { owner, server, look } = world;
  await server.restart({ newHostKey: true });
  const logins = server.log().split('Accepted').length;
  await expect.poll(async () => (await look()).headers.refused).toBe('host_key_changed');
  await owner.hostKeyCard.getByText('posing as your server').waitFor();
  expect(new Set((await owner.hostKeyCard.innerText()).match(/SHA256:\S+/g)).size).toBe(2);
  expect(server.log().split('Accepted')).toHaveLength(logins);
  await owner.button('Trust this key').click();
  await expect.poll(async () => (await look()).headers.exit_code).toBe('0');
});

test('a site that is found on the server counts only once the owner has added it', async () => {
  const { owner, server, call } = world;
  await server.run(
    "mkdir -p /etc/nginx/conf.d; echo 'server_name shop.example www.shop.example;' > /etc/nginx/conf.d/shop.conf",
  );
  const allowed = async () => (await call('remote_inspect', { command: 'dig other.example' })).body;
  await owner.open('Rules');
  await owner.button('Find sites').click();
  await owner.button('Add shop.example').click();
  await owner.button('Remove shop.example').waitFor();
  expect(await allowed()).toMatch(/^(?!.*www).* shop\.example/s);
  await owner.button('Remove shop.example').click();
  await owner.button('Add shop.example').waitFor();
  expect(await allowed()).not.toContain('shop.example');
});
