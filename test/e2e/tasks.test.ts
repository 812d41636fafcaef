import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { openWorld, type World } from '../support/app-world.ts';
import { scratchFolder } from '../support/scratch.ts';

let world: World;
beforeAll(async () => {
  world = await openWorld({ keyring: false });
  await world.owner.addServer('shop', world.server);
  await world.letIn();
});
afterEach(() => expect(world.app.pageErrors).toEqual([]));

const read = (path: string) => readFileSync(path, 'utf8');
const list = (name: string) => world.owner.page.getByRole('list', { name });
const preview = () => world.owner.page.getByRole('article', { name: 'Preview' });

async function fileOfUser(name: string, content: string) {
  const { server } = world;
  const path = join(server.home, name);
  await server.run(`printf '${content}' > ${path} && chown ${server.user}: ${path}`);
  return path;
}

/** Reaches a button with the Tab key alone, and presses it. */
async function tabAndPress(name: string) {
  const { keyboard } = world.owner.page;
  const button = world.owner.button(name, true);
  await expect.poll(() => button.isEnabled()).toBe(true);
  const focused = button.and(world.owner.page.locator(':focus'));
  for (let presses = 0; (await focused.count()) === 0; presses++) {
    expect(presses).toBeLessThan(12);
    await keyboard.press('Tab');
  }
  await keyboard.press('Enter');
}

test('the owner reads the receipt of a task, exports it, and rolls it back', async () => {
  const { owner, server, call, app } = world;
  const hours = await fileOfUser('hours.txt', 'Open 9 to 5\\n');
  const [banner, stamp] = [join(server.home, 'banner.html'), join(server.home, 'stamp')];
  await call('task_update', { goal: 'Announce the <b>sale</b>' });
  await owner.approve(call('remote_edit', { path: hours, old_text: '9 to 5', new_text: '8 to 8' }));
  await owner.approve(call('remote_save', { remote_path: banner, content: 'Sale\n' }));
  await owner.approve(call('remote_exec', { command: 'touch stamp; echo $((6 * 7))nd' }));
  await call('task_update', { status: 'success', notes: 'The banner is up.' });

  await owner.button('Tasks').click();
  await owner.row('Announce the <b>sale</b>').click();
  await owner.sees('2 changes can be undone. 1 step cannot be undone.');
  expect(await list('Changed, and can be undone').innerText()).toMatch(/hours\.txt[^]*banner\.html/);
  expect(await list('Cannot be undone').innerText()).toContain('touch stamp');
  await list('Timeline').locator('.added', { hasText: 'Open 8 to 8' }).waitFor();
  await list('Timeline').getByText('The banner is up.').waitFor();
  await list('Timeline').locator('summary', { hasText: 'touch stamp' }).press('Enter');
  await owner.sees('42nd');

  const file = join(scratchFolder(), 'task.md');
  await app.answerDialogsWith(file);
  await owner.button('Export').click();
  await owner.page.getByRole('menuitem', { name: 'Markdown' }).click();
  await owner.sees(`to ${file}.`);
  expect(read(file)).toMatch(/Announce the[^]*touch stamp/);

  await owner.button('Roll back').click();
  await preview().locator('.added', { hasText: 'Open 9 to 5' }).waitFor();
  expect(await preview().innerText()).toMatch(/banner\.html[^]*Cannot be undone[^]*touch stamp/);
  await owner.button('Cancel').click();
  expect(read(hours)).toBe('Open 8 to 8\n');

  await owner.button('Roll back').click();
  await owner.button('Roll back now').click();
  await owner.sees('Rolled back: 2 changes undone.');
  expect([read(hours), existsSync(banner), existsSync(stamp)]).toEqual(['Open 9 to 5\n', false, true]);
  await expect.poll(() => list('Already taken back').getByRole('listitem').count()).toBe(2);
  await expect.poll(() => list('Steps of').locator('summary').count()).toBe(2);
  await owner.button('Roll back').waitFor({ state: 'detached' });
});

test('by keyboard, a roll-back stops at a file that was changed since; an abandoned task can be ended and kept', async () => {
  const { owner, call } = world;
  const prices = await fileOfUser('prices.txt', 'Tea 3\\n');
  await call('task_update', { goal: 'Raise the prices' });
  await owner.button('Tasks').press('Enter');
  const edit = call('remote_edit', { path: prices, old_text: '3', new_text: '4' });
  await owner.card.waitFor();
  await owner.page.keyboard.press('Shift+F6');
  await tabAndPress('Approve');
  await edit;
  writeFileSync(prices, 'Tea 5\n');

  await owner.page.getByRole('searchbox', { name: 'Search tasks' }).fill('prices');
  await expect
    .poll(() => owner.page.getByRole('option').allInnerTexts())
    .toEqual([expect.stringContaining('In progress')]);
  for (const key of ['Tab', 'ArrowDown', 'Enter']) await owner.page.keyboard.press(key);
  await tabAndPress('Roll back');
  await tabAndPress('Roll back now');
  await owner.page.getByRole('alert').getByText('0 of 1 change undone').waitFor();
  expect(read(prices)).toBe('Tea 5\n');

  await owner.button('End as done').click();
  await owner.sees('You ended the task as done');
  await owner.button('Keep as recipe').click();
  await owner.page.getByRole('link', { name: 'Raise the prices' }).click();
  await list('Steps').getByText(prices).waitFor();
});
