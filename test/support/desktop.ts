import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { firstLine, until } from './child.ts';

export interface KeyringItem {
  service: string;
  account: string;
  secret: string;
}

export interface Desktop {
  /** The whole environment for an app on this desktop. */
  env: Record<string, string>;
  home: string;
  /** What keytar has stored, for every service or for one, as `secret-tool` finds it. */
  searchKeyring(service?: string): Promise<KeyringItem[]>;
  stop(): Promise<void>;
}

const run = promisify(execFile);

// It names no service folder, so nothing is ever started by activation.
const busConfig = (socket: string) => `<busconfig>
  <type>session</type>
  <listen>unix:path=${socket}</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/>
    <allow eavesdrop="true"/>
    <allow own="*"/>
  </policy>
</busconfig>`;

async function keyringIsOpen(env: Record<string, string>): Promise<boolean> {
  const question = [
    '--print-reply',
    '--dest=org.freedesktop.secrets',
    '/org/freedesktop/secrets/aliases/default',
    'org.freedesktop.DBus.Properties.Get',
    'string:org.freedesktop.Secret.Collection',
    'string:Locked',
  ];
  return run('dbus-send', question, { env }).then(
    ({ stdout }) => stdout.includes('boolean false'),
    () => false,
  );
}

async function searchKeyring(env: Record<string, string>, service?: string): Promise<KeyringItem[]> {
  const filter =
    service === undefined ? ['xdg:schema', 'org.freedesktop.Secret.Generic'] : ['service', service];
  const { stdout, stderr } = await run('secret-tool', ['search', '--all', ...filter], { env });
  // Secrets come on stdout and attributes on stderr, in the same order.
  const values = (text: string, pattern: RegExp) =>
    [...text.matchAll(pattern)].map((match) => match[1] ?? '');
  const services = values(stderr, /^attribute\.service = (.*)$/gm);
  const accounts = values(stderr, /^attribute\.account = (.*)$/gm);
  return values(stdout, /^secret = ([^]*?)\ncreated = /gm).map((secret, index) => ({
    service: services[index] ?? '',
    account: accounts[index] ?? '',
    secret,
  }));
}

/** A screen, a session bus and, unless `keyring` is false, an unlocked GNOME Keyring, all throw-away. */
export async function startDesktop({ keyring = true } = {}): Promise<Desktop> {
  const folder = mkdtempSync(join(tmpdir(), 'desk-'));
  const home = join(folder, 'home');
  const runtime = join(folder, 'run');
  const children: ChildProcess[] = [];
  const env: Record<string, string> = {
    PATH: process.env.PATH ?? '/usr/bin:/bin',
    LANG: 'C.UTF-8',
    TMPDIR: tmpdir(),
    HOME: home,
    XDG_RUNTIME_DIR: runtime,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_CACHE_HOME: join(home, '.cache'),
    XDG_DATA_HOME: join(home, '.local/share'),
    XDG_STATE_HOME: join(home, '.local/state'),
    NO_AT_BRIDGE: '1',
  };

  function start(...command: string[]) {
    // The program ends with the test process, even when that is killed.
    const child = spawn('setpriv', ['--pdeathsig', 'TERM', ...command], { env });
    children.unshift(child);
    return child;
  }

  async function stop() {
    for (const child of children) if (child.kill()) await once(child, 'exit');
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    for (const path of [home, runtime]) mkdirSync(path, { mode: 0o700 });
    const config = join(folder, 'bus.conf');
    writeFileSync(config, busConfig(join(runtime, 'bus')));
    const screen = start(
      'Xvfb',
      '-displayfd',
      '1',
      '-screen',
      '0',
      '1600x1000x24',
      '-nolisten',
      'tcp',
      '-noreset',
    );
    const bus = start('dbus-daemon', '--nofork', '--print-address', `--config-file=${config}`);
    const [display, address] = await Promise.all([firstLine(screen, 'Xvfb'), firstLine(bus, 'D-Bus')]);
    env.DISPLAY = `:${display}`;
    env.DBUS_SESSION_BUS_ADDRESS = address;

    if (keyring) {
      const daemon = start('gnome-keyring-daemon', '--foreground', '--unlock', '--components=secrets');
      daemon.stdin.end('throw-away');
      daemon.stdout.resume();
      daemon.stderr.resume();
      await until('GNOME Keyring to unlock', () => keyringIsOpen(env));
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { env, home, searchKeyring: (service) => searchKeyring(env, service), stop };
}
