import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Desktop } from '../../../../contract/desktop.ts';
import { writePrivateFile } from '../../store/atomic-write.ts';

const FOLDER = 'learned';
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

function encrypt(text: string, key: Buffer): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), body]);
}

/** Undefined if the bytes are damaged, or were written under another key. */
function decrypt(bytes: Buffer, key: Buffer): string | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const body = decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([body, decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

/** The file with what masking has learned about one server. It is encrypted, and its key is in the keychain. */
export class LearnedFile {
  readonly #desktop: Desktop;
  readonly #path: string;
  readonly #item: string;
  #key: Buffer | undefined;

  constructor(dataFolder: string, desktop: Desktop, serverId: string) {
    this.#desktop = desktop;
    this.#path = join(dataFolder, FOLDER, `${encodeURIComponent(serverId)}.enc`);
    this.#item = `${serverId}/learned-key`;
  }

  /** Undefined when there is nothing that could ever be read. Rejects when the keychain cannot be reached. */
  async read(): Promise<string | undefined> {
    if (!existsSync(this.#path)) return undefined;
    const stored = await this.#desktop.getSecret(this.#item);
    if (stored === null) return undefined;
    const key = Buffer.from(stored, 'base64');
    const text = decrypt(await readFile(this.#path), key);
    if (text !== undefined) this.#key = key;
    return text;
  }

  /** Without a keychain it rejects, and writes nothing. */
  async write(text: string): Promise<void> {
    if (!this.#key) {
      const key = randomBytes(32);
      await this.#desktop.setSecret(this.#item, key.toString('base64'));
      this.#key = key;
    }
    await writePrivateFile(this.#path, encrypt(text, this.#key));
  }

  async remove(): Promise<void> {
    const hasKey = this.#key !== undefined || existsSync(this.#path);
    this.#key = undefined;
    await rm(this.#path, { force: true });
    if (hasKey) await this.#desktop.deleteSecret(this.#item);
  }
}
