/** The assistants that Gatehouse can set itself up in, and where each keeps its list of MCP servers. */
import { existsSync, globSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { AssistantId } from '../../../../contract/assistants.ts';
import type { Format } from './format.ts';
import { json } from './json.ts';
import { toml } from './toml.ts';
import type { Distribution } from './wsl.ts';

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
  /** Where it runs, if that is inside WSL. */
  wsl?: Distribution;
}

/** A relative path would mean another folder to each program. */
function pathFromVariable({ variables, home }: ClientEnvironment, variable: string): string | undefined {
  const path = variables[variable]?.replace(/^~(?=$|[\\/])/, () => home);
  return path && isAbsolute(path) ? path : undefined;
}

/** Where desktop programs keep their settings. */
export function settingsFolder(environment: ClientEnvironment): string {
  const { home, platform } = environment;
  if (platform === 'darwin') return join(home, 'Library', 'Application Support');
  if (platform === 'win32')
    return pathFromVariable(environment, 'APPDATA') ?? join(home, 'AppData', 'Roaming');
  return pathFromVariable(environment, 'XDG_CONFIG_HOME') ?? join(home, '.config');
}

function claudeCodePaths(environment: ClientEnvironment) {
  const chosen = pathFromVariable(environment, 'CLAUDE_CONFIG_DIR');
  const folder = chosen ?? join(environment.home, '.claude');
  // Claude Code still prefers the file of its early versions, where there is one.
  const early = join(folder, '.config.json');
  return { folder, file: existsSync(early) ? early : join(chosen ?? environment.home, '.claude.json') };
}

function claudeDesktopFolder(environment: ClientEnvironment): string {
  // Installed as an MSIX package, it sees a private folder in place of APPDATA.
  const cwd = pathFromVariable(environment, 'LOCALAPPDATA') ?? join(environment.home, 'AppData', 'Local');
  const [packaged] =
    environment.platform === 'win32' ? globSync('Packages/Claude_*/LocalCache/Roaming/Claude', { cwd }) : [];
  return packaged ? join(cwd, packaged) : join(settingsFolder(environment), 'Claude');
}

export function clientsOf(environment: ClientEnvironment): Record<AssistantId, Client> {
  const at = (...path: string[]) => ({ file: join(...path), folder: dirname(join(...path)) });
  const defaults = { format: json, section: 'mcpServers', typed: true };
  return {
    'claude-code': { ...defaults, name: 'Claude Code', locks: true, ...claudeCodePaths(environment) },
    'claude-desktop': {
      ...defaults,
      name: 'Claude Desktop',
      typed: false,
      ...at(claudeDesktopFolder(environment), 'claude_desktop_config.json'),
    },
    cursor: { ...defaults, name: 'Cursor', typed: false, ...at(environment.home, '.cursor', 'mcp.json') },
    vscode: {
      ...defaults,
      name: 'VS Code',
      section: 'servers',
      ...at(settingsFolder(environment), 'Code', 'User', 'mcp.json'),
    },
    codex: {
      name: 'Codex',
      format: toml,
      section: 'mcp_servers',
      typed: false,
      ...at(pathFromVariable(environment, 'CODEX_HOME') ?? join(environment.home, '.codex'), 'config.toml'),
    },
    windsurf: {
      ...defaults,
      name: 'Windsurf',
      typed: false,
      ...at(environment.home, '.codeium', 'windsurf', 'mcp_config.json'),
    },
  };
}
