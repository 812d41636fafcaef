import { chmodSync, existsSync, linkSync, lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import { expectRefusal, fileWorld, modeOf, textOf, treeOf } from '../support/files.ts';
import { eventually } from '../support/scratch.ts';
import type { ServerOptions } from '../support/sshd.ts';

/** The ids of www-data, whose group the login account is not in. */
const WEB = 33;
const ownerOf = (path: string) => `${lstatSync(path).uid}:${lstatSync(path).gid}`;
const aclOf = (path: string) => execFileSync('getfacl', ['-cnp', path], { encoding: 'utf8' });
const setAcl = (...args: string[]) => execFileSync('setfacl', args);
const attributesOf = (path: string) => [modeOf(path), ownerOf(path), aclOf(path)];
const chown = (owner: string, path: string) => execFileSync('chown', ['-R', owner, path]);

const servers: [string, ServerOptions][] = [
  ['GNU tools', {}],
  ['no tar', { hide: ['tar'] }],
  ['BusyBox', { shell: 'busybox' }],
];

describe.each(servers)('with %s', (_name, options) => {
  const world = fileWorld(options);
  const { call, done } = world;

  /** Uploads into `top` and its folder `media`, and compares with what mkdir and touch make there. */
  async function expectAsMadeThere(top: string) {
    const local_path = world.local({ file: '', 'a/b/file': '', 'media/file': '', 'media/a/b/file': '' });
    await done('remote_save', { remote_path: top, local_path });
    for (const folder of [top, `${top}/media`]) {
      await done('remote_save', { remote_path: `${folder}/c/d/single`, content: '' });
      await world.app.exec('mkdir model && touch model/file', { cwd: folder });
      for (const name of ['a', 'a/b', 'c', 'c/d'])
        expect(attributesOf(`${folder}/${name}`), `${folder}/${name}`).toEqual(
          attributesOf(`${folder}/model`),
        );
      for (const name of ['file', 'a/b/file', 'c/d/single'])
        expect(attributesOf(`${folder}/${name}`), `${folder}/${name}`).toEqual(
          attributesOf(`${folder}/model/file`),
        );
    }
  }

  test.each(['.', 'media'])(
    'new entries inherit the group and the bit of a setgid folder (%s)',
    async (name) => {
      const { path, put } = world.remote();
      put('media/old', '');
      execFileSync('chgrp', [String(WEB), `${path}/${name}`]);
      chmodSync(`${path}/${name}`, 0o2775);
      await expectAsMadeThere(path);
      expect([modeOf(`${path}/${name}/a/b`), lstatSync(`${path}/${name}/a/b/file`).gid]).toEqual([
        '2755',
        WEB,
      ]);
    },
  );

  if (options.shell !== 'busybox') {
    test.each(['.', 'media'])('new entries follow the default ACL of their folder (%s)', async (name) => {
      const { path, put } = world.remote();
      put('media/old', '');
      execFileSync('chgrp', [String(WEB), `${path}/${name}`]);
      chmodSync(`${path}/${name}`, 0o2775);
      setAcl('-dm', `u:${WEB}:rwx,o::-`, `${path}/${name}`);
      await expectAsMadeThere(path);
      expect(modeOf(`${path}/${name}/a/b/file`)).toBe('660');
    });

    test('a removed folder comes back with its ACLs and extended attributes', async () => {
      const { path, put } = world.remote();
      const [folder, file] = [`${path}/private`, put('private/file', 'text', 0o600)];
      chmodSync(folder, 0o700);
      setAcl('-m', `u:${WEB}:rwx`, folder, file);
      setAcl('-dm', `u:${WEB}:r`, folder);
      execFileSync('setfattr', ['-n', 'user.tag', '-v', 'kept', folder, file]);
      const state = () =>
        [folder, file].map((one) => [
          ...attributesOf(one),
          String(execFileSync('getfattr', ['--absolute-names', '-d', one])),
        ]);
      const before = state();
      const removal = { remote_path: path, local_path: world.local({ other: '' }), if_exists: 'replace' };
      expectRefusal(await call('remote_save', { ...removal, check: 'false' }), 'check_failed');
      expect(state()).toEqual(before);
      const { change } = (await done('remote_save', removal)).headers;
      expect(existsSync(folder)).toBe(false);
      await done('remote_undo', { change });
      expect(state()).toEqual(before);
    });
  }

  test('as root, new entries are owned like their folder, or by `owner`', async () => {
    const { path, put } = world.remote();
    put('media/old', 'old');
    chown(`${WEB}:${WEB}`, path);
    chown('12:34', `${path}/media`);
    const local_path = world.local({ 'a/file': '', 'media/file': '', 'media/old': 'new' });
    symlinkSync('a/file', `${local_path}/link`);
    const owners = () =>
      ['a', 'a/file', 'link', 'media', 'media/file', 'media/old'].map((name) => ownerOf(`${path}/${name}`));
    const upload = { remote_path: path, local_path, sudo: true };
    const { change } = (await done('remote_save', upload)).headers;
    expect(owners()).toEqual(['33:33', '33:33', '33:33', '12:34', '12:34', '12:34']);
    await done('remote_undo', { change });

    const given = await done('remote_save', { ...upload, owner: 'root:56', mode: '4750' });
    expect([given.headers.owner, ...owners()]).toEqual([
      'root:56',
      '0:56',
      '0:56',
      '0:56',
      '12:34',
      '0:56',
      '0:56',
    ]);
    expect([modeOf(`${path}/a/file`), modeOf(`${path}/media/old`)]).toEqual(['4750', '4750']);
    await done('remote_undo', { change: given.headers.change });
    expect([treeOf(path), ownerOf(`${path}/media/old`)]).toEqual([
      { media: '/', 'media/old': 'old' },
      '12:34',
    ]);

    const single = { remote_path: `${path}/b/file`, content: '', sudo: true };
    await done('remote_save', single);
    expect([ownerOf(`${path}/b`), ownerOf(single.remote_path)]).toEqual(['33:33', '33:33']);
    await done('remote_save', { ...single, owner: world.server.user });
    expect(ownerOf(single.remote_path)).toBe(`${world.server.uid}:${world.server.gid}`);
    expectRefusal(
      await call('remote_save', { ...single, owner: 'ghost' }),
      'not_found',
      'no account "ghost"',
    );
    expectRefusal(
      await call('remote_save', { ...single, owner: 'root:ghosts' }),
      'not_found',
      'no group "ghosts"',
    );
    expectRefusal(
      await call('remote_save', { ...single, owner: 'root', sudo: false }),
      'invalid_arguments',
      'sudo: true',
    );
  });

  // The rest does not depend on how files travel.
  if (options.hide) return;

  test('removed hard links come back as one file', async () => {
    const { path, put } = world.remote();
    const [pair, kept, outside] = [put('site/old/pair', '1'), put('site/kept', '2'), put('outside', '3')];
    const links = {
      [`${path}/site/pair`]: pair,
      [`${path}/site/old/kept`]: kept,
      [`${path}/site/old/outside`]: outside,
    };
    for (const [name, file] of Object.entries(links)) linkSync(file, name);
    const expectLinked = () => {
      for (const [name, file] of Object.entries(links))
        expect([lstatSync(name).ino, lstatSync(name).nlink], name).toEqual([lstatSync(file).ino, 2]);
    };
    const removal = {
      remote_path: `${path}/site`,
      local_path: world.local({ kept: '2' }),
      if_exists: 'replace',
    };
    expectRefusal(await call('remote_save', { ...removal, check: 'false' }), 'check_failed');
    expectLinked();
    await done('remote_undo', { change: (await done('remote_save', removal)).headers.change });
    expectLinked();

    const apart = { remote_path: `${path}/site`, local_path: world.local({ pair: 'a', 'old/pair': 'b' }) };
    expectRefusal(await call('remote_save', apart), 'conflict', 'hard links to one file');
  });

  test('a container that mounts one file sees its changes, or the result says that it will not', async () => {
    const { server } = world;
    const { path, put } = world.remote();
    const [file, target] = [put('my conf/app.conf', 'one\n', 0o444), put('target', '')];
    const started = await server.run(
      `unshare -m sh -c 'mount --bind "$0" ${target} && touch ${path}/ready && exec sleep 600' '${file}' >/dev/null 2>&1 & echo $!`,
    );
    const pid = started.stdout.trim();
    onTestFinished(async () => void (await server.run(`kill ${pid}`)));
    await eventually(() => expect(existsSync(`${path}/ready`)).toBe(true));
    const seen = async () => (await server.run(`cat /proc/${pid}/root${target}`)).stdout;
    const edit = { path: file, old_text: 'one', new_text: 'two' };

    expectRefusal(await call('remote_edit', { ...edit, check: 'false' }), 'check_failed');
    const { change, note } = (await done('remote_edit', edit)).headers;
    expect([await seen(), modeOf(file), note]).toEqual(['two\n', '444', undefined]);
    await done('remote_undo', { change });
    expect(await seen()).toBe('one\n');
    await done('remote_save', {
      remote_path: `${path}/my conf`,
      local_path: world.local({ 'app.conf': 'one more\n' }),
    });
    expect(await seen()).toBe('one more\n');

    await world.app.exec(`cp '${file}' copy && mv -f copy '${file}'`, { cwd: path });
    expect((await done('remote_edit', edit)).headers.note).toMatch(
      /app\.conf mounted\. It will not see this change/,
    );
    expect([await seen(), textOf(file)]).toEqual(['one more\n', 'two more\n']);
  });

  test('a folder with the modes that Windows reports arrives with usual ones', async () => {
    const local_path = world.local({ 'sub/file': '' });
    mkdirSync(`${local_path}/empty`);
    for (const name of ['sub/file', 'sub', 'empty', '.']) chmodSync(`${local_path}/${name}`, 0o666);
    const remote_path = `${world.remote().path}/site`;
    await done('remote_save', { remote_path, local_path });
    expect(['.', 'sub', 'empty', 'sub/file'].map((name) => modeOf(`${remote_path}/${name}`))).toEqual([
      '755',
      '755',
      '755',
      '644',
    ]);
  });
});

describe("a folder upload's card", () => {
  const world = fileWorld({}, false, 'ask_here');

  test('names new modes and owners, and has a diff for each replaced file', async () => {
    const { path, put } = world.remote();
    for (const name of ['a.txt', 'css/b.css', 'same']) put(name, 'old\n');
    put('settings.ini', 'db_password = Tulip-77-old\n');
    const local_path = world.local({
      'a.txt': 'new a\n',
      'css/b.css': 'new b\n',
      same: 'old\n',
      'settings.ini': '',
      fresh: '',
    });
    const { card, headers } = await world.app.approving(
      world.done('remote_save', { remote_path: path, local_path, mode: '777', sudo: true }),
    );
    expect(card.effects.slice(1)).toEqual([
      'sets the mode of 5 files to 777, so that every account on the server can change them',
      expect.stringContaining(`gives 1 of its files and folders to ${world.server.user}:`),
    ]);
    expect(card.sections[0]?.text).toContain('same (mode 644 → 777)');
    expect(card.sections.filter(({ folded }) => folded)).toMatchObject([
      { label: 'a.txt', kind: 'diff', text: '@@ -1,1 +1,1 @@\n-old\n+new a' },
      { label: 'css/b.css', kind: 'diff', text: '@@ -1,1 +1,1 @@\n-old\n+new b' },
      { label: 'settings.ini' },
    ]);
    const recorded = JSON.stringify(await world.app.owner('readCall', { job: headers.job! }));
    expect(recorded).toContain('+new b');
    expect(recorded).not.toContain('Tulip-77');
  });
});
