/** The everyday uses of gzip, tar, unzip and rsync are known, and archives that lead out of their folder are not. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { localRunner, type LocalShell } from '../support/local-runner.ts';
import { predictRunAndUndo } from '../support/predict-run-undo.ts';
import { scratchFolder } from '../support/scratch.ts';

const model = scratchFolder();
execFileSync(
  'sh',
  [
    '-ec',
    `mkdir -p outside work/site/cache work/app-2/lib work/odd; cd work
    echo safe >../outside/file; ln -s ../outside away
    echo old >site/index.php; echo gone >site/stale.php; echo kept >site/.env; echo page >site/cache/page
    echo newer >app-2/index.php; echo lib >app-2/lib/db.php; ln -s lib app-2/current
    seq 100 >access.log; seq 50 | gzip >dump.sql.gz; head -c 40 dump.sql.gz >cut.gz
    tar -czf app.tgz app-2; head -c 150 app.tgz >cut.tgz; (cd app-2 && zip -qr ../app.zip index.php lib)
    tar -cPf dots.tar ../outside/file; zip -q dots.zip ../outside/file
    tar -cPf absolute.tar "$PWD/../outside/file" --transform 's,/work/\\.\\.,,'
    tar -cf through.tar away/file; zip -q through.zip away/file
    tar -cf own-link.tar away away/file --transform 's,^away,link,'
    ln ../outside/file odd/twin; tar -cPf hard.tar ../outside/file odd/twin --transform 's,^\\.\\./,,H'; rm odd/twin
    find .. -exec touch -h -d @1600000000 {} +`,
  ],
  { cwd: model },
);

async function follow(shell: LocalShell, script: string) {
  const top = scratchFolder();
  execFileSync('cp', ['-a', `${model}/.`, top]);
  const cwd = join(top, 'work');
  const { forecast, unknown } = await predictRunAndUndo(localRunner(shell), script, cwd, top);
  const changes = forecast.changes.map(({ action, path }) => `${action} ${path.slice(cwd.length + 1)}`);
  return { unknown, changes, diffs: forecast.changes.flatMap(({ diff }) => diff ?? []).join('') };
}

describe.concurrent.for(['dash', 'busybox'] as const)('under %s', (shell) => {
  test.for([
    ['gzip access.log', 'create access.log.gz'],
    ['gunzip -c dump.sql.gz > dump.sql', 'create dump.sql'],
    ['tar -czf backup.tgz -C site . && rm -rf site/cache', 'delete site/cache/page'],
    ['mkdir -p new && tar -xzf app.tgz -C new && mv new/app-2 live', 'create live/lib/db.php'],
    ['gunzip -c app.tgz | tar -xf - -C site', 'create site/app-2/current'],
  ] as const)('%s is known', async ([script, change]) => {
    const { unknown, changes } = await follow(shell, script);
    expect(unknown).toBeUndefined();
    expect(changes).toContain(change);
  });

  test.for(['tar -xzf app.tgz -C site --strip-components=1', 'unzip -oq app.zip -d site'])(
    '%s shows the diff of a file that it replaces',
    async (script) => {
      expect((await follow(shell, script)).diffs).toContain('-old\n+newer');
    },
  );

  // Where the program takes the `../` or `/` off a name, the prediction is checked against the real run.
  test.for(['tar -xf dots.tar', 'tar -xf absolute.tar', 'tar -xf hard.tar', 'unzip -o dots.zip'])(
    '%s is unknown, or stays in its folder',
    async (script) => {
      const { unknown, changes } = await follow(shell, script);
      if (unknown) expect(unknown).toMatch(/leads out|could not be listed/);
      else expect(changes).toContainEqual(expect.stringMatching(/^create (.*\/)?outside\/file$/));
    },
  );

  test.for([
    ['tar -xf through.tar', 'through this link'],
    ['tar -xf own-link.tar', 'through this link'],
    ['unzip -o through.zip', 'through this link'],
    ['tar -xzf cut.tgz', 'could not be listed'],
    ['gunzip cut.gz', 'unpacking it failed'],
    ['tar -xzf app.tgz --to-command=true', 'an option'],
    ['TAR_OPTIONS=-k tar -xzf app.tgz', 'variable'],
  ] as const)('%s is unknown', async ([script, why]) => {
    expect((await follow(shell, script)).unknown).toContain(why);
  });
});

test('a backup that leaves files out is known, with the step that depends on it', async () => {
  const { changes, unknown } = await follow('dash', 'tar cjf b.tbz --exclude=cache site && rm -r site');
  expect(unknown).toBeUndefined();
  expect(changes).toEqual(expect.arrayContaining(['create b.tbz', 'delete site/cache/page']));
});

describe.concurrent('rsync', () => {
  test('deletes what the source lacks, but not what is excluded', async () => {
    const { changes } = await follow(
      'dash',
      'rsync -avP --delete --exclude .env --exclude=cache/ app-2/ site/',
    );
    expect(changes.filter((one) => !one.startsWith('create')).sort()).toEqual([
      'delete site/stale.php',
      'edit site/index.php',
    ]);
  });

  test('copies the folder itself where the source has no trailing slash', async () => {
    expect((await follow('dash', 'rsync -a --delete app-2 site')).changes).toContain(
      'create site/app-2/index.php',
    );
  });

  test('is unknown where an earlier step changes its source', async () => {
    const { unknown } = await follow('dash', 'rm app-2/index.php && rsync -a --delete app-2/ site/');
    expect(unknown).toContain('an earlier step');
  });
});
