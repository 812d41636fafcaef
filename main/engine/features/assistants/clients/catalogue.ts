/** The assistants that Gatehouse can set itself up in, and where each keeps its list of MCP servers. */
import { existsSync, globSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { AssistantId } from '../../../../contract/assistants.ts';
import type { Format } from './format.ts';
import { json } from './json.ts';
import { toml } from './toml.ts';

export interface ClientEnvironment {
  home: string;
  variables: Partial<Record<string, string>>;
  platform: NodeJS.Platform;
}

export interface Client {
  name: string;
  file: string;
  /** A folder that exists once the client has run. */
  folder: string;
  format: Format;
  /** The key of its table of servers. */
  section: string;
  /** Whether an entry names its transport. */
  typed: boolean;
  /** Whether it holds the folder `FILE.lock` while it writes the file. */
  locks?: boolean;
}

/** A relative path would mean another folder to each program. */
function named({ variables, home }: ClientEnvironment, variable: string): string | undefined {
  const path = variables[variable]?.replace(/^~(?=$|[\\/])/, () => home);
  return path && isAbsolute(path) ? path : undefined;
}

/** Where desktop programs keep their settings. */
export function settingsFolder(around: ClientEnvironment): string {
  const { home, platform } = around;
  if (platform === 'darwin') return join(home, 'Library', 'Application Support');
  if (platform === 'win32') return named(around, 'APPDATA') ?? join(home, 'AppData', 'Roaming');
  return named(around, 'XDG_CONFIG_HOME') ?? join(home, '.config');
}

function claudeCodePlace(around: ClientEnvironment) {
  const chosen = named(around, 'CLAUDE_CONFIG_DIR');
  const folder = chosen ?? join(around.home, '.claude');
  // Claude Code still prefers the file of its early versions, where there is one.
  const early = join(folder, '.config.json');
  return { folder, file: existsSync(early) ? early : join(chosen ?? around.home, '.claude.json') };
}

function claudeDesktopFolder(around: ClientEnvironment): string {
  // Installed as an MSIX package, it sees a private folder in place of APPDATA.
  const cwd = named(around, 'LOCALAPPDATA') ?? join(around.home, 'AppData', 'Local');
  const [packaged] =
    around.platform === 'win32' ? globSync('Packages/Claude_*/LocalCache/Roaming/Claude', { cwd }) : [];
  return packaged ? join(cwd, packaged) : join(settingsFolder(around), 'Claude');
}

export function clientsOf(around: ClientEnvironment): Record<AssistantId, Client> {
  const at = (...path: string[]) => ({ file: join(...path), folder: dirname(join(...path)) });
  const usual = { format: json, section: 'mcpServers', typed: true };
  return {
    'claude-code': { ...usual, name: 'Claude Code', locks: true, ...claudeCodePlace(around) },
    'claude-desktop': {
      ...usual,
      name: 'Claude Desktop',
      typed: false,
      ...at(claudeDesktopFolder(around), 'claude_desktop_config.json'),
    },
    cursor: { ...usual, name: 'Cursor', typed: false, ...at(around.home, '.cursor', 'mcp.json') },
    vscode: {
      ...usual,
      name: 'VS Code',
      section: 'servers',
      ...at(settingsFolder(around), 'Code', 'User', 'mcp.json'),
    },
    codex: {
      name: 'Codex',
      format: toml,
      section: 'mcp_servers',
      typed: false,
      ...at(named(around, 'CODEX_HOME') ?? join(around.home, '.codex'), 'config.toml'),
    },
  };
}
