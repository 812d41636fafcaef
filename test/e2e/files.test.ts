import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { openWorld, type World } from '../support/app-world.ts';
import { scratchFolder } from '../support/scratch.ts';

let world: World;
beforeAll(async () => {
  world = await openWorld();
  await world.owner.addServer('shop', world.server);
});
beforeEach(async () => {
  await world.letIn();
  await world.owner.open('Files');
});
afterEach(() => expect(world.app.pageErrors).toEqual([]));

const browser = () => world.owner.page.getByRole('region', { name: 'Browser' });
const entry = (name: string) => browser().getByRole('option', { name });

async function goTo(path: string) {
  await world.owner.field('Path').fill(path);
  await world.owner.field('Path').press('Enter');
}

async function folderOfUser(name: string, script = ':') {
  const { server } = world;
  const path = join(server.home, name);
  const { code } = await server.run(`mkdir ${path} && cd ${path} && ${script} && chown -R ${server.user}: .`);
  expect(code).toBe(0);
  return path;
}

test('a bad edit of nginx.conf is put back by nginx -t, and a good one is undone from the window', async () => {
  const { owner, server, call } = world;
  const path = '/etc/nginx/nginx.conf';
  const read = () => readFileSync(server.inside(path), 'utf8');
  const original = read();
  const edit = (new_text: string) =>
    call('remote_edit', { path, old_text: 'sendfile on;', new_text, check: 'nginx -t', sudo: true });

  const bad = edit('sendfile sideways;');
  await owner.card.getByText('nginx -t').first().waitFor();
  expect((await owner.approve(bad)).text).toMatch(/refused: check_failed[^]*invalid value "sideways"/);
  expect(read()).toBe(original);
  await owner.row('Put back').waitFor();

  expect((await owner.approve(edit('sendfile off;'))).headers.status).toBe('done');
  expect(read()).toBe(original.replace('sendfile on;', 'sendfile off;'));
  const change = owner.page.getByRole('region', { name: 'Change' });
  await change.locator('.added', { hasText: 'sendfile off;' }).waitFor();
  await change.locator('.removed', { hasText: 'sendfile on;' }).waitFor();

  await owner.button('Undo').click();
  await owner.row('Undone').waitFor();
  expect(read()).toBe(original);
  expect((await server.run('nginx -t')).code).toBe(0);
});

test("a folder upload's card opens each diff, and the change reads In progress until it ends", async () => {
  const { owner, server, call } = world;
  const remote_path = await folderOfUser('shop', 'echo Monday > hours.txt && echo 10 > prices.txt');
  const local_path = mkdtempSync(join(world.project, 'shop-'));
  writeFileSync(join(local_path, 'hours.txt'), 'Tuesday\n');
  writeFileSync(join(local_path, 'prices.txt'), '12\n');
  const go = join(server.home, 'go');
  const check = `until [ -e ${go} ]; do sleep 0.05; done`;
  const saving = call('remote_save', { remote_path, local_path, mode: '777', check });
  await owner.card.getByText('sets the mode of 2 files to 777').waitFor();
  await owner.card.getByText('hours.txt', { exact: true }).click();
  await owner.card.locator('.added', { hasText: 'Tuesday' }).waitFor();
  const approved = owner.approve(saving);
  await owner.row('In progress').waitFor();
  expect(await owner.page.getByText('Outcome unknown').count()).toBe(0);
  writeFileSync(go, '');
  expect((await approved).headers.status).toBe('done');
  await owner.row('In progress').waitFor({ state: 'detached' });
});

test('the owner browses by keyboard, reads a file as text, and reaches more as root', async () => {
  const { owner, server } = world;
  const folder = await folderOfUser('site', `mkdir pages && echo '<b>hello</b>' > 'pages/<i>.html'`);
  await server.run(`umask 077; echo only-for-root > ${folder}/private`);
  await goTo(folder);
  await entry('pages').waitFor();
  await browser().getByRole('listbox').press('ArrowDown');
  await owner.page.keyboard.press('Enter');
  await entry('<i>.html').waitFor();
  await owner.page.keyboard.press('ArrowDown');
  await owner.page.keyboard.press('Enter');
  await owner.sees('<b>hello</b>');

  await goTo(`${folder}/private`);
  await browser().getByRole('alert').waitFor();
  await owner.page.getByRole('checkbox', { name: 'As root' }).check();
  await owner.sees('only-for-root');
  await owner.page.getByRole('checkbox', { name: 'As root' }).uncheck();
});

test('a file goes up and comes down byte for byte, replacing asks first, and a folder arrives as a tar', async () => {
  const { owner, app } = world;
  const [local, remote] = [scratchFolder(), await folderOfUser('uploads', 'echo old > logo.bin')];
  const bytes = randomBytes(3_000_000);
  writeFileSync(join(local, 'logo.bin'), bytes);
  await goTo(remote);
  await entry('logo.bin').waitFor();
  await app.answerDialogsWith(join(local, 'logo.bin'));
  await owner.button('Upload').click();
  await owner.sees('already exists');
  expect(readFileSync(join(remote, 'logo.bin'), 'utf8')).toBe('old\n');
  await owner.button('Replace').click();
  await entry('3.0 MB').waitFor();
  expect(readFileSync(join(remote, 'logo.bin')).equals(bytes)).toBe(true);

  await app.answerDialogsWith(join(local, 'all.tar'));
  await owner.button('Download folder').click();
  await expect
    .poll(() => execFileSync('tar', ['-tf', join(local, 'all.tar')], { encoding: 'utf8', stdio: 'pipe' }))
    .toContain('logo.bin');

  await entry('logo.bin').click();
  await owner.sees('not a text file');
  await app.answerDialogsWith(join(local, 'copy.bin'));
  await owner.button('Download', true).click();
  await expect.poll(() => readFileSync(join(local, 'copy.bin')).equals(bytes)).toBe(true);
});

test('a download shows its progress, and Cancel leaves no file behind', async () => {
  const { owner, app } = world;
  const [local, remote] = [scratchFolder(), await folderOfUser('big', 'truncate -s 5G disk.img')];
  await goTo(`${remote}/disk.img`);
  await owner.sees('not a text file');
  await app.answerDialogsWith(join(local, 'disk.img'));
  await owner.button('Download', true).click();
  await browser()
    .getByText(/[kM]B of 5.4 GB/)
    .waitFor();
  await owner.button('Cancel').click();
  await browser().getByRole('progressbar').waitFor({ state: 'detached' });
  await expect.poll(() => readdirSync(local)).toEqual([]);
});
