import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { during, formOf, letIn, remoteFolder, startGatehouse } from '../support/engine.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const everyFile = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('\n');

test('no secret is in any result, event or stored file', async () => {
  const app = await during(letIn(server));
  const events: unknown[] = [];
  app.engine.subscribe((event) => events.push(event));
  const { password } = server;
  const setting = `s3${'cr3t'.repeat(3)}`;
  const file = remoteFolder(server).put('notes', `${password}\nDB_PASSWORD=${setting}\n`);
  const halves = `head -c 5 ${file}; sleep 0.2; printf '\\033[1m'; tail -c +6 ${file}; cat ${file} >&2`;
  const results = [];
  for (const output of ['auto', 'full', 'preview', 'summary', 'minimal', 'raw'])
    results.push(await app.exec(halves, { output }));
  const { job } = results[0]!.headers;
  expect(results[0]!.body).toContain('DB_PASSWORD=[masked:');
  expect((await app.call('job_read', { job, pattern: password.slice(0, 8) })).headers.matches).toBe('0');
  results.push(
    await app.exec(`echo ${password}`, {
      reason: password,
      env: { API_TOKEN: setting },
      undo: `echo ${password}`,
    }),
    await app.exec('true', { cwd: `/${password}` }),
    await app.exec('true', { [password]: 1 }),
    await app.call('remote_read', { path: file }),
    await app.call('remote_status'),
  );
  await app.owner('state', {});
  const all = [
    JSON.stringify([results, events, app.desktop.stored.settings]),
    everyFile(app.dataFolder),
  ].join();
  expect(all).toContain('DB_PASSWORD');
  for (const secret of [password, password.slice(5), setting]) expect(all).not.toContain(secret);
});

test('a named secret is used unseen, and always asks', async () => {
  const app = await during(letIn(server));
  const value = "tr0ub4dor's $& horse";
  await app.owner('setNamedSecret', { serverId: app.serverId, name: 'DB', value });
  expect((await app.call('remote_status')).body).toContain('${secret:DB}');
  const target = `${remoteFolder(server).path}/got`;
  const using = { env: { X: '<${secret:DB}>' }, stdin: '${secret:DB} $${secret:DB}' };
  const { card, body } = await app.approving(app.exec(`{ echo "$X"; cat; } | tee ${target}`, using));
  expect(card.warnings).toEqual(['The command is given your secret DB.']);
  expect(JSON.stringify(card)).not.toContain('horse');
  expect(readFileSync(target, 'utf8')).toBe(`<${value}>\n${value} \${secret:DB}`);
  expect(body).toBe('<[masked:DB]>\n[masked:DB] ${secret:DB}');

  expect((await app.exec('cat', { stdin: '${secret:NOPE}' })).headers.refused).toBe('not_found');
  expect((await app.exec('echo ${secret:DB}')).headers.refused).toBe('invalid_arguments');
  expect((await app.exec(`echo '[masked:DB]' > ${target}`)).headers.refused).toBe('invalid_arguments');
});

test('a secret is bound to its address, port and user', async () => {
  const app = await during(letIn(server));
  await app.owner('saveServer', { serverId: app.serverId, form: formOf(server, { name: 'renamed' }) });
  expect(await app.serverState(app.serverId)).toMatchObject({ letIn: true, held: { password: true } });
  await app.owner('saveServer', { serverId: app.serverId, form: formOf(server, { user: 'root' }) });
  expect(await app.serverState(app.serverId)).toMatchObject({ letIn: false, held: { password: false } });
  expect(app.desktop.credentials()).toEqual([]);
});

test('with no keychain, the owner is told and secrets last for this run', async () => {
  const none = () => Promise.reject(new Error('No Secret Service'));
  const desktop = { ...memoryDesktop(), getSecret: none, setSecret: none, deleteSecret: none };
  const app = await during(startGatehouse({ desktop }));
  expect((await app.trust(await app.addServer(server))).ok).toBe(true);
  expect((await app.state()).keychainProblem).toBe('No Secret Service');
  expect(everyFile(app.dataFolder) + JSON.stringify(desktop.stored)).not.toContain(server.password);
});

test('a guess at the text of a secret file asks the owner, whether it is right or wrong', async () => {
  const app = await during(letIn(server));
  const path = remoteFolder(server).put('.pgpass', 'the vault opens to wombat, only wombat\n');
  for (const [old_text, refused] of [
    ['badger', 'not_found'],
    ['wombat', 'invalid_arguments'],
  ]) {
    const { card, headers } = await app.approving(app.call('remote_edit', { path, old_text, new_text: 'x' }));
    expect([card.warnings, headers.refused]).toEqual([[`${path} holds secrets.`], refused]);
  }
});
