import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { during, letIn, remoteFolder, startGatehouse } from '../support/engine.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';
import { startServer } from '../support/sshd.ts';

test('a change that cannot be recorded does not run', async () => {
  const server = await during(startServer());
  const app = await during(letIn(server, {}, 'ask_here'));
  const { path } = remoteFolder(server);
  const call = app.exec(`touch ${path}/ran`);
  await app.nextCard();
  const other = new DatabaseSync(join(app.dataFolder, 'history.sqlite'));
  other.exec('BEGIN EXCLUSIVE');
  expect((await app.approving(call)).headers.refused).toBe('app_failed');
  expect((await app.state()).problems.join()).toContain('history cannot be written');
  other.close();
  expect((await app.exec(`ls ${path}`)).body).toBe('');
});

test('data from a newer version is refused and left as it is', async () => {
  const settings = { version: 99, servers: [] };
  const app = await startGatehouse({ desktop: memoryDesktop({ settings, keychain: {} }) });
  expect((await app.state()).problems.join()).toContain('newer Gatehouse');
  await expect(app.owner('setLocalFolders', { folders: [] })).rejects.toThrow('newer Gatehouse');
  expect(app.desktop.stored.settings).toBe(settings);
  await app.stop();

  const file = join(app.dataFolder, 'history.sqlite');
  const database = new DatabaseSync(file);
  database.exec('PRAGMA user_version = 99');
  database.close();
  const before = readFileSync(file);
  await expect(startGatehouse({ dataFolder: app.dataFolder })).rejects.toThrow('newer Gatehouse');
  expect(readFileSync(file)).toEqual(before);
});

test('the socket is private, and serves no call without the token', async () => {
  const app = await during(startGatehouse());
  const file = join(app.dataFolder, 'link.json');
  const { socket } = JSON.parse(readFileSync(file, 'utf8'));
  for (const path of [file, dirname(socket), join(app.dataFolder, 'history.sqlite')]) {
    expect(statSync(path).mode & 0o077).toBe(0);
  }
  const client = { name: 'x', version: '1' };
  const frame = (method: string, params: object) => {
    const json = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    return `Content-Length: ${json.length}\r\n\r\n${json}`;
  };
  const call = frame('call', { call: 1, tool: 'remote_status', arguments: {} });
  const guess =
    frame('hello', { version: 1, nonce: 'n'.repeat(16) }) +
    frame('prove', { proof: '0'.repeat(64), client, folder: '/' });
  for (const sent of [call, guess + call, 'not a frame\r\n\r\n']) {
    let answer = '';
    const stream = connect(socket).on('data', (chunk) => (answer += chunk.toString()));
    stream.write(sent);
    await once(stream, 'close');
    expect(answer).not.toContain('status');
  }
  expect((await app.state()).clients).toEqual([]);
});
