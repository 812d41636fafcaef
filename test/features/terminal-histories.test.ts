import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { DATABASE_PASSWORD, KINDS, startDatabase, type TestDatabase } from '../support/databases.ts';
import { onServer, openTerminal } from './terminal-support.ts';

let place: Awaited<ReturnType<typeof onServer>>;
let env: Record<string, string>;
const databases: TestDatabase[] = [];

beforeAll(async () => {
  place = await onServer();
  for (const kind of KINDS) databases.push(await startDatabase(place.server, kind));
  const [mysql, postgres] = databases.map(({ form }) => form);
  // Node may be installed in a home folder, which the server does not see.
  const node = place.server.inside('/usr/bin/test-node');
  copyFileSync(inject('nodePath'), node);
  env = {
    MYSQL_HOST: mysql!.address,
    MYSQL_TCP_PORT: String(mysql!.port),
    MYSQL_PWD: DATABASE_PASSWORD,
    PGHOST: postgres!.address,
    PGPORT: String(postgres!.port),
    PGPASSWORD: DATABASE_PASSWORD,
  };
});
afterAll(async () => {
  await Promise.all(databases.map((database) => database.stop()));
  await place.stop();
});

const filesThatHold = (text: string) =>
  readdirSync(place.home, { recursive: true, encoding: 'utf8' }).filter((name) => {
    const file = join(place.home, name);
    return statSync(file).isFile() && readFileSync(file, 'utf8').includes(text);
  });

const psql = { command: 'psql -U shop shop', prompt: '=> $', line: 'SELECT N*2;' };

test.each([
  {
    name: 'node',
    command: 'test-node',
    prompt: '^> $',
    line: 'N*2',
    variables: ['NODE_REPL_HISTORY'],
    file: '.node_repl_history',
  },
  {
    name: 'mysql',
    command: 'mysql --protocol=tcp -u shop shop',
    prompt: '\\]> $',
    line: 'SELECT N*2;',
    variables: ['MYSQL_HISTFILE', 'MARIADB_HISTFILE'],
    file: expect.stringMatching(/^\.(mysql|mariadb)_history$/),
  },
  { name: 'psql', ...psql, variables: ['PSQL_HISTORY'], file: '.psql_history' },
  {
    name: 'psql with a history for each database in .psqlrc',
    ...psql,
    psqlrc: "\\set HISTFILE ~/.psql_history- :DBNAME\n\\set PROMPT1 'own> '",
    prompt: '^own> $',
    variables: ['PSQLRC'],
    file: '.psql_history-shop',
  },
])('$name writes no history, though it would', async ({ command, prompt, line, psqlrc, variables, file }) => {
  if (psqlrc) writeFileSync(join(place.home, '.psqlrc'), psqlrc);
  onTestFinished(() => {
    for (const name of ['.psqlrc', ...filesThatHold('*2')]) rmSync(join(place.home, name), { force: true });
  });
  const t = await openTerminal(place.app, { env });
  async function use(start: string, number: number) {
    const started = await t.send(start, { until: prompt });
    expect(started.headers.matched, started.text).toBe(prompt);
    const answered = await t.send(line.replace('N', String(number)), { until: prompt });
    expect(answered.body).toContain(String(number * 2));
    const ended = await t.send(undefined, { keys: ['ctrl+d'], until: 'never' });
    expect(ended.headers.exit_code).toBe('0');
    expect(started.body + ended.body).not.toMatch(/error|could not/i);
    return filesThatHold(`${number}*2`);
  }
  expect(await use(command, 1111)).toEqual([]);
  expect(await use(`env ${variables.map((name) => `-u ${name}`).join(' ')} ${command}`, 3333)).toEqual([
    file,
  ]);
  await t.close();
});
