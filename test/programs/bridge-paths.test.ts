import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Bounds } from '../../mcp-bridge/local/bounds.ts';

let top, home, project;

beforeEach(() => {
  top = realpathSync(mkdtempSync(join(tmpdir(), 'gatehouse-paths-')));
  home = join(top, 'home');
  project = join(home, 'project');
  mkdirSync(project, { recursive: true });
  vi.stubEnv('HOME', home);
  vi.stubEnv('XDG_CONFIG_HOME', '');
  vi.stubEnv('GATEHOUSE_HOME', join(home, 'data'));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(top, { recursive: true });
});

const describePath = (path, grants = {}) =>
  new Bounds({
    folder: project,
    roots: [],
    ownerFolders: [],
    ownFile: join(home, 'bridge.mjs'),
    ...grants,
  }).describe(path);

function verdict(path, grants?) {
  try {
    return describePath(path, grants).kind;
  } catch (error) {
    return error.code;
  }
}

test('a path may be relative to the working folder or start at the home folder', () => {
  writeFileSync(join(project, 'a.txt'), 'abc', { mode: 0o600 });
  const entry = { path: join(project, 'a.txt'), kind: 'file', size: 3, mode: 0o600 };
  expect(describePath('a.txt')).toMatchObject(entry);
  expect(describePath('~/project/./a.txt')).toMatchObject(entry);
  expect([verdict('.'), verdict('new/b'), verdict('..dots')]).toEqual(['folder', 'missing', 'missing']);
});

test('a refusal names the allowed folders and the cure', () => {
  expect(() => describePath('../x')).toThrow(/ask the owner to add the folder/);
  expect(() => describePath('../x')).toThrow(`Allowed folders: ${project}`);
});

test.each(['../x', '../project-2/x', 'out/x', 'out/../x', 'dangling', 'missing/../out/x', '~'])(
  '%s leads out of the working folder',
  (path) => {
    mkdirSync(join(top, 'elsewhere'));
    symlinkSync(join(top, 'elsewhere'), join(project, 'out'));
    symlinkSync('../nothing-yet', join(project, 'dangling'));
    expect(verdict(path)).toBe('local_path_forbidden');
  },
);

test("roots take the working folder's place, and the owner's folders add to either", () => {
  const grants = { roots: [join(top, 'root')], ownerFolders: ['~/extra'] };
  expect(verdict('x', grants)).toBe('local_path_forbidden');
  expect(verdict(join(top, 'root/x'), grants)).toBe('missing');
  expect(verdict('~/extra/x', grants)).toBe('missing');
});

test('the root of the disk as a working folder grants nothing, nor does a blank owner folder', () => {
  const grants = { folder: '/', ownerFolders: [''] };
  expect(() => describePath(join(project, 'x'), grants)).toThrow('Allowed folders: none');
});

test('the home folder as a working folder grants nothing, nor does a folder above it or a link to it', () => {
  symlinkSync(home, join(top, 'link'));
  for (const folder of [home, top, join(top, 'link')])
    expect(() => describePath(join(project, 'x'), { folder })).toThrow('Allowed folders: none');
  expect(verdict('x', { folder: home, roots: [home] })).toBe('missing');
  expect(verdict('project/x', { folder: home, ownerFolders: [project] })).toBe('missing');
});

test("on Windows, programs' data is out, except for the temporary folder", () => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  onTestFinished(() => platform.mockRestore());
  vi.stubEnv('LOCALAPPDATA', join(top, 'moved'));
  const grants = { ownerFolders: [top] };
  const out = ['Local/Google/Chrome/User Data/x', 'local/Programs/a.exe', 'Roaming/npm/x', 'Local/Temp/.git'];
  for (const path of [...out.map((name) => `~/AppData/${name}`), join(top, 'moved/Microsoft/Credentials')])
    expect(verdict(path, grants), path).toBe('local_path_forbidden');
  expect(verdict('~/AppData/Local/Temp/site/x', grants)).toBe('missing');
});

test.each([
  ...['~/data/link.json', '~/.config/Gatehouse/x', '~/bridge.mjs', '~/.ssh', '~/.SSH/id', '~/.aws/config'],
  ...[
    '~/.bashrc',
    '~/.config/fish/config.fish',
    '~/.config/Claude/x',
    '~/.claude.json',
    '~/.codex/config.toml',
  ],
  ...['.git', 'a/b/.GIT/hooks/x', '.git./config', '.g\u200Cit/config', 'git~1/config', 'x/../.mcp.json'],
  ...['.claude/worktrees/w/x', 'docs/claude.md', 'AGENTS.md', '.cursor/mcp.json', '.vscode/tasks.json'],
])('%s is out even when the whole home folder is allowed', (path) => {
  expect(() => describePath(path, { ownerFolders: [home] })).toThrow('always out of bounds');
});

test.each(['.gitignore', '.github/workflows/ci.yml', 'site.git/HEAD', 'backup/.bashrc', '~/.sshx'])(
  '%s is an ordinary path',
  (path) => {
    expect(verdict(path, { ownerFolders: [home] })).toBe('missing');
  },
);

test('what is out stays out under another name', () => {
  symlinkSync('.git/hooks/pre-commit', join(project, 'hook'));
  symlinkSync('project/dotfiles/bashrc', join(home, '.bashrc'));
  symlinkSync('notes.md', join(project, 'CLAUDE.md'));
  mkdirSync(join(project, 'sub'));
  symlinkSync('store', join(project, 'sub/.git'));
  for (const path of ['hook', 'dotfiles/bashrc', 'notes.md', 'CLAUDE.md', 'sub/.git/config']) {
    expect(verdict(path), path).toBe('local_path_forbidden');
  }
});

test('an assistant that works in a checkout under .claude/worktrees can use the checkout', () => {
  const folder = join(project, '.claude/worktrees/feature');
  expect(verdict('src/a.ts', { folder })).toBe('missing');
  expect(verdict('.claude/settings.json', { folder })).toBe('local_path_forbidden');
  expect(verdict('../../settings.json', { folder, ownerFolders: [project] })).toBe('local_path_forbidden');
});

test('a pipe, a loop of links and an empty path each get their own refusal', () => {
  execFileSync('mkfifo', [join(project, 'pipe')]);
  symlinkSync('loop', join(project, 'loop'));
  expect(() => describePath('pipe')).toThrow('a pipe, a socket or a device');
  expect(() => describePath('loop')).toThrow('loop');
  expect(verdict('')).toBe('invalid_arguments');
});
