/**
 * macOS asks the owner about each keychain item by itself, and asks again whenever the app's signature changes.
 * With every secret in one item, that is one question.
 */
import PQueue from 'p-queue';
import { z } from 'zod';
import { KEYCHAIN_PROBE, readUnlocked, SEAL_ITEMS, type Keychain } from '../contract/desktop.ts';
import { messageOf } from '../contract/refusal.ts';

const ITEM = 'all secrets';
const pairs = z.array(z.tuple([z.string(), z.string()]));

function secretsIn(text: string | null): Map<string, string> {
  try {
    return new Map(pairs.parse(JSON.parse(text ?? '[]')));
  } catch {
    // The parser's own message would quote the item.
    throw new Error(
      `The keychain item "${ITEM}" is damaged. Copy what you need from it in Keychain Access, then delete it.`,
    );
  }
}

export function inOneItem(keychain: Keychain): Keychain {
  const queue = new PQueue({ concurrency: 1 });
  let known: Map<string, string> | undefined;
  /** Stands until the next attempt begins, so that the owner is not asked again for each secret. */
  let refusal: Error | undefined;

  async function ask(item: string): Promise<string | null> {
    if (refusal) throw refusal;
    return keychain.getSecret(item).catch((error: unknown) => {
      throw (refusal = new Error(messageOf(error)));
    });
  }

  async function change(account: string, value: string | undefined): Promise<void> {
    // Afresh, since a Gatehouse with another data folder shares the item.
    const all = secretsIn(await readUnlocked({ ...keychain, getSecret: ask }, ITEM));
    if (value === undefined) {
      // An earlier version's item goes first, or an interruption would bring the secret back.
      await keychain.deleteSecret(account);
      all.delete(account);
    } else all.set(account, value);
    await keychain.setSecret(ITEM, JSON.stringify([...all]));
    known = all;
    // The secret is stored, and an item that macOS will not let go is no longer read.
    if (value !== undefined) await keychain.deleteSecret(account).catch(() => undefined);
  }

  async function get(account: string): Promise<string | null> {
    if (account === KEYCHAIN_PROBE) refusal = undefined;
    if (!known?.size) known = secretsIn(await ask(ITEM));
    const value = known.get(account);
    if (value !== undefined) return value;
    // Earlier versions kept an item for each secret. Looking for one that is not there asks nothing.
    const earlier = await ask(account);
    if (earlier !== null) await change(account, earlier);
    return earlier;
  }

  const shared: Keychain = {
    getSecret: (account) => queue.add(() => get(account)),
    setSecret: (account, value) => queue.add(() => change(account, value)),
    deleteSecret: (account) => queue.add(() => change(account, undefined)),
  };
  // A seal changes after each call, which must not rewrite every password.
  const holderOf = (account: string) => (account.startsWith(SEAL_ITEMS) ? keychain : shared);
  return {
    getSecret: (account) => holderOf(account).getSecret(account),
    setSecret: (account, value) => holderOf(account).setSecret(account, value),
    deleteSecret: (account) => holderOf(account).deleteSecret(account),
  };
}
