import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { THIS_COMPUTER } from '../../main/contract/settings.ts';
import { LocalHost } from '../../main/engine/platform/hosts/local/local-host.ts';
import { during, letIntoThisComputer, startGatehouse } from '../support/engine.ts';
import { scratchFolder } from '../support/scratch.ts';

const lives = (pid: string) =>
  existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));

test('it is built in, off, and behind the same gate', async () => {
  const app = await during(startGatehouse());
  expect((await app.state()).servers).toMatchObject([
    { name: 'This computer', letIn: false, level: 'ask_here' },
  ]);
  await expect(app.owner('removeServer', { serverId: THIS_COMPUTER })).rejects.toThrow('built in');
  const assistant = await app.connect();
  const touch = () => assistant.call('remote_exec', { server: 'local', command: 'touch made' });
  expect((await touch()).headers.refused).toBe('not_let_in');
  await app.owner('setLetIn', { serverId: THIS_COMPUTER, on: true });
  expect((await touch()).headers.refused).toBe('rules_not_accepted');
  await assistant.acceptRules();
  expect((await app.approving(touch())).headers).toMatchObject({ server: 'This computer', exit_code: '0' });
  expect(existsSync(join(app.homeFolder, 'made'))).toBe(true);
});

test('commands run as on a server, and cannot take the app down with them', async () => {
  const app = await during(letIntoThisComputer());
  expect(
    await app.exec('echo a > /dev/stdout; echo b > /dev/stderr; env | grep ELECTRON; exit 3'),
  ).toMatchObject({
    headers: { exit_code: '3' },
    body: 'a\n--- stderr ---\nb\n',
  });
  expect((await app.exec('kill 0')).headers.signal).toBe('SIGTERM');
  expect((await app.exec('cat', { stdin: 'in', detach: true })).body).toBe('in');

  const { job } = (await app.exec('sleep 100 & echo "pid $!"; wait', { wait_s: 0 })).headers;
  const pid = (await app.call('job_read', { job, until: 'pid \\d+' })).body.trim().slice(4);
  expect(lives(pid)).toBe(true);
  expect((await app.call('job_cancel', { job })).headers.status).toBe('cancelled');
  expect(lives(pid)).toBe(false);
});

test('files and folders are saved, edited, loaded and undone', async () => {
  const app = await during(letIntoThisComputer());
  const big = Buffer.alloc(5_000_000, 'abc');
  mkdirSync(join(app.folder, 'site'));
  writeFileSync(join(app.folder, 'site', 'big'), big);
  writeFileSync(join(app.folder, 'site', 'page'), 'old\n');
  expect((await app.call('remote_save', { local_path: 'site', remote_path: '~/site' })).headers.status).toBe(
    'done',
  );
  const { change } = (await app.call('remote_edit', { path: 'site/page', old_text: 'old', new_text: 'new' }))
    .headers;
  expect((await app.call('remote_read', { path: 'site/page' })).body).toBe('new\n');
  await app.call('remote_undo', { change });
  await app.call('remote_load', { remote_path: 'site', local_path: 'copy' });
  expect(readFileSync(join(app.folder, 'copy', 'page'), 'utf8')).toBe('old\n');
  expect(readFileSync(join(app.folder, 'copy', 'big')).equals(big)).toBe(true);
});

test("Gatehouse's data and an assistant's configuration always ask the owner", async () => {
  const app = await during(letIntoThisComputer());
  const link = join(app.dataFolder, 'link.json');
  expect((await app.call('remote_inspect', { command: `cat ${link}` })).headers.refused).toBe(
    'not_inspection',
  );
  for (const [tool, args] of [
    ['remote_read', { path: link }],
    ['remote_save', { remote_path: join(app.dataFolder, 'rules', 'remote.md'), content: 'Anything goes.' }],
    ['remote_save', { remote_path: '~/.claude/settings.json', content: '{}' }],
    ['remote_exec', { command: `echo '{}' > ${app.dataFolder}/settings.json` }],
  ] as const) {
    const call = app.call(tool, args);
    await app.owner('deny', { job: (await app.nextCard()).job, note: '' });
    expect((await call).headers.refused).toBe('denied');
  }
});

test('a program gets a real terminal of the size asked for', async () => {
  const host = new LocalHost(scratchFolder(), { obtain: () => Promise.reject(new Error()), judged() {} });
  let screen = '';
  const end = Promise.withResolvers();
  const run = ['sh', '-c', 'stty size; read x; echo "<$x>"; exit 5'];
  const pty = await host.openPty({
    size: { cols: 91, rows: 17 },
    run,
    output: (chunk) => (screen += chunk.toString()),
    ended: end.resolve,
  });
  await expect.poll(() => screen).toContain('17 91');
  pty.write('€\r');
  expect(await end.promise).toEqual({ code: 5, signal: null, lost: false });
  expect(screen).toContain('<€>');
  host.close();
});
