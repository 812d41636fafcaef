/** What an undo does about all that has happened since the command. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as keeping from '../../main/engine/features/commands/keeping/index.ts';
import { BUDGET, interrupting, keptWorld } from '../support/kept-files.ts';
import { localRunner } from '../support/local-runner.ts';
import { eventually } from '../support/scratch.ts';

describe('a file that was changed since', () => {
  async function changedSince() {
    const world = keptWorld('dash', 'echo 1 >a; echo 1 >b; echo 1 >c');
    const before = world.tree();
    const { name } = await world.run('echo 2 >a; echo 2 >b; rm c');
    world.sh('echo 3 >a; echo 3 >c; touch b');
    return { world, before, name };
  }

  test('stops the undo, or is skipped, and a later undo does the rest', async () => {
    const { world, before, name } = await changedSince();
    await expect(world.undo(name)).rejects.toMatchObject({ code: 'conflict' });
    expect(world.sh('cat a b c')).toBe('3\n2\n3\n');

    expect((await world.undo(name, 'skip')).plan.conflicts).toEqual([world.at('a'), world.at('c')]);
    expect(world.sh('cat a b c')).toBe('3\n1\n3\n');

    world.sh('echo 2 >a; rm c');
    await world.undo(name);
    expect(world.tree()).toEqual(before);
  });

  test('is replaced, and comes back when that is undone', async () => {
    const { world, before, name } = await changedSince();
    const later = world.tree();
    const replaced = await world.undo(name, 'replace');
    expect(world.tree()).toEqual(before);
    await world.undo(replaced.name);
    expect(world.tree()).toEqual(later);
  });

  test('stops an undo that was planned before the change', async () => {
    const { world, name } = await changedSince();
    const plan = await keeping.planRestore(world.runner, name, 'replace');
    world.sh('echo 4 >b');
    await expect(keeping.restore(world.runner, plan)).rejects.toMatchObject({ code: 'conflict' });
    expect(world.sh('cat a b c')).toBe('3\n4\n3\n');
  });
});

test('a later change that was undone is no conflict', async () => {
  const world = keptWorld('busybox', 'echo 1 >a; echo 1 >b');
  const before = world.tree();
  const first = await world.run('echo 2 >a; mv b c');
  const changes = ['a', 'c'].map(
    (name) => ({ path: world.at(name), action: 'delete', type: 'file', bytes: 2 }) as const,
  );
  const second = await world.run('rm a c', { changes, alsoKeep: [], onlyUnlinks: true });
  await world.undo(second.name);
  await world.undo(first.name);
  expect(world.tree()).toEqual(before);
});

test('a moved file that has left its new place stops the undo, until it is back there', async () => {
  const world = keptWorld('dash', 'head -c 2000000 /dev/zero >a');
  const before = world.tree();
  const { name } = await world.run('mv a old; echo new >b');
  world.sh('mv old away');
  await expect(world.undo(name)).rejects.toMatchObject({ code: 'conflict' });
  world.sh('mv away old');
  await world.undo(name);
  expect(world.tree()).toEqual(before);
});

test('a new folder stays if it holds other files by now', async () => {
  const world = keptWorld('dash', ':');
  const { name } = await world.run('mkdir -p new/deep new/empty; echo a >new/deep/a');
  world.sh('echo theirs >new/deep/.b');
  const { plan } = await world.undo(name);
  expect(world.sh('find new')).toBe('new\nnew/deep\nnew/deep/.b\n');
  expect(plan.stays.join()).toMatch(/other files are in there by now: .*new\/deep/);
});

test('a command whose end was not seen is undone freely only where that loses nothing', async () => {
  const command = 'rm gone; mv from to; echo 2 >edited; echo 2 >new';
  const world = keptWorld('dash', 'echo 1 >gone; echo 0 >from; echo 1 >edited');
  const name = keeping.newKeptName();
  await keeping.keep(world.runner, name, world.forecast(command), BUDGET);
  world.sh(command);
  const { plan } = await world.undo(name, 'skip');
  expect(plan).toMatchObject({ unseen: true, conflicts: [world.at('edited'), world.at('new')] });
  expect(world.sh('grep . *')).toBe('edited:2\nfrom:0\ngone:1\nnew:2\n');
});

test('a kept copy that was damaged is never put back', async () => {
  const world = keptWorld('dash', 'echo 1 >a; echo 1 >b');
  const { name } = await world.run('echo 2 >a; echo 2 >b');
  writeFileSync(`${world.setFolder(name)}/files${world.at('a')}`, '9\n');
  await expect(world.undo(name)).rejects.toMatchObject({ code: 'not_found' });
  expect((await world.undo(name, 'skip')).plan.stays.join()).toMatch(/no whole copy is kept: .*\/a\./);
  expect(world.sh('cat a b')).toBe('2\n1\n');
});

test('a change that was noticed afterwards is added, unless the set has that path', async () => {
  const world = keptWorld('dash', 'echo 1 >a; echo 1 >b; chmod 640 b');
  const before = world.tree();
  const { name } = await world.run('echo 2 >a');
  world.sh('cp -p b ../home/b; echo wrong >../home/a; echo 2 >b; echo 2 >c');
  const noticed = (file: string, action: 'edit' | 'create') =>
    ({
      path: world.at(file),
      action,
      type: 'file',
      bytes: 2,
      copy: action === 'edit' ? `${world.home}/${file}` : null,
    }) as const;
  await keeping.addToKept(world.runner, name, [
    noticed('a', 'edit'),
    noticed('b', 'edit'),
    noticed('c', 'create'),
  ]);
  await world.undo(name);
  expect(world.tree()).toEqual(before);
});

test('an undo that still runs on the server holds off a second one, and the emptying', async () => {
  const world = keptWorld('dash', 'echo 1 >a');
  const { name } = await world.run('rm a');
  const plan = await keeping.planRestore(world.runner, name, 'stop');
  const sign = `${world.home}/waiting`;
  const waits = interrupting(world)(
    `[ $name != mv ] || { : >${sign}; while [ -e ${sign} ]; do sleep 0.02; done; }`,
  );
  const first = keeping.restore(waits, plan);
  await eventually(() => expect(existsSync(sign)).toBe(true));
  const second = localRunner('dash', { home: world.home });
  await expect(keeping.restore(second, plan)).rejects.toThrow(/still running/);
  expect(await keeping.emptyKept(second)).toMatchObject({ removed: [] });
  world.sh(`rm ${sign}`);
  await first;
  expect(readFileSync(world.at('a'), 'utf8')).toBe('1\n');
});

describe('a folder that is swapped for a link', () => {
  const setUp = 'mkdir d other; echo 1 >d/a; echo 1 >d/b; echo theirs >other/a; chmod 600 other/a';
  const swap = (root: string) => `(cd ${root}; mv d away; ln -s other d)`;

  test.each([
    { when: 'before the undo', program: undefined },
    { when: 'while its files are put together', program: 'cp' },
    { when: 'as they are renamed into place', program: 'mv' },
  ])('$when gets nothing written behind it', async ({ program }) => {
    const world = keptWorld('dash', setUp);
    const { name } = await world.run('echo 2 >d/a; rm d/b');
    if (!program) world.sh(swap(world.root));
    const runner = interrupting(world)(
      `[ $name != ${program} ] || [ -L ${world.at('d')} ] || ${swap(world.root)}`,
    );
    const plan = await keeping.planRestore(runner, name, 'replace');
    await keeping
      .restore(runner, plan)
      .catch((error: unknown) => expect(error).toMatchObject({ code: 'conflict' }));
    expect(world.sh('readlink d; ls -A other; cat other/a')).toBe('other\na\ntheirs\n');
  });

  test.runIf(process.getuid?.() === 0)(
    'while root keeps it does not get the file behind the link handed over',
    async () => {
      const world = keptWorld('dash', setUp);
      const [what, name] = [world.forecast('echo 2 >d/a'), keeping.newKeptName()];
      const runner = interrupting(world)(`[ "$name $1" != 'cp -a' ] || ${swap(world.root)}`);
      await keeping.keep(runner, name, what, BUDGET);
      world.sh('rm d; mv away d; echo 2 >d/a');
      await keeping.compare(world.runner, name, what);
      await world.undo(name, 'replace');
      expect(world.sh('cat d/a')).toBe('2\n');
    },
  );
});
