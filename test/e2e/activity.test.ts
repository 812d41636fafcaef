import { readFileSync } from 'node:fs';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { openWorld, type World } from '../support/app-world.ts';
import { remoteFolder } from '../support/engine.ts';

let world: World;
beforeAll(async () => {
  world = await openWorld({ keyring: false, sudo: 'nopasswd' });
  await world.owner.addServer('shop', world.server);
  await world.letIn();
  await world.owner.open('Activity');
});
afterEach(() => expect(world.app.pageErrors).toEqual([]));

const details = () => world.owner.page.getByRole('region', { name: 'Call', exact: true });
const exec = (command: string, more = {}) => world.call('remote_exec', { command, ...more });

test('a run of clicks on Deny answers only the card that was seen', async () => {
  const { card, button, sees, page } = world.owner;
  const first = exec('touch first');
  await card.waitFor();
  const second = exec('touch second');
  await sees('1 of 2');
  await button('Deny').click({ trial: true });
  // The second click comes in the very moment that the next card does, however busy this machine is.
  await page.evaluate(`new MutationObserver((_, observer) => {
    const card = document.querySelector('article[aria-label=Request]');
    if (!card?.innerText.includes('touch second')) return;
    observer.disconnect();
    [...card.querySelectorAll('button')].find((button) => button.innerText === 'Deny').click();
  }).observe(document.body, { subtree: true, childList: true })`);
  await button('Deny').dblclick();
  expect((await first).headers.refused).toBe('denied');
  await card.getByText('touch second').waitFor();
  expect((await world.owner.approve(second)).headers.status).toBe('done');
});

test('a change is undone from its call, and an undo command is shown before it runs', async () => {
  const { owner, server } = world;
  const path = remoteFolder(server).put('site.conf', 'workers = 2\n');
  await owner.approve(world.call('remote_edit', { path, old_text: '2', new_text: '8' }));
  await owner.row(/^Edit.*site\.conf/).click();
  await owner.button('Undo', true).click();
  await details().getByText('Undone.', { exact: true }).waitFor();
  expect(readFileSync(path, 'utf8')).toBe('workers = 2\n');
  await owner.button('Undo', true).waitFor({ state: 'detached' });

  await owner.approve(exec(`echo on > ${path}`, { undo: `echo off > ${path}` }));
  await owner.row('echo on').click();
  await owner.button('Undo', true).click();
  await details().getByRole('article', { name: 'Preview' }).getByText(`echo off > ${path}`).first().waitFor();
  expect(readFileSync(path, 'utf8')).toBe('on\n');
  await owner.button('Undo now').click();
  await details().getByText(`Undone. Not as before the change: ${path}.`).waitFor();
  expect(readFileSync(path, 'utf8')).toBe('off\n');
});

test('a change that locked the owner out raises a notice, which stays until it is dismissed', async () => {
  const { owner, server } = world;
  const result = await owner.approve(
    world.call('remote_edit', {
      path: server.configFile,
      old_text: 'PasswordAuthentication yes',
      new_text: 'PasswordAuthentication no',
      check: `kill -HUP $(cat ${server.pidFile})`,
      guard_s: 5,
      sudo: true,
    }),
  );
  expect(result.headers.guard, result.text).toBe('reversed');
  const notice = owner.page.locator('.notice.bad', {
    hasText: 'This change locked you out and was reversed.',
  });
  await notice.getByText(server.configFile).waitFor();
  await owner.row(/sshd_config.*Locked you out, reversed/).click();
  await owner.page.reload();
  await notice.getByRole('button', { name: 'Dismiss' }).click();
  await notice.waitFor({ state: 'detached' });
  await expect.poll(() => owner.page.evaluate('gatehouse.request("listLockOuts", {})')).toEqual([]);
});

test('the end of a time limit is announced, and the refusal after it is put in plain words', async () => {
  const { owner } = world;
  // The window offers nothing shorter than a quarter of an hour.
  const limitTo = (minutes: number | null) =>
    owner.page.evaluate(`gatehouse.request('state', {}).then(({ servers }) =>
      gatehouse.request('setAccess', { serverId: servers[0].id, level: 'ask_here', timeLimitMinutes: ${minutes} }))`);
  await limitTo(0.001);
  await owner.sees('The time limit ended for shop');

  expect((await exec('touch late')).headers.refused).toBe('not_let_in');
  await owner.row('touch late').click();
  await details().getByText('“Let the assistant in” was off for this server.').waitFor();
  await owner.button('What the assistant was told').waitFor();
  expect(await owner.page.locator('body').innerText()).not.toMatch(/not_let_in|the owner/i);
  await owner.button('What the assistant was told').click();
  await details().getByText('Only the owner can turn it on').waitFor();

  await limitTo(null);
  await owner.letIn();
  await owner.page.getByText('The time limit ended').waitFor({ state: 'detached' });
});
