import { existsSync, readdirSync } from 'node:fs';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { BACKUPS, DELETE_OLD_BACKUPS, makeBackups } from '../support/app-tour.ts';
import { openWorld, type World } from '../support/app-world.ts';

let world: World;
beforeAll(async () => {
  world = await openWorld({ sudo: 'nopasswd' });
  await world.owner.addServer('shop', { ...world.server, password: undefined });
  await world.letIn();
});
afterEach(() => expect(world.app.pageErrors).toEqual([]));

test('a card counts the backups that find would delete, offers the space, and Undo brings them back', async () => {
  const { owner, server } = world;
  const { card, page } = owner;
  await makeBackups(server, '1000000');
  const backups = () => readdirSync(server.inside(BACKUPS));
  const before = backups();

  const running = world.call('remote_exec', { command: DELETE_OLD_BACKUPS });
  await card.getByText(`Deletes 27 files, 27.0 MB, in ${BACKUPS}`).waitFor();
  await card.getByText('Full undo').waitFor();
  expect(await card.innerText()).not.toContain(before[0]);
  await card.getByRole('button', { expanded: false }).click();
  await card.getByText(before[0]!).waitFor();

  await card.getByRole('textbox').fill('half a thought');
  await card.getByRole('radio', { name: 'Keep for undo' }).press('ArrowRight');
  await card.getByText('No undo').waitFor();
  await card.getByText('Frees up to').waitFor();
  await owner.button('Approve').click({ trial: true });
  await page.keyboard.press('ArrowLeft');
  await card.getByText('Full undo').waitFor();
  expect(await card.getByRole('textbox').inputValue()).toBe('half a thought');
  expect((await owner.approve(running)).headers).toMatchObject({ exit_code: '0', undo: 'full' });
  expect(backups()).toEqual(before.slice(27));
  await owner.sees(/Files for undoing 1 change\. The server holds/);

  await owner.open('Activity');
  await owner.row('find').click();
  await page.getByRole('group', { name: 'What it did' }).getByText('Deleted 27 files, 27.0 MB').waitFor();
  await owner.sees(/27\.\d MB stays in use for undo/);
  await owner.button('Undo').click();
  await owner.button('Undo now').click();
  await expect.poll(backups).toEqual(before);
  await world.call('remote_exec', { command: `rm -r ${BACKUPS}/*`, dry_run: true });
  await owner.row('rm -r').getByText('Preview only').waitFor();
});

test('Try it on a copy puts what a script would delete on its card, and leaves the real file', async () => {
  const { owner, server } = world;
  const { card } = owner;
  await server.run('mkdir /srv/trial && cd /srv/trial && echo old >page && echo rm /srv/trial/page >tidy.sh');
  const running = world.call('remote_exec', { command: 'sh /srv/trial/tidy.sh', sudo: true });
  await card.getByText('not against a hostile program').waitFor();
  await owner.button('Try it on a copy').click();
  await card.getByText('Based on a trial on a copy.').waitFor();
  expect(await card.innerText()).toMatch(/Deletes \/srv\/trial\/page[^]*Partial undo[^]*may differ/);
  await Promise.all([running, owner.button('Deny').click()]);
  expect(existsSync(server.inside('/srv/trial/page'))).toBe(true);
});
