/** The only module that knows keytar. */
import type { Desktop } from '../contract/desktop.ts';

const SERVICE = 'Gatehouse';

// Loaded at first use: without libsecret the import fails, and that must read as "no keychain".
const keytar = async () => (await import('keytar')).default;

export const keychain: Pick<Desktop, 'getSecret' | 'setSecret' | 'deleteSecret'> = {
  getSecret: async (account) => (await keytar()).getPassword(SERVICE, account),
  setSecret: async (account, value) => (await keytar()).setPassword(SERVICE, account, value),
  async deleteSecret(account) {
    await (await keytar()).deletePassword(SERVICE, account);
  },
};
