import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { explanationOf } from '../../main/contract/call-words.ts';
import { refusalCode } from '../../main/contract/refusal.ts';
import { settingsFile } from '../../main/electron/settings-file.ts';
import { during, letIn, remoteFolder, startGatehouse } from '../support/engine.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/sshd.ts';

const FOR_ASSISTANT = /the owner|\b[a-z]+_[a-z]+\b|sudo: true|repeat the call|conversation/i;

test('the owner reads why a call was refused, without codes or advice for the assistant', async () => {
  const server = await during(startServer({ sudo: 'none' }));
  const app = await during(letIn(server));
  const { serverId } = app;
  const { path, put } = remoteFolder(server);
  async function explained(call: ReturnType<typeof app.call>) {
    const { headers, text } = await call;
    expect(refusalCode.options, text).toContain(headers.refused);
    const [newest] = await app.owner('listCalls', { serverId, before: null, limit: 1 });
    const explanation = explanationOf(newest!);
    expect(explanation).not.toMatch(FOR_ASSISTANT);
    return explanation;
  }

  const save = (remote_path: string, more = {}) =>
    app.call('remote_save', { remote_path, content: 'b', ...more });
  expect(await explained(save('/etc/motd'))).toMatch(/\/etc\b.*Permission denied/);
  expect(await explained(save(put('a', 'a'), { check: 'false' }))).toMatch(/check/);
  expect(await explained(app.call('remote_read', { path: `${path}/absent` }))).toMatch(/not there/);
  expect(await explained(app.call('remote_inspect', { command: 'touch a' }))).toMatch(/Nothing ran/);
  expect(await explained(app.exec('true', { env: { A: '${secret:ABSENT}' } }))).toMatch(/secret|not there/);
  expect(await explained(app.exec('true', { sudo: true }))).toMatch(/sudo/);

  const upload = { serverId, path: '/etc/motd', localPath: put('b', 'b'), sudo: false, replace: true };
  const { message } = await app.owner('upload', upload);
  expect(message).toContain('Permission denied');
  expect(message).not.toMatch(FOR_ASSISTANT);

  await server.restart({ newHostKey: true });
  await expect.poll(async () => (await app.exec('true')).headers.refused).toBe('host_key_changed');
  expect(await explained(app.exec('true'))).toMatch(/key/);
});

test('a history of the first release is found by the words of the window too', async () => {
  // On the day that the sample was made, so that none of its calls is too old to keep.
  const [now, shift] = [Date.now, Date.parse('2026-12-26T21:00Z') - Date.now()];
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + shift);
  onTestFinished(() => clock.mockRestore());
  const dataFolder = scratchFolder();
  cpSync(join(import.meta.dirname, '../samples/version-2'), dataFolder, { recursive: true });
  const desktop = { ...memoryDesktop(), ...settingsFile(dataFolder) };
  const app = await during(startGatehouse({ dataFolder, desktop }));
  const search = (query: string, changesOnly = false) =>
    app.owner('searchCalls', {
      serverId: null,
      task: null,
      status: null,
      before: null,
      limit: 50,
      query,
      changesOnly,
    });

  for (const query of ['edit', 'c1'])
    expect(await search(query), query).toMatchObject([{ tool: 'remote_edit', change: 'c1' }]);
  expect(await search('shown rules')).toMatchObject([{ refusal: 'rules_not_accepted' }]);
  expect(await search('denied')).toMatchObject([{ job: 'j8' }]);
  expect(await search('exit 3')).toMatchObject([{ job: 'j7' }]);
  expect((await search('', true)).map(({ status }) => status)).not.toContain('refused');
});
