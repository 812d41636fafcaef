import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir, tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { startDesktop } from '../support/desktop.ts';
import { scratchFolder } from '../support/scratch.ts';

const run = promisify(execFile);

async function desktopWith(options?) {
  const desktop = await startDesktop(options);
  onTestFinished(() => desktop.stop());
  return desktop;
}

function store(desktop, ...item) {
  const program = `require('keytar').setPassword(...${JSON.stringify(item)})`;
  return run(process.execPath, ['-e', program], { env: { ...desktop.env, ELECTRON_RUN_AS_NODE: '1' } });
}

describe('a test desktop', () => {
  it('has a screen and a keyring in which keytar can store', async () => {
    const desktop = await desktopWith();
    const item = { service: 'shop', account: 'root', secret: 'two\nlines' };
    expect(existsSync(`/tmp/.X11-unix/X${desktop.env.DISPLAY.slice(1)}`)).toBe(true);
    expect(desktop.env).not.toHaveProperty('ELECTRON_RUN_AS_NODE');
    expect(await desktop.searchKeyring()).toEqual([]);
    await store(desktop, item.service, item.account, item.secret);
    await store(desktop, 'blog', 'deploy', 'other');
    expect(await desktop.searchKeyring()).toHaveLength(2);
    expect(await desktop.searchKeyring('shop')).toEqual([item]);
  });

  it("can stand in for macOS's keychain, whose released items move whole into one", async () => {
    const desktop = await desktopWith();
    const released = {
      'deploy@shop:22/1/password': 'pä"ss\\ 🔑',
      'deploy@shop:22/1/key': 'line\n'.repeat(120),
    };
    const program = `const { default: keytar } = await import('keytar');
      const released = Object.entries(${JSON.stringify(released)});
      for (const item of released) await keytar.setPassword('Gatehouse', ...item);
      Object.defineProperty(process, 'platform', { value: 'darwin' });
      const { keychain } = await import('./main/electron/keychain.ts');
      console.log(JSON.stringify(await Promise.all(released.map(([name]) => keychain.getSecret(name)))));`;
    const env = { ...desktop.env, ELECTRON_RUN_AS_NODE: '1' };
    const { stdout } = await run(process.execPath, ['--input-type=module', '-e', program], { env });
    expect(JSON.parse(stdout)).toEqual(Object.values(released));
    expect(await desktop.searchKeyring()).toEqual([
      { service: 'Gatehouse', account: 'all secrets', secret: JSON.stringify(Object.entries(released)) },
    ]);
  });

  it('can have no Secret Service at all', async () => {
    const desktop = await desktopWith({ keyring: false });
    await expect(store(desktop, 'shop', 'root', 'x')).rejects.toThrow(
      /org\.freedesktop\.secrets was not provided/,
    );
  });
});

describe('a test run', () => {
  it('has a throw-away home and scratch folders beside it', () => {
    expect(homedir()).not.toBe(userInfo().homedir);
    expect(homedir()).toBe(join(tmpdir(), 'home'));
    expect(join(scratchFolder(), '..')).toBe(tmpdir());
  });

  it('knows a Node that is not Electron', async () => {
    const { stdout } = await run(inject('nodePath'), ['-p', '"electron" in process.versions']);
    expect(stdout).toContain('false');
  });
});
