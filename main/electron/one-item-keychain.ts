/**
 * macOS asks the owner about each keychain item by itself, and asks again whenever the app's signature changes.
 * With every secret in one item, that is one question.
 */
import PQueue from 'p-queue';
import { z } from 'zod';
import { KEYCHAIN_PROBE, type Keychain } from '../contract/desktop.ts';
import { messageOf } from '../contract/refusal.ts';

const ITEM = 'all secrets';
const pairs = z.array(z.tuple([z.string(), z.string()]));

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

  async function read(): Promise<Map<string, string>> {
    const text = (await ask(ITEM)) ?? '[]';
    try {
      return new Map(pairs.parse(JSON.parse(text)));
    } catch {
      // The parser's own message would quote the item.
      throw new Error(`The keychain item "${ITEM}" is damaged.`);
    }
  }

  async function change(account: string, value: string | undefined): Promise<void> {
    // Afresh, since a Gatehouse with another data folder shares the item.
    const all = await read();
    if (value === undefined) all.delete(account);
    else all.set(account, value);
    await keychain.setSecret(ITEM, JSON.stringify([...all]));
    known = all;
    await keychain.deleteSecret(account);
  }

  async function get(account: string): Promise<string | null> {
    if (account === KEYCHAIN_PROBE) refusal = undefined;
    const value = (known ??= await read()).get(account);
    if (value !== undefined) return value;
    // Earlier versions kept an item for each secret. Looking for one that is not there asks nothing.
    const earlier = await ask(account);
    if (earlier !== null) await change(account, earlier);
    return earlier;
  }

  return {
    getSecret: (account) => queue.add(() => get(account)),
    setSecret: (account, value) => queue.add(() => change(account, value)),
    deleteSecret: (account) => queue.add(() => change(account, undefined)),
  };
}
