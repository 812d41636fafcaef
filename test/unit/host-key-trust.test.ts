import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BLANK_FORM, type Server } from '../../main/contract/settings.ts';
import { NEW_SERVER } from '../../main/engine/platform/store/servers.ts';
import { Handshake } from '../../main/engine/platform/transport/handshake.ts';
import { hostKeyOf } from '../../main/engine/platform/transport/host-keys/known-hosts.ts';
import { HostKeyStore } from '../../main/engine/platform/transport/host-keys/trust.ts';
import { fields } from '../../main/engine/platform/transport/ssh2/keys/wire.ts';
import { scratchFolder } from '../support/scratch.ts';

const keyOf = (byte: number) => hostKeyOf(fields('ssh-ed25519', Buffer.alloc(32, byte)));
const lineOf = (byte: number) => `ssh-ed25519 ${keyOf(byte).blob.toString('base64')}\n`;
const at = (address: string, jump: string | null = null): Server => ({
  ...NEW_SERVER,
  ...BLANK_FORM,
  id: `${jump}/${address}`,
  address,
  jump,
});

function storeWith(pins: string, users = '') {
  const folder = scratchFolder();
  mkdirSync(join(folder, '.ssh'));
  writeFileSync(join(folder, 'known_hosts'), pins);
  writeFileSync(join(folder, '.ssh', 'known_hosts'), users);
  const store = new HostKeyStore(folder, folder, { all: [behindOne], jumpsOf: ({ jump }) => [at(jump!)] });
  const judge = async (server: Server, byte: number) =>
    (await store.verifier(server)).verify(keyOf(byte)).then(
      () => 'trusted',
      (error: { code: string }) => error.code,
    );
  return { store, judge };
}

const [behindOne, behindTwo] = [at('10.0.0.5', 'one.example'), at('10.0.0.5', 'two.example')];

test('two private networks keep their own pins for one address', async () => {
  const { store, judge } = storeWith('');
  await store.pin(behindOne, keyOf(1));
  expect(await judge(behindTwo, 1)).toBe('host_key_unknown');
  await store.pin(behindTwo, keyOf(2));
  expect([await judge(behindOne, 1), await judge(behindTwo, 2)]).toEqual(['trusted', 'trusted']);
  expect(await judge(behindOne, 2)).toBe('host_key_changed');
});

test('a pin that was stored without its route still holds, until the route has its own', async () => {
  const { store, judge } = storeWith(`10.0.0.5 ${lineOf(1)}`);
  expect([await judge(behindOne, 1), await judge(behindTwo, 2)]).toEqual(['trusted', 'host_key_changed']);
  await store.pin(behindTwo, keyOf(2));
  expect([await judge(behindOne, 1), await judge(behindTwo, 1)]).toEqual(['trusted', 'host_key_changed']);
});

test('a pin that was stored without its route is not replaced by that of a direct server', async () => {
  const { store, judge } = storeWith(`10.0.0.5 ${lineOf(1)}`);
  await store.pin(at('10.0.0.5'), keyOf(2));
  expect([await judge(behindOne, 2), await judge(behindOne, 1)]).toEqual(['host_key_changed', 'trusted']);
});

test.each(['moved.example', null])('a server stays known when its jump host becomes %s', async (jump) => {
  const { store, judge } = storeWith('');
  await store.pin(behindOne, keyOf(1));
  const moved = { ...behindOne, jump };
  expect([await judge(moved, 2), await judge(moved, 1)]).toEqual(['host_key_changed', 'trusted']);
});

test("an authority in the user's file does not outrank a pin", async () => {
  const { store } = storeWith(`shop ${lineOf(1)}`, `@cert-authority * ${lineOf(9)}`);
  expect((await store.verifier(at('shop'))).hasAuthority).toBe(false);
  expect((await store.verifier(at('blog'))).hasAuthority).toBe(true);
});

test('the host key is read from a handshake however that is cut up', () => {
  const packet = (type: number, ...parts: Buffer[]) =>
    fields(Buffer.concat([Buffer.of(4, type), ...parts, Buffer.alloc(4)]));
  const bytes = Buffer.concat([
    Buffer.from('Welcome\r\nSSH-2.0-Test\r\n'),
    packet(20, Buffer.alloc(16), fields('a,b', 'c', 'd', 'd', 'e', 'e')),
    packet(31, fields(Buffer.from('00ffffffffffffffff', 'hex'), Buffer.of(2))),
    packet(33, fields(keyOf(1).blob)),
  ]);
  const cuts = fc.array(fc.nat(bytes.length), { maxLength: 8 });
  fc.assert(
    fc.property(cuts, (some) => {
      const handshake = new Handshake();
      const ends = [0, ...some.toSorted((a, b) => a - b)];
      for (const [index, start] of ends.entries()) handshake.push(bytes.subarray(start, ends[index + 1]));
      expect(handshake).toMatchObject({
        version: 'SSH-2.0-Test',
        offer: { exchange: ['a', 'b'] },
        hostKey: keyOf(1).blob,
      });
    }),
    { seed: 1 },
  );
});
