import { once } from 'node:events';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { BatchingSocket } from '../../main/engine/platform/transport/batching-socket.ts';
import { listen, LOOPBACK } from '../support/loopback.ts';

test('a connected socket holds back what is written in one go, and then sends it all', async () => {
  const server = createServer((peer) => peer.pipe(peer));
  onTestFinished(() => void server.close());
  const socket = new BatchingSocket().connectTo(LOOPBACK, await listen(server));
  await once(socket, 'connect');
  for (const part of ['one', 'two', 'three']) socket.write(part);
  expect(socket.writableLength).toBe(11);
  await Promise.resolve();
  expect(socket.writableCorked).toBe(0);
  expect(await text(socket.end())).toBe('onetwothree');
});
