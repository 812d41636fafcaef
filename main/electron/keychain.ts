/** The only module that knows keytar. */
import type { Keychain } from '../contract/desktop.ts';
import { inOneItem } from './one-item-keychain.ts';

const SERVICE = 'Gatehouse';

// Loaded at first use: without libsecret the import fails, and that must read as "no keychain".
const keytar = async () => (await import('keytar')).default;

const items: Keychain = {
  getSecret: async (account) => (await keytar()).getPassword(SERVICE, account),
  setSecret: async (account, value) => (await keytar()).setPassword(SERVICE, account, value),
  async deleteSecret(account) {
    await (await keytar()).deletePassword(SERVICE, account);
  },
};

export const keychain = process.platform === 'darwin' ? inOneItem(items) : items;
