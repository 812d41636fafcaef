import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { THIS_COMPUTER } from '../../main/contract/settings.ts';
import { remoteFolder } from '../support/engine.ts';
import { authorise } from '../support/key-login.ts';
import { startServer, type TestServer } from '../support/sshd.ts';
import { DATA_FOLDER, HOME, onDisk, read, startComputer, write } from './computer.ts';
import type { Call, Computer } from './computer.ts';

const PROJECT = 'C:\\Work\\Café shop';
const listing = (path: string) => readdirSync(onDisk(path), { recursive: true }).sort();

let server: TestServer;
let computer: Computer;
let call: Call;
let page: string;

beforeAll(async () => {
  [server, computer] = await Promise.all([startServer(), startComputer()]);
  await computer.addServer(server);
  write('D:\\Shared\\logo.txt', 'logo');
  write(`${HOME}\\.ssh\\id_ed25519`, 'key');
  call = await computer.connect({ folder: PROJECT, roots: [PROJECT, 'D:\\Shared', HOME, 'U:\\Unplugged'] });
  page = remoteFolder(server).put('page.txt', 'page');
});
afterAll(() => Promise.all([computer.stop(), server.stop()]));

const load = (local_path: string, remote_path = page, more = {}) =>
  call('remote_load', { remote_path, local_path, ...more });

describe('the main job', () => {
  test('the bridge finds the app in %APPDATA%, and reaches it over a named pipe', async () => {
    expect(JSON.parse(read(`${DATA_FOLDER}\\link.json`)).socket).toMatch(/^\\\\\.\\pipe\\gatehouse-/);
    expect((await computer.owner('state', {})).clients[0]).toMatchObject({ folder: PROJECT });
    expect(await call('remote_exec', { command: 'echo grüß; exit 3' })).toMatchObject({
      headers: { exit_code: '3' },
      body: 'grüß\n',
    });
  });

  test('an edit and a deletion are undone', async () => {
    const file = remoteFolder(server).put('etc/app.conf', 'old\n');
    const edit = await call('remote_edit', { path: file, old_text: 'old', new_text: 'new' });
    const removal = await call('remote_exec', { command: `rm ${file}` });
    expect(existsSync(file)).toBe(false);
    await call('remote_undo', { change: removal.headers.change });
    expect(readFileSync(file, 'utf8')).toBe('new\n');
    await call('remote_undo', { change: edit.headers.change });
    expect(readFileSync(file, 'utf8')).toBe('old\n');
  });

  test('long output is kept on the disk, and can be searched', async () => {
    const { job } = (await call('remote_exec', { command: 'seq 400000' })).headers;
    expect((await call('job_read', { job, pattern: '^234567$' })).body).toContain('234567');
  });

  test("a secret in a server's file is masked", async () => {
    const file = remoteFolder(server).put('app.ini', 'password = kT9zzq81Lm0xx\n');
    expect((await call('remote_read', { path: file })).body).toMatch(/^password = \[masked:/);
  });
});

describe('transfers', () => {
  test.each([
    ['sub\\a.txt', `${PROJECT}\\sub\\a.txt`],
    ['sub/b.txt', `${PROJECT}\\sub\\b.txt`],
    ['c:/work/CAFÉ SHOP/c.txt', `${PROJECT}\\c.txt`],
    ['\\Work\\Café shop\\d.txt', `${PROJECT}\\d.txt`],
    ['d:\\Shared\\e.txt', 'D:\\Shared\\e.txt'],
    ['~\\f.txt', `${HOME}\\f.txt`],
  ])('%s is loaded to %s', async (given, path) => {
    expect((await load(given)).text).toContain('status: done');
    expect(read(path)).toBe('page');
  });

  test('a large file goes up, and comes down over an older one', async () => {
    const bytes = randomBytes(20_000_000);
    write(`${PROJECT}\\big.bin`, bytes);
    const remote_path = join(remoteFolder(server).path, 'big.bin');
    expect((await call('remote_save', { local_path: 'big.bin', remote_path })).text).toContain('mode: 644');
    write(`${PROJECT}\\big.bin`, 'older');
    expect((await load('big.bin', remote_path)).text).toContain('status: done');
    expect(readFileSync(onDisk(`${PROJECT}\\big.bin`)).equals(bytes)).toBe(true);
  });

  test('a folder arrives with slashes and usable modes, without what is excluded', async () => {
    for (const name of ['index.html', 'css\\main.css', 'css\\cache\\x', '.GIT\\config'])
      write(`${PROJECT}\\site\\${name}`, 'a\r\n');
    const remote_path = join(remoteFolder(server).path, 'site');
    const saved = await call('remote_save', { local_path: 'site\\', remote_path, exclude: ['css/cache'] });
    expect(saved.text).toContain('status: done');
    const modes = ['.', ...readdirSync(remote_path, { recursive: true, encoding: 'utf8' }).sort()].map(
      (name) => `${name} ${(statSync(join(remote_path, name)).mode & 0o777).toString(8)}`,
    );
    expect(modes).toEqual(['. 755', 'css 755', 'css/main.css 644', 'index.html 644']);
    expect(readFileSync(join(remote_path, 'index.html'), 'utf8')).toBe('a\r\n');
  });

  test('a second upload follows .gitignore, and leaves the modes on the server alone', async () => {
    write(`${PROJECT}\\app\\.gitignore`, 'logs/\r\n');
    for (const name of ['run.sh', 'Logs\\a.log']) write(`${PROJECT}\\app\\${name}`, 'one');
    const remote_path = join(remoteFolder(server).path, 'app');
    const save = () => call('remote_save', { local_path: 'app', remote_path, gitignore: true });
    await save();
    chmodSync(join(remote_path, 'run.sh'), 0o755);
    write(`${PROJECT}\\app\\run.sh`, 'two');
    expect((await save()).text).toContain('status: done');
    expect(readdirSync(remote_path).sort()).toEqual(['.gitignore', 'run.sh']);
    expect(readFileSync(join(remote_path, 'run.sh'), 'utf8')).toBe('two');
    expect(statSync(join(remote_path, 'run.sh')).mode & 0o777).toBe(0o755);
  });

  test('a folder is loaded, merged and replaced, read-only parts included', async () => {
    const { path, put } = remoteFolder(server);
    put('docs/fixed.txt', 'one', 0o444);
    expect((await load('copy', path)).text).toContain('status: done');
    put('docs/fixed.txt', 'two');
    write(`${PROJECT}\\copy\\docs\\mine.txt`, 'mine');
    expect((await load('copy', path, { if_exists: 'merge' })).text).toContain('status: done');
    expect(listing(`${PROJECT}\\copy`)).toEqual(['docs', 'docs/fixed.txt', 'docs/mine.txt']);
    expect((await load('copy', path, { if_exists: 'replace' })).text).toContain('status: done');
    expect(listing(`${PROJECT}\\copy`)).toEqual(['docs', 'docs/fixed.txt']);
    expect(read(`${PROJECT}\\copy\\docs\\fixed.txt`)).toBe('two');
    expect(listing(PROJECT).filter((name) => name.includes('.gatehouse'))).toEqual([]);
  });

  test.each([
    ...[
      '..\\..\\escaped.txt',
      '\\rooted',
      `é${'a'.repeat(100)}\\..\\..\\..\\escaped.txt`,
      'back\\slash',
      'CON',
      'nul.txt',
      'com1.tar.gz',
      'dot.',
      'space ',
    ],
    ...['fine.txt:stream', 'what?', 'bell\x07'],
  ])("the server's name %j is left out of a folder, and reported", async (name) => {
    const { path, put } = remoteFolder(server);
    put('fine.txt', 'fine');
    put(name, 'odd');
    const copy = `names\\${path.split('/').at(-1)}`;
    expect((await load(copy, path)).text).toMatch(/status: done[^]*not a name that Windows allows/);
    expect(listing(`${PROJECT}\\${copy}`)).toEqual(['fine.txt']);
    expect(existsSync(onDisk(`${PROJECT}\\escaped.txt`))).toBe(false);
  });

  test('a link is left out, since an ordinary account may not make one', async () => {
    const { path, put } = remoteFolder(server);
    put('v2/index.html', 'page');
    symlinkSync('v2', join(path, 'current'));
    expect((await load('linked', path)).text).toMatch(/status: done[^]*current: a link/);
    expect(listing(`${PROJECT}\\linked`)).toEqual(['v2', 'v2/index.html']);
  });

  test.each([
    ['README', 'readme', 'readme'],
    ['Img/a.png', 'img/b.png', 'img'],
  ])('%s and %s are not loaded as one', async (first, second, exclude) => {
    const { path, put } = remoteFolder(server);
    for (const name of [first, second]) put(name, name);
    const copy = `cases-${exclude}`;
    write(`${PROJECT}\\${copy}\\mine.txt`, 'mine');
    const refused = await load(copy, path, { if_exists: 'merge' });
    expect(refused.text).toMatch(/file_failed[^]*letter case[^]*exclude/);
    expect(listing(`${PROJECT}\\${copy}`)).toEqual(['mine.txt']);
    await load(copy, path, { if_exists: 'merge', exclude: [exclude] });
    expect(read(`${PROJECT}\\${copy}\\${first}`)).toBe(first);
  });
});

describe('the local bounds', () => {
  test.each([
    ...['..\\out.txt', 'C:\\Work\\Café shop 2\\out.txt', 'D:\\out.txt', 'Q:\\out.txt', '/Work/out.txt'],
    ...['.GIT\\config', 'GIT~1\\config', '.git.\\config', '.git::$INDEX_ALLOCATION\\config', 'claude.MD'],
    ...['~\\.SSH\\config', '~\\AppData\\Roaming\\Gatehouse\\link.json', '~\\appdata\\local\\x'],
    ...['~\\Documents\\WindowsPowerShell\\profile.ps1', `\\\\?\\${HOME}\\.ssh\\config`, '\\\\.\\C:\\out.txt'],
  ])('%s is out of bounds', async (path) => {
    expect((await load(path)).text).toContain('refused: local_path_forbidden');
  });

  test.each(['NUL', 'aux.log', 'sub\\con\\a', 'dot.', 'space ', 'a.txt:stream', 'C:a.txt', 'a*'])(
    '%j is no name for a local file',
    async (path) => {
      expect((await load(path)).text).toContain('not a name that Windows allows');
    },
  );

  test('a key does not go up, by itself or with its folder', async () => {
    const remote_path = join(remoteFolder(server).path, 'key');
    for (const local_path of ['~/.ssh/id_ed25519', `${HOME}\\.ssh.`, `${HOME}\\.ssh\\id_ed25519::$DATA`])
      expect((await call('remote_save', { local_path, remote_path })).isError).toBe(true);
    expect(existsSync(remote_path)).toBe(false);
  });

  // Wine looks such a name up in a folder of the prefix, and not on the network.
  test('a network path is refused unseen, since a look would log in to that computer', async () => {
    expect((await load('\\\\other\\share\\out.txt')).text).toMatch(/local_path_forbidden[^]*network/);
  });
});

describe('a client inside WSL, whose disk the drive W: stands for', () => {
  const args = ['--wsl-root=W:\\', '--wsl-home=/home/ann', '--wsl-drives=/mnt'];
  const folder = 'W:\\home\\ann\\shop';
  let inWsl: Call;
  beforeAll(async () => {
    write('W:\\home\\ann\\.ssh\\id_ed25519', 'key');
    write(`${folder}\\site\\index.html`, 'page');
    symlinkSync('../../.ssh', onDisk(`${folder}\\site\\keys`));
    const rootUris = ['file:///home/ann', 'file:///mnt/d/Shared'];
    inWsl = await computer.connect({ folder, roots: [], rootUris, args });
  });

  test.each([
    ['/home/ann/shop/a.txt', `${folder}\\a.txt`],
    ['~/shop/b.txt', `${folder}\\b.txt`],
    ['sub/c.txt', `${folder}\\sub\\c.txt`],
    ['/mnt/d/Shared/wsl.txt', 'D:\\Shared\\wsl.txt'],
  ])('%s is loaded to %s', async (local_path, path) => {
    expect((await inWsl('remote_load', { remote_path: page, local_path })).text).toContain('status: done');
    expect(read(path)).toBe('page');
  });

  test.each([
    ...['/etc/cron.d/x', '/home/bob/x', '/mnt/c/Work/x', '~/../../mnt/d/x', '../.ssh/x', '~/.bashrc'],
    ...['~/.config/fish/x', '~/.config/Code/x', '/home/ann/.claude.json', 'site/keys/authorized_keys'],
  ])('%s is out of bounds', async (local_path) => {
    const { text } = await inWsl('remote_load', { remote_path: page, local_path });
    expect(text).toContain('refused: local_path_forbidden');
  });

  test('an upload does not follow a Linux link', async () => {
    const remote_path = join(remoteFolder(server).path, 'site');
    const { text } = await inWsl('remote_save', { local_path: '~/shop/site', remote_path });
    expect(text).toContain('keys: a link inside WSL');
    expect(readdirSync(remote_path)).toEqual(['index.html']);
  });

  test('the Linux home as a working folder grants nothing', async () => {
    const atHome = await computer.connect({ folder: 'W:\\home\\ann', args });
    const { text } = await atHome('remote_load', { remote_path: page, local_path: 'x' });
    expect(text).toContain('Allowed folders: none');
  });
});

describe("this computer, with Wine's cmd", () => {
  const here = (tool: string, args: object) => call(tool, { server: 'local', ...args });
  const approved = (tool: string, args: object) => computer.approving(here(tool, args));
  beforeAll(async () => {
    await computer.letIn(THIS_COMPUTER);
    const { rules_id } = (await here('remote_inspect', { command: 'dir' })).headers;
    if (rules_id) await call('session_rules_accept', { rules_id });
  });
  afterAll(() => computer.owner('setLetIn', { serverId: THIS_COMPUTER, on: false }));

  test('a command asks at every level, and runs in the home folder', async () => {
    const { card, headers, body } = await approved('remote_exec', { command: 'cd && exit 3' });
    expect(JSON.stringify(card)).toContain('cannot check commands on Windows');
    expect([headers.exit_code, body.trim()]).toEqual(['3', HOME]);
  });

  test('lines that cmd would drop are refused, and so are files', async () => {
    expect((await approved('remote_exec', { command: 'echo a\necho b' })).text).toContain('one line');
    expect((await here('remote_read', { path: 'f.txt' })).headers.refused).toBe('unavailable');
  });

  test('a command that outlasts its time is not reported as done', async () => {
    const command = 'for /l %i in (1,0,2) do @rem';
    expect((await approved('remote_exec', { command, timeout_s: 1 })).headers.status).toBe('outcome_unknown');
  });

  test('the assistant opens cmd with a folder and variables, types in it and closes it', async () => {
    const opened = await approved('terminal_open', { shell: 'cmd', cwd: 'd:/Shared', env: { WHO: 'Ann' } });
    const { terminal } = opened.headers;
    const send = call('terminal_send', { terminal, text: 'echo hello %WHO%', enter: true });
    const { headers, body } = await computer.approving(send);
    expect(body).toContain('hello Ann');
    expect(headers).toMatchObject({ ended_by: 'command_end', cwd: expect.stringMatching(/^d:\\Shared$/i) });
    expect(headers.exit_code).toBeUndefined();
    expect((await call('terminal_close', { terminal })).headers.note).toBe('It is closed.');
  });
});

test('an SSH config with Windows paths is imported, and its key logs in', async () => {
  const key = onDisk(`${HOME}\\.ssh\\shop_key`);
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  authorise(server, readFileSync(`${key}.pub`, 'utf8'));
  const login = ['HostName localhost', `Port ${server.port}`, `User ${server.user}`];
  write(`${HOME}\\.ssh\\config`, `Include ${HOME}\\.ssh\\hosts\\*.conf\r\n`);
  write(
    `${HOME}\\.ssh\\hosts\\a.conf`,
    ['Host keyed', ...login, `IdentityFile ${HOME}\\.ssh\\shop_key`].join('\r\n'),
  );
  const { id } = await computer.owner('previewImport', { source: 'ssh_config', file: null });
  const { serverIds } = await computer.owner('importServers', { preview: id, names: ['keyed'] });
  expect(await computer.trust(serverIds[0]!)).toMatchObject({ ok: true });
});

test('where there is no WSL, the list of assistants has none of it', async () => {
  const { assistants } = await computer.owner('listAssistants', {});
  expect(assistants.map(({ name }) => name).filter((name) => name.includes('Claude Code'))).toEqual([
    'Claude Code',
  ]);
});

test.each([
  ['claude-code', '.claude.json'],
  ['cursor', '.cursor\\mcp.json'],
  ['vscode', 'AppData\\Roaming\\Code\\User\\mcp.json'],
  ['windsurf', '.codeium\\windsurf\\mcp_config.json'],
  ['codex', '.codex\\config.toml'],
  [
    'claude-desktop',
    'AppData\\Local\\Packages\\Claude_x1\\LocalCache\\Roaming\\Claude\\claude_desktop_config.json',
  ],
] as const)('%s is set up in %s, and that is undone', async (assistant, name) => {
  const file = `${HOME}\\${name}`;
  const before = name.endsWith('.toml') ? 'model = "x"\r\n' : '\uFEFF{\r\n  "theme": "dark"\r\n}\r\n';
  write(file, before);
  const preview = await computer.owner('previewSetUp', { assistant, action: 'add' });
  expect(preview.file).toBe(`~\\${name}`);
  await computer.owner('applySetUp', { assistant, action: 'add', id: preview.id });
  expect(read(file)).toContain('\\\\out\\\\bridge\\\\gatehouse-mcp.mjs"');
  expect(read(file)).not.toMatch(/GATEHOUSE_HOME|[^\r]\n/);
  await computer.owner('undoSetUp', { assistant });
  expect(read(file)).toBe(before);
});
