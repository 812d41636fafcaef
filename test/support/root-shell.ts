import { spawn } from 'node:child_process';
import { probeFacts } from '../../main/engine/platform/hosts/facts.ts';
import type { Host } from '../../main/engine/platform/hosts/host.ts';
import { FramedShell } from '../../main/engine/platform/shell/framed-shell.ts';
import { HeldShell } from '../../main/engine/platform/shell/script-runner.ts';
import type { TestServer } from './sshd.ts';

/** A root shell over a connection of its own, on a server whose sudo needs no password. Aborting cuts that connection. */
export async function rootShell(
  server: TestServer,
  signal = new AbortController().signal,
): Promise<HeldShell> {
  const options = ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', `Port=${server.port}`];
  const login = ['-i', server.keyFile, `${server.user}@${server.address}`, 'exec sudo sh'];
  const ssh = spawn('ssh', ['-F', '/dev/null', ...options.map((option) => `-o${option}`), ...login]);
  const channel = {
    stdin: ssh.stdin,
    stdout: ssh.stdout,
    stderr: ssh.stderr,
    events: ssh,
    close: () => void ssh.kill(),
  };
  const shell: FramedShell = new FramedShell(
    { alive: true, expectAnswer: () => () => undefined },
    channel,
    () => shell.close(),
  );
  const host = { shell: () => Promise.resolve(shell) } as unknown as Host;
  return new HeldShell(host, await probeFacts(shell, ''), { sudo: true, signal });
}
