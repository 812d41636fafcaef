import { closeSync, openSync, writeSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { planRestore } from '../../main/engine/features/commands/keeping/index.ts';
import { keptWorld, PLAIN_ID } from '../support/kept-files.ts';

const isRoot = process.getuid?.() === 0;
const plainId = isRoot ? PLAIN_ID : undefined;

/** Each pair is a set-up and a command, in a folder of its own. */
const DELETIONS: [string, string][] = [
  [`mkdir -p d/e/empty; echo a >d/a; echo b >d/e/b; ln -s '../x -> y' 'd/l -> m'; mkfifo d/pipe`, 'd'],
  ['echo a >a; chmod 6755 a; mkdir d; chmod 3750 d', 'a d'],
  [
    `for name in 'a b' "it's" -f 'st*r' 'back\\slash' größe 'two\nlines' 'end\n' ' .x' --; do echo "$name" >"./$name"; done`,
    '*',
  ],
  ['echo a >a; ln a b', 'a b'],
];

const CHANGES: [string, string][] = [
  [
    'echo old >a; echo old >b; echo one >c',
    'sed -i s/old/new/ a; echo more >>b; echo two >c; touch -d @1600000000 c',
  ],
  [`echo a >'two\nlines'; echo b >'back\\slash'`, 'for name in *; do echo c >"$name"; done'],
  [':', 'mkdir -p new/deep; echo a >new/deep/a; ln -s deep new/l'],
  ['mkdir d; echo a >d/a; chmod 4755 d/a; echo b >b', 'chmod 2700 d; chmod 600 d/a; touch b'],
  [
    'ln -s a l; echo f >f; mkdir d e; echo a >d/a; echo b >e/a',
    'ln -sfn b l; rm f; mkdir f; echo a >f/a; rm -r d; ln -s e d',
  ],
  ['mkdir -p d/e; echo a >d/e/a; ln -s e d/l', 'mv d moved'],
  ['mkdir d; echo a >d/a', 'mv d moved; ln -s moved d'],
  ['mkdir d; echo a >d/a; echo b >d/b', 'mv d moved; echo c >>moved/b; chmod 600 moved/a; mkdir d'],
  ['echo 0 >log; echo 1 >log.1; echo 2 >log.2', 'mv log.1 log.2; mv log log.1; : >log'],
  ['echo a >a; echo b >b', 'mv a t; mv b a; mv t b'],
  ['echo a >a', 'mv a t; mkdir a; mv t a/a'],
  ['mkdir site new; echo 1 >site/a; echo 2 >new/a; echo 3 >new/b', 'mv site old; mv new site'],
  ['echo old >c; ln c d', 'echo more >>c'],
  ['mkdir d; echo a >d/a; chmod 555 d', 'chmod 755 d; rm -r d; mkdir e; echo a >e/a; chmod 555 e'],
];

const inFolders = (scripts: string[]) =>
  scripts.map((script, at) => `mkdir -p ${at}; (cd ${at}; ${script})`).join('\n');

describe.each([
  { shell: 'bash', uid: undefined },
  { shell: 'dash', uid: plainId },
  { shell: 'busybox', uid: undefined },
  { shell: 'busybox', uid: plainId },
] as const)('under $shell as account $uid', ({ shell, uid }) => {
  test.each([
    [
      'deletions',
      DELETIONS,
      `rm -r ${DELETIONS.flatMap(([, names], at) => names.split(' ').map((name) => `${at}/${name}`)).join(' ')}`,
    ],
    ['edits, moves and new files', CHANGES, inFolders(CHANGES.map(([, command]) => command))],
  ])('%s are compared, undone and done again', async (_, cases, command) => {
    const owners = isRoot && uid === undefined ? '; chown -h 7:8 0/* 5/* 2>/dev/null || :' : '';
    const world = keptWorld(shell, inFolders(cases.map(([setUp]) => setUp)) + owners, uid);
    const before = world.tree();
    const done = await world.run(command);
    const after = world.tree();
    expect(done.changes).toEqual(done.what.changes);

    const undone = await world.undo(done.name);
    expect(undone.plan).toMatchObject({ conflicts: [], stays: [], unseen: false });
    expect(world.tree()).toEqual(before);
    expect(await planRestore(world.runner, done.name, 'stop')).toMatchObject({
      changes: [],
      conflicts: [],
    });

    await world.undo(undone.name);
    expect(world.tree()).toEqual(after);
  });
});

test('an ACL and extended attributes come back', async () => {
  const [tag, show] = ['setfattr -n user.tag -v x d d/a', 'getfacl -Rn d; getfattr -Rd d'];
  const world = keptWorld(
    'dash',
    `mkdir d; echo a >d/a; setfacl -m u:7:rw d/a; setfacl -m u:7:x,d:u:8:r d; ${tag}`,
  );
  const what = world.forecast('rm -r d');
  const before = world.sh(show);
  await world.undo((await world.run('rm -r d', what)).name);
  expect(world.sh(show)).toBe(before);
});

test('a program that holds a file open goes on writing to the one that came back', async () => {
  const world = keptWorld('dash', 'echo old >log');
  const what = world.forecast(': >log');
  const log = openSync(world.at('log'), 'a');
  onTestFinished(() => closeSync(log));
  await world.undo((await world.run(': >log', what)).name);
  writeSync(log, 'later\n');
  expect(world.sh('cat log')).toBe('old\nlater\n');
});
