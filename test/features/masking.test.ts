import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { during, letIn, type LetIn, remoteFolder, startGatehouse } from '../support/engine.ts';
import { eventually } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';
import { lookalikes, places } from '../unit/output/secret-places.ts';
import { openTerminal, watch } from './terminal-support.ts';

let server: TestServer;
let app: LetIn;

beforeAll(async () => {
  server = await startServer();
  app = await letIn(server);
});
afterAll(async () => {
  await app.stop();
  await server.stop();
});

const marked = (text: string) => text.replace(/\[masked:[\w:-]+\]/g, '§').trimEnd();
const everythingStored = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('');

async function printed(text: string, { exec }: Pick<LetIn, 'exec'> = app) {
  const path = remoteFolder(server).put('notes.txt', `${text}\n`);
  return marked((await exec(`cat ${path}`, { output: 'full' })).body);
}

describe('masking removes the secret and nothing else', () => {
  test('in settings, lists of arguments, source code and logs', async () => {
    const text = places.join('\n.\n').replaceAll('\r', '');
    let count = 0;
    // Each is another, so that none is masked for having been seen before.
    expect(await printed(text.replaceAll('§', () => `Rose-${1000 + count++}-x`))).toBe(text);
  });

  test('text that only speaks of secrets is unchanged', async () => {
    const text = lookalikes.join('\n.\n');
    expect(await printed(text)).toBe(text);
    const path = remoteFolder(server).put('notes.txt', text);
    expect(marked((await app.call('remote_read', { path })).body)).toBe(text);
  });

  test("grep's lines of context", async () => {
    const path = remoteFolder(server).put('a.txt', 'port 1\nrequirepass Iris-41\ntoken: >\n  Iris-42-abc\n');
    expect(marked((await app.exec(`grep -n -A1 -e port -e token ${path}`)).body)).toBe(
      '1:port 1\n2-requirepass §\n3:token: >\n4-  §',
    );
  });
});

describe('a value that was masked once', () => {
  test('is masked in output, files, terminals and the history, and an edit keeps it', async () => {
    const { put } = remoteFolder(server);
    await app.approving(
      app.call('remote_read', { path: put('.env', 'DB_PASSWORD=Tulip-77\nPIN_PW=q7#Z\n') }),
    );
    const code = "open_shop('localhost', 'Tulip-77', 'q7#Z'); // v1";
    const path = put('db.php', `${code}\n`);
    const shown = "open_shop('localhost', '§', '§'); // v1";
    expect(marked((await app.exec(`cat ${path}`)).body)).toBe(shown);
    expect(marked((await app.call('remote_read', { path })).body)).toBe(shown);

    const edit = await app.call('remote_edit', { path, old_text: 'v1', new_text: 'v2' });
    expect(edit.headers.status, edit.text).toBe('done');
    expect(edit.text).not.toContain('Tulip-77');
    expect(readFileSync(path, 'utf8')).toBe(`${code.replace('v1', 'v2')}\n`);

    const terminal = await openTerminal(app);
    expect(marked((await terminal.send(`cat ${path}`)).body)).toContain("'localhost', '§', '§'");
    await terminal.close();
    await app.exec('true Tulip-77');
    expect((await app.call('history_search', { query: 'open_shop' })).text).not.toContain('Tulip-77');
    expect(everythingStored(app.dataFolder)).not.toContain('Tulip-77');
  });

  test('does not blank out an ordinary word', async () => {
    await printed('DB_PASSWORD=postgres\nMAIL_PASSWORD=sunshine\nFTP_PASSWORD=shop');
    const prose = 'postgres runs the shop in the sunshine, from /srv/sunshine/shop';
    expect(await printed(`${prose}\nconnect('sunshine')`)).toBe(`${prose}\nconnect('§')`);
  });

  test('is learned from a file that holds nothing else', async () => {
    const path = remoteFolder(server).put('db_password', 'Aster-5150\n');
    expect(marked((await app.call('remote_read', { path })).body)).toBe('§');
    expect(await printed('it is Aster-5150')).toBe('it is §');
  });

  test('stays masked after a restart, is stored only encrypted, and goes with its server', async () => {
    const first = await during(letIn(server));
    expect(await printed('API_TOKEN=Lily-9000', first)).toBe('API_TOKEN=§');
    await first.stop();
    expect(everythingStored(first.dataFolder)).not.toContain('Lily-9000');

    const second = await during(startGatehouse({ dataFolder: first.dataFolder, desktop: first.desktop }));
    await second.owner('setLetIn', { serverId: first.serverId, on: true });
    const assistant = await second.connect();
    await assistant.acceptRules();
    const exec = (command: string, more = {}) => assistant.call('remote_exec', { command, ...more });
    expect(await printed('it is Lily-9000', { exec })).toBe('it is §');

    await second.owner('removeServer', { serverId: first.serverId });
    expect(readdirSync(join(first.dataFolder, 'learned'))).toEqual([]);
  });
});

describe('a password that the owner types after taking a terminal over', () => {
  test.each([
    ['a prompt that hides it', 'read -rsp "Password: " word', 'Password: ', 'Daisy-31'],
    ['a prompt that echoes it', 'read -rp "Password: " word', 'Password: ', 'Daisy-32'],
    ['a prompt in another language', 'read -rsp "Kennwort: " word', 'Kennwort: ', 'blumenwiese'],
  ])('is masked after %s', async (_, read, prompt, password) => {
    const terminal = await openTerminal(app);
    const window = await watch(app, terminal.terminalId);
    await terminal.ownerTypes(`clear; ${read}; echo; echo "got $word."\r`);
    await eventually(() => expect(window.text().endsWith(prompt)).toBe(true));
    for (const key of `${password}x\x7f\r`) await terminal.ownerTypes(key);
    await window.shows(`got ${password}.`);
    const { body } = await terminal.read();
    expect(marked(body)).toContain('got §.');
    expect(body).not.toContain(password);
    await app.owner('closeTerminal', { terminalId: terminal.terminalId });
    expect(await printed(`it is ${password}`)).toBe('it is §');
    expect(everythingStored(app.dataFolder)).not.toContain(password);
  });
});
