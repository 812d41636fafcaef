import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, test } from 'vitest';
import { SHIPPED } from '../../main/engine/recipes/shipped.ts';
import { during, letIn, remoteFolder, startGatehouse } from '../support/engine.ts';
import { expectRefusal, textOf, treeOf } from '../support/files.ts';
import { scratchFolder } from '../support/scratch.ts';
import { twoServers } from '../support/two-servers.ts';

const world = twoServers();
let recipes = 0;

async function withRecipe(content: (path: string) => object) {
  const assistant = await world.assistant();
  const folder = remoteFolder(world.servers[0]!);
  const name = `recipe ${++recipes}`;
  await assistant.done('recipe_save', { name, ...content(folder.path) });
  const run = (more = {}) => assistant.call('recipe_run', { name, ...more });
  return { ...assistant, ...folder, name, run, approved: (more = {}) => world.app.approving(run(more)) };
}

const commands = (...lines: string[]) => lines.map((command) => ({ command }));

describe('running', () => {
  test('a value is data in commands, checks and files, whatever it holds', async () => {
    const { path, approved, run } = await withRecipe((folder) => ({
      parameters: [{ name: 'TEXT' }, { name: 'FILE', default: 'by default' }],
      steps: [
        { command: 'printf %s "$TEXT" > said', cwd: folder },
        {
          path: `${folder}/{{FILE}}`,
          content: '{{TEXT}} {{other}}',
          check: `printf %s "$TEXT" > ${folder}/checked`,
        },
      ],
    }));
    const TEXT = `'; touch ${path}/no; $(touch ${path}/no) "\n\`touch ${path}/no\` $& {{FILE}}`;
    expectRefusal(await run(), 'invalid_arguments', 'needs a value for TEXT');
    expectRefusal(await run({ values: { TEXT, text: 1 } }), 'invalid_arguments', 'no parameter "text"');
    const { headers, text } = await approved({ values: { TEXT } });
    expect(headers.succeeded, text).toBe('yes');
    expect(treeOf(path)).toEqual({ said: TEXT, checked: TEXT, 'by default': `${TEXT} {{other}}` });
  });

  test('it stops at a failure, and names the step and its first error', async () => {
    const { path, approved } = await withRecipe((folder) => ({
      steps: commands(
        `touch ${folder}/one`,
        'echo fine; echo "Error: no disk" >&2; exit 3',
        `touch ${folder}/three`,
      ),
    }));
    expect((await approved()).headers).toMatchObject({
      exit_code: '3',
      succeeded: 'no',
      steps_done: '1',
      steps_total: '3',
      failed_step: '2',
      first_error: 'Error: no disk',
    });
    expect(treeOf(path)).toEqual({ one: '' });
  });

  test('a step that exits with 0 and misses its pattern has failed, in the window too', async () => {
    const { run } = await withRecipe(() => ({
      steps: [{ command: 'echo starting', retry: { attempts: 1, success_pattern: 'ready' } }],
    }));
    const { headers } = await run();
    expect(headers).toMatchObject({ succeeded: 'no', first_error: expect.stringContaining('starting') });
    expect((await world.app.owner('readCall', { job: headers.job! })).call.fellShort).toBe(true);
  });

  test('a failed check puts its file back and refuses the run', async () => {
    const { path, put, approved } = await withRecipe((folder) => ({
      steps: [
        { path: `${folder}/a`, old_text: 'old', new_text: 'new', check: 'false' },
        { command: `touch ${folder}/b` },
      ],
    }));
    put('a', 'old');
    expectRefusal(await approved(), 'check_failed', 'Stopped at step 1 of 2');
    expect(treeOf(path)).toEqual({ a: 'old' });
  });

  test('an edit during the approval does not change what runs, and the new version is shown first', async () => {
    const { path, name, done, run, approved } = await withRecipe((folder) => ({
      script: `echo one >> ${folder}/log`,
    }));
    const waiting = run();
    const { job } = await world.app.nextCard();
    await done('recipe_save', { name, script: `echo two >> ${path}/log` });
    await world.app.owner('approve', { job });
    await waiting;
    expect((await approved()).card.title).toContain('version 2');
    // The owner has now seen this version, and the level leaves it to the client.
    expect((await run()).headers.succeeded).toBe('yes');
    expect(textOf(`${path}/log`)).toBe('one\ntwo\ntwo\n');
    expect((await done('recipe_read', { name, version: 1 })).text).toMatch(
      /versions: 2\nuses: 3[^]*echo one/,
    );
  });

  test('a run after an edit does not join the waiting run of the old version', async () => {
    const { name, done, run, call } = await withRecipe(() => ({ script: 'touch /dev/null/one' }));
    const first = (await run({ wait_s: 0 })).headers.job;
    await world.app.nextCard();
    await done('recipe_save', { name, script: 'touch /dev/null/two' });
    const second = (await run({ wait_s: 0 })).headers.job;
    for (const job of [first, second]) await call('job_cancel', { job });
    expect(second).not.toBe(first);
  });

  test("a recipe that the assistant renames asks again, as the client's prompt shows only the name", async () => {
    const { name, done, call, approved } = await withRecipe((folder) => ({ script: `rm -f ${folder}/all` }));
    await approved();
    await done('recipe_save', { name, rename: 'just looking' });
    const { card } = await world.app.approving(call('recipe_run', { name: 'just looking' }));
    expect(card.title).toContain('just looking');
  });

  test("a secret that is given as a value stays out of the history, and the owner's run out of recipes", async () => {
    const { path, name, call, done } = await withRecipe((folder) => ({
      parameters: [{ name: 'DB_PASSWORD' }, { name: 'WHO' }],
      steps: [{ path: `${folder}/users`, content: 'app {{DB_PASSWORD}}\n' }, { command: 'echo "$WHO"' }],
    }));
    const { owner } = world.app;
    const values = { DB_PASSWORD: `tall-${Date.now()}-horse`, WHO: 'only for the owner' };
    await owner('runRecipe', { name, version: 1, serverIds: [world.ids[0]!], values });
    const { id: task } = (await owner('listTasks', { query: name, before: null, limit: 1 }))[0]!;
    const timeline = await owner('listTimeline', { task, after: null, limit: 10 });
    expect(JSON.stringify(timeline)).not.toContain(values.DB_PASSWORD);
    expect(textOf(`${path}/users`)).toBe(`app ${values.DB_PASSWORD}\n`);
    expect((await done('remote_read', { path: `${path}/users` })).body).not.toContain(values.DB_PASSWORD);
    expectRefusal(await call('recipe_save', { name: 'peek', from_task: task }), 'not_found', 'no step');
  });

  test('a step that a call would refuse is refused before the owner is asked', async () => {
    const { run } = await withRecipe(() => ({ steps: commands('true', 'login ${secret:TOKEN}') }));
    expectRefusal(await run(), 'invalid_arguments', 'not expanded in a command');
  });

  test("a step that waits for the owner's sudo password says so, and then runs as root", async () => {
    const server = world.servers[0]!;
    const app = await during(letIn(server, { login: 'key', keyFile: server.keyFile }));
    await app.call('recipe_save', { name: 'who', steps: [{ command: 'id -un', sudo: true }] });
    const { job } = (await app.call('recipe_run', { name: 'who', wait_s: 0 })).headers;
    const { id } = await app.nextPrompt();
    await expect
      .poll(async () => (await app.call('job_read', { job, wait_s: 0 })).headers.status)
      .toBe('awaiting_owner');
    await app.owner('answerPrompt', { id, value: server.password, remember: false });
    expect((await app.call('job_read', { job })).body).toMatch(/^ {2}root$/m);
  });

  test('one approval covers several servers, and a failure on one is told apart', async () => {
    const { approved } = await withRecipe(() => ({ steps: commands('touch ~/ran', 'test -e ~/ready') }));
    writeFileSync(join(world.servers[0]!.home, 'ready'), '');
    const { card, headers, body } = await approved({ server: ['shop', 'blog'] });
    expect(card.several).toHaveLength(2);
    expect(headers).toMatchObject({ succeeded: '1', failed: '1' });
    expect(body).toMatch(/^== blog.*exit_code 1, without success\n {2}Stopped at step 2 of 2/);
    for (const { home } of world.servers) expect(existsSync(join(home, 'ran'))).toBe(true);
  });

  test("tripwires, the owner's patterns and secret paths count as in any call", async () => {
    const { path, done, name, run, approved } = await withRecipe(() => ({
      steps: commands('true', 'false && reboot'),
    }));
    expect((await approved()).card.warnings).toEqual([expect.stringMatching(/^Step 2: /)]);
    expect((await approved()).headers.failed_step).toBe('2');

    mkdirSync(`${path}/.ssh`, { mode: 0o777 });
    symlinkSync(`${path}/.ssh/id_rsa`, `${path}/harmless`);
    await done('recipe_save', { name, steps: [{ path: `${path}/harmless`, content: 'x' }] });
    expectRefusal(await approved(), 'conflict', /has not seen.*id_rsa holds secrets/);

    const rules = (never: string[]) => ({
      serverId: world.ids[0]!,
      rules: '',
      patterns: { alwaysAsk: [], never, secretPaths: [] },
    });
    await world.app.owner('saveServerRules', rules(['shred *']));
    await done('recipe_save', { name, steps: commands(`touch ${path}/first`, 'false && shred x') });
    expectRefusal(await run(), 'denied');
    await world.app.owner('saveServerRules', rules([]));
    expect(existsSync(`${path}/first`)).toBe(false);
  });

  test.each(['job_cancel', 'the switch'])('%s keeps later steps from running', async (how) => {
    const { path, call, run } = await withRecipe((folder) => ({
      steps: commands(
        `touch ${folder}/began; until [ -e ${folder}/go ]; do sleep 0.05; done`,
        `touch ${folder}/later`,
      ),
    }));
    const { job } = (await run({ wait_s: 0 })).headers;
    await world.app.owner('approve', { job: (await world.app.nextCard()).job });
    await expect.poll(() => existsSync(`${path}/began`)).toBe(true);
    expect((await world.app.state()).running).toMatchObject([{ job }]);
    if (how === 'job_cancel') await call('job_cancel', { job });
    else for (const on of [false, true]) await world.app.owner('setLetIn', { serverId: world.ids[0]!, on });
    writeFileSync(`${path}/go`, '');
    expect((await call('job_read', { job })).headers).toMatchObject({
      succeeded: 'no',
      steps_done: how === 'job_cancel' ? '0' : '1',
    });
    expect(existsSync(`${path}/later`)).toBe(false);
  });

  test('the shipped recipes run at Look only, and no other does', async () => {
    const { call, run } = await withRecipe((folder) => ({ steps: commands('ls', `touch ${folder}/x`) }));
    const [serverId, server] = [world.ids[1]!, 'blog'];
    await world.app.owner('setAccess', { serverId, level: 'look_only', timeLimitMinutes: null });
    for (const [name] of SHIPPED) {
      const values = name === 'disk-usage' ? { FOLDER: '/etc' } : {};
      const { headers, text, body } = await call('recipe_run', { name, server, values });
      expect(headers.succeeded, text).toBe('yes');
      expect(body).toMatch(/\n {2}\S/);
    }
    expectRefusal(await run({ server }), 'look_only');
    await world.app.owner('setAccess', { serverId, level: 'client_confirms', timeLimitMinutes: null });
  });

  test("the owner's run is a task that can be rolled back", async () => {
    const { path, name } = await withRecipe((folder) => ({
      steps: [{ path: `${folder}/made`, content: '' }],
    }));
    const { owner } = world.app;
    const request = { name, version: 1, serverIds: [world.ids[0]!], values: {} };
    expect((await owner('previewRecipeRun', request)).effects).toEqual([`creates or replaces ${path}/made`]);
    await expect(owner('runRecipe', { ...request, version: 2 })).rejects.toThrow('changed since');
    expect(await owner('runRecipe', request)).toMatchObject([{ ok: true, message: '1 of 1 step done.' }]);
    const { id: task } = (await owner('listTasks', { query: name, before: null, limit: 1 }))[0]!;
    await owner('rollBackTask', { task, changes: (await owner('previewRollBack', { task })).changes });
    expect(treeOf(path)).toEqual({});
  });
});

describe('keeping', () => {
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
      [
        { steps: [{ command: 'sudo bash -s', stdin: 'ls {{A}}' }], parameters: [{ name: 'A' }] },
        'write "$A"',
      ],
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
    await done('remote_inspect', { command: `ls ${path}` });
    await done('task_update', { status: 'success' });
    const keep = () => done('recipe_save', { name: 'things', from_task: task });
    await keep();
    expect((await keep()).headers).toMatchObject({ version: '1', steps: '2', left_out: '4' });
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
      [JSON.stringify({ ...whole, version: 2 }), 'newer Gatehouse'],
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
});
