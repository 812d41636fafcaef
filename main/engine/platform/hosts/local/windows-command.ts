import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Refusal } from '../../../../contract/refusal.ts';
import { onAbort } from '../../async/signals.ts';
import type { Exit, PlainCommand } from '../host.ts';

/** A program that was started in the background may hold the output open for ever. */
const LAST_OUTPUT_MS = 1000;

const systemProgram = (name: string) => join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);

/** Runs one line in cmd, as Windows' own SSH server would. */
export async function runInCmd(command: PlainCommand, cwd: string, env: NodeJS.ProcessEnv): Promise<Exit> {
  const { signal } = command;
  const text = command.text.trim();
  if (/[\r\n]/.test(text)) {
    throw new Refusal(
      'invalid_arguments',
      'On Windows a command is one line for cmd, which would drop the other lines. Join them with &&, or use a terminal.',
    );
  }
  signal.throwIfAborted();
  command.voided?.throwIfAborted();
  const child = spawn(text, { shell: systemProgram('cmd.exe'), cwd, env, windowsHide: true });
  await once(child, 'spawn');
  child.stdout.on('data', command.stdout);
  child.stderr.on('data', command.stderr);
  child.stdin.on('error', () => undefined).end(command.stdin);
  const stopListening = onAbort(signal, () => {
    const words = ['/pid', String(child.pid), '/t', '/f'];
    const end = () => child.kill();
    spawn(systemProgram('taskkill.exe'), words, { stdio: 'ignore', windowsHide: true })
      .on('error', end)
      .on('exit', end);
  });
  child.once('exit', () => {
    stopListening();
    setTimeout(() => {
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    }, LAST_OUTPUT_MS).unref();
  });
  await once(child, 'close');
  signal.throwIfAborted();
  return { code: child.exitCode, signal: null, note: '' };
}
