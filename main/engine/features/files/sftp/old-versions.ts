/** Keeps the old versions of a change on this computer, and reads them for an undo. The file N is that of step N. */
import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { hazard } from '../../../../contract/hazards.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import { sizeInWords } from '../../../../contract/words.ts';
import type { SftpSession } from '../../../platform/hosts/ssh/sftp-session.ts';
import { quote } from '../../../platform/shell/quote.ts';
import type { FileContext } from '../context.ts';
import type { ObservedState, PathStep } from '../path-state.ts';
import { octal } from '../server/shell-functions.ts';
import { hashChunks } from '../transfer/hashing.ts';
import { streamToFile, type ContentSource } from '../transfer/sources.ts';
import { snapshotOf, statsAt } from './paths.ts';
import { forEach, hashOf } from './session.ts';

/** The warning for a change whose old versions would not fit. The owner's own has no card, and is refused without a preview. */
export async function roomHazard(context: FileContext, steps: PathStep[], isPreviewed: boolean) {
  const { job, remote, server, oldVersions } = context;
  const paths = steps.flatMap(({ path, before }) => (before.kind === 'file' ? path : []));
  if (paths.length === 0) return undefined;
  const [stats, used] = await Promise.all([statsAt(remote, paths), oldVersions.bytesOf(server.id)]);
  const needed = [...stats.values()].reduce((sum, { size }) => sum + size, 0);
  const room = Math.max(0, server.keptMegabytes * 1_000_000 - used);
  if (needed <= room) return undefined;
  const why = `The old files take ${sizeInWords(needed)}, and the room for them on this computer has ${sizeInWords(room)} left. "Room for kept files" on the Connection tab sets it.`;
  if (job.record.byOwner && !isPreviewed)
    throw new Refusal('limit_exceeded', `Nothing was changed, because it could not be undone. ${why}`);
  return hazard('not_kept', 'files', `What it replaces or deletes is lost for good. ${why}`);
}

/** Copies a file to this computer's disk, and returns its hash. */
export async function keep(sftp: SftpSession, path: string, copy: string, mtime: number, stop: AbortSignal) {
  let sha256 = '';
  async function* hashed() {
    sha256 = yield* hashChunks(sftp.read(path, stop));
  }
  await pipeline(hashed(), createWriteStream(copy, { flags: 'wx', mode: 0o600, flush: true }));
  await utimes(copy, mtime, mtime);
  return sha256;
}

export const readCopy = (copy: string) => ({
  chunks: createReadStream(copy),
  mtimeMs: statSync(copy).mtimeMs,
});

/** A copy that cannot be read counts as missing. */
export async function snapshotOfCopies(copies: string[]) {
  const states = new Map<string, ObservedState>();
  await forEach(copies, (copy) =>
    hashOf(createReadStream(copy)).then(
      (sha256) => states.set(copy, { kind: 'file', sha256, mode: 0o600, owner: null }),
      () => undefined,
    ),
  );
  return snapshotOf(states);
}

/** For an undo. `deliver` serves an account that has been given a shell since. */
export const oldVersionSource = (steps: PathStep[], copies: Map<string, string>): ContentSource => ({
  wholeFolders: false,
  nameOf: (_step, index) => String(index),
  contentOf: (path) => readCopy(copies.get(path) ?? ''),
  async deliver(context) {
    await context.open();
    const commands: string[] = [];
    for (const [index, { path, after }] of steps.entries()) {
      if (after.kind !== 'file') continue;
      const staged = `${context.stage}/${index}`;
      await streamToFile(context, staged, createReadStream(copies.get(path) ?? ''), () => undefined);
      commands.push(
        `has_hash ${quote(staged)} ${after.sha256}`,
        `chmod ${octal(after.mode)} ${quote(staged)}`,
      );
    }
    return commands;
  },
});
