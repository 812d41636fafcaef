import { posix, win32 } from 'node:path';

export interface BridgeCommand {
  command: string;
  args: string[];
}

export interface Installation {
  platform: NodeJS.Platform;
  /** The folder of the app's built main script. */
  scriptFolder: string;
  executable: string;
  /** The Node that started the app, if one did. */
  node: string | undefined;
}

const thisInstallation = (): Installation => ({
  platform: process.platform,
  scriptFolder: import.meta.dirname,
  executable: process.execPath,
  node: process.env.GATEHOUSE_NODE,
});

/** How a client starts this installation's bridge. */
export function bridgeCommand(installation = thisInstallation()): BridgeCommand {
  const { platform, scriptFolder, executable, node } = installation;
  const path = platform === 'win32' ? win32 : posix;
  // Only the installers put the app in an archive, and they put the bridge beside its executable.
  if (scriptFolder.split(path.sep).includes('app.asar')) {
    const name = platform === 'win32' ? 'gatehouse-mcp.exe' : 'gatehouse-mcp';
    return { command: path.join(path.dirname(executable), name), args: [] };
  }
  // A client that was started from the desktop often lacks the PATH that leads to Node.
  return { command: node ?? 'node', args: [path.join(scriptFolder, '../bridge/gatehouse-mcp.mjs')] };
}

/** Whether a Mac runs the app from its disk image, or from the copy that Gatekeeper makes of a download. */
export const isTemporaryPlace = (executable: string) =>
  /^\/Volumes\/Gatehouse[^/]*\/[^/]+\.app\/|\/AppTranslocation\//.test(executable);

function quote(word: string, platform: NodeJS.Platform): string {
  if (/^[\w/.:=+-]+$/.test(word)) return word;
  // A Windows path cannot hold a double quote, and both cmd and PowerShell read this form.
  return platform === 'win32' ? `"${word}"` : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The line that registers a bridge with Claude Code. */
export function connectCommand(
  bridge: BridgeCommand,
  chosenFolder: string | null,
  platform: NodeJS.Platform,
) {
  // --env takes every word up to the next option, so it comes after the name.
  const env = chosenFolder === null ? [] : ['--env', `GATEHOUSE_HOME=${chosenFolder}`];
  const start = [bridge.command, ...bridge.args];
  const words = ['claude', 'mcp', 'add', '--scope', 'user', 'gatehouse', ...env, '--', ...start];
  return words.map((word) => quote(word, platform)).join(' ');
}
