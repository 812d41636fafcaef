import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectRefusal, fileWorld, hashOf, textOf, treeOf } from '../support/files.ts';

const world = fileWorld();
const { call, done } = world;
const numbered = (count: number, pad = '') =>
  Array.from({ length: count }, (_, index) => `line ${index + 1}${pad}\n`).join('');
const keyLines = () => Array.from({ length: 20 }, () => randomBytes(48).toString('base64'));
const keyOf = (lines: string[]) =>
  ['BEGIN', 'END'].map((edge) => `-----${edge} PRIVATE KEY-----\n`).join(`${lines.join('\n')}\n`);

describe('remote_read', () => {
  test('gives a range of lines with the details of the file', async () => {
    const path = world.remote().put('log', numbered(10), 0o640);
    const { headers, body } = await done('remote_read', { path, offset: 3, limit: 2 });
    expect(body).toBe('line 3\nline 4\n');
    expect(headers).toMatchObject({
      size: '71',
      mode: '640',
      owner: 'deploy:deploy',
      sha256: hashOf(numbered(10)),
      lines: '3-4 of 10',
    });
    expect(headers.left_out).toContain('offset 5');
    expectRefusal(await call('remote_read', { path, offset: 11 }), 'invalid_arguments', 'only 10 lines');
    expectRefusal(await call('remote_read', { path: `${path}x` }), 'not_found');
    expectRefusal(await call('remote_read', { path: '/root/x' }), 'file_failed', 'sudo: true');
    expectRefusal(await call('remote_read', { path: '/dev/zero' }), 'file_failed', 'device');
  });

  test('reads a large file by range, and masks a key that the range starts inside', async () => {
    const key = keyLines();
    const content = `${numbered(100_000, ' '.repeat(40))}${keyOf(key)}last`;
    const path = world.remote().put('large', content);
    const { headers, body } = await done('remote_read', { path, offset: 100_010 });
    expect(headers).toMatchObject({ lines: '100010-100023 of 100023', sha256: hashOf(content) });
    expect(body).toMatch(/^\[masked:.*\nlast$/s);
    expect(key.filter((line) => body.includes(line))).toEqual([]);
    expect((await done('remote_read', { path, limit: 1e12 })).text.length).toBeLessThan(45_000);
  });

  test('says that a file is binary or empty, and cuts an endless line', async () => {
    const { put } = world.remote();
    expect((await done('remote_read', { path: put('image', Buffer.from([0x89, 0, 1])) })).body).toContain(
      'remote_load',
    );
    expect((await done('remote_read', { path: put('empty', '') })).headers.lines).toBe('0');
    expect((await done('remote_read', { path: put('wide', 'x '.repeat(50_000)) })).body).toContain(
      'rest of this line is left out',
    );
  });

  test('lists a folder, with hidden files and depth on request, and never follows a link', async () => {
    const { path, put } = world.remote();
    for (const name of ['a/b', '.hidden']) put(name, 'x');
    symlinkSync('.', `${path}/self`);
    const names = async (more: object) =>
      (await done('remote_read', { path, ...more })).body
        .trim()
        .split('\n')
        .map((line) => line.split('Z ')[1]);
    expect(await names({})).toEqual(['a/', 'self -> .']);
    expect(await names({ recursive: true, hidden: true })).toEqual(['.hidden', 'a/', 'a/b', 'self -> .']);
    expect(await names({ recursive: true, offset: 2, limit: 1 })).toEqual(['a/b']);
  });
});

describe('remote_edit', () => {
  test.each([
    ['CRLF', 'a\r\none\r\nb\r\n', 'a\r\ntwo\r\nmore\r\nb\r\n', 'utf8'],
    ['mixed line ends', 'a\r\none\nb\r\n', 'a\r\ntwo\nmore\nb\r\n', 'utf8'],
    ['a BOM', '\ufeffone\nb\n', '\ufefftwo\nmore\nb\n', 'utf8'],
    ['Latin-1 bytes', 'caf\xe9\none\nb\x85\xff', 'caf\xe9\ntwo\nmore\nb\x85\xff', 'latin1'],
    ['UTF-16', '\ufeffone\r\nb', '\ufefftwo\r\nmore\r\nb', 'utf16le'],
    ['no last newline', 'one\nb', 'two\nmore\nb', 'utf8'],
  ] as const)('leaves every other byte of a file with %s', async (_name, before, after, encoding) => {
    const path = world.remote().put('file', Buffer.from(before, encoding));
    await done('remote_edit', { path, old_text: 'one\nb', new_text: 'two\nmore\nb' });
    expect(readFileSync(path)).toEqual(Buffer.from(after, encoding));
  });

  test('refuses no match and several matches, unless all are wanted', async () => {
    const path = world.remote().put('file', 'a\tb\nx\nx\n');
    expectRefusal(
      await call('remote_edit', { path, old_text: 'a b', new_text: '' }),
      'not_found',
      'spaces, tabs',
    );
    expectRefusal(
      await call('remote_edit', { path, old_text: 'x', new_text: 'y' }),
      'invalid_arguments',
      'lines 2, 3',
    );
    await done('remote_edit', { path, old_text: 'x', new_text: '$&', replace_all: true });
    expect(textOf(path)).toBe('a\tb\n$&\n$&\n');
  });
});

describe('secrets in files', () => {
  async function settings() {
    const secret = randomBytes(9).toString('hex');
    const content = `host = a\npassword = ${secret}\n`;
    const path = world.remote().put('app.ini', content);
    const { body } = await done('remote_read', { path });
    return { secret, content, path, body, placeholder: /\[masked:.*\]/.exec(body)![0] };
  }

  test('a file is edited around its secret, which is neither shown nor stored', async () => {
    const { secret, path, body } = await settings();
    const edited = await done('remote_edit', { path, old_text: body, new_text: `port = 1\n${body}` });
    expect(textOf(path)).toBe(`port = 1\nhost = a\npassword = ${secret}\n`);
    const undone = await done('remote_undo', { change: edited.headers.change });
    const stored = Object.values(treeOf(join(world.app.dataFolder))).join();
    expect([body, edited.text, undone.text, stored].filter((text) => text.includes(secret))).toEqual([]);
  });

  test('a placeholder that is foreign, damaged or cut is refused, and so is a guess at part of the secret', async () => {
    const { secret, content, path, placeholder } = await settings();
    for (const new_text of [
      (await settings()).placeholder,
      '[masked:password]',
      placeholder.slice(0, -1),
      '[masked]',
    ])
      expectRefusal(
        await call('remote_edit', { path, old_text: placeholder, new_text }),
        'invalid_arguments',
      );
    expectRefusal(
      await call('remote_edit', { path, old_text: '= [mask', new_text: '' }),
      'invalid_arguments',
    );
    expectRefusal(
      await call('remote_edit', { path, old_text: secret.slice(0, 12), new_text: '' }),
      'not_found',
    );
    expect(textOf(path)).toBe(content);
  });

  test('an edit that would unmask a secret asks the owner, and one that drops it says so', async () => {
    const { secret, path, placeholder } = await settings();
    const exposing = await world.app.approving(
      done('remote_edit', { path, old_text: 'password', new_text: 'motto' }),
    );
    expect(exposing.card.warnings.join()).toContain('no longer masked');
    expect(exposing.text).not.toContain(secret);
    await done('remote_undo', { change: exposing.headers.change });
    expect((await done('remote_edit', { path, old_text: placeholder, new_text: '' })).headers.note).toContain(
      'no longer in the file',
    );
  });

  test('any other write that holds a placeholder is refused', async () => {
    const { content, path, body } = await settings();
    const local = world.local({
      plain: body,
      wide: Buffer.from(body, 'utf16le'),
      large: 'x'.repeat(2 ** 23 - 25) + body,
    });
    for (const source of [
      { content: body },
      { content: 'x', check: `echo '${body}'` },
      ...['plain', 'wide', 'large'].map((name) => ({ local_path: join(local, name) })),
      { local_path: local, remote_path: `${path}.d` },
    ])
      expectRefusal(
        await call('remote_save', { remote_path: path, ...source }),
        'invalid_arguments',
        'placeholder',
      );
    expect(textOf(path)).toBe(content);
  });

  test('loading secrets asks the owner, by content, by name and through a link, and masks nothing', async () => {
    const { path, put } = world.remote();
    const token = `ghp_${randomBytes(18).toString('hex')}`;
    symlinkSync(put('.env', 'A=1\n'), `${path}/harmless`);
    put('keys/one', keyOf(keyLines()));
    put('tokens/two', token);
    const local = world.local();
    for (const name of ['harmless', 'keys', 'tokens', 'tokens/two']) {
      const asked = await world.app.approving(
        done('remote_load', { remote_path: join(path, name), local_path: join(local, name) }),
      );
      expect(asked.card.warnings).toHaveLength(1);
    }
    expect(textOf(`${local}/tokens/two`)).toBe(token);
    await done('remote_load', {
      remote_path: path,
      local_path: world.local(),
      exclude: ['.env', 'keys', 'tok*/t*'],
    });
  });
});

describe('no update is lost', () => {
  test('a file that changed since it was loaded is not saved over, even after a read', async () => {
    const remote_path = world.remote().put('file', 'one');
    const both = { remote_path, local_path: join(world.local(), 'file') };
    await done('remote_load', both);
    for (const mine of ['two', 'three']) {
      writeFileSync(both.local_path, mine);
      await done('remote_save', both);
    }
    writeFileSync(remote_path, 'theirs');
    await done('remote_read', { path: remote_path });
    expectRefusal(await call('remote_save', both), 'conflict', 'since you loaded');
    expect(textOf(remote_path)).toBe('theirs');
  });

  test('a file that changed or went since it was read is not written', async () => {
    const path = world.remote().put('file', 'one');
    await done('remote_read', { path });
    writeFileSync(path, 'one, theirs');
    expectRefusal(
      await call('remote_save', { remote_path: path, content: 'mine' }),
      'conflict',
      'since you read',
    );
    expectRefusal(await call('remote_edit', { path, old_text: 'one', new_text: 'two' }), 'conflict');
    rmSync(path);
    expectRefusal(await call('remote_save', { remote_path: path, content: 'mine' }), 'conflict', 'is gone');
    await done('remote_save', { remote_path: path, content: 'mine' });
  });

  test('expected_sha256 and if_exists are honoured', async () => {
    const remote_path = world.remote().put('file', 'one');
    const save = (more: object) => call('remote_save', { remote_path, content: 'two', ...more });
    expectRefusal(await save({ expected_sha256: hashOf('other') }), 'conflict');
    expectRefusal(await save({ if_exists: 'error' }), 'conflict');
    expect((await save({ if_exists: 'skip' })).headers.skipped).toBe('yes');
    expect(textOf(remote_path)).toBe('one');
    await save({ expected_sha256: hashOf('one').toUpperCase() });
    expect(textOf(remote_path)).toBe('two');
  });

  test('a local path out of the allowed folders is refused', async () => {
    const remote_path = world.remote().put('file', 'one');
    const local = world.local();
    symlinkSync(world.app.homeFolder, `${local}/out`);
    for (const local_path of [`${local}/../../escaped`, `${local}/out/escaped`]) {
      for (const tool of ['remote_load', 'remote_save'])
        expectRefusal(await call(tool, { remote_path, local_path }), 'local_path_forbidden');
      expect(existsSync(local_path)).toBe(false);
    }
  });
});

describe('when the owner is asked', () => {
  const asking = fileWorld({}, false, 'ask_here');

  test.each([
    ['changed', 'file', (path: string) => writeFileSync(path, 'theirs'), { file: 'theirs' }],
    ['removed', 'file', (path: string) => rmSync(path), {}],
    ['created', 'new', (path: string) => writeFileSync(path, 'theirs'), { file: 'old', new: 'theirs' }],
  ])('a file that is %s while the card waits is a conflict', async (_how, name, meddle, left) => {
    const { path, put } = asking.remote();
    put('file', 'old');
    const saving = asking.call('remote_save', { remote_path: join(path, name), content: 'mine' });
    const { job } = await asking.app.nextCard();
    meddle(join(path, name));
    await asking.app.owner('approve', { job });
    expectRefusal(await saving, 'conflict', 'while this call waited');
    expect(treeOf(path)).toEqual(left);
    expect(
      await asking.app.owner('listChanges', { serverId: asking.app.serverId, before: null, limit: 9 }),
    ).toEqual([]);
  });

  test('the card shows the diff and the check, and what it shows is what is sent', async () => {
    const remote_path = asking.remote().put('file', 'old\n');
    const local_path = join(asking.local({ file: 'new\n' }), 'file');
    const saving = asking.done('remote_save', { remote_path, local_path, check: 'true' });
    const { job, sections } = await asking.app.nextCard();
    expect(sections.map(({ text }) => text)).toEqual(['@@ -1,1 +1,1 @@\n-old\n+new', 'true']);
    writeFileSync(local_path, 'swapped');
    await asking.app.owner('approve', { job });
    await saving;
    expect(textOf(remote_path)).toBe('new\n');
  });
});
