import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { openWorld, type World } from '../support/app-world.ts';
import { textOf, treeOf } from '../support/files.ts';
import { eventually, scratchFolder } from '../support/scratch.ts';

let world: World;
beforeAll(async () => {
  world = await openWorld();
  await world.owner.addServer('shop', world.server);
  await world.letIn();
  await world.owner.open('Files');
  // The first answer rewrites `~`, which must not fall in the middle of filling the field.
  await eventually(async () => expect(await world.owner.field('Path').inputValue()).toBe(world.server.home));
});
afterEach(() => expect(world.app.pageErrors).toEqual([]));

const browser = () => world.owner.page.getByRole('region', { name: 'Browser' });
const entry = (name: string) => browser().getByRole('option').getByText(name, { exact: true });
const press = (name: string) => world.owner.button(name, true).click();
const asRoot = () => world.owner.page.getByRole('checkbox', { name: 'As root' });
const editor = () => world.owner.field('Text of the file');
const told = (text: string | RegExp) => browser().locator('.notice').getByText(text).waitFor();

async function goTo(path: string) {
  await world.owner.field('Path').fill(path);
  await world.owner.field('Path').press('Enter');
}

async function enter(field: string, text: string) {
  await world.owner.field(field).fill(text);
  await world.owner.field(field).press('Enter');
}

async function folderOfUser(name: string, script = ':', owner = world.server.user) {
  const { server } = world;
  const path = join(server.home, name);
  const { code } = await server.run(`mkdir ${path} && cd ${path} && ${script} && chown -R ${owner}: .`);
  expect(code).toBe(0);
  return path;
}

/** Each entry's content, mode and owner. */
const stateOf = (folder: string) =>
  Object.entries(treeOf(folder)).map(([name, content]) => {
    const { mode, uid, gid } = lstatSync(join(folder, name));
    return { name, content, mode: (mode & 0o7777).toString(8), uid, gid };
  });

/** Undoes the newest change from the list of changes, and waits until the list has it as undone. */
async function undo(title: RegExp) {
  const { owner } = world;
  const change = owner.page.getByRole('region', { name: 'Change' });
  await change.getByRole('heading', { name: title }).waitFor();
  await press('Undo');
  const undone = change.locator('.notice.good');
  await undone.or(owner.button('Undo now')).waitFor();
  if (!(await undone.isVisible())) await press('Undo now');
  await undone.waitFor();
}

async function drop(...files: string[]) {
  const { page } = world.owner;
  const { x, y } = (await browser().getByRole('listbox').boundingBox())!;
  const session = await page.context().newCDPSession(page);
  const at = { x: x + 50, y: y + 20, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ['dragEnter', 'dragOver'] as const)
    await session.send('Input.dispatchDragEvent', { type, ...at });
  await world.owner.sees('Upload to');
  await session.send('Input.dispatchDragEvent', { type: 'drop', ...at });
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

describe.each(['the account', 'root'])('as %s', (who) => {
  const isRoot = who === 'root';
  let folder: string;
  let before: ReturnType<typeof stateOf>;
  const now = (name: string) => stateOf(folder).find((one) => one.name === name);
  beforeAll(async () => {
    const script = `mkdir old && echo a > a.txt && echo b > b.txt && printf 'price=1\\r\\nend' > old/shop.ini`;
    folder = await folderOfUser(
      isRoot ? 'roots' : 'own',
      `umask 022 && ${script}`,
      isRoot ? 'root' : undefined,
    );
    before = stateOf(folder);
    await asRoot().setChecked(isRoot);
    await goTo(folder);
    await entry('a.txt').waitFor();
    return () => asRoot().uncheck();
  });
  afterEach(() => expect(stateOf(folder)).toEqual(before));

  test('a folder is made, a file renamed and two moved, and each is undone', async () => {
    await press('New folder');
    await enter('Folder name', 'a/b');
    await world.owner.sees('cannot hold a slash');
    await enter('Folder name', 'new');
    await entry('new').waitFor();
    await undo(/^Made the folder/);

    await entry('a.txt').click();
    await world.owner.page.keyboard.press('F2');
    await enter('New name', 'b.txt');
    await world.owner.sees('This replaces what is there now: b.txt');
    expect(stateOf(folder)).toEqual(before);
    await press('Replace');
    await told(/^Renamed/);
    expect(now('b.txt')).toMatchObject({ content: 'a\n' });
    await undo(/^Renamed/);

    await entry('a.txt').click();
    await entry('b.txt').click({ modifiers: ['Shift'] });
    await press('Move');
    await enter('To the folder', 'old');
    await told(/^Moved 2 items/);
    expect(readdirSync(join(folder, 'old'))).toEqual(['a.txt', 'b.txt', 'shop.ini']);
    await undo(/^Moved/);
  });

  test('permissions are changed in words, a folder is deleted, and each is undone', async () => {
    const { page } = world.owner;
    await entry('old').click();
    await press('Permissions');
    await page.getByRole('checkbox', { name: 'Everyone else may read' }).uncheck();
    await page.getByRole('checkbox', { name: 'Everyone else may open' }).uncheck();
    await page.getByRole('checkbox', { name: 'Also everything inside' }).check();
    await press('Apply');
    await told(/^Changed the permissions/);
    expect([now('old')?.mode, now('old/shop.ini')?.mode]).toEqual(['750', '640']);
    await undo(/^Changed the permissions/);

    await entry('old').click();
    await page.keyboard.press('Delete');
    const question = page.getByRole('region', { name: /^Delete old/ });
    await question.getByText('Full undo.').waitFor();
    await question.getByRole('button', { name: 'Delete' }).click();
    await told(/^Deleted/);
    expect(now('old')).toBeUndefined();
    await undo(/^Deleted/);
    await world.owner.button('Clear the selection').click();
  });

  test('a dropped folder is merged after a question, undone, and comes down as a folder', async () => {
    const local = scratchFolder();
    mkdirSync(join(local, 'old'));
    writeFileSync(join(local, 'old/shop.ini'), 'mine');
    await drop(join(local, 'old'));
    await world.owner.sees('old already exists here');
    await world.app.answerDialogsWith(local);
    await press('Replace');
    await told(/^Uploaded/);
    // The list is loading again now, which must not cost the click.
    await press('Download folder');
    await told(/^Saved as/);
    expect(treeOf(join(local, isRoot ? 'roots' : 'own'))).toEqual(treeOf(folder));
    expect(now('old/shop.ini')).toMatchObject({ content: 'mine' });
    await undo(/^Uploaded/);
  });

  test('a file is edited with its line ends kept, and the edit is undone', async () => {
    await entry('old').dblclick();
    await entry('shop.ini').dblclick();
    await editor().getByText('price').waitFor();
    await editor().press('End');
    await world.owner.page.keyboard.type('9\nnew=2');
    await world.owner.page.keyboard.press('Control+s');
    await browser().locator('.added', { hasText: 'price=19' }).waitFor();
    await press(isRoot ? 'Save as root' : 'Save');
    await told(/^Saved/);
    expect(now('old/shop.ini')).toMatchObject({ content: 'price=19\r\nnew=2\r\nend' });
    await press('Undo');
    await editor().getByText('new').waitFor({ state: 'detached' });
  });
});

test('what the account may not do is offered as root: opening, and giving a file away', async () => {
  const { owner, server } = world;
  const folder = await folderOfUser('site', `mkdir pages && echo '<b>hello</b>' > 'pages/<i>.txt'`);
  await server.run(`umask 077; echo only-for-root > ${folder}/private`);
  await goTo(folder);
  await entry('pages').waitFor();
  await browser().getByRole('listbox').press('ArrowDown');
  await owner.page.keyboard.press('Enter');
  await entry('<i>.txt').waitFor();
  await owner.page.keyboard.press('ArrowDown');
  const before = stateOf(folder);
  await press('Owner');
  await enter('Belongs to', 'www-data:www-data');
  await told(/is not allowed to do this/);
  await press('Try as root');
  await told(/^Gave/);
  expect(lstatSync(`${folder}/pages/<i>.txt`)).toMatchObject({ uid: 33, gid: 33 });
  await undo(/^Gave/);
  expect(stateOf(folder)).toEqual(before);
  await browser().getByRole('listbox').press('Enter');
  await owner.sees('<b>hello</b>');

  await goTo(`${folder}/private`);
  await owner.sees('not allowed to open');
  await press('Open as root');
  await owner.sees('only-for-root');
  await asRoot().uncheck();
});

test('typed text outlasts another tab, a change on the server and a failed check', async () => {
  const { owner } = world;
  const { page } = owner;
  const file = join(await folderOfUser('conflict', 'touch index.php'), 'index.php');
  const original = "<?php\n// The shop\n$days = 5;\nfunction greet($name) {\n  return 'Hello';\n}\n";
  writeFileSync(file, original);
  await goTo(file);
  await editor().getByText('function').waitFor();
  const colourOf = (text: string) =>
    editor()
      .getByText(text)
      .evaluate((word) => getComputedStyle(word).color);
  expect(await colourOf('function')).not.toBe(await colourOf("'Hello'"));
  await press('Find');
  await page.keyboard.type('Hello');
  await owner.field('Replace with').pressSequentially('Welcome');
  await press('Replace all');
  await owner.open('Activity');
  await press('Return to it');
  await editor().getByText('Welcome').waitFor();

  const theirs = original.replace('5', '6');
  writeFileSync(file, theirs);
  await press('Review and save');
  await browser().locator('.added', { hasText: '$days = 6' }).waitFor();
  await press('Keep both');
  await owner.field('Check').fill('echo not yet; false');
  await press('Save');
  await told('not yet');
  expect(textOf(file)).toBe(theirs);
  await press('Review and save');
  await enter('Check', 'true');
  await told(/The check passed/);
  expect(textOf(file)).toBe(theirs.replace('Hello', 'Welcome'));
  expect(await browser().getByRole('alert').count()).toBe(0);

  await editor().pressSequentially('mine');
  writeFileSync(file, 'rewritten');
  for (const name of ['Review and save', 'Back to editing', 'Discard', 'Discard my changes'])
    await press(name);
  await editor().getByText('rewritten').waitFor();
});

test('a picked file goes up and comes down byte for byte, and a failure outlasts another tab', async () => {
  const { owner, app } = world;
  const [local, remote] = [scratchFolder(), await folderOfUser('uploads', 'touch first')];
  const bytes = randomBytes(300_000);
  await goTo(remote);
  await entry('first').waitFor();
  await app.answerDialogsWith(join(local, 'logo.bin'));
  await press('Upload');
  await told(/does not exist on this computer/);
  await owner.open('Activity');
  await owner.open('Files');
  await told(/does not exist on this computer/);

  writeFileSync(join(local, 'logo.bin'), bytes);
  await press('Upload');
  await entry('logo.bin').dblclick();
  await owner.sees('not a text file');
  await app.answerDialogsWith(join(local, 'copy.bin'));
  await press('Download');
  await told(/^Saved as/);
  expect(readFileSync(join(local, 'copy.bin')).equals(bytes)).toBe(true);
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

test('a log is followed as root through a filter and a rotation, and no shell stays once the owner leaves', async () => {
  const { owner, server } = world;
  const log = join(await folderOfUser('logs', 'umask 077 && echo GET /old > app.log', 'root'), 'app.log');
  await asRoot().check();
  await goTo(log);
  await editor().waitFor();
  await press('Follow live');
  const lines = browser().getByRole('figure');
  await lines.getByText('GET /old').waitFor();
  await owner.page.getByRole('searchbox', { name: 'Filter lines' }).fill('error');
  appendFileSync(log, 'GET /fine\nERROR before\n');
  renameSync(log, `${log}.1`);
  writeFileSync(log, 'ERROR after\n');
  await lines.getByText('ERROR after').waitFor();
  expect(await lines.locator('.text-row').allTextContents()).toEqual([
    'ERROR before',
    expect.stringContaining('replaced by a new file'),
    'ERROR after',
  ]);
  const sudoRuns = async () => (await server.run('grep -qx sudo /proc/[0-9]*/comm')).code === 0;
  expect(await sudoRuns()).toBe(true);
  await owner.open('Activity');
  await expect.poll(sudoRuns, { interval: 500 }).toBe(false);
  await owner.open('Files');
  await asRoot().uncheck();
});

test('of 10,000 entries, only those in view are drawn', async () => {
  const folder = await folderOfUser('many');
  await world.server.run(`cd ${folder} && seq 10000 | xargs touch`);
  await goTo(folder);
  await entry('1').click();
  await browser().locator('.entry-tick').nth(2).click();
  await world.owner.sees('2 selected');
  await entry('1').click();
  await browser().getByRole('listbox').press('Shift+End');
  await entry('10000').waitFor();
  await world.owner.sees('10,000 selected');
  expect(await browser().getByRole('option').count()).toBeLessThan(80);
});
