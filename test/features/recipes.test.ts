import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { SHIPPED } from '../../main/engine/features/recipes/shipped.ts';
import { during, remoteFolder, startGatehouse } from '../support/engine.ts';
import { expectRefusal } from '../support/files.ts';
import { commands, recipeWorld } from '../support/recipes.ts';
import { scratchFolder } from '../support/scratch.ts';

const { world, withRecipe } = recipeWorld();

test('equal steps are stored once, and a rename keeps versions and uses', async () => {
  const { name, done, call, run } = await withRecipe(() => ({ script: 'echo stored once' }));
  await run();
  expect((await done('recipe_save', { name, script: 'echo stored once' })).headers.version).toBe('1');
  expect((await done('recipe_save', { name: 'Twin', script: 'echo stored once' })).body).toContain(
    `"${name}" has the same steps`,
  );
  const database = new DatabaseSync(join(world.app.dataFolder, 'recipes.sqlite'), { readOnly: true });
  expect(database.prepare("SELECT 1 FROM steps WHERE steps LIKE '%stored once%'").all()).toHaveLength(1);
  database.close();
  expectRefusal(await call('recipe_save', { name, rename: 'twin' }), 'conflict');
  await done('recipe_save', { name, rename: 'Zed', description: 'Says so' });
  expect((await done('recipe_read', { name: ' zED ' })).headers).toMatchObject({ version: '2', uses: '1' });

  const list = async (more: object) =>
    (await done('recipe_read', { query: 'ONCE stored', ...more })).body.match(/^\w+/gm);
  expect([
    await list({}),
    await list({ sort: 'uses' }),
    await list({ sort: 'date', limit: 1, offset: 1 }),
  ]).toEqual([['Twin', 'Zed'], ['Zed', 'Twin'], ['Twin']]);
});

test('a likely slip is stored with a note, and ordinary shell text gets none', async () => {
  const { done } = await world.assistant();
  const notesOn = async (...steps: object[]) =>
    (await done('recipe_save', { name: 'Slips', parameters: [{ name: 'SITE' }], steps })).body
      .match(/(Step \d|No step).*/g)
      ?.join('\n');
  const slips: [object, RegExp][] = [
    [{ path: '/srv/{{site}}/a', content: '{{SITE}}' }, /\{\{site\}\}.*Did you mean \{\{SITE\}\}/],
    [{ path: '/srv/a', content: '{{SITE}} {{STIE}}' }, /\{\{STIE\}\}.*Did you mean \{\{SITE\}\}/],
    [{ path: '/srv/$SITE/a', content: 'a' }, /\$SITE outside a command/],
    [{ command: 'ls {{site}}' }, /\{\{site\}\}.*Did you mean "\$SITE"/],
    [{ command: 'mkdir "/srv/$SITEE"' }, /\$SITEE.*Did you mean "\$SITE"/],
    [{ command: 'mkdir "/srv/${site}"' }, /\$site.*Did you mean "\$SITE"/],
    [{ command: 'mkdir "/srv/$SITE"', undo: 'rmdir "/srv/$DOMAIN"' }, /\$DOMAIN, which is no parameter/],
    [{ command: 'mkdir "/srv/$SITE"', undo: 'rm -r /srv/blog' }, /undo command that names \/srv\/blog/],
    [{ command: 'mkdir "$SITE"', undo: 'rm -r blog' }, /undo command that names blog/],
    [{ command: 'uptime' }, /No step names the parameter SITE/],
  ];
  for (const [step, note] of slips) expect(await notesOn(step), JSON.stringify(step)).toMatch(note);

  expect(
    await notesOn(
      { command: 'mkdir -p "/srv/${SITE}"', undo: '/bin/rmdir "/srv/$SITE/" 2>/dev/null' },
      { command: `n=1; for f in "$HOME"/*; do echo "$f $n $1 $?"; done | awk '{print $NF}' # $OLD` },
      { command: 'echo "$PORT \\$KEPT"', env: { PORT: '80' } },
      { command: '. /etc/os-release; echo "$VERSION_ID"' },
      { command: 'systemctl stop nginx', undo: 'systemctl start nginx' },
      { path: '/srv/{{SITE}}/site.conf', content: 'try_files $uri =404;' },
    ),
  ).toBeUndefined();
});

test('a receipt names the values that a recipe ran with', async () => {
  const { path, done, approved } = await withRecipe((folder) => ({
    parameters: [{ name: 'SITE' }],
    steps: [
      { command: 'mkdir "site-$SITE"', undo: 'rmdir "site-$SITE"', cwd: folder },
      { command: `touch "\${SITE}.log" '$SITE'`, cwd: folder },
    ],
  }));
  const { task } = (await done('task_update', { goal: `Add a site in ${path}` })).headers;
  expect((await approved({ values: { SITE: 'blog' } })).headers.succeeded).toBe('yes');
  const [made, touched] = (await world.app.owner('readTask', { task: task! })).receipt.undoable;
  expect(JSON.stringify(made)).toContain('site-blog');
  expect(JSON.stringify(made)).not.toContain('$SITE');
  expect(touched!.text).toContain(`touch "blog.log" '$SITE'`);
  expect(touched!.details.join()).not.toContain('${SITE}');
});

test("deleting needs the owner's yes", async () => {
  const { name, call } = await withRecipe(() => ({ script: 'true' }));
  expectRefusal(
    await call('recipe_save', { name: 'health-check', delete: true }),
    'conflict',
    'comes with Gatehouse',
  );
  for (const accepted of [false, true]) {
    expect((await call('recipe_read', { name })).headers.status).toBe('done');
    const deleting = call('recipe_save', { name, delete: true });
    await expect
      .poll(async () => (await world.app.state()).proposals)
      .toMatchObject([{ action: 'delete_recipe', name }]);
    await world.app.owner('answerProposal', {
      job: (await world.app.state()).proposals[0]!.job,
      accepted,
      note: '',
    });
    expect((await deleting).headers.refused).toBe(accepted ? undefined : 'denied');
  }
  expectRefusal(await call('recipe_read', { name }), 'not_found');
});

test('what could not run, or holds a secret, is not stored', async () => {
  const { call, done } = await world.assistant();
  const { password } = world.servers[0]!;
  for (const [content, words] of [
    [{}, 'needs one of'],
    [{ script: 'a', steps: commands('b') }, 'only one of'],
    [{ steps: [{ path: '/a' }] }, 'Step 1 needs a command'],
    [{ steps: [{ command: 'a', content: 'b' }] }, 'takes no content'],
    [{ script: 'ls {{DIR}}', parameters: [{ name: 'DIR' }] }, 'write "$DIR"'],
    [{ steps: [{ command: 'sudo bash -s', stdin: 'ls {{A}}' }], parameters: [{ name: 'A' }] }, 'write "$A"'],
    [{ script: '#!/bin/bash -e\nfalse\ntrue' }, 'set -e'],
    [{ script: '#!/usr/bin/env python3\nimport os' }, 'runs in bash'],
    [{ script: 'ls', rename: password }, 'holds a secret'],
    [{ script: 'ls', parameters: [{ name: 'BASH_ENV' }] }, 'steers the shell'],
    [{ script: `echo ${password}` }, 'holds a secret'],
    [{ script: 'ls', parameters: [{ name: 'A', default: password }] }, 'holds a secret'],
  ] as const)
    expectRefusal(await call('recipe_save', { name: 'faulty', ...content }), 'invalid_arguments', words);
  await done('recipe_save', {
    name: 'sound',
    parameters: [{ name: 'DB_PASSWORD' }, { name: 'API_TOKEN', default: '${secret:TOKEN}' }],
    steps: [
      { path: '/a', content: 'password = {{DB_PASSWORD}}\n' },
      { command: 'PGPASSWORD="$DB_PASSWORD" psql' },
    ],
  });
});

test('a recipe from a task says what it leaves out, and a command is kept with one click', async () => {
  const { done } = await world.assistant();
  const { path } = remoteFolder(world.servers[0]!);
  const { task } = (await done('task_update', { goal: 'Several things' })).headers;
  writeFileSync(join(world.app.folder, 'binary'), Buffer.from([0, 255]));
  await done('remote_save', { remote_path: `${path}/binary`, local_path: 'binary' });
  await done('remote_exec', { command: `mkdir ${path}/no/such` });
  await done('remote_exec', { command: `touch ${path}/b # ${world.servers[0]!.password}` });
  await done('remote_undo', {
    change: (await done('remote_save', { remote_path: `${path}/x`, content: 'x' })).headers.change,
  });
  const { job } = (await done('remote_exec', { command: 'touch a', cwd: path, reason: 'Make a' })).headers;
  expect((await done('remote_exec', { command: `mkdir -p ${path}` })).headers.changed).toBe('nothing');
  await done('remote_inspect', { command: `ls ${path}` });
  await done('task_update', { status: 'success' });
  const keep = () => done('recipe_save', { name: 'things', from_task: task });
  await keep();
  expect((await keep()).headers).toMatchObject({ version: '1', steps: '3', left_out: '4' });
  const { owner } = world.app;
  expect((await owner('readRecipe', { name: 'things', version: null })).content.prerequisites).toMatch(
    /binary[^]*did not succeed/,
  );
  expect(await owner('keepAsRecipe', { job: job! })).toMatchObject({ name: 'Make a' });
  expect((await owner('readRecipe', { name: 'Make a', version: null })).content.steps).toEqual([
    { command: 'touch a', cwd: path },
  ]);
});

test('a task whose changes cannot be repeated gives no recipe of its inspections', async () => {
  const { call, done } = await world.assistant();
  const { path } = remoteFolder(world.servers[0]!);
  const { task } = (await done('task_update', { goal: 'Deploy' })).headers;
  mkdirSync(join(world.app.folder, 'site'));
  writeFileSync(join(world.app.folder, 'site', 'page'), '');
  const { headers, body } = await done('remote_save', { remote_path: path, local_path: 'site' });
  expect(body).toContain('\nNew: page');
  expect((await done('remote_undo', { change: headers.change })).body).toContain('\nRemoved: page');
  await done('remote_inspect', { command: `ls ${path}` });
  await done('task_update', { status: 'success' });
  expectRefusal(
    await call('recipe_save', { name: 'deploy', from_task: task }),
    'not_found',
    /site .*it was undone/,
  );
});

test('an export comes back whole however it was saved, and a faulty file changes nothing', async () => {
  const { name } = await withRecipe(() => ({
    steps: [{ path: '/a', content: 'é\r\n' }],
    description: 'Größe',
  }));
  const file = join(scratchFolder(), 'Recipes.JSON');
  await world.app.owner('exportRecipes', { names: [name], file });
  const exported = readFileSync(file, 'utf8');
  const { owner } = await during(startGatehouse());
  writeFileSync(file, `\ufeff\r\n${exported.replaceAll('\n', '\r\n')}`, 'utf16le');
  expect((await owner('importRecipes', { file })).names).toEqual([name]);
  const read = { name, version: null };
  expect((await owner('readRecipe', read)).content).toEqual(
    (await world.app.owner('readRecipe', read)).content,
  );
  expect(await owner('importRecipes', { file })).toEqual({
    names: [],
    notes: [expect.stringContaining('here already')],
  });

  const whole = JSON.parse(exported) as { recipes: object[] };
  for (const [text, words] of [
    [exported.slice(0, -20), 'not JSON'],
    [JSON.stringify({ ...whole, version: 3 }), 'newer Gatehouse'],
    [
      JSON.stringify({
        ...whole,
        recipes: [
          { name: 'a', steps: commands('ls') },
          { name: 'b', steps: [{}] },
        ],
      }),
      'In "b": Step 1',
    ],
    [Buffer.from(exported, 'latin1'), 'not UTF-8'],
  ] as const) {
    writeFileSync(file, text);
    await expect(owner('importRecipes', { file })).rejects.toThrow(words);
  }
  const script = join(scratchFolder(), `${name}.sh`);
  writeFileSync(script, '\ufeff#!/bin/bash -eu\r\necho hi\r\n');
  expect((await owner('importRecipes', { file: script })).names).toEqual([`${name} 2`]);
  expect((await owner('readRecipe', { ...read, name: `${name} 2` })).content.steps).toEqual(
    commands('#!/bin/bash\nset -eu\necho hi\n'),
  );
  expect((await owner('listRecipes', { query: '', sort: 'name', offset: 0, limit: 1 })).total).toBe(
    SHIPPED.length + 2,
  );
});
