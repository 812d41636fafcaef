import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test, vi } from 'vitest';
import { assistantId, type AssistantId, type SetUpAction } from '../../main/contract/assistants.ts';
import { clientsOf } from '../../main/engine/features/assistants/clients/catalogue.ts';
import { AssistantSetUp } from '../../main/engine/features/assistants/clients/set-up.ts';
import { PRIVATE_MODE, slashed } from '../support/portable.ts';
import { scratchFolder } from '../support/scratch.ts';

const bridge = { command: '/opt/Gate house/node', args: ['C:\\b "é".mjs'] };
const SECRET = ['other', 'servers', 'token'].join('-');

function computer(id: AssistantId, text?: string | Buffer, data = '.config/Gatehouse') {
  const homeFolder = scratchFolder();
  const dataFolder = join(homeFolder, data);
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('linux');
  const setUp = new AssistantSetUp({ homeFolder, dataFolder, bridge });
  platform.mockRestore();
  const { file } = clientsOf({ home: homeFolder, variables: {}, platform: 'linux' })[id];
  function write(content: string | Buffer) {
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
  }
  if (text !== undefined) write(text);
  const preview = (action: SetUpAction = 'add') => setUp.preview(id, action);
  return {
    homeFolder,
    dataFolder,
    file,
    write,
    preview,
    read: () => fs.readFileSync(file, 'utf8'),
    view: () => setUp.list().assistants.find((each) => each.id === id)!,
    apply: (action: SetUpAction = 'add', shown = preview(action)) => setUp.apply(id, action, shown.id),
    undo: () => setUp.undo(id),
  };
}

/** What `after` has in one piece that `before` lacks, or null if anything else differs. */
function insertedInto(before: string, after: string): string | null {
  let at = 0;
  while (at < before.length && before[at] === after[at]) at += 1;
  return after.endsWith(before.slice(at)) ? after.slice(at, at + after.length - before.length) : null;
}

const OTHER = `"other": {"command":"x",   "env": {"TOKEN": "${SECRET}"}}`;
const JSON_FILES = {
  plain: `{\n  "mcpServers": {\n    ${OTHER}\n  },\n  "n": 1.0\n}\n`,
  'tabs, CRLF and a BOM': `\uFEFF{\r\n\t"mcpServers": {\r\n\t\t${OTHER}\r\n\t}\r\n}`,
  'comments and trailing commas': `// mine\n{\n    "mcpServers": { // ${SECRET}\n        // first\n        ${OTHER},\n    },\n}\n`,
  'one line': `{"mcpServers":{${OTHER}},"big":12345678901234567890}`,
  'an empty table': `{\n  "a": "\\u00e9",\n  "mcpServers": {}\n}\n`,
  'only a comment in the table': `{\n  "mcpServers": {\n    // ${OTHER}\n  }\n}\n`,
  'the table twice': `{\n  "mcpServers": {},\n  "mcpServers": {\n    ${OTHER}\n  }\n}\n`,
};
const TOML_FILES = {
  plain: `model = "o3" # mine\n\n[mcp_servers.other]\ncommand = "x"\nenv = { TOKEN = "${SECRET}" }\n`,
  'CRLF, a BOM and no last line end': `\uFEFFmodel = "o3"\r\n[projects."/a"]\r\nbig = 9007199254740993`,
  'a header inside a string': `notes = """\n[mcp_servers.gatehouse]\ncommand = "x"\n"""\nlist = [\n  ["a"],\n]\n`,
  'dotted keys': `[mcp_servers]\nother.command = "${SECRET}"\n`,
};

describe('setting up', () => {
  test.each([
    ['claude-code', '.claude.json', { mcpServers: { gatehouse: { type: 'stdio', ...bridge } } }],
    ['claude-desktop', '.config/Claude/claude_desktop_config.json', { mcpServers: { gatehouse: bridge } }],
    ['cursor', '.cursor/mcp.json', { mcpServers: { gatehouse: bridge } }],
    ['vscode', '.config/Code/User/mcp.json', { servers: { gatehouse: { type: 'stdio', ...bridge } } }],
    ['codex', '.codex/config.toml', { mcp_servers: { gatehouse: bridge } }],
    ['windsurf', '.codeium/windsurf/mcp_config.json', { mcpServers: { gatehouse: bridge } }],
  ] as const)('%s gets a private ~/%s with the entry and nothing else', async (id, path, content) => {
    const it = computer(id);
    expect(it.view()).toMatchObject({ state: 'not_found', file: join('~', path), canUndo: false });
    expect(it.preview().isNewFile).toBe(true);
    expect(fs.readdirSync(it.homeFolder)).toEqual([]);
    await it.apply();
    expect((id === 'codex' ? parseToml : JSON.parse)(it.read())).toEqual(content);
    expect(fs.statSync(it.file).mode & 0o777).toBe(PRIVATE_MODE);
    expect(it.view()).toMatchObject({ state: 'set_up', canUndo: true });
    await it.undo();
    expect(fs.existsSync(it.file)).toBe(false);
  });

  test.each([
    ...Object.entries(JSON_FILES).map(([name, text]) => ['cursor', name, text] as const),
    ...Object.entries(TOML_FILES).map(([name, text]) => ['codex', name, text] as const),
    [
      'windsurf',
      'a byte order mark, CRLF and comments',
      `\uFEFF{\r\n  // mine\r\n  "mcpServers": {\r\n    "far": { "serverUrl": "https://example.com/${SECRET}" } /* kept */\r\n  }\r\n}\r\n`,
    ] as const,
  ])(
    '%s with %s gains just what was shown, and removal gives the same bytes back',
    async (id, _name, text) => {
      const it = computer(id, text);
      const shown = it.preview();
      const { copy } = await it.apply('add', shown);
      const added = insertedInto(text, it.read())!;
      const signs = (words: string) => [...words.replace(/\s/g, '')].sort().join('');
      expect(signs(added)).toBe(signs(shown.diff.replace(/^\+/gm, '')));
      expect(shown.diff).not.toContain(SECRET);
      if (text.includes('\r\n')) expect(it.read()).not.toMatch(/[^\r]\n/);
      expect(fs.readFileSync(copy!.replace('~', it.homeFolder), 'utf8')).toBe(text);
      expect(it.view().state).toBe('set_up');
      expect(it.preview('remove').diff).not.toContain(SECRET);
      await it.apply('remove');
      expect(it.read()).toBe(text);
    },
  );

  test("the entry takes the file's own indentation", async () => {
    const it = computer('cursor', '{\n\t"a": 1\n}');
    await it.apply();
    expect(it.read()).toMatch(/^\{\n\t"mcpServers": \{\n\t\t"gatehouse": \{\n\t\t\t"command"/);
  });

  test.each(['', '\n', '// nothing yet', '{}', '{"mcpServers": null}'])(
    '%j counts as no servers',
    async (text) => {
      const it = computer('cursor', text);
      await it.apply();
      expect(parseJsonc(it.read())).toEqual({ mcpServers: { gatehouse: bridge } });
    },
  );

  test('any JSON keeps its meaning and its bytes', async () => {
    const it = computer('cursor', '');
    const table = fc.dictionary(fc.string({ minLength: 1, maxLength: 5 }), fc.jsonValue({ maxDepth: 2 }));
    const indent = fc.constantFrom('', '  ', '    ', '\t');
    await fc.assert(
      fc.asyncProperty(table, table, indent, async (rest, mcpServers, step) => {
        const text = JSON.stringify({ ...rest, mcpServers }, null, step);
        it.write(text);
        await it.apply();
        const { mcpServers: servers, ...others } = JSON.parse(text);
        expect(JSON.parse(it.read())).toEqual({ ...others, mcpServers: { ...servers, gatehouse: bridge } });
        await it.apply('remove');
        expect(it.read()).toBe(text);
      }),
      { seed: 1, numRuns: 40 },
    );
    expect(fs.readdirSync(join(it.dataFolder, 'assistants/cursor'))).toHaveLength(6);
  });

  test.each([
    [
      'cursor',
      `{"mcpServers": {"gatehouse": {\n  "command": "old", // keep\n  "limit": 5,\n  "env": {"K": "${SECRET}"}}}}`,
    ],
    ['codex', `[mcp_servers.gatehouse]\ncommand = "o#d" # keep\nlimit = 5\nenv = { K = "${SECRET}" }\n[z]\n`],
    [
      'codex',
      `[mcp_servers."gatehouse"] # keep\nlimit = 5\nargs = [\n "a",\n]\n[mcp_servers.gatehouse.env]\nK = '${SECRET}'`,
    ],
    [
      'codex',
      `[mcp_servers]\ngatehouse = { command = "old", limit = 5, env = { K = "${SECRET}" } } # keep\n`,
    ],
    ['codex', `mcp_servers.gatehouse.limit = 5 # keep\nmcp_servers.gatehouse.env.K = "${SECRET}"\n[z]\n`],
  ] as const)("%s: an older entry is updated, and keeps the owner's own keys (%#)", async (id, text) => {
    const it = computer(id, text, 'elsewhere');
    expect(it.view().state).toBe('differs');
    expect(it.preview().diff).not.toContain(SECRET);
    expect(it.preview('remove').diff).not.toContain(SECRET);
    await it.apply();
    const servers = id === 'codex' ? parseToml(it.read()).mcp_servers : parseJsonc(it.read()).mcpServers;
    expect(servers).toEqual({
      gatehouse: { ...bridge, limit: 5, env: { K: SECRET, GATEHOUSE_HOME: it.dataFolder } },
    });
    expect(it.read()).toContain('keep');
  });

  test('a symbolic link stays one, and its target keeps its mode, its owner and its other name', async () => {
    const it = computer('claude-code');
    const target = join(it.homeFolder, 'dotfile');
    fs.symlinkSync('dotfile', it.file);
    expect(it.preview()).toMatchObject({ file: join('~', 'dotfile'), isNewFile: true });
    await it.apply();
    fs.chmodSync(target, 0o664);
    const { uid, mode } = fs.statSync(target);
    await it.apply('remove');
    expect(fs.readlinkSync(it.file)).toBe('dotfile');
    expect(fs.statSync(target)).toMatchObject({ uid, mode });
    fs.linkSync(target, `${target}-too`);
    await it.apply();
    expect(fs.readFileSync(`${target}-too`, 'utf8')).toContain('gatehouse');
  });

  test('the variables that move settings are followed, unless they are empty or relative', () => {
    const files = (variables: Record<string, string>, platform: NodeJS.Platform = 'linux') =>
      assistantId.options.map((id) => slashed(clientsOf({ home: '/h', variables, platform })[id].file));
    expect(files({ CLAUDE_CONFIG_DIR: '/c', XDG_CONFIG_HOME: '/x', CODEX_HOME: '~/o' })).toEqual([
      '/c/.claude.json',
      '/x/Claude/claude_desktop_config.json',
      '/h/.cursor/mcp.json',
      '/x/Code/User/mcp.json',
      '/h/o/config.toml',
      '/h/.codeium/windsurf/mcp_config.json',
    ]);
    expect(files({ CLAUDE_CONFIG_DIR: '', XDG_CONFIG_HOME: 'x' })).toEqual(files({}));
    expect(files({}, 'darwin')).toContain('/h/Library/Application Support/Code/User/mcp.json');
    const local = scratchFolder();
    const packaged = join(local, 'Packages/Claude_abc/LocalCache/Roaming/Claude');
    fs.mkdirSync(packaged, { recursive: true });
    expect(files({ LOCALAPPDATA: local }, 'win32')).toContain(
      slashed(join(packaged, 'claude_desktop_config.json')),
    );
  });
});

describe('a file that changes meanwhile', () => {
  const claude = (starts: number, servers = {}) =>
    JSON.stringify({ starts, mcpServers: { other: { command: 'x' }, ...servers } }, null, 2);

  test('keeps what Claude Code wrote after the preview, and waits for its lock', async () => {
    const it = computer('claude-code', claude(1));
    fs.mkdirSync(`${it.file}.lock`);
    const applying = it.apply();
    it.write(claude(2));
    fs.rmdirSync(`${it.file}.lock`);
    await applying;
    expect(JSON.parse(it.read())).toMatchObject({ starts: 2, mcpServers: { gatehouse: bridge } });
    expect(fs.existsSync(`${it.file}.lock`)).toBe(false);
  });

  test('is refused when the change would no longer be the one shown', async () => {
    const it = computer('claude-code', claude(1));
    const shown = it.preview();
    const theirs = claude(1, { gatehouse: { command: 'mine' } });
    it.write(theirs);
    await expect(it.apply('add', shown)).rejects.toThrow('has changed since the preview');
    expect(it.read()).toBe(theirs);
  });

  test.each([
    ['cursor', '{\n  "n": 1\n}\n'],
    ['cursor', JSON_FILES['comments and trailing commas'].replace('// mine', '// 1')],
    ['cursor', '{"n": 1, "mcpServers": {"gatehouse": {"command": "old"}}}'],
    ['codex', 'n = 1\n'],
    ['codex', 'n = 1\n[mcp_servers.gatehouse]\ncommand = "old"\n'],
  ] as const)('%s: undoing keeps a later edit (%#)', async (id, text) => {
    const it = computer(id, text);
    await it.apply();
    it.write(it.read().replace('1', '2'));
    await it.undo();
    expect(it.read()).toBe(text.replace('1', '2'));
    await expect(it.undo()).rejects.toThrow('nothing to undo');
  });

  test('undoing finds the entry after the client has reordered the file', async () => {
    const it = computer('claude-code', claude(1));
    await it.apply();
    it.write(claude(2, { gatehouse: { ...bridge, type: 'stdio' } }));
    await it.undo();
    expect(it.read()).toBe(claude(2));
  });

  test('undoing is refused once the entry itself was edited', async () => {
    const it = computer('codex', '');
    await it.apply();
    const edited = `${it.read()}tool_timeout_sec = 600\n`;
    it.write(edited);
    expect(it.view()).toMatchObject({ state: 'set_up', canUndo: false });
    await expect(it.undo()).rejects.toThrow('was edited since');
    expect(it.read()).toBe(edited);
  });
});

test.each([
  ['cursor', `{\n"a": "${SECRET}"\n"b": 1}`, 'not valid JSON at line 3'],
  ['cursor', '[]', 'does not hold a JSON object'],
  ['cursor', '{"mcpServers": []}', 'not a table of servers'],
  ['cursor', Buffer.from('\uFEFF{}', 'utf16le'), 'not saved as UTF-8'],
  ['cursor', '{"mcpServers": {"gatehouse": {"url": "http://localhost"}}}', 'connects to an address'],
  ['windsurf', '{"mcpServers": {"gatehouse": {"serverUrl": "http://localhost"}}}', 'connects to an address'],
  ['codex', `a = 1\nb = "${SECRET}`, 'not valid TOML at line 2'],
  ['codex', `mcp_servers = { other = { command = "${SECRET}" } }`, 'in one pair of braces'],
] as const)(
  '%s: a file that cannot be changed is named with the cause and no content (%#)',
  (id, text, cause) => {
    const it = computer(id, text);
    expect(it.preview).toThrow(new RegExp(`^~\\S+ was not changed: (?!.*${SECRET}).*${cause}`));
    expect(JSON.stringify(it.view())).not.toContain(SECRET);
  },
);

test('a read-only file is left alone', () => {
  const it = computer('cursor', '{}');
  fs.chmodSync(it.file, 0o444);
  expect(it.preview).toThrow('it is read-only');
});
