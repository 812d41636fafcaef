import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, win32 } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AssistantSetUp } from '../../main/engine/features/assistants/clients/set-up.ts';
import type { RunProgram } from '../../main/engine/features/assistants/clients/wsl.ts';
import { ANY_WSL_HOME, fromWsl, isOnWslShare, withAnyWslHome } from '../../mcp-bridge/local/wsl.ts';
import { scratchFolder } from '../support/scratch.ts';

const ROOT = '\\\\wsl.localhost\\Ubuntu-24.04\\';

test.each([
  ['/home/ann/shop/a b.txt', '/mnt', `${ROOT}home\\ann\\shop\\a b.txt`],
  ['~/shop', '/mnt', `${ROOT}home\\ann\\shop`],
  ['/../../etc', '/mnt', `${ROOT}etc`],
  ['//other/share', '/mnt', `${ROOT}other\\share`],
  ['/mnt/c/Users/Ann', '/mnt', 'C:\\Users\\Ann'],
  ['/mnt/d', '/mnt/', 'D:\\'],
  ['~/../../mnt/c/x', '/mnt', 'C:\\x'],
  ['/mnt/data/x', '/mnt', `${ROOT}mnt\\data\\x`],
  ['/c/x', '/', 'C:\\x'],
  ['/c/x', '/mnt', `${ROOT}c\\x`],
  ['sub/a', '/mnt', 'sub/a'],
  ['C:\\x', '/mnt', 'C:\\x'],
])('%s with the drives in %s is %s', (given, drives, expected) => {
  expect(fromWsl({ root: ROOT, home: '/home/ann', drives }, given)).toBe(expected);
});

test('every home in WSL is known, under both names of the share', () => {
  for (const home of [`${ROOT}home\\bob`, '\\\\WSL$\\Debian\\root']) {
    expect(isOnWslShare(home)).toBe(true);
    expect(withAnyWslHome(`${home}\\.ssh`)).toBe(win32.join(ANY_WSL_HOME, '.ssh'));
  }
  for (const path of [`${ROOT}rooted\\.ssh`, '\\\\nas\\a\\home\\bob'])
    expect(withAnyWslHome(path)).toBe(path);
});

describe('setting up Claude Code, with wsl.exe stood in for', () => {
  const BEFORE = '{ "numStartups": 3 }\n';
  const id = 'wsl-Ubuntu-24.04';

  async function windows({ encoding = 'utf16le' as BufferEncoding, hasWsl = true } = {}) {
    const homeFolder = scratchFolder();
    const file = join(homeFolder, 'inside.json');
    writeFileSync(file, BEFORE);
    const asked: string[] = [];
    const run: RunProgram = async (program, [first, name]) => {
      asked.push(`${program} ${name}`);
      if (!hasWsl || name === 'Broken') throw new Error('It failed.');
      if (first === '--list') return Buffer.from('Ubuntu-24.04\r\ndocker-desktop\r\nBroken\r\n', encoding);
      return Buffer.from([ROOT, '/home/ann', '/mnt', '/mnt/c/G/gatehouse-mcp.exe', file, ''].join('\0'));
    };
    const bridge = { command: 'C:\\G\\gatehouse-mcp.exe', args: [] };
    const setUp = new AssistantSetUp({ homeFolder, dataFolder: join(homeFolder, 'moved'), bridge });
    await setUp.lookIntoWsl(run);
    const rows = () => setUp.list().assistants.filter(({ name }) => name.includes('WSL'));
    return { setUp, file, asked, rows, homeFolder };
  }

  test.each(['utf16le', 'utf8'] as const)('a running distribution is listed, from %s', async (encoding) => {
    expect((await windows({ encoding })).rows()).toMatchObject([
      { id, name: 'Claude Code in WSL (Ubuntu-24.04)', state: 'not_set_up' },
    ]);
  });

  test('without WSL, wsl.exe is not started', async () => {
    const { asked, rows } = await windows({ hasWsl: false });
    expect([asked.length, rows()]).toEqual([1, []]);
  });

  test('the entry starts the Windows bridge, and the file stays the same file', async () => {
    const { setUp, file, rows, homeFolder } = await windows();
    const { ino } = statSync(file);
    await setUp.apply(id, 'add', setUp.preview(id, 'add').id);
    expect(JSON.parse(readFileSync(file, 'utf8')).mcpServers.gatehouse).toEqual({
      type: 'stdio',
      command: '/mnt/c/G/gatehouse-mcp.exe',
      args: [`--wsl-root=${ROOT}`, '--wsl-home=/home/ann', '--wsl-drives=/mnt'],
      env: { GATEHOUSE_HOME: join(homeFolder, 'moved'), WSLENV: 'GATEHOUSE_HOME' },
    });
    expect([statSync(file).ino, rows()[0]?.state]).toEqual([ino, 'set_up']);
    await setUp.undo(id);
    expect(readFileSync(file, 'utf8')).toBe(BEFORE);
  });

  test('no new file is made, and an unknown distribution is refused', async () => {
    const { setUp, file } = await windows();
    rmSync(file);
    expect(() => setUp.preview(id, 'add')).toThrow('Start Claude Code in WSL once');
    await expect(setUp.undo('wsl-../x')).rejects.toThrow('not running');
  });
});
