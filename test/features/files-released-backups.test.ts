/** test/samples/backups holds what each release left on a server after a folder upload and a save, with their undo records. */
import { copyFileSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, test } from 'vitest';
import { fileWorld, modeOf, textOf, treeOf } from '../support/files.ts';

const world = fileWorld({}, true);

describe.each(['version-1', 'version-2'])('the backups of %s', (version) => {
  const sample = join(import.meta.dirname, '../samples/backups', version);

  async function unpack() {
    copyFileSync(join(sample, 'server.tar.gz'), world.server.inside('/run/sample'));
    const unpacking = 'rm -rf /srv/site /root/.gatehouse && tar -xzmpf /run/sample --numeric-owner -C /';
    expect(await world.server.run(unpacking)).toMatchObject({ code: 0 });
    expect(textOf(world.server.inside('/srv/site/index.php'))).toBe('new index\n');
  }

  function expectOldFiles() {
    const at = (name: string) => world.server.inside(`/srv/${name}`);
    expect([textOf(at('app.conf')), treeOf(at('site'))]).toEqual([
      'old conf\n',
      {
        'index.php': 'old index\n',
        css: '/',
        'css/main.css': 'old css\n',
        gone: '/',
        'gone/file': 'removed\n',
        link: '-> index.php',
        same: 'same\n',
      },
    ]);
    expect(
      ['app.conf', 'site/index.php', 'site/gone'].map((name) => [modeOf(at(name)), lstatSync(at(name)).uid]),
    ).toEqual([
      ['600', 12],
      ['640', 33],
      ['750', 33],
    ]);
  }

  test('are undone', async () => {
    const records = JSON.parse(readFileSync(join(sample, 'undo-records.json'), 'utf8')) as object[];
    const standIn = () => world.done('remote_save', { remote_path: `${world.remote().path}/x`, content: '' });
    const changes = [await standIn(), await standIn()].map(({ headers }) => headers.change!);
    await unpack();
    using history = new DatabaseSync(join(world.app.dataFolder, 'history.sqlite'));
    for (const [index, change] of changes.entries()) {
      history
        .prepare('UPDATE changes SET way_back = ? WHERE id = ?')
        .run(JSON.stringify(records[index]), change.slice(1));
      await world.done('remote_undo', { change });
    }
    expectOldFiles();
  });

  test('are restored by their own scripts', async () => {
    await unpack();
    const restoring = 'for script in /root/.gatehouse/backups/*/restore.sh; do sh "$script" || exit; done';
    expect(await world.server.run(restoring)).toMatchObject({ code: 0 });
    expectOldFiles();
  });
});
