import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectRefusal, fileWorld, modeOf, textOf, treeOf } from '../support/files.ts';

const world = fileWorld({ sudo: 'nopasswd' });
const { call, done } = world;

test.each([
  [{ command: 'id -un', sudo: 'true' }, 'root'],
  [{ command: 'test "$(id -u)" != 0 && echo plain', sudo: 'False' }, 'plain'],
  [{ command: 'echo ok', wait_s: '10', cwd: null, reason: null }, 'ok'],
  [{ command: 'echo $PORT $DEBUG', env: { PORT: 8080, DEBUG: true } }, '8080 true'],
  [{ command: 'echo $A', env: '{"A": "b"}' }, 'b'],
  [{ command: 'echo ok', retry: { attempts: '2' } }, 'ok'],
  [{ command: 'cat', stdin: '["a"]' }, '["a"]'],
])('%j has one meaning, and is taken', async (args, printed) => {
  expect((await done('remote_exec', args)).body.trim()).toBe(printed);
});

test('a list may be spelled as JSON, or as its only item', async () => {
  const listed = await call('remote_exec', { command: 'echo $((6 * 7))', server: '["shop"]' });
  expect(listed.isError).toBe(false);
  expect(listed.body).toContain('42');
  const { path, put } = world.remote();
  put('a.log', '');
  await done('remote_read', { path: put('b', 'b'), server: '["shop"]', limit: '5' });
  const local_path = world.local();
  await done('remote_load', { remote_path: path, local_path, exclude: '*.log' });
  expect(treeOf(local_path)).toEqual({ b: 'b' });
});

test('a mode may be a number, unless it could be read in two ways', async () => {
  const remote_path = join(world.remote().path, 'file');
  expectRefusal(
    await call('remote_save', { remote_path, content: 'x', mode: 420 }),
    'invalid_arguments',
    'mode',
  );
  await done('remote_save', { remote_path, content: 'x', mode: 640 });
  expect(modeOf(remote_path)).toBe('640');
});

test('null is no text: it does not empty a file', async () => {
  const path = world.remote().put('file', 'kept');
  expectRefusal(await call('remote_save', { remote_path: path, content: null }), 'invalid_arguments');
  expectRefusal(await call('remote_edit', { path, old_text: 'kept', new_text: null }), 'invalid_arguments');
  expect(textOf(path)).toBe('kept');
});

test.each([{ sudo: 'maybe' }, { wait_s: '' }, { wait_s: '10m' }, { env: { A: null } }, { command: null }])(
  '%j is refused by name',
  async (args) => {
    expectRefusal(
      await call('remote_exec', { command: 'true', ...args }),
      'invalid_arguments',
      Object.keys(args)[0],
    );
  },
);

test.each([5, 40])('a stdin of %i MB is refused, and the bridge goes on', async (megabytes) => {
  const path = join(world.remote().path, 'file');
  const stdin = '"},"id":0,\\'.padEnd(1000, 'x').repeat(megabytes * 1000);
  const [refused, next] = await Promise.all([
    call('remote_exec', { command: `cat >${path}`, stdin }),
    call('remote_exec', { command: 'echo next' }),
  ]);
  expectRefusal(refused, 'limit_exceeded', 'remote_save');
  expect(next.body.trim()).toBe('next');
  expect(existsSync(path)).toBe(false);
});
