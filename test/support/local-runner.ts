/** A `ScriptRunner` on this machine, under a chosen shell and its tools. */
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Facts, Host, Shell } from '../../main/engine/platform/hosts/host.ts';
import { HeldShell, type ScriptRunner } from '../../main/engine/platform/shell/script-runner.ts';
import { scratchFolder } from './scratch.ts';
import { DEFAULT_USERLAND, programsOf, type Userland } from './userlands.ts';

/** `bash` and `dash` come with the chosen userland, and `busybox` with only its own. */
export const LOCAL_SHELLS = ['bash', 'dash', 'busybox'] as const;
export type LocalShell = (typeof LOCAL_SHELLS)[number];

export interface LocalRunner extends ScriptRunner {
  /** How many batches of scripts have run. */
  readonly roundTrips: number;
  /** Really runs a command with the same shell, tools and account. */
  execute(
    script: string,
    options?: { cwd?: string; env?: Record<string, string>; stdin?: string },
  ): { code: number | null; stdout: string; stderr: string };
}

let applets: string | undefined;

function busyBoxPath(): string {
  if (applets) return applets;
  applets = scratchFolder();
  const program = execFileSync('sh', ['-c', 'command -v busybox'], { encoding: 'utf8' }).trim();
  const names = execFileSync(program, ['--list'], { encoding: 'utf8' }).trim().split('\n');
  for (const name of names) symlinkSync(program, join(applets, name));
  execFileSync('chmod', ['755', applets]);
  return applets;
}

/** `uid` acts as another account, with the group of the same number. Only root can ask for that. */
export function localRunner(
  shell: LocalShell,
  options: { home?: string; uid?: number; userland?: Userland } = {},
): LocalRunner {
  const { home = scratchFolder(), uid, userland = DEFAULT_USERLAND } = options;
  const program = shell === 'busybox' ? join(busyBoxPath(), 'sh') : shell;
  const path = userland === 'gnu' ? process.env.PATH : `${programsOf(userland)}:${process.env.PATH}`;
  const env = { PATH: shell === 'busybox' ? busyBoxPath() : path, HOME: home, LC_ALL: 'C' };
  const account = uid === undefined ? {} : { uid, gid: uid };
  const facts: Facts = {
    posix: true,
    hostName: 'local',
    machineId: '',
    uid: uid ?? process.getuid?.() ?? -1,
    home,
    system: 'Linux',
    programs: new Set(['tar', 'gzip', 'sha256sum', 'dd', ...(shell === 'bash' ? ['bash'] : [])]),
    statStyle: 'gnu',
    hostKey: '',
  };
  let roundTrips = 0;
  const run = ({ text, stdout, stderr }: Parameters<Shell['run']>[0]) =>
    new Promise<void>((resolve, reject) => {
      roundTrips++;
      const child = spawn(program, [], { cwd: home, env, ...account });
      child.stdout.on('data', (chunk: Buffer) => stdout?.(chunk));
      child.stderr.on('data', (chunk: Buffer) => stderr?.(chunk));
      child.on('error', reject).on('close', () => resolve());
      child.stdin.on('error', () => undefined).end(`{\n${text}\n} </dev/null\n`);
    });
  const host = { shell: () => Promise.resolve({ run, release: () => undefined }) } as unknown as Host;
  const held = new HeldShell(host, facts, { sudo: false, signal: new AbortController().signal });
  return {
    facts,
    isRoot: held.isRoot,
    run: (text) => held.run(text),
    get roundTrips() {
      return roundTrips;
    },
    execute(script, { cwd = home, env: more, stdin = '' } = {}) {
      const { status, stdout, stderr } = spawnSync(program, ['-c', script], {
        cwd,
        env: { ...env, ...more },
        input: stdin,
        encoding: 'utf8',
        ...account,
      });
      return { code: status, stdout, stderr };
    },
  };
}
