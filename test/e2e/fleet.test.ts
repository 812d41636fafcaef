import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openWorld } from '../support/app-world.ts';
import { freePort } from '../support/loopback.ts';
import { startServer } from '../support/sshd.ts';

// One app serves the whole file, and each test builds on the list that the one before has left.
const world = await openWorld();
const { app, owner, server, call, project } = world;
const { page } = owner;
const bastion = await startServer({
  config: [
    'KbdInteractiveAuthentication yes',
    'Match User root',
    'AuthenticationMethods publickey,keyboard-interactive',
  ],
});
afterAll(() => bastion.stop());

const sidebar = page.getByRole('navigation', { name: 'Servers' });
const entry = (name: string) => sidebar.getByRole('button', { name: new RegExp(`^${name} `) });
const hosts = page.getByRole('list', { name: 'Hosts in the file' }).getByRole('listitem');
const suggestion = page.getByRole('article', { name: 'Suggestion' });
const stored = () => JSON.parse(readFileSync(join(world.dataFolder, 'settings.json'), 'utf8'));

const block = (name: string, { address, port, user, keyFile }: typeof server) =>
  `Host ${name}\n  HostName ${address}\n  Port ${port}\n  User ${user}\n  IdentityFile ${keyFile}\n`;

test('an imported server is reached through its jump host, and a second import adds nothing', async () => {
  await server.run(`echo ${'a'.repeat(32)} >/etc/machine-id`);
  mkdirSync(join(world.desktop.home, '.ssh'), { recursive: true });
  writeFileSync(
    join(world.desktop.home, '.ssh/config'),
    `${block('bastion', bastion)}${block('shop', server)}  ProxyJump bastion\n`,
  );
  await owner.button('Import from SSH config').click();
  await hosts.getByText(`deploy@127.0.0.1:${server.port} · through bastion`).waitFor();
  await owner.button('Import 2 servers').click();

  await page.getByRole('heading', { name: 'shop', exact: true }).waitFor();
  await owner.button('Test connection').click();
  await owner.sees('The key of the jump host bastion needs a check');
  for (const name of ['bastion', 'shop']) {
    const card = owner.hostKeyCard.filter({ hasText: `Is this really ${name}?` });
    await card.getByRole('button', { name: 'Trust this key' }).click();
  }
  await page.getByRole('img', { name: 'Files: passed' }).waitFor();
  await owner.sees('a'.repeat(32));
  expect(bastion.log()).toContain('Accepted publickey');
  expect(server.log()).toContain('Accepted publickey');

  await owner.button('Import from SSH config').click();
  await owner.sees('There is nothing new to import');
  expect(await hosts.getByText('In your list').count()).toBe(2);
});

test('a suggested server is added through the form, and its switch stays off', async () => {
  const address = `ssh -p ${server.port} root@${server.address}`;
  const proposed = call('server_propose', { action: 'add', name: 'admin', address, tags: ['web'] });
  await owner.button('Open the form').click();
  expect(await owner.field('Port').inputValue()).toBe(String(server.port));
  expect(await owner.field('User').inputValue()).toBe('root');
  await owner.field('Password').fill(server.rootPassword);
  await owner.button('Test connection').click();
  expect((await proposed).headers.status).toBe('done');
  // The key was trusted behind the jump host, where the same address may be another machine.
  await owner.button('Trust this key').click();
  await page.getByRole('img', { name: 'Login: passed' }).waitFor();
  expect(await owner.door.isChecked()).toBe(false);
});

test('a suggestion to move a server carries a warning, and the assistant hears why it was declined', async () => {
  const proposed = call('server_propose', { action: 'update', name: 'admin', user: 'other' });
  await suggestion.getByText('This points admin at another machine or account').waitFor();
  await owner.field('Note').fill('It stays root');
  await owner.button('Decline').click();
  expect((await proposed).text).toMatch(/refused: denied[^]*It stays root/);

  const asDefault = call('server_propose', { action: 'make_default', name: 'shop' });
  await owner.button('Make it the default').click();
  expect((await asDefault).headers.status).toBe('done');
  await entry('shop').getByRole('img', { name: 'Default' }).waitFor();
});

test('one switch opens a whole tag, and one approval names each of its servers', async () => {
  await entry('shop').click();
  await owner.button('Edit').click();
  await owner.field('Tags').fill('web');
  await owner.button('Save').click();
  await sidebar.getByRole('button', { name: 'Tag web, 2' }).waitFor();
  const tagSwitch = sidebar.getByRole('switch', { name: 'Access to all tagged web' });
  await tagSwitch.check();
  await owner.strip.getByText('admin').waitFor();
  for (const name of ['shop', 'admin']) {
    const { rules_id } = (await call('remote_inspect', { server: name, command: 'whoami' })).headers;
    if (rules_id) await call('session_rules_accept', { rules_id });
  }

  const running = call('remote_exec', { server: 'tag:web', command: 'touch ~/made' });
  await owner.card.getByText('2 servers', { exact: true }).waitFor();
  expect((await owner.card.locator('.several li').allInnerTexts()).sort()).toEqual([
    'admin root@127.0.0.1',
    'shop deploy@127.0.0.1',
  ]);
  await owner.approve(running);
  expect([join(server.home, 'made'), server.inside('/root/made')].map(existsSync)).toEqual([true, true]);

  await tagSwitch.uncheck();
  await owner.sees('No assistant is let in');
});

test('a pasted ssh line fills the fields, and the test marks the step that failed', async () => {
  const port = await freePort();
  await owner.button('Add server').click();
  await owner.field('Name').fill('down');
  await owner.field('Password').fill('unused');
  await owner.field('Address').fill(` ssh -p ${port} deploy@127.0.0.1 `);
  await owner.field('Address').blur();
  expect(await owner.field('Port').inputValue()).toBe(String(port));
  await owner.button('Test connection').click();
  await page.getByRole('img', { name: 'Port: failed' }).waitFor();
  await page.getByRole('img', { name: 'Login: not tried' }).waitFor();

  await owner.button('Edit').click();
  await owner.button('Forget').click();
  await owner.button('Test connection').click();
  await page.getByRole('img', { name: 'Login: failed' }).waitFor();
  await page.getByRole('img', { name: 'Port: not tried' }).waitFor();
});

test('a changed machine id is flagged until the owner accepts it', async () => {
  await server.run(`echo ${'b'.repeat(32)} >/etc/machine-id`);
  await entry('shop').click();
  await owner.button('Test connection').click();
  await owner.sees('The machine id has changed');
  await owner.button('Accept this machine').click();
  await owner.button('Accept this machine').waitFor({ state: 'detached' });
  expect(stored().servers).toContainEqual(
    expect.objectContaining({ name: 'shop', machineId: 'b'.repeat(32) }),
  );
});

test("after a pasted key, the server's own question is asked with no offer to remember", async () => {
  await bastion.run(
    `mkdir -p /root/.ssh; cat ${bastion.home}/.ssh/authorized_keys >/root/.ssh/authorized_keys`,
  );
  await entry('bastion').click();
  await owner.button('Edit').click();
  await page.getByRole('combobox', { name: 'Log in with' }).selectOption({ label: 'A pasted key' });
  await owner.field('Private key').fill(readFileSync(bastion.keyFile, 'utf8'));
  await owner.field('User').fill('root');
  await owner.button('Test connection').click();
  const question = page.getByRole('article', { name: 'Secret needed' });
  await question.getByRole('textbox').fill(bastion.rootPassword);
  expect(await question.getByRole('checkbox').count()).toBe(0);
  await owner.button('Continue').click();
  await page.getByRole('img', { name: 'Login: passed' }).waitFor();
  expect(bastion.log()).toContain('Accepted keyboard-interactive');
});

test('500 servers are imported, searched and exported, and a proxy command needs its own tick', async () => {
  const config = join(project, 'config');
  const many = Array.from({ length: 500 }, (_, at) => `Host node-${at}\n  HostName n${at}.invalid\n`);
  writeFileSync(config, `Host tunnel\n  ProxyCommand tunnel-to %h\n${many.join('')}`);
  await owner.button('Import from SSH config').click();
  await app.answerDialogsWith(config);
  await owner.button('Choose another config').click();
  await hosts.getByText('tunnel-to %h').waitFor();
  await owner.button('Import 500 servers').click();
  await entry('node-0').waitFor();
  expect(stored().servers.map(({ name }: { name: string }) => name)).not.toContain('tunnel');
  expect(await sidebar.getByRole('button').count()).toBeLessThan(50);

  const search = page.getByRole('searchbox', { name: 'Search servers' });
  await search.fill('N437.invalid');
  await entry('node-437').waitFor();
  expect(await sidebar.getByRole('button', { name: /^node/ }).count()).toBe(1);
  await search.press('Enter');
  await page.getByRole('heading', { name: 'node-437' }).waitFor();

  const list = join(project, 'list.json');
  await app.answerDialogsWith(list);
  await owner.button('Settings').click();
  await owner.button('Export the list').click();
  await owner.sees('Wrote 504 servers');
  expect(readFileSync(list, 'utf8')).not.toContain(server.rootPassword);
  await owner.button('Import from SSH config').click();
  await owner.button('Choose an exported list').click();
  await owner.sees('504 hosts');
  await owner.sees('There is nothing new to import');
  expect(app.pageErrors).toEqual([]);
});
