import { expect, test } from 'vitest';
import { watchSystem } from '../support/app-system.ts';
import { openWorld } from '../support/app-world.ts';
import { remoteFolder } from '../support/engine.ts';

// One app serves the whole file, and each test builds on the one before.
const world = await openWorld({ keyring: false });
const { app, owner, server } = world;
const { page, button, field, sees } = owner;
const system = await watchSystem(app);

test('a half-filled form outlasts another page, and closing the window asks first', async () => {
  await button('Add server').click();
  await field('Name').fill('shop');
  await field('Address').fill(`me@laptop:~$ ssh –p ${server.port} ${server.user}@${server.address}`);
  await field('Password').fill('not the one');
  await sees('install GNOME Keyring');
  await button('Tasks').click();
  await sees('The new server is not saved');
  await app.closeWindow();
  await expect.poll(system.question).toContain('The new server is not saved');
  await system.answer('Keep the window open');
  await button('Return to it').click();
  expect(await field('Address').inputValue()).toBe(server.address);
  expect(await field('Port').inputValue()).toBe(String(server.port));
});

test('a wrong password gets a next step, and a typed one can be shown', async () => {
  await button('Test connection').click();
  await button('Trust this key').click();
  await button('Correct the login').click();
  expect(await field('Password').getAttribute('placeholder')).not.toContain('Stored');
  await field('Password').fill(server.password);
  expect(await field('Password').getAttribute('type')).toBe('password');
  await button('Show').click();
  expect(await field('Password').getAttribute('type')).toBe('text');
  await button('Test connection').click();
  await page.getByRole('img', { name: 'Login: passed' }).waitFor();
});

test('rules that are not saved are named on other pages and before quitting', async () => {
  await owner.open('Rules');
  await field('Never allow').fill('reboot*');
  await owner.open('Connection');
  await sees('Your edits of the rules for shop are not saved');
  await system.choose('tray', 'Quit Gatehouse');
  await expect.poll(system.question).toContain('the rules for shop are not saved');
  await system.answer('Do not quit');
  await button('Return to it').click();
  await button('Save').click();
  await sees('The rules are saved');
});

test('the form lists what another login would lose', async () => {
  await field('Secret name').fill('DB');
  await field('Secret value').fill('another secret');
  await button('Add secret').click();
  await world.letIn();
  const path = remoteFolder(server).put('app.conf', 'workers = 2\n');
  await owner.approve(world.call('remote_edit', { path, old_text: '2', new_text: '8' }));
  await button('Edit').click();
  await field('User').fill('root');
  for (const loss of [
    'password will be forgotten',
    'named secrets will be forgotten: DB',
    '1 change cannot be undone',
  ])
    await sees(loss);
  await button('Cancel').click();
  expect(await button('Return to it').count()).toBe(0);
});

test("a removed server's history can still be read", async () => {
  await button('Remove server').click();
  await button('Remove', true).click();
  await sees('Welcome to Gatehouse');
  await button('Settings').click();
  await button('See the history of shop').click();
  await owner.row('app.conf').click();
  await sees('workers = 8');
  expect(app.pageErrors).toEqual([]);
});
