/** The copies of clients' files, kept in the data folder because they may hold other servers' secrets. */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { z } from 'zod';
import type { ListedId } from '../../../../contract/assistants.ts';
import type { ClientFile } from './client-file.ts';

const COPIES_KEPT = 5;
const COPY_PREFIX = 'before-';

const lastChange = z.object({
  path: z.string(),
  /** The copy's name. Null when the change made the file. */
  copy: z.string().nullable(),
  /** Fingerprints of the file and of Gatehouse's entry, as the change left them. */
  text: z.string(),
  entry: z.string(),
});
export type LastChange = z.infer<typeof lastChange>;

export class Copies {
  readonly #folder: string;
  readonly #record: string;

  constructor(dataFolder: string, assistant: ListedId) {
    this.#folder = join(dataFolder, 'assistants', assistant);
    this.#record = join(this.#folder, 'last-change.json');
  }

  pathOf(copy: string): string {
    return join(this.#folder, copy);
  }

  /** Returns the copy's name. */
  keep({ path, bytes }: ClientFile): string | null {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    if (!bytes) return null;
    const moment = new Date().toISOString().replaceAll(':', '-');
    const name = `${COPY_PREFIX}${moment}-${randomUUID().slice(0, 4)}${extname(path)}`;
    writeFileSync(this.pathOf(name), bytes, { mode: 0o600, flush: true });
    return name;
  }

  /** Null too when the record is damaged or its copy is gone. */
  get last(): LastChange | null {
    try {
      const last = lastChange.parse(JSON.parse(readFileSync(this.#record, 'utf8')));
      return last.copy === null || existsSync(this.pathOf(last.copy)) ? last : null;
    } catch {
      return null;
    }
  }

  record(change: LastChange | null): void {
    if (change) writeFileSync(this.#record, JSON.stringify(change), { mode: 0o600 });
    else rmSync(this.#record, { force: true });
    const others = readdirSync(this.#folder).filter(
      (name) => name.startsWith(COPY_PREFIX) && name !== change?.copy,
    );
    for (const name of others.sort().slice(0, 1 - COPIES_KEPT)) rmSync(this.pathOf(name));
  }
}
