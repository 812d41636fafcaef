import { EventEmitter, once } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { capture } from '../../main/engine/platform/shell/capture.ts';
import { FramedShell } from '../../main/engine/platform/shell/framed-shell.ts';
import { ConnectionLost } from '../../main/engine/platform/hosts/host.ts';

function overPipes() {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const events = new EventEmitter();
  const wire = { alive: true, expectAnswer: () => () => undefined };
  const shell = new FramedShell(wire, { stdin, stdout, stderr, events, close: vi.fn() }, vi.fn());
  return { shell, stdin, stdout, stderr, events };
}

/** A script with input, whose shell exits five seconds before the rest of its output arrives. */
async function overtakenBy(code: number) {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { shell, stdin, stdout, stderr, events } = overPipes();
  const result = capture(shell, { text: 'cat', input: Readable.from([Buffer.from('input')]) });
  const mark = `\x1e${/[0-9a-f]{24}/.exec(String(stdin.read()))?.[0] ?? ''}`;
  stdout.write(`${mark} 1\nearly, `);
  await once(stdin.resume(), 'end');
  events.emit('exit', code);
  vi.advanceTimersByTime(5000);
  stdout.write(`late${mark} 0\n`);
  stderr.write(`${mark}\n${mark}\n`);
  return result;
}

test('output that a slow line brings long after the exit of the shell is still read whole', async () => {
  expect((await overtakenBy(0)).stdout.toString()).toBe('early, late');
});

test('a shell that has failed is not waited for', async () => {
  await expect(overtakenBy(1)).rejects.toBeInstanceOf(ConnectionLost);
});

test('a script is not said to have ended by a signal that may have come before it', async () => {
  const { shell, events } = overPipes();
  const running = shell.run({ text: 'true' });
  events.emit('exit', null, 'SIGTERM');
  events.emit('close', null, 'SIGTERM');
  await expect(running).rejects.toBeInstanceOf(ConnectionLost);
});
