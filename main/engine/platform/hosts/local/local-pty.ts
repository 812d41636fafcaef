import { constants, userInfo } from 'node:os';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import type { Pty, PtyRequest } from '../pty.ts';

function loginShell(env: Record<string, string>): string[] {
  if (process.platform === 'win32') return ['powershell.exe', '-NoLogo'];
  return [env.SHELL ?? userInfo().shell ?? '/bin/sh', '-l'];
}

const signalName = (number: number | undefined) =>
  Object.entries(constants.signals).find(([, value]) => value === number)?.[0] ?? null;

export async function startLocalPty(
  request: PtyRequest,
  cwd: string,
  env: Record<string, string>,
): Promise<Pty> {
  // Loaded at first use: it is native, and servers work without it.
  const { spawn } = await import('node-pty').catch((error: unknown) => {
    throw new Refusal(
      'app_failed',
      `Terminals on this computer need node-pty, which did not load: ${messageOf(error)}`,
    );
  });
  const [program = '', ...args] = request.run ?? loginShell(env);
  const child = spawn(program, args, {
    ...request.size,
    name: 'xterm-256color',
    cwd,
    env,
    encoding: null,
    // Otherwise closing a terminal on Windows forks the app as Node, which the installers' fuses forbid.
    useConptyDll: true,
  });
  let open = true;
  const finish = (code: number | null, signal: string | null) => {
    if (open) request.ended({ code, signal, lost: false });
    open = false;
  };
  child.onData((data) => {
    if (open) request.output(Buffer.from(data));
  });
  child.onExit(({ exitCode, signal }) => finish(signal ? null : exitCode, signalName(signal)));
  const whileOpen = (act: () => void) => {
    try {
      if (open) act();
    } catch {
      // The terminal has closed, and its exit is about to be reported.
    }
  };
  return {
    write: (data) => whileOpen(() => child.write(data)),
    resize: ({ cols, rows }) => whileOpen(() => child.resize(cols, rows)),
    pause: () => whileOpen(() => child.pause()),
    resume: () => whileOpen(() => child.resume()),
    close() {
      whileOpen(() => {
        child.resume();
        child.kill();
      });
      finish(null, null);
    },
  };
}
