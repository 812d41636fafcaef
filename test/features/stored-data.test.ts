import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SETTINGS_VERSION, THIS_COMPUTER } from '../../main/contract/settings.ts';
import { settingsFile } from '../../main/electron/settings-file.ts';
import { killableGatehouse } from '../support/engine-child.ts';
import { during, startGatehouse } from '../support/engine.ts';
import { seedHistory } from '../support/history-seed.ts';
import { memoryDesktop } from '../support/memory-desktop.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/sshd.ts';

const SAMPLE = join(import.meta.dirname, '../samples/version-1');
const SAMPLES_MADE = {
  'version-1': '2026-12-25T15:00Z',
  'version-2': '2026-12-26T21:00Z',
  'version-2-databases': '2026-12-31T10:00Z',
};
const DAY_MS = 86_400_000;
const ALL = { serverId: null, task: null, query: '', status: null, changesOnly: false };

/** With the real settings file. */
async function start(dataFolder: string) {
  const desktop = { ...memoryDesktop(), ...settingsFile(dataFolder) };
  const app = await during(startGatehouse({ dataFolder, desktop }));
  const search = (query = '', limit = 50) => app.owner('searchCalls', { ...ALL, query, before: null, limit });
  const problems = async () => (await app.state()).problems.join('\n');
  const keep = async (limits: object) =>
    app.owner('savePreferences', { ...(await app.state()).preferences, ...limits });
  /** Makes a call and gives its id. */
  async function look() {
    const localPath = join(app.folder, 'copy');
    await app.owner('download', {
      serverId: THIS_COMPUTER,
      path: `${app.folder}/none`,
      localPath,
      sudo: false,
    });
    return (await search('', 1))[0]!.job;
  }
  return { ...app, search, problems, keep, look };
}

function filesIn(folder: string) {
  const path = (name: string) => join(folder, name);
  const named = (pattern: RegExp) => readdirSync(folder).filter((name) => pattern.test(name));
  return { folder, path, named, read: (name: string) => readFileSync(path(name)) };
}

function seeded(count: number, days?: number) {
  const files = filesIn(scratchFolder());
  seedHistory(files.folder, count, [THIS_COMPUTER], days);
  return files;
}

/** A copy of a sample, on the day that it was made. */
function sample(name: keyof typeof SAMPLES_MADE) {
  const [now, shift] = [Date.now, Date.parse(SAMPLES_MADE[name]) - Date.now()];
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + shift);
  onTestFinished(() => clock.mockRestore());
  const files = filesIn(scratchFolder());
  cpSync(join(SAMPLE, '..', name), files.folder, { recursive: true, preserveTimestamps: false });
  return files;
}

function query(file: string, sql: string) {
  const database = new DatabaseSync(file);
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}

test.each(['staging', 'output', 'run'])(
  "a folder with somebody else's %s/ in it is not taken for the data folder",
  async (name) => {
    const { folder, path, read } = filesIn(scratchFolder());
    mkdirSync(path(name));
    writeFileSync(path(`${name}/report.txt`), 'mine');
    await expect(start(folder)).rejects.toThrow(`${path(name)} holds files`);
    expect(read(`${name}/report.txt`).toString()).toBe('mine');
  },
);

test('settings 2, history 2 and recipes 1 open whole', async () => {
  const { folder, read } = sample('version-2');
  const old = JSON.parse(read('settings.json').toString());
  const app = await start(folder);

  const { servers, problems, preferences, defaultServerId } = await app.state();
  expect([servers[0], problems, preferences, defaultServerId]).toMatchObject([
    { ...old.servers[0], variableNames: [] },
    [],
    old.preferences,
    old.defaultServerId,
  ]);
  expect(await app.search()).toHaveLength(10);
  expect(await app.search('连接 größe')).toMatchObject([{ job: 'j7', exitCode: 3, task: 'k1' }]);
  expect((await app.owner('readCall', { job: 'j4' })).output).toBe('workers = 2\n');
  expect(
    await app.owner('listChanges', { serverId: defaultServerId!, before: null, limit: 9 }),
  ).toMatchObject([
    { id: 'c2', canUndo: true, reason: 'A cache' },
    { id: 'c1', canUndo: true, reason: 'More workers for the sale' },
  ]);
  expect(await app.owner('listTasks', { query: '', before: null, limit: 9 })).toMatchObject([
    { id: 'k1', goal: 'Prepare the shop for the sale' },
  ]);
  expect(
    (await app.owner('listRecipes', { query: 'disk', sort: 'name', offset: 0, limit: 50 })).recipes,
  ).toContainEqual(expect.objectContaining({ name: 'disk-report', description: 'Shows free space' }));
  expect(await app.look()).toBe('j11');
});

describe('an upgrade', () => {
  test('from version 2 keeps the changes of commands and databases and the recipes, and seals the calls', async () => {
    const { folder, named } = sample('version-2-databases');
    const app = await start(folder);
    const { servers, problems } = await app.state();
    expect([problems, named(/^history\.version-2-/).length]).toEqual([[], 1]);
    expect(
      await app.owner('listChanges', { serverId: servers[0]!.id, before: null, limit: 9 }),
    ).toMatchObject([
      { id: 'c3', canUndo: true, reason: 'Cheaper tea' },
      { id: 'c2', canUndo: true, reason: 'No banner' },
      { id: 'c1', reason: 'A banner' },
    ]);
    const { content } = await app.owner('readRecipe', { name: 'set-price', version: null });
    expect(content.steps.map((step) => Object.keys(step))).toEqual([
      ['sql'],
      ['path', 'content', 'sudo'],
      ['command'],
    ]);
    const { name, version } = await app.owner('saveRecipe', {
      editing: { name: 'set-price', version: 1 },
      name: 'set-price',
      content,
    });
    expect([name, version]).toEqual(['set-price', 1]);
    const { verdict, notChecked } = await app.owner('verifyHistory', {});
    expect([verdict, notChecked[0]]).toEqual(['intact', expect.stringMatching(/^9 calls were sealed late/)]);
  });

  test('from version 1 keeps every server, call and change, after taking copies', async () => {
    const { folder, path, named, read } = sample('version-1');
    const old = JSON.parse(read('settings.json').toString());
    const rows = (file: string) =>
      ['calls', 'call_texts', 'changes'].map((table) => query(file, `SELECT * FROM ${table}`));
    const oldRows = rows(path('history.sqlite'));
    const app = await start(folder);

    const { servers, problems, preferences } = await app.state();
    expect([servers[0], problems, preferences.historyDays]).toMatchObject([old.servers[0], [], 180]);
    expect(JSON.parse(read('settings.json').toString()).version).toBe(SETTINGS_VERSION);
    expect(await app.search()).toHaveLength(oldRows[0]!.length);
    expect(await app.search('连接 größe')).toMatchObject([{ job: 'j5', exitCode: 3, approvedBy: 'owner' }]);
    expect(await app.search('importing')).toMatchObject([{ job: 'j7', status: 'outcome_unknown' }]);
    expect((await app.owner('readCall', { job: 'j3' })).output).toBe('workers = 2\n');
    const changes = await app.owner('listChanges', { serverId: old.servers[0].id, before: null, limit: 9 });
    expect(changes).toMatchObject([{ id: 'c1', canUndo: true, reason: 'More workers for the sale' }]);
    expect(await app.look()).toBe('j8');
    await app.stop();

    const next = await start(folder);
    const [history, settings, ...more] = named(/\.version-1-/).sort();
    expect([rows(path(history!)), more]).toEqual([oldRows, []]);
    expect(read(settings!)).toEqual(readFileSync(join(SAMPLE, 'settings.json')));
    for (const copy of [history!, settings!]) expect(statSync(path(copy)).mode & 0o777).toBe(0o600);
    await next.owner('clearHistory', {});
    expect(named(/\.version-1-/)).toEqual([settings]);
  });

  test('that fails leaves the old version whole', async () => {
    const { folder, path, named } = sample('version-1');
    query(path('history.sqlite'), 'CREATE TABLE unindexed (id)');
    await expect(start(folder)).rejects.toThrow('history.sqlite cannot be opened');
    expect(query(path('history.sqlite'), 'PRAGMA user_version')).toEqual([{ user_version: 1 }]);
    expect(query(path('history.sqlite'), "SELECT * FROM sqlite_schema WHERE name = 'tasks'")).toEqual([]);
    expect(query(path('history.sqlite'), 'SELECT id FROM calls')).toHaveLength(7);
    expect(named(/^history\.(damaged|version)/)).toEqual([]);
  });

  test('does not begin beside a newer database, which keeps even its log as it is', async () => {
    const { folder, path, read } = sample('version-1');
    const elsewhere = join(scratchFolder(), 'recipes.sqlite');
    const newer = new DatabaseSync(elsewhere);
    newer.exec('PRAGMA journal_mode = WAL; PRAGMA user_version = 99');
    for (const side of ['', '-wal']) cpSync(elsewhere + side, path(`recipes.sqlite${side}`));
    newer.close();
    const all = () => ['history.sqlite', 'recipes.sqlite', 'recipes.sqlite-wal'].map(read);
    const before = all();
    await expect(start(folder)).rejects.toThrow(/recipes\.sqlite.*newer Gatehouse/);
    expect(all()).toEqual(before);
  });
});

describe('settings', () => {
  const text = readFileSync(join(SAMPLE, 'settings.json'), 'utf8');

  test('saved by Notepad, as UTF-16 with CRLF and a comment, are read and saved again', async () => {
    const { folder, path, read } = filesIn(scratchFolder());
    writeFileSync(path('settings.json'), `\uFEFF// Mine\r\n${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    const app = await start(folder);
    await app.keep({ historyDays: 9 });
    expect(JSON.parse(read('settings.json').toString()).servers[0].name).toBe('shop');
  });

  test.each([
    ['cut short', text.slice(0, 200), 'JSON'],
    ['empty', '', 'JSON'],
    ['mistyped', text.replace('"version": 1,', '"version": 1,,'), 'line 2'],
    ['of the wrong shape', text.replace('"servers"', '"severs"'), 'servers'],
  ])('that are %s are set aside, and the app goes on', async (_, damaged, why) => {
    const { folder, path, named, read } = filesIn(scratchFolder());
    writeFileSync(path('settings.json'), damaged);
    const app = await start(folder);
    await app.keep({ historyDays: 9 });
    const [aside] = named(/^settings\.damaged-\d{4}-/);
    expect(read(aside!).toString()).toBe(damaged);
    for (const part of [aside, why]) expect(await app.problems()).toContain(part);
    expect(JSON.parse(read('settings.json').toString()).preferences.historyDays).toBe(9);
  });

  test('with one wrong server lose only that one, and keep a copy', async () => {
    const { folder, path, named, read } = sample('version-2');
    const stored = JSON.parse(read('settings.json').toString());
    const [shop] = stored.servers;
    stored.servers.unshift({ ...shop, id: 'b', name: 'blog', port: 'x' }, null);
    stored.servers.push({ ...shop, name: 'copied', address: 'elsewhere.test' });
    stored.preferences.offAfterIdleMinutes = 'soon';
    writeFileSync(path('settings.json'), JSON.stringify(stored));
    const app = await start(folder);
    expect(await app.state()).toMatchObject({
      servers: [shop, { id: THIS_COMPUTER }],
      preferences: { historyDays: 366, offAfterIdleMinutes: null },
    });
    const [copy] = named(/^settings\.damaged-/);
    expect(JSON.parse(read(copy!).toString())).toEqual(stored);
    for (const part of [
      copy,
      '"blog" is left out (servers[0].port',
      '"copied" is left out',
      'offAfterIdleMinutes',
    ])
      expect(await app.problems()).toContain(part);
  });

  test.each([
    ['a wrong port', (saved: string) => saved.replace('35225', '99999')],
    ['a wrong level', (saved: string) => saved.replace('client_confirms', 'all')],
    ['zeros', (saved: string) => '\0'.repeat(saved.length)],
  ])('with %s are made whole from the spare copy', async (_, damage) => {
    const { folder, path, read } = sample('version-2');
    const first = await start(folder);
    await first.keep({ historyDays: 400 });
    await first.stop();
    const saved = read('settings.json').toString();
    writeFileSync(path('settings.json'), damage(saved));
    const app = await start(folder);
    expect(await app.problems()).toContain('last saved');
    expect((await app.state()).servers).toMatchObject(JSON.parse(saved).servers);
    expect(JSON.parse(read('settings.json').toString())).toEqual(JSON.parse(saved));
  });

  test('that cannot be read stay where they are, and no default limit trims the history', async () => {
    const { folder, path, named } = seeded(100, 1000);
    mkdirSync(path('settings.json'));
    const app = await start(folder);
    expect(await app.problems()).toMatch(/left as they are: EISDIR/);
    await expect(app.keep({})).rejects.toThrow('cannot be read');
    // It takes its turn after the tidying at the start.
    expect((await app.owner('historySize', {})).calls).toBe(100);
    expect(named(/damaged/)).toEqual([]);
  });
});

describe('a damaged database', () => {
  test.each(['history', 'recipes'])('of the %s is set aside, and no id is used again', async (name) => {
    const { folder, path, named, read } = seeded(100);
    const first = await start(folder);
    await first.keep({});
    await first.stop();
    const damaged = read(`${name}.sqlite`).fill(7, 4096, 8192 + 4096);
    writeFileSync(path(`${name}.sqlite`), damaged);

    const app = await start(folder);
    const [aside] = named(/\.damaged-.*sqlite$/);
    expect(read(aside!).equals(damaged)).toBe(true);
    expect(await app.problems()).toMatch(new RegExp(`^${name}.sqlite is damaged.*set aside as ${aside}`));
    expect(Number((await app.look()).slice(1))).toBeGreaterThan(100);
    expect(await app.search('', 500)).toHaveLength(name === 'history' ? 1 : 101);
  });

  test('keeps every way back, whichever page is lost', async () => {
    const whole = sample('version-2');
    const first = await start(whole.folder);
    const serverId = (await first.state()).defaultServerId!;
    await first.stop();
    const bytes = whole.read('history.sqlite');
    const waysBack = query(whole.path('history.sqlite'), 'SELECT * FROM changes');
    const pages = query(
      whole.path('history.sqlite'),
      "SELECT pageno FROM dbstat WHERE name IN ('sqlite_schema', 'changes', 'calls', 'tasks') AND path = '/'",
    ).map(({ pageno }) => Number(pageno) * 4096);
    const holed = pages.map((end) => Buffer.from(bytes).fill(7, end - 4096, end));
    for (const damaged of [...holed, bytes.subarray(0, bytes.length / 2)]) {
      const { folder, path } = filesIn(scratchFolder());
      cpSync(whole.folder, folder, { recursive: true });
      writeFileSync(path('history.sqlite'), damaged);
      const app = await start(folder);
      expect(await app.problems()).toContain('Changes can be undone as before');
      const changes = await app.owner('listChanges', { serverId, before: null, limit: 9 });
      expect(changes).toMatchObject([{ canUndo: true }, { canUndo: true }]);
      await app.stop();
      expect(query(path('history.sqlite'), 'SELECT * FROM changes')).toEqual(waysBack);
    }
  });

  test('that is only the spare copy is made anew', async () => {
    const { folder, path } = sample('version-2');
    writeFileSync(path('changes.spare.sqlite'), Buffer.alloc(8192, 7));
    expect(await (await start(folder)).problems()).toBe('');
  });

  /** A history that is too large to be checked at each start. */
  function withOnePageLost(table: string) {
    const files = seeded(4500);
    const sql = `SELECT max(pageno) - 1 AS page FROM dbstat WHERE name = '${table}' AND pagetype = 'leaf' AND path LIKE '/000/%'`;
    const at = Number(query(files.path('history.sqlite'), sql)[0]!.page) * 4096;
    writeFileSync(files.path('history.sqlite'), files.read('history.sqlite').fill(7, at, at + 4096));
    return files;
  }

  test('loses only the calls on the damaged page', async () => {
    const app = await start(withOnePageLost('calls').folder);
    const { calls } = await app.owner('historySize', {});
    expect([calls > 4480, calls < 4500]).toEqual([true, true]);
    expect(await app.problems()).toContain(`could still be read (${calls})`);
    expect(await app.search('quarantined')).not.toEqual([]);
  });

  test('that is too large to check at each start is set aside after it has shown its damage', async () => {
    const { folder, named } = withOnePageLost('call_texts');
    const app = await start(folder);
    const file = join(scratchFolder(), 'all.jsonl');
    await expect(app.owner('exportHistory', { ...ALL, format: 'jsonl', file })).rejects.toThrow(
      'history is damaged',
    );
    expect([await app.problems(), existsSync(file)]).toEqual([
      expect.stringContaining('start Gatehouse again'),
      false,
    ]);
    await app.stop();
    const next = await start(folder);
    expect(await next.problems()).toContain('set aside');
    expect((await next.owner('historySize', {})).calls).toBe(4500);
    expect(named(/suspect/)).toEqual([]);
  });

  test('is not one that is locked or cannot be opened', async () => {
    const { folder, path, named } = seeded(10);
    const other = new DatabaseSync(path('history.sqlite'));
    other.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE');
    await expect(start(folder)).rejects.toThrow(/left as it is: database is locked/);
    other.close();
    rmSync(path('recipes.sqlite'));
    mkdirSync(path('recipes.sqlite'));
    await expect(start(folder)).rejects.toThrow(/recipes\.sqlite cannot be opened/);
    expect(named(/damaged/)).toEqual([]);
  });
});

describe('retention', () => {
  test('by age forgets old calls with their words and tasks', async () => {
    const app = await start(seeded(1000, 100).folder);
    expect(await app.search('quarantined')).toHaveLength(1);
    await app.keep({ historyDays: 50 });
    expect((await app.owner('historySize', {})).calls).toBe(499);
    expect(await app.search('quarantined')).toEqual([]);
    const tasks = await app.owner('listTasks', { query: '', before: null, limit: 9 });
    expect(tasks.map(({ id }) => id)).toEqual(['k5', 'k4']);
    expect((await app.search('', 500)).at(-1)!.startedAt).toBeGreaterThan(Date.now() - 51 * DAY_MS);
  });

  test('by size counts the spools, takes the oldest and little more, and shrinks the file', async () => {
    const { folder, path, named } = seeded(8000);
    mkdirSync(path('output'));
    for (const job of ['j7998', 'j7999', 'j8000']) writeFileSync(path(`output/${job}`), Buffer.alloc(2e6));
    const app = await start(folder);
    // The seals take room too.
    await app.owner('verifyHistory', {});
    await app.keep({ historyMegabytes: 10 });
    const { bytes, calls } = await app.owner('historySize', {});
    expect(readdirSync(path('output'))).toHaveLength(2);
    expect(bytes).toBeLessThanOrEqual(10e6);
    expect(bytes).toBeGreaterThan(9e6);
    expect(named(/^history/).reduce((sum, name) => sum + statSync(path(name)).size, 0)).toBeLessThan(6.1e6);
    expect(query(path('history.sqlite'), 'SELECT min(id) AS id FROM calls')).toEqual([{ id: 8001 - calls }]);
    expect((await app.owner('verifyHistory', {})).verdict).toBe('intact');
  });
});

test('after kill -9, a command, a recipe run and its step are of unknown outcome', async () => {
  const server = await during(startServer());
  const app = await during(killableGatehouse(server));
  const engine = await app.start();
  const steps = ['touch first', 'touch second; sleep 600', 'touch third'].map((command) => ({ command }));
  await app.call('recipe_save', { name: 'slow', steps });
  const { job } = (await app.call('remote_exec', { command: 'touch begun; sleep 600', wait_s: 0 })).headers;
  const run = (await app.call('recipe_run', { name: 'slow', wait_s: 0 })).headers.job!;
  await expect.poll(async () => (await engine.owner('state', {})).approvals).toHaveLength(1);
  await engine.owner('approve', { job: run });
  await expect.poll(() => readdirSync(server.home)).toEqual(expect.arrayContaining(['begun', 'second']));
  await engine.kill();

  await app.start();
  const { body } = await app.call('history_search', { status: 'outcome_unknown', reverse: true });
  expect(body.match(/^j\d+/gm)).toEqual([job, run, expect.any(String)]);
  expect(body).toContain('outcome_unknown: touch second');
  expect((await app.call('job_read', { job: run })).headers.status).toBe('outcome_unknown');
  expect((await app.call('history_search', { query: 'first', status: 'done' })).headers.calls).toBe('1');
}, 180_000);
