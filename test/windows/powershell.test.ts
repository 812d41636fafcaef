/** What Gatehouse starts as PowerShell on Windows, in PowerShell for Linux on a real pseudo-terminal. */
import { globSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { LiveShell } from '../../main/engine/features/terminals/live/live-shell.ts';
import { windowsLaunch } from '../../main/engine/features/terminals/live/windows-launch.ts';
import { LocalHost } from '../../main/engine/platform/hosts/local/local-host.ts';
import { powerShellFolder } from '../../scripts/setup/powershell.mjs';
import { eventually, scratchFolder } from '../support/scratch.ts';

const [home, cwd] = [scratchFolder(), scratchFolder()];
const host = new LocalHost(home, { obtain: () => Promise.reject(new Error()), judged() {} });
let terminal: LiveShell;

const prompted = (count: number) =>
  vi.waitFor(
    () => expect(terminal.shell?.prompts, terminal.screenState().lines.join('\n')).toBe(count),
    100_000,
  );

async function enter(line: string) {
  const before = terminal.shell!.prompts;
  await eventually(() => expect(terminal.screenState().prompt).toMatch(/^PS .*> $/));
  await terminal.type(`${line}\r`);
  await prompted(before + 1);
  return terminal.shell!;
}

beforeAll(async () => {
  const shell = join(home, 'pwsh.exe');
  writeFileSync(shell, `#!/bin/sh\nexec '${powerShellFolder()}/bin/pwsh' "$@"\n`, { mode: 0o755 });
  const offline = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
  const launch = windowsLaunch({ shell, cwd, env: { ...offline, GREETING: 'it\'s "$x"' } });
  const events = { changed() {}, typedElsewhere() {}, ended() {} };
  terminal = new LiveShell({
    host,
    size: { cols: 120, rows: 40 },
    encoding: 'utf8',
    title: '',
    launch,
    events,
  });
  await terminal.start(launch.run, new AbortController().signal);
  await prompted(1);
});
afterAll(() => host.close());

test('it starts in the folder and with the variables that were asked for, and follows a cd', async () => {
  expect((await enter('echo $env:GREETING')).cwd).toBe(cwd);
  expect(terminal.screenState().lines).toContain('it\'s "$x"');
  expect((await enter('cd /usr')).cwd).toBe('/usr');
});

test.each([
  ["sh -c 'exit 7'", 7],
  ['Get-Item /no/such/file', 1],
  ['echo fine', 0],
  ['no-such-program', 1],
  ["sh -c 'exit 7'", 7],
  ['throw "no"', 1],
  ['1 + 1', 0],
])('%s has the exit code %i', async (line, exitCode) => {
  expect(await enter(line)).toMatchObject({ running: false, exitCode });
});

test('a line that does not parse, or is interrupted, is no success', async () => {
  await enter('1');
  expect((await enter('echo )')).exitCode).not.toBe(0);
  const { prompts } = await enter('1');
  await terminal.type("'as' + 'leep'; Start-Sleep 100\r");
  await eventually(() => expect(terminal.screenState().lines).toContain('asleep'));
  await terminal.type('\x03');
  await prompted(prompts + 1);
  expect(terminal.shell?.exitCode).not.toBe(0);
});

test('it keeps no history', async () => {
  await enter('echo "modules: $(@(Get-Module PSReadLine).Count)"');
  expect(terminal.screenState().lines).toContain('modules: 0');
  expect(globSync('.local/**/*history*', { cwd: home })).toEqual([]);
});
