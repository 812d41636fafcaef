/** A throw-away copy of this machine, with an ordinary user who has a desktop and a keyring. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { quote } from '../../main/engine/platform/shell/quote.ts';
import { ROOT } from '../support/app.ts';
import { firstLine } from '../support/child.ts';
import { scratchFolder } from '../support/scratch.ts';
import { SYSTEM_PATH } from '../support/sshd-namespace.ts';

const USER = 'gatehouse-owner';

export type Computer = Awaited<ReturnType<typeof startComputer>>;

async function outcomeOf(child: ChildProcessWithoutNullStreams) {
  child.stdin.end();
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { stdout, stderr, code: child.exitCode };
}

async function outputOf(child: ChildProcessWithoutNullStreams) {
  const { stdout, stderr, code } = await outcomeOf(child);
  if (code !== 0) throw new Error(`${child.spawnargs.at(-1)} ended with ${code}:\n${stdout}${stderr}`);
  return stdout.trim();
}

/** `variables` are the owner's own. With `node`, the computer keeps this machine's Node. */
export async function startComputer({ node = false, variables = {} } = {}) {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  mkdirSync(join(folder, 'layers'));
  const home = join(folder, 'home');
  const namespaces = ['--mount', '--pid'];
  const init = ['bash', '--norc', join(import.meta.dirname, 'computer-init.sh')];
  const holder = spawn('unshare', [...namespaces, '--fork', '--kill-child', '--mount-proc', ...init], {
    cwd: '/',
    env: { PATH: SYSTEM_PATH, FOLDER: folder, CHECKOUT: ROOT, WITHOUT_NODE: node ? '' : 'yes' },
  });
  await firstLine(holder, "The owner's computer");
  const ended = once(holder, 'exit');
  const target = readFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`, 'utf8').trim();

  const env: Record<string, string> = {
    PATH: '/usr/bin:/bin',
    LANG: 'C.UTF-8',
    HOME: home,
    TMPDIR: join(home, 'tmp'),
    XDG_RUNTIME_DIR: join(home, 'run'),
    ...variables,
  };
  function inside(...command: string[]) {
    // Once it has ended, the id may belong to a process of the real machine.
    if (holder.exitCode !== null || holder.signalCode !== null) throw new Error('The computer has stopped.');
    return ['nsenter', '--target', target, ...namespaces, ...command];
  }
  function asOwner(script: string) {
    const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const become = ['setpriv', '--reuid', USER, '--regid', USER, '--init-groups'];
    return inside(...become, 'env', '-i', '-C', home, ...settings, 'sh', '-ec', script);
  }
  const start = ([program = '', ...args]: string[]) =>
    spawn(program, args, { env: { PATH: SYSTEM_PATH, DEBIAN_FRONTEND: 'noninteractive' } });

  const computer = {
    home,
    /** Copies a file or folder to where the owner can read it, and gives its path there. */
    receive(path: string) {
      const copy = join(folder, basename(path));
      cpSync(path, copy, { recursive: true });
      chmodSync(copy, 0o755);
      return copy;
    },
    /** Runs a script as root, and gives its output unless it fails. */
    root: (script: string) => outputOf(start(inside('sh', '-ec', script))),
    /** The same, as the owner. */
    owner: (script: string) => outputOf(start(asOwner(script))),
    attempt: (script: string) => outcomeOf(start(asOwner(script))),
    start: (script: string) => start(asOwner(script)),
    /** A shell command for this machine that runs a script as the owner. */
    fromOutside: (script: string) => asOwner(script).map(quote).join(' '),
    async stop() {
      holder.stdin.destroy();
      await ended;
    },
  };

  await computer.owner('mkdir -m 700 tmp run project');
  // With only an abstract socket, it leaves no file in the shared /tmp. -r turns key repeat off.
  const screen = 'exec Xvfb -displayfd 1 -screen 0 1280x1800x24 -nolisten tcp -nolisten unix -noreset -r';
  const display = await firstLine(computer.start(screen), 'Xvfb');
  const script = computer.receive(join(import.meta.dirname, 'desktop-session.sh'));
  const session = computer.start(`exec dbus-run-session sh ${script} ${display}`);
  env.DBUS_SESSION_BUS_ADDRESS = await firstLine(session, 'The desktop session');
  env.DISPLAY = `:${display}`;
  return computer;
}
