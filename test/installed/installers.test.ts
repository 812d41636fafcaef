import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { DIST, TOOLS } from '../../scripts/packaging/places.mjs';
import { startComputer, type Computer } from './computer.ts';
import { doMainJob, openApp, sandboxOf } from './main-job.ts';

let computer: Computer;
const download = (ending: string) =>
  computer.receive(join(DIST, readdirSync(DIST).find((name) => name.endsWith(ending)) ?? ending));

beforeAll(async () => {
  computer = await startComputer();
  expect((await computer.attempt('node --version')).code).not.toBe(0);
});
afterAll(() => computer.stop());

test('the checksums cover both installers', () => {
  const report = execFileSync('sha256sum', ['--check', 'SHA256SUMS'], { cwd: DIST, encoding: 'utf8' });
  expect(report).toMatch(/^\S+\.tar\.gz: OK\n\S+\.deb: OK\n$/);
});

describe('the .deb, on a computer without Node', () => {
  let deb: string;
  beforeAll(async () => {
    deb = download('.deb');
    await computer.root(`apt-get install -y --no-install-recommends ${deb}`);
  });

  test('does the main job from its menu entry, and names a bridge at a stable path', async () => {
    const command = await computer.owner('sed -n s/^Exec=//p /usr/share/applications/gatehouse.desktop');
    const { bridge } = await doMainJob(computer, command, 'gatehouse-mcp');
    expect(bridge).toBe('/opt/Gatehouse/gatehouse-mcp');
    expect(await computer.owner('gatehouse-mcp --version')).toBe(manifest.version);
    // The desktop pairs a window with its entry, and so with its icon, by this class.
    await computer.owner('xdotool search --onlyvisible --class "^gatehouse$"');
  });

  test('has a valid menu entry, an icon, and the licences of what it carries', async () => {
    expect(await computer.owner('desktop-file-validate /usr/share/applications/gatehouse.desktop')).toBe('');
    await computer.owner('test -s /usr/share/icons/hicolor/256x256/apps/gatehouse.png');
    const licences = await computer.owner(
      'cd /usr/share/doc/gatehouse/licenses; test -s chromium.html; cat *.txt *.md',
    );
    const bundled = ['react', '@xterm/xterm', '@modelcontextprotocol/sdk'];
    const headings = [...Object.keys(manifest.dependencies), ...bundled].map((name) => `## ${name} - `);
    const expected = ['SIL OPEN FONT LICENSE', 'Node.js is licensed', 'Electron contributors', ...headings];
    expect(expected.filter((words) => !licences.includes(words))).toEqual([]);
  });

  test('has no file that the owner can change', async () => {
    expect(await computer.owner('find /opt/Gatehouse -writable -o ! -readable')).toBe('');
  });

  test('keeps its sandbox where user namespaces are not to be had', async () => {
    await openApp(computer, 'gatehouse --disable-namespace-sandbox');
    expect(await sandboxOf(computer)).toBe('setuid helper');
  });

  test('opens a terminal on this computer, which takes the other addon', async () => {
    const { window } = await openApp(computer, 'gatehouse');
    for (const name of ['This computer', 'Terminal', 'New terminal']) await window.click(name);
    await window.control('Terminal input', ({ focused }) => focused);
    await computer.owner("xdotool type 'tty > typed\n'");
    await expect.poll(() => computer.owner('cat typed')).toMatch(/^\/dev\/pts\//);
  });

  test('opens as the app when told to run as Node, to load a script or to take an inspector', async () => {
    await computer.owner(`echo 'require("fs").writeFileSync("ran", "")' > mark.cjs`);
    const variables = `ELECTRON_RUN_AS_NODE=1 NODE_OPTIONS=--require=${computer.home}/mark.cjs`;
    const { printed } = await openApp(computer, `${variables} gatehouse --inspect=127.0.0.1:0 mark.cjs`);
    expect((await computer.attempt('test -e ran')).code).toBe(1);
    expect(printed()).not.toContain('Debugger listening');
  });

  test.each(['--remote-debugging-port=0', '--remote-debugging-pipe'])('refuses %s', async (flag) => {
    const { code, stderr } = await computer.attempt(`timeout 60 gatehouse ${flag} 3< /dev/null 4> /dev/null`);
    expect(stderr).toContain('Gatehouse does not start with --remote-debugging-');
    expect(stderr).not.toContain('DevTools listening');
    expect(code).toBe(2);
  });

  test("installs over itself, and then goes without a trace but for the owner's data", async () => {
    await computer.owner('mkdir -p .config/Gatehouse; touch .config/Gatehouse/kept');
    await computer.root(`dpkg --install ${deb}`);
    expect(await computer.owner('gatehouse-mcp --version')).toBe(manifest.version);
    await computer.root('apt-get purge -y gatehouse');
    const places = '/opt /usr/bin /usr/share/applications /usr/share/doc /usr/share/icons';
    expect(await computer.root(`find ${places} -maxdepth 4 -iname 'gatehouse*' -fstype overlay`)).toBe('');
    await computer.owner('test -e .config/Gatehouse/kept');
  });
});

describe('the .tar.gz, unpacked by the owner in a folder with a space in its name', () => {
  beforeAll(() => computer.owner(`mkdir 'My apps'; tar -xzf ${download('.tar.gz')} -C 'My apps'`));

  test('does the main job', async () => {
    const { bridge } = await doMainJob(computer, "'My apps/Gatehouse/gatehouse'");
    expect(bridge).toBe(`'${computer.home}/My apps/Gatehouse/gatehouse-mcp'`);
  });

  test('has its fuses set', async () => {
    const { getCurrentFuseWire, FuseV1Options } = createRequire(join(TOOLS, 'package.json'))(
      '@electron/fuses',
    );
    const wire = await getCurrentFuseWire(join(computer.home, 'My apps/Gatehouse/gatehouse'));
    const names = [
      'RunAsNode',
      'EnableNodeOptionsEnvironmentVariable',
      'EnableNodeCliInspectArguments',
      'OnlyLoadAppFromAsar',
    ];
    expect(names.map((name) => String.fromCharCode(wire[FuseV1Options[name]]))).toEqual(['0', '0', '0', '1']);
  });
});
