import type { ClientInfo } from '../../../contract/link.ts';
import { oneLine } from '../../../contract/result.ts';

/** The first version of Claude Code whose confirmation flag beats allow rules and every mode. */
const HONOURS_FLAG = '2.1.199';

const KNOWN = new Map([
  ['claude-ai', 'Claude Desktop'],
  ['cursor-vscode', 'Cursor'],
  ['Visual Studio Code', 'VS Code'],
  ['codex-mcp-client', 'Codex'],
]);

/** A client names itself, and nothing proves it. */
export function recognise({ name, version }: ClientInfo): { name: string; honoursFlag: boolean } {
  // "You" is the owner's name in the history.
  if (/^\W*you\W*$/i.test(name)) return { name: 'An assistant', honoursFlag: false };
  if (name !== 'claude-code')
    return { name: KNOWN.get(name) ?? (oneLine(name).slice(0, 60) || 'An assistant'), honoursFlag: false };
  const numbers = /^\d+\.\d+\.\d+/.exec(version)?.[0] ?? '0';
  return {
    name: 'Claude Code',
    honoursFlag: numbers.localeCompare(HONOURS_FLAG, 'en', { numeric: true }) >= 0,
  };
}
