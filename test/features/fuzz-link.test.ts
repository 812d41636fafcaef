/** An exception that escapes in the engine fails the run by itself, as an unhandled error. */
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createMessageConnection, SocketMessageWriter, StreamMessageReader } from 'vscode-jsonrpc/node';
import { decodeMessage, encodeMessage, LINK_CODEC, linkWriter } from '../../main/contract/link-bytes.ts';
import { appMethods, LINK_FILE, LINK_VERSION, linkFile, proofText } from '../../main/contract/link.ts';
import { THIS_COMPUTER } from '../../main/contract/settings.ts';
import { startGatehouse } from '../support/engine.ts';
import { bytes, damaged, inPieces, pieceSizes, runs } from '../support/fuzzing.ts';

const HELLO = { version: LINK_VERSION, nonce: 'n'.repeat(16) };
const STATUS = { call: 1, tool: 'remote_status', arguments: {} };
const INTRODUCTION = { client: { name: 'fuzz', version: '1' }, folder: '/' };
const WORDS = [
  '\0',
  '\r\n',
  '\r\n\r\n',
  'Content-Length: ',
  '-1',
  '9'.repeat(12),
  'null',
  '{}',
  '"',
  '"__proto__":',
];

const anyParams = fc.oneof(
  fc.constantFrom(HELLO, STATUS, { ...INTRODUCTION, proof: 'f'.repeat(64) }, undefined),
  fc.jsonValue({ maxDepth: 2 }),
  fc.record({ call: fc.integer(), tool: fc.string(), arguments: fc.jsonValue({ maxDepth: 1 }) }),
  fc.record({ data: bytes(20) }),
);
const message = fc.record(
  {
    jsonrpc: fc.constant('2.0'),
    id: fc.oneof(fc.nat(3), fc.jsonValue({ maxDepth: 0 })),
    method: fc.constantFrom(
      ...Object.keys(appMethods),
      'listed',
      '$/cancelRequest',
      '$/progress',
      '$/setTrace',
      'constructor',
    ),
    params: anyParams,
    result: anyParams,
  },
  { requiredKeys: ['jsonrpc'] },
);
const frame = (body: Uint8Array) =>
  Buffer.concat([Buffer.from(`Content-Length: ${body.length}\r\n\r\n`), body]);
const body = message.map((one) => Buffer.concat(encodeMessage(one)));
const frames = fc
  .array(fc.oneof({ arbitrary: body, weight: 5 }, damaged(body, WORDS)), { minLength: 1, maxLength: 6 })
  .map((bodies) => Buffer.concat(bodies.map(frame)));
const stream = fc.oneof(frames, damaged(frames, WORDS));

let app: Awaited<ReturnType<typeof startGatehouse>>;
beforeAll(async () => void (app = await startGatehouse()));
afterAll(() => app.stop());

async function dial(proves: boolean) {
  const { socket: path, token } = linkFile.parse(
    JSON.parse(readFileSync(join(app.dataFolder, LINK_FILE), 'utf8')),
  );
  const socket = connect({ path }).on('error', () => undefined);
  const closed = new Promise((resolve) => socket.once('close', resolve));
  await once(socket, 'connect');
  const rpc = createMessageConnection(
    new StreamMessageReader(socket, LINK_CODEC),
    linkWriter(new SocketMessageWriter(socket), socket),
  );
  rpc.listen();
  if (proves) {
    const { nonce } = appMethods.hello.result.parse(await rpc.sendRequest('hello', HELLO));
    const proof = createHmac('sha256', token).update(proofText('bridge', nonce)).digest('hex');
    await rpc.sendRequest('prove', { ...INTRODUCTION, proof });
  }
  async function send(pieces: Iterable<Buffer>) {
    for (const piece of pieces) socket.write(piece);
    // The engine takes one message a turn, and none once the socket has closed.
    for (let turn = 0; turn < 30; turn++) await new Promise(setImmediate);
    socket.end();
    await closed;
    rpc.dispose();
  }
  return { rpc, send };
}

test('a message with a chunk comes through whole, whatever its bytes and its text', async () => {
  const property = fc.property(
    fc.constantFrom('params', 'result'),
    bytes(40),
    fc.string({ unit: 'binary' }),
    (place, data, text) => {
      const sent = { jsonrpc: '2.0', [place]: { text: `${text}\0`, data } };
      expect(decodeMessage(Buffer.concat(encodeMessage(sent)))).toEqual(sent);
    },
  );
  await fc.assert(property, runs(200));
});

test('without the token, no stream of frames gets a call through', async () => {
  const property = fc.asyncProperty(stream, pieceSizes, async (whole, sizes) =>
    (await dial(false)).send(inPieces(whole, sizes)),
  );
  await fc.assert(property, runs(100));
  expect(await app.owner('listCalls', { serverId: THIS_COMPUTER, before: null, limit: 1 })).toEqual([]);
});

test('damaged frames from one bridge disturb no other, and leave no session behind', async () => {
  const bystander = await dial(true);
  const property = fc.asyncProperty(stream, pieceSizes, async (whole, sizes) => {
    await (await dial(true)).send(inPieces(whole, sizes));
    expect(await bystander.rpc.sendRequest('ping', {})).toEqual({});
  });
  await fc.assert(property, runs(100));
  expect(await bystander.rpc.sendRequest('call', STATUS)).toMatchObject({ isError: false });
  await bystander.send([]);
  await expect.poll(async () => (await app.state()).clients).toEqual([]);
});
