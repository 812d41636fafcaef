import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listen } from '../support/loopback.ts';
import { startRelay } from '../support/relay.ts';

/** A relay in front of a server that says "hello " and then echoes. */
async function relayToEcho(options?) {
  const echo = createServer((socket) => {
    socket.on('error', () => {}).write('hello ');
    socket.pipe(socket);
  });
  const relay = await startRelay(await listen(echo), options);
  onTestFinished(async () => {
    await relay.stop();
    echo.close();
  });
  return relay;
}

function dial(relay) {
  const socket = connect(relay.port, '127.0.0.1').on('error', () => {});
  const call = { socket, heard: '', closed: new Promise((resolve) => socket.once('close', resolve)) };
  socket.on('data', (chunk) => (call.heard += chunk));
  onTestFinished(() => void socket.destroy());
  return call;
}

async function greeted(relay) {
  const call = dial(relay);
  await expect.poll(() => call.heard).toBe('hello ');
  return call;
}

describe('a relay', () => {
  it.each([0, 5])('passes on and counts every byte with a delay of %i ms', async (delayMs) => {
    const relay = await relayToEcho({ delayMs });
    const call = dial(relay);
    const size = 20_000_000;
    call.socket.end('x'.repeat(size));
    await call.closed;
    expect(call.heard).toHaveLength(size + 6);
    expect(relay).toMatchObject({ connections: 1, bytes: { up: size, down: size + 6 } });
    await expect.poll(() => relay.open).toBe(0);
  });

  it('cuts what is open and accepts new connections', async () => {
    const relay = await relayToEcho();
    const call = await greeted(relay);
    relay.cut();
    await call.closed;
    await greeted(relay);
    expect(relay).toMatchObject({ connections: 2, open: 1 });
  });

  it('cuts once, after exactly the given bytes', async () => {
    const relay = await relayToEcho();
    const call = await greeted(relay);
    relay.cutAfter(3, 'down');
    call.socket.write('abcdef');
    await call.closed;
    expect(call.heard).toBe('hello abc');
    await greeted(relay);
  });

  it('cuts only the next handshake', async () => {
    const relay = await relayToEcho();
    relay.cutNextHandshake();
    await dial(relay).closed;
    const next = await greeted(relay);
    next.socket.write('again');
    await expect.poll(() => next.heard).toBe('hello again');
  });

  it('silences open connections while new ones work', async () => {
    const relay = await relayToEcho();
    const frozen = await greeted(relay);
    relay.freeze();
    frozen.socket.write('held');
    await greeted(relay);
    expect(relay).toMatchObject({ open: 2, bytes: { up: 0 } });
    relay.thaw();
    await expect.poll(() => frozen.heard).toBe('hello held');
  });

  it('silences new connections too until it thaws', async () => {
    const relay = await relayToEcho();
    relay.freezeAll();
    const call = dial(relay);
    await once(call.socket, 'connect');
    await greeted(await relayToEcho());
    expect(call.heard).toBe('');
    relay.thaw();
    await expect.poll(() => call.heard).toBe('hello ');
  });
});
