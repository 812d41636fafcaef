import { readdirSync } from 'node:fs';
import { sep } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { foldersLeftOut, foldersNamedBy, TEST_FOLDERS } from '../../scripts/test-folders.mjs';
import config from '../../vitest.config.ts';

test('every test file lies in a folder that npm test runs, or in one with a command of its own', () => {
  const files = readdirSync(new URL('..', import.meta.url), { recursive: true, encoding: 'utf8' });
  const folders = files.filter((file) => /\.test\.tsx?$/.test(file)).map((file) => file.split(sep)[0]);
  expect([...TEST_FOLDERS, 'clients', 'installed', 'windows']).toEqual(expect.arrayContaining(folders));
  expect(config.test.projects.map((project) => project.test.name)).toEqual(TEST_FOLDERS);
});

test.each([
  [['test/unit/diff.test.ts', '-t', 'test/e2e'], ['unit']],
  [
    ['./test/slow', 'test/core'],
    ['core', 'slow'],
  ],
  [['test/unit', 'fuzz'], TEST_FOLDERS],
  [['--reporter=dot'], TEST_FOLDERS],
])('the arguments %j select from %j', (args, folders) => {
  expect(foldersNamedBy(args)).toEqual(folders);
});

test('on a Mac, the tests that need Linux are left out', () => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  onTestFinished(() => platform.mockRestore());
  expect(foldersLeftOut()).toEqual({
    folders: ['programs', 'features', 'e2e', 'slow'],
    reason: 'They need Linux.',
  });
});
