/** The rules for rm, mv, cp and the other basic programs. Each known command is really run and compared. */
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  differences,
  FOREIGN_ID,
  ORDINARY_ID,
  snapshot,
  type Difference,
} from '../support/generated-trees.ts';
import { localRunner, type LocalShell } from '../support/local-runner.ts';
import { preview } from '../support/previews.ts';
import { scratchFolder } from '../support/scratch.ts';
import { DEFAULT_USERLAND } from '../support/userlands.ts';

const IS_ROOT = process.getuid?.() === 0;
const SIGNS = { create: '+', delete: '-', edit: '~', attributes: '@' };

const model = scratchFolder();
execFileSync(
  'sh',
  [
    '-ec',
    `umask 022; mkdir -p v1 v2/lib empty shut shared
    printf 'port=80\\n# end\\n' >conf; echo other >other; echo one >v1/index; echo second >v2/index; echo db >v2/lib/db
    echo twins >twin; ln twin twin2; echo fixed >fixed; echo in >shut/in; echo tool >tool
    ln -s v1 current; ln -s conf link; ln -s gone dangling
    chmod 444 fixed; chmod 2775 shared; chmod 755 .
    find . -exec touch -h -d @1600000000 {} +`,
  ],
  { cwd: model },
);

/** A script and its changes: `+` is made, `-` deleted, `~` edited, and `@` gets another mode, owner or time. */
type Row = readonly [string, string];

/** `isPlain` acts as an account other than root, which then owns the files. */
async function expectKnown(shell: LocalShell, [script, changes]: Row, isPlain = false) {
  const cwd = scratchFolder();
  const uid = isPlain && IS_ROOT ? ORDINARY_ID : undefined;
  execFileSync('cp', ['-a', `${model}/.`, cwd]);
  if (uid) execFileSync('chown', ['-hR', `${uid}:${uid}`, cwd]);
  chmodSync(join(cwd, 'tool'), 0o4755);
  chmodSync(join(cwd, 'shut'), 0o555);
  const runner = localRunner(shell, { home: cwd, uid });
  const signed = (list: Difference[]) =>
    list.map(({ action, path }) => SIGNS[action] + path.slice(cwd.length + 1)).sort();
  const expected = changes.split(' ').filter(Boolean).sort();

  const before = snapshot(cwd);
  const forecast = await preview(runner, script, { cwd });
  expect(forecast.unknown).toEqual([]);
  expect(signed(forecast.changes), 'the prediction').toEqual(expected);
  runner.execute(script, { cwd });
  const after = snapshot(cwd);
  // A file that is written again with the same bytes is kept, but its new time is not listed.
  for (const path of forecast.alsoKeep)
    Object.assign(after[path] ?? {}, { modified: before[path]?.modified });
  expect(signed(differences(before, after)), 'the real difference').toEqual(expected);
  runner.execute('chmod -R u+rwX .', { cwd });
}

/** A list of changes has no modes, so this makes the mode of a new file show in it. */
const removeIfMode = (mode: string, path: string) =>
  `find ${path} -maxdepth 0 -perm ${mode} -exec rm -r {} +`;

const EVERYWHERE: Row[] = [
  ['rm -rf v2 missing link; rmdir empty v1', '-v2 -v2/index -v2/lib -v2/lib/db -link -empty'],
  ['mv -f other conf && mv -t empty link && mv -n fixed tool', '-other ~conf -link +empty/link'],
  ['ln -s v2 next && mv -T next current', '~current'],
  ['cp -r v2/. v1/ && cp -p conf conf.bak', '~v1/index +v1/lib +v1/lib/db +conf.bak'],
  ['cp -a current copy; cp link plain; cp v1 folder; cp /dev/null other', '+copy +plain ~other'],
  [`mkdir -p -m 700 a/b/ && ${removeIfMode('700', 'a/b')}; mkdir conf x/y`, '+a'],
  ["touch -c none conf; touch -d '2020-01-02 03:04' new; touch -r other fixed dangling", '@conf +new +gone'],
  ['ln -sfn v2 current; ln -s v2 link; ln -sf x empty; ln other hard', '~current +empty/x +hard'],
  ['chmod -R go-rx,a+X v2 && chmod +x link && chmod -x other', '@v2 @v2/index @v2/lib @v2/lib/db @conf'],
  ["sed -i.bak -E -e 's|(port)=80|\\1=81|' -e '$a last' conf other", '~conf +conf.bak ~other +other.bak'],
  ["sed -i 's/80/81/' link; sed -i s/tw/TW/ twin; sed -i s/none/x/ other", '~link ~twin'],
  ['truncate -s 0 link twin twin2; truncate -s 1K new', '~conf ~twin ~twin2 +new'],
  ['echo x | tee -a conf dangling /dev/null | tee v1 other', '~conf +gone ~other'],
];

const WITH_GNU: Row[] = [
  ['rm conf/ v1 || rm -d empty', '-empty'],
  ['rm -rf current/', '-v1/index'],
  ['mv v1 v1/in; mv conf new/; mv twin twin2; mv -T v1 v2; mv -T v1 empty', '-v1 -v1/index +empty/index'],
  ['cp other link; cp other dangling', '~conf'],
  ['cp -r current/ real; cp -rn v2/. v1', '+v1/lib +v1/lib/db +real +real/index'],
  [`umask 077; cp tool a; cp -p tool b; ${removeIfMode('700', 'a')}; ${removeIfMode('4755', 'b')}`, ''],
  ['install -D -m 640 conf a/b/c; install other link; install -d -m 700 v1', '+a +a/b +a/b/c ~link @v1'],
  ['ln -sr conf v1/; ln -sf v2 current; ln -f other twin', '+v1/conf +v1/v2 ~twin'],
  ['chmod 775 shared; chmod -R 700 current; chmod --reference=fixed conf', '@v1 @v1/index @conf'],
  [
    "sed -i --follow-symlinks '/^#/d' link; sed -i 's/\\(/x/' other || sed -i 1d missing fixed",
    '~conf ~fixed',
  ],
];

const AS_PLAIN_USER: Row[] = [
  ['rm -f shut/in; mkdir shut/new; mv conf shut/ || touch failed', '+failed'],
  ['echo x | tee fixed shut/in; truncate -s 0 fixed; sed -i s/f/F/ fixed', '~shut/in ~fixed'],
  ['chown 0 conf || chmod -R 644 v2', '@v2'],
  ['echo tool | tee tool', '@tool'],
];

const AS_ROOT: Row[] = [
  [`chown -R ${FOREIGN_ID}:${FOREIGN_ID} v1 link && chgrp daemon current`, '@v1 @v1/index @link'],
  ['chown daemon: link; chown -h daemon dangling; chown root:root tool other', '@conf @dangling @tool'],
];

describe.concurrent('is known', () => {
  for (const shell of ['bash', 'busybox'] as const)
    test.for(EVERYWHERE)(`under ${shell}: %s`, (row) => expectKnown(shell, row));
  test.for(WITH_GNU)("with GNU's tools: %s", (row) => expectKnown('dash', row));
  for (const shell of ['dash', 'busybox'] as const) {
    test.for(AS_PLAIN_USER)(`as a plain user under ${shell}: %s`, (row) => expectKnown(shell, row, true));
    test.for(IS_ROOT ? AS_ROOT : [])(`as root under ${shell}: %s`, (row) => expectKnown(shell, row));
  }

  test.for([
    ["sed -i '/^port/c\\\nport=443' conf", '-port=80\n+port=443'],
    ["sed -n '/port/s:80:81:p' conf | tee other", '-other\n+port=81'],
    ['cp other conf', '+other'],
    ['truncate -s 8 conf', '-# end'],
  ] as const)('with its diff: %j', async ([script, diff]) => {
    const { changes } = await preview(localRunner('dash'), script, { cwd: model });
    expect(changes.map((change) => change.diff).join()).toContain(diff);
  });
});

test('a folder that moves to another disk is known, unless a file in it has several names', async () => {
  const far = mkdtempSync('/dev/shm/gatehouse-test-');
  onTestFinished(() => rmSync(far, { recursive: true }));
  const cwd = scratchFolder();
  execFileSync('cp', ['-a', `${model}/v2`, `${model}/twin`, `${model}/twin2`, cwd]);
  const runner = localRunner('dash');
  expect((await preview(runner, `mv twin ${far}`, { cwd })).unknown.join()).toContain('another disk');

  const { changes, unknown } = await preview(runner, `mv v2 ${far}`, { cwd });
  const paths = (wanted: string) =>
    changes.flatMap(({ action, path }) => (action === wanted ? path : [])).sort();
  expect(unknown).toEqual([]);
  expect(paths('delete')).toEqual(Object.keys(snapshot(join(cwd, 'v2'))));
  expect(runner.execute(`mv v2 ${far}`, { cwd }).code).toBe(0);
  expect(paths('create')).toEqual(Object.keys(snapshot(join(far, 'v2'))));
});

describe.concurrent('is unknown, and its preview changes nothing', () => {
  async function expectUnknown(shell: LocalShell, script: string, why: string) {
    const before = snapshot(model);
    expect((await preview(localRunner(shell), script, { cwd: model })).unknown.join()).toContain(why);
    expect(snapshot(model)).toEqual(before);
  }

  test.for([
    ['cp -r v2 v2/lib', 'into itself'],
    ['cp v1/index v2/index empty', 'same name'],
    ['mv current/ elsewhere', 'slash after a link'],
    ['chown -R no-such-account v1', 'does not know'],
    ['sed -i 1q conf other', 'from one file to the next'],
    ['cp other twin', 'hard links'],
    ['truncate -s +1 conf', 'not a plain number'],
  ] as const)('%s', ([script, why]) => expectUnknown('dash', script, why));

  test("unless the cp is GNU's, which parts a file from its hard links", () =>
    DEFAULT_USERLAND.includes('uutils')
      ? expectUnknown('dash', 'cp -a other twin', 'versions differ')
      : expectKnown('dash', ['cp -a other twin', '~twin']));

  test.for([
    'rm conf/',
    'rm -rf current/',
    'cp other link',
    'cp other twin',
    'cp -rn v2/. v1',
    'chmod 775 shared',
    'chmod -R 700 current',
    'ln -s conf other new',
  ])('where BusyBox differs: %s', (script) => expectUnknown('busybox', script, 'versions differ'));

  test.for([
    'w out',
    '1W out',
    '$r other',
    'R other',
    'e touch out',
    's/^/touch out #/e',
    's/a/b/gw out',
    's/[/]/x/w out/',
    'a text\nw out',
    'a text\\\\\nw out',
    '# note\nw out',
    ':a;w out',
    '{ba}s/x/;w out/',
    'y/a/b/;w out',
  ])('a sed script that opens a file or starts a program: %j', (script) =>
    expectUnknown('busybox', `sed -i '${script}' conf`, 'more than edit text'),
  );
});
