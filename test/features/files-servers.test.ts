import { createCipheriv, randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectRefusal, fileWorld, hashOf, modeOf, textOf, treeOf } from '../support/files.ts';
import type { ServerOptions } from '../support/sshd.ts';

const servers: [string, ServerOptions, boolean][] = [
  ['SFTP and no tar', { hide: ['tar'] }, false],
  ['sudo with a password', {}, true],
  ['sudo with requiretty', { sudo: 'requiretty' }, true],
  ['BusyBox under Dropbear, which has no SFTP', { shell: 'busybox', daemon: 'dropbear' }, false],
  ['a greeting that garbles SFTP, and no tar', { greeting: 'Welcome aboard', hide: ['tar'] }, false],
];

const NAMES = [`-it's "quoted" $(id) *`, 'line\nbreak and back\\slash', 'файл 文件 🙂'];

/** Seeded, since chance could spell something that looks like a secret. */
const noise = (size: number) =>
  createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(size));

describe.each(servers)('files with %s', (_name, options, sudo) => {
  const world = fileWorld(options, sudo);
  const { call, done } = world;

  test('a file of any size goes up and comes back byte for byte', async () => {
    const { path } = world.remote();
    for (const size of [0, 1, 32_768, 32_769, 65_537, 4_500_000]) {
      const bytes = noise(size);
      const local = world.local({ up: bytes });
      const remote_path = join(path, String(size));
      const saved = await done('remote_save', { remote_path, local_path: join(local, 'up') });
      await done('remote_load', { remote_path, local_path: join(local, 'down') });
      const copies = [remote_path, join(local, 'down')].map((file) => hashOf(readFileSync(file)));
      expect([saved.headers.sha256, ...copies]).toEqual(Array(3).fill(hashOf(bytes)));
    }
    expect(readdirSync(path)).toHaveLength(6);
  });

  test('a file whose size reads 0 is loaded and read whole', async () => {
    const local_path = join(world.local(), 'version');
    await done('remote_load', { remote_path: '/proc/version', local_path });
    expect(textOf(local_path)).toBe(textOf('/proc/version'));
    expect((await done('remote_read', { path: '/proc/version' })).body).toBe(textOf('/proc/version'));
  });

  test('a replaced file keeps its mode and owner, and a new one gets the umask', async () => {
    const { path, put } = world.remote();
    for (const mode of ['600', '755', '444', '4750']) {
      const file = put(mode, 'old');
      chmodSync(file, mode);
      await done('remote_save', { remote_path: file, content: 'new' });
      expect([textOf(file), modeOf(file), statSync(file).uid]).toEqual(['new', mode, world.server.uid]);
    }
    await done('remote_save', { remote_path: `${path}/a/b/new`, content: 'x' });
    expect([modeOf(`${path}/a/b/new`), modeOf(`${path}/a/b`)]).toEqual(['644', '755']);
    expect(statSync(`${path}/a/b/new`).uid).toBe(world.server.uid);
  });

  test('a save writes through a link and keeps it, and a loop is refused', async () => {
    const { path, put } = world.remote();
    put('real/file', 'old');
    const links = { toFile: 'real/file', toFolder: 'real', toNothing: 'real/absent', loop: 'loop' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(path, name));
    for (const name of ['toFile', 'toFolder/other', 'toNothing'])
      await done('remote_save', { remote_path: join(path, name), content: name });
    expectRefusal(
      await call('remote_save', { remote_path: `${path}/loop`, content: '' }),
      'file_failed',
      'loop',
    );
    expectRefusal(
      await call('remote_save', { remote_path: `${path}/toFolder`, content: '' }),
      'invalid_arguments',
      'is a folder',
    );
    expect(treeOf(path)).toEqual({
      ...Object.fromEntries(Object.entries(links).map(([name, target]) => [name, `-> ${target}`])),
      real: '/',
      'real/file': 'toFile',
      'real/other': 'toFolder/other',
      'real/absent': 'toNothing',
    });
  });

  test('odd names work, and so does ~', async () => {
    const { path, put } = world.remote();
    for (const name of NAMES) {
      await done('remote_edit', { path: put(name, 'one\n'), old_text: 'one', new_text: 'two' });
      expect((await done('remote_read', { path: join(path, name) })).body).toBe('two\n');
    }
    expect(treeOf(path)).toEqual(Object.fromEntries(NAMES.map((name) => [name, 'two\n'])));
    expect((await done('remote_read', { path })).headers.entries).toBe('1-3 of 3');
    await done('remote_save', { remote_path: '~/x', content: 'home' });
    expect(textOf(join(world.server.home, 'x'))).toBe('home');
  });

  test('a disk that fills leaves the old file whole and no temporary file', async () => {
    const disk = await world.server.smallDisk(64 * 1024);
    await done('remote_save', { remote_path: `${disk}/file`, content: 'old' });
    for (const size of [64_000, 300_000, 4_500_000]) {
      const local_path = join(world.local({ big: Buffer.alloc(size, 'x') }), 'big');
      expectRefusal(
        await call('remote_save', { remote_path: `${disk}/file`, local_path }),
        'file_failed',
        /Nothing was changed.*disk.* full/,
      );
      expect(treeOf(world.server.inside(disk))).toEqual({ file: 'old' });
    }
  });

  test('hard links and a bind-mounted file are written in place, and undone in place', async () => {
    const { path, put } = world.remote();
    const [linked, source, mounted] = [put('linked', 'old'), put('source', 'old'), put('mounted', '')];
    linkSync(linked, `${path}/twin`);
    expect((await world.server.run(`mount --bind ${source} ${mounted}`)).code).toBe(0);
    for (const [remote_path, witness] of [
      [linked, `${path}/twin`],
      [mounted, source],
    ] as const) {
      const { change } = (await done('remote_save', { remote_path, content: 'new' })).headers;
      expect(textOf(witness)).toBe('new');
      await done('remote_undo', { change });
      expect(textOf(witness)).toBe('old');
      expectRefusal(
        await call('remote_save', { remote_path, content: 'bad', check: 'false' }),
        'check_failed',
      );
      expect(textOf(witness)).toBe('old');
    }
    expect(readdirSync(path)).toHaveLength(4);
  });

  test('a failed check puts the old file back and shows its output', async () => {
    const { path, put } = world.remote();
    const file = put('conf', 'good\n', 0o640);
    const edit = (new_text: string) =>
      call('remote_edit', {
        path: file,
        old_text: 'good',
        new_text,
        check: `cat ${file}; grep -q good ${file}`,
      });
    const failed = await edit('broken');
    expectRefusal(failed, 'check_failed', /old content is back\.\n\nbroken\n/);
    expect(failed.headers.change).toBeUndefined();
    expect([treeOf(path), modeOf(file), statSync(file).uid]).toEqual([
      { conf: 'good\n' },
      '640',
      world.server.uid,
    ]);
    expect((await edit('still good')).headers).toMatchObject({ status: 'done', check: 'passed' });
    expect(treeOf(path)).toEqual({ conf: 'still good\n' });
  });

  test('a folder travels both ways and is undone', async () => {
    const long = `${'d'.repeat(120)}/${'é'.repeat(100)}`;
    const names = [...NAMES, long, 'n'.repeat(255), 'bin/run', 'é\nü', `${'l'.repeat(110)}\nx`];
    const local = world.local({
      ...Object.fromEntries(names.map((name) => [name, name])),
      none: '',
      big: 'x y\n'.repeat(20_000),
    });
    mkdirSync(`${local}/empty`, 0o750);
    symlinkSync('bin/run', `${local}/link`);
    symlinkSync(long, `${local}/long-link`);
    chmodSync(`${local}/bin/run`, 0o750);
    utimesSync(`${local}/bin/run`, 1e9, 1e9);
    const remote_path = join(world.remote().path, 'deep/site');
    const back = join(world.local(), 'back');

    const { change } = (
      await done('remote_save', { remote_path, local_path: local, compression: sudo ? 'never' : 'always' })
    ).headers;
    await done('remote_load', { remote_path, local_path: back, compression: sudo ? 'never' : 'always' });
    for (const copy of [remote_path, back]) {
      expect(treeOf(copy)).toEqual(treeOf(local));
      expect([modeOf(`${copy}/bin/run`), modeOf(`${copy}/empty`)]).toEqual(['750', '750']);
      expect(statSync(`${copy}/bin/run`).mtimeMs).toBe(1e12);
    }
    const undone = await done('remote_undo', { change });
    expect(existsSync(join(remote_path, '..'))).toBe(false);
    await done('remote_undo', { change: undone.headers.change });
    expect(treeOf(remote_path)).toEqual(treeOf(local));
  });

  test('loading a folder with a secret in an ordinary file asks the owner', async () => {
    const { path, put } = world.remote();
    put('app/settings.ini', `db_password = ${randomBytes(9).toString('hex')}\n`);
    const { card } = await world.app.approving(
      done('remote_load', { remote_path: path, local_path: world.local() }),
    );
    expect(card.warnings).toEqual([`${path}/app/settings.ini holds what look like secrets.`]);
  });
});

describe('ssh2-sftp-client', () => {
  const world = fileWorld({
    hide: ['tar'],
    config: 'Subsystem sftp /usr/lib/openssh/sftp-server -e -l INFO 2>>$HOME/sftp.log',
  });

  test('downloads over the connection that is open', async () => {
    const logins = () => world.server.log().match(/Accepted password/g)!.length;
    const [before, remote_path] = [logins(), world.remote().path];
    await world.done('remote_save', { remote_path, local_path: world.local({ file: 'seven b' }) });
    await world.done('remote_load', { remote_path, local_path: world.local() });
    expect(textOf(`${world.server.home}/sftp.log`)).toContain('read 7 written 0');
    expect(logins()).toBe(before);
  });
});

describe('with MaxSessions 1', () => {
  const world = fileWorld({ config: 'MaxSessions 1' });

  test('30 uploads in a row and 30 at once all succeed', async () => {
    const { path } = world.remote();
    const contents = Array.from({ length: 60 }, (_, index) => `${index} `.repeat(index % 3 ? 1 : 40_000));
    const save = (index: number) =>
      world.done('remote_save', {
        remote_path: `${path}/${index}`,
        content: contents[index],
        check: index % 10 ? undefined : 'true',
      });
    for (let index = 0; index < 30; index++) await save(index);
    await Promise.all(Array.from({ length: 30 }, (_, index) => save(30 + index)));
    expect(treeOf(path)).toEqual(Object.fromEntries(contents.entries()));
  });
});
