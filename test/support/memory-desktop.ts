import type { Desktop } from '../../main/contract/desktop.ts';

/** Electron's main process for tests of the engine alone. The window tests use the real one. */
export function memoryDesktop(
  stored: { settings: unknown; keychain: Record<string, string> } = { settings: null, keychain: {} },
) {
  const notices: string[] = [];
  const keptSettings: Record<string, unknown> = {};
  const desktop: Desktop = {
    loadSettings: async () => stored.settings,
    saveSettings: async (settings) => void (stored.settings = structuredClone(settings)),
    async keepSettingsAs(name, how) {
      keptSettings[name] = stored.settings;
      if (how === 'move') stored.settings = null;
    },
    getSecret: async (account) => stored.keychain[account] ?? null,
    setSecret: async (account, value) => void (stored.keychain[account] = value),
    deleteSecret: async (account) => void Reflect.deleteProperty(stored.keychain, account),
    pickPath: async () => null,
    pickPaths: async () => [],
    notify: async (title, body) => void notices.push(`${title}: ${body}`),
  };
  /** The keychain without the history's seal. */
  const credentials = () =>
    Object.entries(stored.keychain).flatMap(([item, value]) =>
      item.startsWith('history-seal/') ? [] : value,
    );
  return { ...desktop, stored, credentials, notices, keptSettings };
}
