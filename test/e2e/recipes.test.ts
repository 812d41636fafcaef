import { readFileSync, writeFileSync } from 'node:fs';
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

const role = (kind: Parameters<World['owner']['page']['getByRole']>[0], name: string) =>
  world.owner.page.getByRole(kind, { name });
const rows = () => world.owner.page.getByRole('option').allInnerTexts();

async function openRecipe(name: string | RegExp) {
  await world.owner.button('Recipes').click();
  await world.owner.row(name).click();
}

test('Activity finds a call by its output, filters, exports, and keeps a command as a recipe', async () => {
  const { owner, call, app } = world;
  await call('remote_inspect', { command: 'ls /nowhere' });
  await owner.approve(call('remote_exec', { command: 'touch a; echo kiwi | tr k w', reason: 'Pick fruit' }));
  await owner.open('Activity');

  await role('searchbox', 'Search calls').fill('wiwi');
  await expect.poll(rows).toEqual([expect.stringContaining('touch a')]);
  await expect
    .poll(() => role('region', 'Call').innerText())
    .toMatch(/May change something\s+Approved by\s+You, here\s+Host key\s+.*SHA256:/);
  await owner.button('Keep as recipe').click();
  await role('link', 'Pick fruit').waitFor();

  await owner.button('Any outcome').click();
  await role('menuitemradio', 'Ended with an error').click();
  await owner.sees('No call matches');
  await role('searchbox', 'Search calls').clear();
  await expect.poll(rows).toEqual([expect.stringContaining('ls /nowhere')]);
  await call('remote_inspect', { command: 'ls /absent' });
  await expect.poll(rows).toHaveLength(2);

  const file = join(scratchFolder(), 'calls.csv');
  await app.answerDialogsWith(file);
  await owner.button('Export').click();
  await role('menuitem', 'CSV').click();
  await owner.sees('Wrote 2 calls');
  expect(readFileSync(file, 'utf8')).toMatch(/nowhere[^]*absent/);
});

test('the owner writes a recipe, finds the draft again after a reload, and runs it with a value', async () => {
  const { owner, server } = world;
  await owner.button('Recipes').click();
  await owner.button('New recipe').click();
  await owner.field('Name').fill('Greeting');
  await owner.button('Add a file to write').click();
  await owner.field('Path').fill('greeting.txt');
  await owner.field('Content').fill('Hello {{WHO}}');
  await owner.button('Move step 2 up').click();
  await owner.button('Add parameter').click();
  await owner.field('Variable').fill('WHO');
  await owner.button('Save').click();
  await role('group', 'Step 2').getByText('This cannot be empty.').waitFor();
  await owner.field('Command').fill('cat greeting.txt');

  await owner.button('Recipes').click();
  await owner.page.reload();
  await role('link', 'Greeting').click();
  await owner.button('Save').click();
  await owner.sees('Saved. This is version 1.');

  await owner.button('Run…').click();
  await owner.field('WHO').fill('$(id) & co');
  await owner.button('Review the steps').click();
  await expect
    .poll(() => role('article', 'Preview').innerText())
    .toMatch(/shop[^]*Step 1[^]*Hello \$\(id\) & co[^]*Step 2/);
  await owner.button('Run on 1 server').click();
  await role('list', 'Results').getByText('2 of 2 steps done.').waitFor();
  expect(readFileSync(join(server.home, 'greeting.txt'), 'utf8')).toBe('Hello $(id) & co');
  await role('link', 'See the receipt').click();
  await owner.sees('1 change can be undone.');
});

test('a slip in the editor gets a note once the recipe is saved', async () => {
  const { owner, call } = world;
  const steps = [{ command: 'mkdir -p "sites/$SITE"', undo: 'rmdir "sites/$SITE"' }];
  await call('recipe_save', { name: 'New site', parameters: [{ name: 'SITE' }], steps });
  await openRecipe('New site');
  await owner.button('Edit').click();
  await world.owner.page.getByRole('textbox', { name: 'Command', exact: true }).fill('mkdir -p "www/$SITEE"');
  await owner.button('Save').click();
  await owner.sees('Step 1 uses $SITEE, which is no parameter and may be empty. Did you mean "$SITE"?');
  await owner.sees('Step 1 has an undo command that names sites/$SITE, and its command does not.');
});

test('a run on two servers tells on which it failed, and shows the step with its output', async () => {
  const { owner, call, server } = world;
  const script = `[ "$(id -un)" = ${server.user} ] || { echo wrong account >&2; exit 4; }`;
  await call('recipe_save', { name: 'Who', script });
  await openRecipe(/^Who/);
  await owner.button('Run…').click();
  await role('checkbox', 'This computer').check();
  await owner.button('Review the steps').click();
  await owner.button('Run on 2 servers').click();
  await owner.sees('Done on 1 of 2 servers.');
  await expect.poll(() => role('list', 'Results').innerText()).toMatch(/This computer Failed[^]*shop Done/);
  await owner.button('Show steps').first().click();
  await expect.poll(() => role('group', 'Output').innerText()).toContain('wrong account');
});

test("an edit that an assistant overtakes loses neither side's work, and an earlier version can be restored", async () => {
  const { owner, call } = world;
  const steps = [{ command: 'echo first', env: { A: 'b' }, retry: { attempts: 3 } }];
  const stored = async () => (await call('recipe_read', { name: 'Shared' })).text;
  await call('recipe_save', { name: 'Shared', steps });
  await openRecipe('Shared');
  await owner.button('Edit').click();
  await owner.field('Command').fill('echo mine');
  await call('recipe_save', { name: 'Shared', script: 'echo theirs' });
  await owner.button('Go on with mine').click();
  await owner.button('Save').click();
  await owner.sees('This is version 3.');
  expect(await stored()).toMatch(/echo mine[^]*attempts/);

  await owner.button('Versions').click();
  await role('menuitemradio', 'Version 2').click();
  await role('list', 'Steps').getByText('echo theirs').waitFor();
  await owner.button('Restore this version').click();
  await owner.sees('This is version 4.');
  expect(await stored()).toContain('echo theirs');
});

test("a recipe comes back from its exported file, and only the owner's yes deletes one", async () => {
  const { owner, call, app } = world;
  await call('recipe_save', { name: 'Passing', script: 'echo passing' });
  await app.answerDialogsWith(join(scratchFolder(), 'recipe.json'));
  await openRecipe('Passing');
  await owner.button('Export').click();
  await owner.sees('Wrote 1 recipe');
  await owner.button('Delete recipe').click();
  await owner.button('Delete', true).click();
  await role('searchbox', 'Search recipes').fill('passing');
  await owner.sees('No recipe matches');

  await owner.button('Import', true).click();
  await owner.row('Passing').waitFor();
  const denied = call('recipe_save', { name: 'Passing', delete: true });
  await owner.button('Deny').click();
  expect((await denied).headers.refused).toBe('denied');
  await owner.approve(call('recipe_save', { name: 'Passing', delete: true }));
  await owner.sees('No recipe matches');
});

test('the owner deploys a folder one server at a time, and sees where it stopped', async () => {
  const { owner, server, app } = world;
  const local = scratchFolder();
  writeFileSync(join(local, 'index.html'), 'Hello\n');
  await owner.button('Recipes').click();
  await owner.button('New recipe').click();
  await owner.field('Name').fill('Deploy');
  await owner.field('Command').fill('ls site/healthy');
  await owner.button('Add a folder to upload').click();
  await app.answerDialogsWith(local);
  await owner.button('Choose…').click();
  await expect.poll(() => owner.field('From this computer').inputValue()).toBe(local);
  await owner.field('To the server').fill('site');
  await owner.button('Move step 2 up').click();
  await role('checkbox', 'One server at a time').check();
  await owner.button('Save').click();
  await owner.sees('Saved. This is version 1.');

  await owner.button('Run…').click();
  await role('checkbox', 'This computer').check();
  await owner.sees('The order is that of your ticks: shop, This computer.');
  await owner.button('Review the steps').click();
  await expect
    .poll(() => role('article', 'Preview').innerText())
    .toMatch(/one server at a time[^]*New \(2\), on shop/);
  await owner.button('Run on 2 servers').click();
  await expect
    .poll(() => role('list', 'Results').innerText())
    .toMatch(/shop\s+Failed[^]*This computer\s+Not touched/);
  expect(readFileSync(join(server.home, 'site/index.html'), 'utf8')).toBe('Hello\n');
});
