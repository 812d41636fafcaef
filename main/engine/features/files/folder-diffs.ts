/** A diff for each file that a folder upload replaces. */
import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { oneLine } from '../../../contract/result.ts';
import type { Section } from '../../../contract/views.ts';
import { counted } from '../../../contract/words.ts';
import { section } from '../../core/pipeline/card.ts';
import type { Remote } from '../../platform/hosts/host.ts';
import { query } from '../../platform/shell/capture.ts';
import { quote } from '../../platform/shell/quote.ts';
import type { FileContext } from './context.ts';
import { diffSections } from './diffs.ts';
import type { PathStep } from './path-state.ts';
import { readChunks, type Content } from './transfer/archive.ts';
import type { PlannedItem } from './server/folder-steps.ts';
import type { Inode } from './server/hard-links.ts';
import { inBatches } from './server/shell-functions.ts';
import { sha256 } from './server/snapshot.ts';
import { readEach } from './sftp/contents.ts';

/** The old content has to be fetched, so these keep a large upload from waiting for its card. */
const FILES = 300;
const BYTES = 4 * 1024 * 1024;
const RECORDED_CHARACTERS = 200_000;

/** The smallest first, as many as fit. */
function chosen<File extends { size: number; item: { size: number } }>(files: File[]): Set<File> {
  let bytes = 0;
  const bytesOf = ({ size, item }: File) => size + item.size;
  const sorted = files.toSorted((one, other) => bytesOf(one) - bytesOf(other));
  return new Set(sorted.slice(0, FILES).filter((file) => (bytes += bytesOf(file)) <= BYTES));
}

async function fetchAll(remote: Remote, files: { path: string; size: number }[]) {
  const paths = files.map(({ path }) => path);
  const contents = new Map<string, Buffer>();
  if (remote.facts.sftpOnly) {
    await readEach(remote, paths, BYTES, (path, content) => contents.set(path, content));
    return contents;
  }
  const cats = inBatches('cat', paths.map(quote));
  const { stdout } = await query(remote.host, remote.access, `{ ${cats.join('\n')}\n} | head -c ${BYTES}`);
  let offset = 0;
  for (const { path, size } of files) contents.set(path, stdout.subarray(offset, (offset += size)));
  return contents;
}

export async function folderDiffs(
  context: FileContext,
  root: string,
  steps: PathStep[],
  items: PlannedItem[],
  inodes: Map<string, Inode>,
  copying: Promise<Map<string, Content>>,
): Promise<{ sections: Section[]; recorded: Section[] }> {
  const itemAt = new Map(items.map((item) => [posix.join(root, item.name), item]));
  const differing = steps.flatMap(({ path, before }) => {
    const item = itemAt.get(path);
    if (before.kind !== 'file' || item?.kind !== 'file' || item.sha256 === before.sha256) return [];
    return { path, item, oldHash: before.sha256, size: inodes.get(path)?.size ?? Infinity };
  });
  const fitting = chosen(differing);
  const files = differing.filter((file) => fitting.has(file));
  const [sections, recorded]: [Section[], Section[]] = [[], []];
  if (files.length > 0) {
    const olds = await fetchAll(context.remote, files);
    const copies = await copying;
    let room = RECORDED_CHARACTERS;
    for (const { path, item, oldHash, size } of files) {
      const old = olds.get(path);
      const copy = copies.get(item.name);
      if (!copy || !old || sha256(old) !== oldHash) continue;
      const next = { bytes: Buffer.concat([...readChunks(copy)]), size: item.size };
      const diff = diffSections(context, { bytes: old, size }, next);
      const folded = (part: Section): Section => ({ ...part, label: oneLine(item.name), folded: true });
      sections.push(...diff.sections.map(folded));
      // The assistant can search the history, and nobody has agreed yet that it may see a secret file.
      if (context.judge.secretFiles([path]).length === 0)
        recorded.push(...diff.recorded.filter(({ text }) => (room -= text.length) >= 0).map(folded));
      await setImmediate();
      context.job.signal.throwIfAborted();
    }
  }
  const rest = differing.length - sections.length;
  const words = `The changes in ${counted(rest, 'replaced file')} are too large or too many to show here.`;
  return { sections: [...sections, ...section('Not shown', 'text', rest > 0 ? words : undefined)], recorded };
}
