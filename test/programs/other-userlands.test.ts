/** A sample of what `npm run test:userlands` runs in full. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keep, newKeptName } from '../../main/engine/features/commands/keeping/index.ts';
import { keptWorld } from '../support/kept-files.ts';
import { localRunner } from '../support/local-runner.ts';
import { predictRunAndUndo } from '../support/predict-run-undo.ts';
import { scratchFolder } from '../support/scratch.ts';
import type { Userland } from '../support/userlands.ts';

function follow(userland: Userland, script: string) {
  const top = scratchFolder();
  const setUp = 'mkdir -p work/site; cd work; echo a >site/a; ln -s a site/l; tar -cf site.tar site';
  execFileSync('sh', ['-ec', setUp], { cwd: top });
  return predictRunAndUndo(localRunner('dash', { userland }), script, join(top, 'work'), top);
}

test('bsdtar is not taken for a tar whose effects are known, and the rest is still followed', async () => {
  expect((await follow('bsdtar', 'tar -xf site.tar')).unknown).toContain('unfamiliar version');
  expect(await follow('bsdtar', 'rm -r site')).toMatchObject({ unknown: undefined, undone: 3 });
});

test("Debian 12's uutils is not taken for GNU's tools or BusyBox's", async () => {
  expect((await follow('uutils', 'cp -r site copy')).unknown).toContain('early version of uutils');
  expect(await follow('uutils', 'sed -i s/a/b/ site/a')).toMatchObject({ unknown: undefined, undone: 1 });
});

test.each(['bsdtar', 'uutils'] as const)('with %s, folders come back with their ACLs', async (userland) => {
  const setUp = `mkdir -p 'd/s*r' 'd/b\\c'; echo a >d/a; chmod 2750 d; setfacl -m u:7:x,d:u:8:r d d/s*; setfattr -n user.tag -v x d d/a`;
  const world = keptWorld('dash', setUp, undefined, userland);
  const state = () => [world.tree(), world.sh('getfacl -n d d/*; getfattr -d d d/*')];
  const what = world.forecast('rm -r d');
  const before = state();
  await world.undo((await world.run('rm -r d', what)).name);
  expect(state()).toEqual(before);
});

test('with uutils, keeping a file leaves its mode alone', async () => {
  const world = keptWorld('dash', 'echo a >a; chmod 664 a', undefined, 'uutils');
  const what = world.forecast('rm a');
  await keep(world.runner, newKeptName(), what, 2 ** 30);
  expect(world.sh('stat -c "%a %h" a')).toBe('664 1\n');
});
