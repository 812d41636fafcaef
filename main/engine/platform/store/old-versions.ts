/** Old versions of the files of SFTP-only accounts. On such a server, any folder may be one that the web server serves. */
import { randomBytes } from 'node:crypto';
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { limits } from '../../../contract/limits.ts';

/** A change's folder is named by its time, which a copy of the data folder keeps, and by its server. */
const NAME = /^(\d+)-[0-9a-f]{12}-(.+)$/;

export class OldVersions {
  readonly #root: string;

  constructor(dataFolder: string) {
    this.#root = join(dataFolder, 'old-versions');
  }

  pathOf(name: string): string {
    return join(this.#root, name);
  }

  /** Makes an empty private folder for one change, and returns its name. */
  async begin(serverId: string): Promise<string> {
    const name = `${Date.now()}-${randomBytes(6).toString('hex')}-${encodeURIComponent(serverId)}`;
    await mkdir(this.pathOf(name), { recursive: true, mode: 0o700 });
    return name;
  }

  remove(name: string): Promise<void> {
    return rm(this.pathOf(name), { recursive: true, force: true });
  }

  async #all() {
    const names = await readdir(this.#root).catch(() => []);
    return names.flatMap((name) => {
      const [, time, server] = NAME.exec(name) ?? [];
      return server ? { name, server, time: Number(time) } : [];
    });
  }

  async bytesOf(serverId: string): Promise<number> {
    let bytes = 0;
    for (const { name, server } of await this.#all()) {
      if (server !== encodeURIComponent(serverId)) continue;
      // A change that fails takes its folder away meanwhile.
      const files = await readdir(this.pathOf(name)).catch(() => []);
      const found = await Promise.allSettled(files.map((file) => stat(join(this.pathOf(name), file))));
      for (const one of found) if (one.status === 'fulfilled') bytes += one.value.size;
    }
    return bytes;
  }

  async prune(): Promise<void> {
    const oldest = Date.now() - limits.backupDays * 86_400_000;
    for (const { name, time } of await this.#all()) if (time < oldest) await this.remove(name);
  }
}
