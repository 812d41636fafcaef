import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { during } from '../support/engine.ts';
import { expectRefusal, treeOf } from '../support/files.ts';
import { recipeWorld } from '../support/recipes.ts';
import { startRelay } from '../support/relay.ts';
import { eventually, scratchFolder } from '../support/scratch.ts';

const { world, withRecipe } = recipeWorld();

function localFolder(files: Record<string, string>, within = world.app.folder) {
  const folder = mkdtempSync(join(within, 'site'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
const onServer = (index: number, name: string) => join(world.servers[index]!.home, name);
const noCopyIsLeft = () =>
  eventually(() => expect(readdirSync(join(world.app.dataFolder, 'staging'))).toEqual([]));

test('deploy, check and reload take one approval and one roll-back, and send what the card showed', async () => {
  const local = localFolder({ 'index.html': 'new\n', 'a/b.css': 'b', 'x.log': '', '.git/config': '' });
  const { path, put, run, done } = await withRecipe((folder) => ({
    steps: [
      { local_path: local, path: folder, if_exists: 'replace', exclude: ['*.log'], check: 'true' },
      { command: 'grep new index.html', cwd: folder },
    ],
  }));
  put('index.html', 'old\n');
  put('gone', 'g');
  const answer = run();
  const card = await world.app.nextCard();
  expect(card.effects).toContain(`copies ${local} to ${path}: 2 new, 1 replaced, 1 removed`);
  const shown = card.sections.map(({ label, text }) => `${label}\n${text}`).join('\n');
  expect(shown).toMatch(/Step 1: Removed \(1\)\ngone[^]*-old\n\+new[^]*Step 2/);
  expect(shown.match(/Step 1: Check/g)).toHaveLength(1);
  writeFileSync(join(local, 'index.html'), 'never approved\n');
  writeFileSync(join(local, 'later'), '');
  rmSync(join(local, 'a'), { recursive: true });
  await world.app.owner('approve', { job: card.job });
  const { headers, text } = await answer;
  expect(headers.succeeded, text).toBe('yes');
  expect(treeOf(path)).toEqual({ 'index.html': 'new\n', a: '/', 'a/b.css': 'b' });
  await noCopyIsLeft();

  await done('remote_undo', { task: headers.task });
  expect(treeOf(path)).toEqual({ 'index.html': 'old\n', gone: 'g' });
});

test('it asks again before it removes a file that came to the server after the card', async () => {
  const local = localFolder({ a: 'a' });
  const { path, put, run } = await withRecipe((folder) => ({
    steps: [{ local_path: local, path: folder, if_exists: 'replace' }],
  }));
  const answer = run();
  const first = await world.app.nextCard();
  put('invoice.pdf', 'only here');
  await world.app.owner('approve', { job: first.job });
  const second = await eventually(async () => {
    const card = await world.app.nextCard();
    expect(card.effects[0]).toContain('1 removed');
    return card;
  });
  await world.app.owner('deny', { job: second.job, note: '' });
  expect((await answer).headers.succeeded).toBe('no');
  expect(treeOf(path)).toEqual({ 'invoice.pdf': 'only here' });
});

test("a folder that is missing or outside the assistant's bounds is refused before any step", async () => {
  const { path, run } = await withRecipe((folder) => ({
    parameters: [{ name: 'FROM' }],
    steps: [{ command: `touch ${folder}/first` }, { local_path: '{{FROM}}', path: folder }],
  }));
  expectRefusal(await run({ values: { FROM: localFolder({}, scratchFolder()) } }), 'local_path_forbidden');
  expectRefusal(await run({ values: { FROM: 'absent' } }), 'not_found', 'does not exist on this computer');
  expect(treeOf(path)).toEqual({});
});

test('an upload follows .gitignore, and sends empty and large files whole', async () => {
  const kept = { '.gitignore': 'private\n', empty: '', large: 'abc'.repeat(400_000), z: 'z' };
  const local = localFolder({ ...kept, private: 'p' });
  const { path, approved } = await withRecipe((folder) => ({
    steps: [{ local_path: local, path: folder, gitignore: true }],
  }));
  const { headers, text } = await approved();
  expect(headers.succeeded, text).toBe('yes');
  expect(treeOf(path)).toEqual(kept);
});

test("a secret file in the folder is warned of on the recipe's one card", async () => {
  const local = localFolder({ '.env': 'A=1\n' });
  const { path, approved } = await withRecipe((folder) => ({ steps: [{ local_path: local, path: folder }] }));
  const { card, headers } = await approved();
  expect(card.warnings.join()).toContain('.env');
  expect(headers.succeeded).toBe('yes');
  expect(treeOf(path)).toEqual({ '.env': 'A=1\n' });
});

test('one at a time, it stops at the first server that fails, and one roll-back reverses what was done', async () => {
  const local = localFolder({ a: 'a' });
  const { approved, done } = await withRecipe(() => ({
    one_at_a_time: true,
    steps: [{ local_path: local, path: 'turns' }, { command: 'ls healthy' }],
  }));
  const stopped = await approved({ server: ['blog', 'shop'] });
  expect(stopped.card.effects).toContain('goes one server at a time, and stops at the first failure');
  expect(stopped.headers).toMatchObject({ succeeded: '0', failed: '1', not_run: '1' });
  expect(stopped.body).toMatch(/== shop: cancelled\n {2}Not run, because it failed on blog/);
  expect(readdirSync(onServer(0, ''))).not.toContain('turns');
  expect(treeOf(onServer(1, 'turns'))).toEqual({ a: 'a' });
  await done('remote_undo', { task: stopped.headers.task });
  expect(readdirSync(onServer(1, ''))).not.toContain('turns');
});

test('one at a time, a server that cannot be reached stops those after it', async () => {
  const { app, servers } = world;
  const relay = await during(startRelay(servers[0]!.port));
  const serverId = await app.addServer(servers[0]!, { name: 'down', port: relay.port }, 'client_confirms');
  await app.trust(serverId);
  await app.owner('setLetIn', { serverId, on: true });
  const { run } = await withRecipe(() => ({ script: 'uptime' }));
  await relay.stop();
  const { headers, body } = await run({ server: ['shop', 'down', 'blog'], one_at_a_time: true });
  expect(headers.succeeded).toBe('1');
  expect(body).toContain('Not run, because it failed on down');
  await app.owner('setLetIn', { serverId, on: false });
});

test('a task with an upload is kept as a recipe, which goes through a file and is shown before it is sent', async () => {
  const { app, ids } = world;
  const local = localFolder({ a: 'one', '.git/config': '' });
  const { done } = await world.assistant();
  const { task } = (await done('task_update', { goal: 'Publish' })).headers;
  await done('remote_save', { local_path: local, remote_path: 'kept', exclude: ['*.map'] });
  await done('task_update', { status: 'success' });
  const { name } = await app.owner('keepAsRecipe', { task: task! });
  const file = join(scratchFolder(), 'recipes.json');
  await app.owner('exportRecipes', { names: [name], file });
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({
    version: 2,
    recipes: [{ steps: [{ path: 'kept', local_path: local, exclude: ['*.map'] }] }],
  });
  await app.owner('deleteRecipe', { name });
  await app.owner('importRecipes', { file });

  const request = { name, version: 1, serverIds: ids, values: {} };
  await expect(app.owner('runRecipe', request)).rejects.toThrow('Review the steps again');
  writeFileSync(join(local, 'a'), 'two');
  const card = await app.owner('previewRecipeRun', request);
  expect(card.warnings[0]).toContain(`You did not write this recipe, and it sends ${local}`);
  expect(card.effects.join('\n')).toMatch(/1 replaced, on shop\n.*2 new, on blog/);
  writeFileSync(join(local, 'a'), 'three');
  expect(await app.owner('runRecipe', request)).toMatchObject([{ ok: true }, { ok: true }]);
  expect([0, 1].map((index) => treeOf(onServer(index, 'kept')))).toEqual([{ a: 'two' }, { a: 'two' }]);
  await noCopyIsLeft();
});

test("the owner's run stops at a server that differs from the review, and never reads Gatehouse's own data", async () => {
  const { app, ids } = world;
  const { path, put, name } = await withRecipe((folder) => ({
    parameters: [{ name: 'FROM' }],
    steps: [{ local_path: '{{FROM}}', path: folder, if_exists: 'replace' }],
  }));
  const request = (FROM: string) => ({
    name,
    version: 1,
    serverIds: ids,
    values: { FROM },
    oneAtATime: true,
  });
  await expect(app.owner('previewRecipeRun', request(app.dataFolder))).rejects.toThrow('out of bounds');
  await expect(app.owner('previewRecipeRun', request('dist'))).rejects.toThrow('Give the whole path');
  const run = request(localFolder({ a: 'a' }, scratchFolder()));
  await app.owner('previewRecipeRun', run);
  put('invoice.pdf', 'only here');
  expect(await app.owner('runRecipe', run)).toMatchObject([
    { serverName: 'shop', ok: false, message: expect.stringContaining('changed since your review') },
    { serverName: 'blog', job: null, message: 'The run stopped at shop.' },
  ]);
  expect(treeOf(path)).toEqual({ 'invoice.pdf': 'only here' });
});
