/** A folder on this computer that is to be uploaded. It is listed and hashed where it is, and only what differs is copied. */
import { createHash } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { withParents } from '../../../../contract/exclude.ts';
import type { BridgeParams, Manifest } from '../../../../contract/link.ts';
import { Refusal, withAdvice } from '../../../../contract/refusal.ts';
import { oneLine } from '../../../../contract/result.ts';
import { GitIgnore } from '../../../../local-files/gitignore.ts';
import { observed } from '../../../platform/async/batches.ts';
import { PlaceholderWatch } from '../../../platform/output/index.ts';
import type { Content } from './archive.ts';
import { requireName, stageFolder, type Examined, type StagingOptions } from './staging.ts';

export type ListedItem = Manifest['entries'][number];

export interface LocalFolder {
  /** Parents first, without the folder itself. */
  items: ListedItem[];
  leftOut: string[];
  /** What .gitignore leaves out, without what is inside it. */
  ignored: string[];
  /** For a name that only the server may have. */
  ignores: (name: string, isFolder: boolean) => boolean;
  /** Of every file, by name. */
  hashes: () => Promise<Map<string, { sha256: string }>>;
  /** Copies the files, unless it has already. */
  copy: (names: string[]) => Promise<Map<string, Content & Examined>>;
  close: () => Promise<unknown>;
}

const HASH_BYTES = 32;

const incomplete = () => new Refusal('file_failed', 'The folder on this computer could not be read whole.');

/** As under a rule like `dist/*`. The upload would count as a success, and the site would stay as it is. */
const isAllIgnored = ({ entries, ignored }: Manifest) =>
  ignored.length > 0 &&
  entries.every(({ kind, name }) => kind === 'folder' || /(^|\/)\.(gitignore|gitkeep|keep)$/.test(name));

/** A bridge of an earlier release can only send the whole folder. */
async function copiedWhole(staging: StagingOptions, gitignore: boolean): Promise<LocalFolder> {
  if (gitignore) {
    throw new Refusal('unavailable', {
      owner:
        'Nothing was uploaded, because the assistant runs an older part of Gatehouse that cannot read .gitignore files. Restart the assistant.',
      assistant:
        'Nothing was uploaded: this bridge is older than the app, and cannot honour gitignore. Ask the user to restart you, or name what to leave out in exclude.',
    });
  }
  const { items, leftOut } = await stageFolder(staging);
  const copies = Promise.resolve(
    new Map(items.filter((item) => item.kind === 'file').map((item) => [item.name, item])),
  );
  return {
    items,
    leftOut,
    ignored: [],
    ignores: () => false,
    hashes: () => copies,
    copy: () => copies,
    close: () => copies,
  };
}

export async function openLocalFolder(staging: StagingOptions, gitignore: boolean): Promise<LocalFolder> {
  const { local, job } = staging;
  const { transfer, manifest } = await local['local/startRead']({
    ...staging.source,
    manifest: { gitignore },
  });
  const close = () => local['local/abort']({ transfer }).catch(() => undefined);
  if (!manifest) return close().then(() => copiedWhole(staging, gitignore));

  for (const { name } of manifest.entries) requireName(name);
  if (isAllIgnored(manifest)) {
    await close();
    throw new Refusal(
      'invalid_arguments',
      withAdvice(
        `Nothing was uploaded, because .gitignore leaves out every file in ${staging.source.path}.`,
        "For a build's output, leave gitignore off and use exclude.",
      ),
    );
  }
  const files = manifest.entries.flatMap((entry, index) =>
    entry.kind === 'file' ? { ...entry, index } : [],
  );
  async function* read(of: NonNullable<BridgeParams<'local/read'>['want']>['of'], some: typeof files) {
    let ahead = local['local/read']({ transfer, want: { of, entries: some.map(({ index }) => index) } });
    for (let { data } = await ahead; data.length > 0; { data } = await ahead) {
      job.signal.throwIfAborted();
      ahead = observed(local['local/read']({ transfer }));
      yield Buffer.from(data.buffer, data.byteOffset, data.length);
    }
  }

  const hashed = new Map<string, { sha256: string }>();
  async function hashes() {
    const all = await buffer(read('hashes', files));
    if (all.length !== files.length * HASH_BYTES) throw incomplete();
    for (const [at, { name }] of files.entries())
      hashed.set(name, { sha256: all.toString('hex', at * HASH_BYTES, (at + 1) * HASH_BYTES) });
    return hashed;
  }

  // The contents lie one after another in a single file, because making thousands is slow on every system.
  const file = join(staging.folder, 'contents');
  writeFileSync(file, '', { mode: 0o600 });
  const copies = new Map<string, Content & Examined>();
  let offset = 0;
  async function copy(names: string[]) {
    const wanted = new Set(names);
    const some = files.filter(({ name }) => wanted.has(name) && !copies.has(name));
    if (some.length === 0) return copies;
    const chunks = read('contents', some);
    let chunk: Buffer = Buffer.alloc(0);
    for (const { name, size } of some) {
      const [hash, watch] = [createHash('sha256'), new PlaceholderWatch()];
      for (let left = size; left > 0;) {
        if (chunk.length === 0) {
          const next = await chunks.next();
          if (next.done) throw incomplete();
          appendFileSync(file, (chunk = next.value));
        }
        const piece = chunk.subarray(0, left);
        hash.update(piece);
        watch.push(piece);
        [chunk, left] = [chunk.subarray(piece.length), left - piece.length];
      }
      const sha256 = hash.digest('hex');
      if (sha256 !== (hashed.get(name)?.sha256 ?? sha256))
        throw new Refusal(
          'file_failed',
          `${oneLine(name)} changed on this computer while it was being read. Nothing was uploaded.`,
        );
      copies.set(name, { file, offset, size, sha256, placeholder: watch.found });
      offset += size;
    }
    // The end is where the reader reports a change of the last file.
    if (chunk.length > 0 || !(await chunks.next()).done) throw incomplete();
    return copies;
  }

  const [rules, ignored] = [new GitIgnore(manifest.ignoreFiles), new Set(manifest.ignored)];
  const ignores = (name: string, isFolder: boolean) =>
    withParents(name).some((one, above) => ignored.has(one) || rules.ignores(one, isFolder || above > 0));
  return {
    items: manifest.entries,
    leftOut: manifest.leftOut,
    ignored: manifest.ignored,
    ignores,
    hashes,
    copy,
    close,
  };
}
