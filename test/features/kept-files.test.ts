import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sizeInWords } from '../../main/contract/words.ts';
import { letIn, remoteFolder, type LetIn } from '../support/engine.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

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

test("emptying deletes the account's and root's kept files, ends their undos, and is in the history", async () => {
  const { owner, serverId, exec, call } = app;
  const { put } = remoteFolder(server);
  const [own, roots, saved] = [
    put('own', 'a'.repeat(50_000)),
    put('roots', 'b'.repeat(200_000)),
    put('c', '1'),
  ];
  const changes = [await exec(`rm ${own}`), await exec(`rm ${roots}`, { sudo: true })];
  const edit = await call('remote_edit', { path: saved, old_text: '1', new_text: '2' });
  const measure = async () =>
    (await owner('measureKept', { serverId, mayAsk: true })).map((share) =>
      'bytes' in share ? share : expect.fail(share.problem),
    );
  const canUndo = async ({ headers }: typeof edit) =>
    (await owner('readChange', { change: headers.change! }))?.canUndo;

  expect(await owner('listKeptChanges', { serverId })).toEqual({
    count: 2,
    titles: [expect.stringContaining('roots'), expect.stringContaining('own')],
  });
  const [ofUser, ofRoot] = await measure();
  expect([ofUser?.account, ofRoot?.account]).toEqual([server.user, 'root']);
  expect(Math.floor(ofUser!.bytes / 50_000)).toBe(1);
  // Root's share includes the copy of /etc.
  expect(ofRoot!.bytes).toBeGreaterThan(200_000);

  expect(await owner('emptyKept', { serverId })).toEqual({
    ok: true,
    message: `Deleted ${sizeInWords(ofUser!.bytes + ofRoot!.bytes)} of kept files.`,
  });
  expect((await server.run(`find /root ${server.home} -size +40k`)).stdout).toBe('');
  expect(await Promise.all([...changes, edit].map(canUndo))).toEqual([false, false, true]);
  expect((await owner('listKeptChanges', { serverId })).count).toBe(0);
  expect(await owner('listCalls', { serverId, before: null, limit: 1 })).toMatchObject([
    { client: 'You', tool: 'empty_kept', status: 'done' },
  ]);
  expect((await call('remote_undo', { change: changes[0]!.headers.change })).headers.refused).toBe(
    'not_found',
  );
  expect(existsSync(own)).toBe(false);
});

test('a long list of files stays out of the state, and comes on request while its card waits', async () => {
  const { owner, serverId, exec } = app;
  const { path } = remoteFolder(server);
  await server.run(`cd ${path} && seq -f a-photo-with-a-long-name-%g.jpg 1000 | xargs touch`);
  await owner('setAccess', { serverId, level: 'ask_here', timeLimitMinutes: null });
  const waiting = exec(`rm ${path}/*`);
  const card = await app.nextCard();
  expect(JSON.stringify(card)).not.toContain('name-999.jpg');
  const list = card.sections.find(({ fetch }) => fetch)!.fetch!;
  expect((await owner('readApprovalSection', list)).text.match(/\.jpg/g)).toHaveLength(1000);

  await owner('setCommandSettings', { serverId, keptMegabytes: 0, autoRehearse: false });
  expect((await waiting).headers.refused).toBe('conflict');
  await expect(owner('readApprovalSection', list)).rejects.toThrow('no longer waiting');
});
