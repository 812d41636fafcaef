/** What the engine needs from Electron's main process, and what it offers in return. */
import type { LocalFiles } from './link.ts';
import type { Settings } from './settings.ts';
import type { AppState } from './views.ts';
import type { OwnerEvent, OwnerParams } from './window.ts';

export interface Desktop {
  /** The stored settings as they are, or null before the first save. Rejects when they cannot be read. */
  loadSettings(copy?: 'spare'): Promise<unknown>;
  /** Also keeps a spare copy. */
  saveSettings(settings: Settings): Promise<void>;
  /** Keeps settings.json under another name in its folder, where it replaces nothing. */
  keepSettingsAs(name: string, how: 'copy' | 'move'): Promise<void>;
  /** The three keychain calls reject when there is no keychain. */
  getSecret(account: string): Promise<string | null>;
  setSecret(account: string, value: string): Promise<void>;
  deleteSecret(account: string): Promise<void>;
  pickPath(request: OwnerParams<'pickPath'>): Promise<string | null>;
  pickPaths(request: OwnerParams<'pickPaths'>): Promise<string[]>;
  /** A click shows the window, at the card of `job` if there is one. */
  notify(title: string, body: string, job?: string): Promise<void>;
}

export type Keychain = Pick<Desktop, 'getSecret' | 'setSecret' | 'deleteSecret'>;

/** An item that never exists. Each attempt to reach the keychain begins by reading it. */
export const KEYCHAIN_PROBE = 'probe';

/** How the names begin of the items that hold a history's seal. */
export const SEAL_ITEMS = 'history-seal/';

/** A keychain that stays locked may answer that it has nothing. One that takes a write is unlocked. */
export async function readUnlocked(keychain: Keychain, item: string): Promise<string | null> {
  const found = await keychain.getSecret(item);
  if (found !== null) return found;
  await keychain.setSecret(`${item}/probe`, 'probe');
  await keychain.deleteSecret(`${item}/probe`);
  return keychain.getSecret(item);
}

/** The environment variables that move an assistant's settings. */
export const FOLDER_VARIABLES = [
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'XDG_CONFIG_HOME',
  'APPDATA',
  'LOCALAPPDATA',
];

export interface EngineOptions {
  dataFolder: string;
  /** The owner's home, for `~/.ssh/known_hosts` and key files. */
  homeFolder: string;
  connectCommand: string;
  /** How a client starts this installation's bridge. Left out, it is `gatehouse-mcp` on the PATH. */
  bridge?: { command: string; args: string[] };
  /** The values of `FOLDER_VARIABLES`. Left out, every client's settings lie below `homeFolder`. */
  folderVariables?: Partial<Record<string, string>>;
  desktop: Desktop;
  /** Reads these folders for the owner, by the rules of a bridge. */
  localFilesIn: (folders: string[], dataFolder: string) => LocalFiles;
}

export interface Engine {
  /** Carries out one request from the window. Rejects with a message for the owner. */
  request(method: string, params: unknown): Promise<unknown>;
  subscribe(listener: (event: OwnerEvent) => void): () => void;
  state(): AppState;
  /** Turns every switch off. `cause` follows "since" or "when": "the screen was locked". */
  switchOff(cause: string | null): void;
  /** False at first. Closing the window turns every switch off. */
  setWindowOpen(open: boolean): void;
  close(): Promise<void>;
}
