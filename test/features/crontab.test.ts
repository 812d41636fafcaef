/** Every crontab here is one of a test server. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { isValidCrontab } from '../../main/engine/features/commands/targets/rules/crontab-syntax.ts';
import { letIn, type LetIn } from '../support/engine.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

const BACKUP = '0 3 * * * /opt/backup.sh\n';
const REPORT = '*/15 8-18 * * mon-fri /opt/report.sh >/dev/null 2>&1\n';
const ADD_REPORT = `(crontab -l 2>/dev/null; echo '${REPORT.trim()}') | crontab -`;

let server: TestServer;
let app: LetIn;
beforeAll(async () => {
  server = await startServer();
  app = await letIn(server, {}, 'ask_here');
});
afterAll(async () => {
  await app.stop();
  await server.stop();
});

async function crontabOf(account: string) {
  const { code, stdout } = await server.run(`crontab -u ${account} -l`);
  return code === 0 ? stdout : undefined;
}

const setCrontab = (account: string, text: string | undefined) =>
  server.run(
    text === undefined ? `crontab -u ${account} -r` : `printf %s '${text}' | crontab -u ${account} -`,
  );

test.for<[string, string, string | undefined, string | undefined, string]>([
  ['adds a job', ADD_REPORT, BACKUP, BACKUP + REPORT, `+${REPORT}`],
  ['adds the first job', ADD_REPORT, undefined, REPORT, `+${REPORT}`],
  ['drops the last job', 'crontab -l | grep -v backup | crontab -', BACKUP, '', `-${BACKUP}`],
  ['removes the crontab', 'crontab -r', BACKUP, undefined, `-${BACKUP}`],
  ['edits through a file', "crontab -l > jobs && sed -i 's/^0 3/0 4/' jobs && crontab jobs && rm jobs", BACKUP, BACKUP.replace('3', '4'), '+0 4 '],
])('a command that %s is shown as a diff, and undone', async ([, command, before, after, diff]) => {
  await setCrontab(server.user, before);
  const { body } = await app.exec(command, { dry_run: true });
  expect(body).not.toContain('Not known');
  expect(body).toContain(diff.trimEnd());
  expect(await crontabOf(server.user)).toBe(before);

  const { headers } = await app.approving(app.exec(command));
  expect(headers).toMatchObject({ undo: 'full' });
  expect(await crontabOf(server.user)).toBe(after);
  await app.approving(app.call('remote_undo', { change: headers.change }));
  expect(await crontabOf(server.user)).toBe(before);
}); // prettier-ignore

test("root replaces another account's crontab, and its own stays", async () => {
  await setCrontab(server.user, BACKUP);
  await setCrontab('root', BACKUP);
  const command = `crontab -u ${server.user} - <<'END'\n${REPORT}END`;
  const { headers, card } = await app.approving(app.exec(command, { sudo: true }));
  expect(JSON.stringify(card)).toContain(`+${REPORT.trim()}`);

  expect(headers).toMatchObject({ undo: 'full', changed: expect.stringContaining(server.user) as string });
  expect([await crontabOf(server.user), await crontabOf('root')]).toEqual([REPORT, BACKUP]);
  await app.approving(app.call('remote_undo', { change: headers.change }));
  expect(await crontabOf(server.user)).toBe(BACKUP);
});

test.for([
  ["echo '61 * * * * true' | crontab -", 'cron may refuse'],
  ["printf '0 3 * * * true' | crontab -", 'cron may refuse'],
  ['echo "0 3 * * * $(./pick-job)" | crontab -', 'Not known'],
  ['crontab -e', 'Not known'],
] as const)('%s is unknown', async ([command, why]) => {
  expect((await app.exec(command, { dry_run: true })).body).toContain(why);
});

test('cron accepts each line that Gatehouse takes for valid', async () => {
  const times = ['*', '0', '7', '13', '60', '1-5', '5-1', '*/5', '*/0', '1-5/2', '5/2', '1,2', '1,', 'jan', 'MON-fri', 'x', '-1', '1-', '007'];
  const lines = [
    ...times.flatMap((time) => [0, 1, 2, 3, 4].map((field) => `${Array.from('*****').with(field, time).join(' ')} true`)),
    ...['', '  # note', 'MAILTO=""', 'A = b c', 'A=', 'A="b', "A='b' c", '@daily true', '@often true', '@daily', '* * * * *', '* * * * * * true', `* * * * * ${'x'.repeat(1100)}`],
  ];
  const valid = lines.filter((line) => isValidCrontab(`${line}\n`));
  expect(valid.length).toBeGreaterThan(40);
  expect(await server.run(`crontab -u nobody - <<'END'\n${valid.join('\n')}\nEND`)).toMatchObject({ code: 0, stderr: '' });
}); // prettier-ignore
