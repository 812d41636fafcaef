import type { Desktop } from '../../../contract/desktop.ts';

/** Windows takes 2,560 bytes in one item, less than an RSA key. A character has up to four. */
const PART_CHARACTERS = 600;
const PART = new RegExp(`[^]{1,${PART_CHARACTERS}}`, 'gu');

const nameOf = (item: string, index: number) => (index === 0 ? item : `${item}/${index + 1}`);
const isFull = (part: string) => Array.from(part).length >= PART_CHARACTERS;

/** A long secret lies in several items. One that is not full is the last. */
export async function readItem(desktop: Desktop, item: string): Promise<string> {
  let value = '';
  for (let index = 0; ; index++) {
    const part = (await desktop.getSecret(nameOf(item, index))) ?? '';
    value += part;
    if (!isFull(part)) return value;
  }
}

/** An empty value removes it. */
export async function writeItem(desktop: Desktop, item: string, value: string): Promise<void> {
  const parts = value.match(PART) ?? [];
  for (const [index, part] of parts.entries()) await desktop.setSecret(nameOf(item, index), part);
  for (let index = parts.length; (await desktop.getSecret(nameOf(item, index))) !== null; index++) {
    await desktop.deleteSecret(nameOf(item, index));
  }
}
