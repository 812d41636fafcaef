/** What the engine needs from Electron's main process, and what it offers in return. */
import type { Settings } from './settings.ts';
import type { OwnerEvent, OwnerParams } from './window.ts';

export interface Desktop {
  /** The stored settings as they are, or null before the first save. Rejects when they cannot be read. */
  loadSettings(): Promise<unknown>;
  saveSettings(settings: Settings): Promise<void>;
  /** Keeps settings.json under another name in its folder, where it replaces nothing. */
  keepSettingsAs(name: string, how: 'copy' | 'move'): Promise<void>;
  /** The three keychain calls reject when there is no keychain. */
  getSecret(account: string): Promise<string | null>;
  setSecret(account: string, value: string): Promise<void>;
  deleteSecret(account: string): Promise<void>;
  pickPath(request: OwnerParams<'pickPath'>): Promise<string | null>;
  notify(title: string, body: string): Promise<void>;
}

export interface EngineOptions {
  dataFolder: string;
  /** The owner's home, for `~/.ssh/known_hosts` and key files. */
  homeFolder: string;
  connectCommand: string;
  desktop: Desktop;
}

export interface Engine {
  /** Carries out one request from the window. Rejects with a message for the owner. */
  request(method: string, params: unknown): Promise<unknown>;
  subscribe(listener: (event: OwnerEvent) => void): () => void;
  /** False at first. Closing the window turns every switch off. */
  setWindowOpen(open: boolean): void;
  close(): Promise<void>;
}
