/** Makes a change to files over SFTP: stages it, keeps the old versions on this computer, and applies it. */
import { join } from 'node:path';
import { messageOf, Refusal } from '../../../../contract/refusal.ts';
import { unlessAborted } from '../../../platform/async/signals.ts';
import { ConnectionLost, type Remote } from '../../../platform/hosts/host.ts';
import { SftpError, type SftpSession, type Stats } from '../../../platform/hosts/ssh/sftp-session.ts';
import type { FileContext } from '../context.ts';
import { kindOf, type FilesUndo, type PathStep } from '../path-state.ts';
import { stoppedAndPutBack, type Applied, type FileChange } from '../server/apply.ts';
import { changedMeanwhile, fileError } from '../server/errors.ts';
import { parentsFirst } from '../server/listing.ts';
import { matches } from '../server/snapshot.ts';
import { foldersAbove } from '../server/steps.ts';
import { keep, readCopy } from './old-versions.ts';
import { stateFrom } from './paths.ts';
import { forEach, hashOf } from './session.ts';
import type { ContentOf } from '../transfer/sources.ts';
import { SftpTransaction } from './transaction.ts';

const CLEAN_UP_MS = 10_000;

const signatureOf = (stats: Stats | undefined) =>
  stats && [stats.mode, stats.uid, stats.gid, stats.size, stats.mtime].join();

/**
 * Copies the old files into `folder`, and confirms that every path is as it was planned. Returns the steps with the
 * hashes that the plan had left empty, as that of a deletion does.
 */
async function keepAndCompare(
  sftp: SftpSession,
  { steps, resolved }: FileChange,
  folder: string | undefined,
  stop: AbortSignal,
): Promise<PathStep[]> {
  const own = new Map(steps.map((step) => [step.path, step]));
  const seen = new Map<string, Stats | undefined>();
  const kept = [...steps];
  await forEach(steps.entries(), async ([index, { path, before, after }]) => {
    stop.throwIfAborted();
    // Below a link that becomes a folder, the server would show the link's target.
    if (foldersAbove(path).some((above) => (own.get(above)?.before.kind ?? 'folder') !== 'folder')) return;
    const stats = await sftp.stat(path);
    const kind = stats ? kindOf(stats.mode) : 'missing';
    if (kind !== before.kind) throw changedMeanwhile(resolved.path);
    let content = kind === 'link' ? await sftp.readLink(path) : '';
    if (stats && before.kind === 'file') {
      if (folder) content = await keep(sftp, path, join(folder, String(index)), stats.mtime, stop);
      else if (before.sha256) content = await hashOf(sftp.read(path, stop));
      kept[index] = { path, after, before: { ...before, sha256: before.sha256 || content } };
    }
    if (!matches(stateFrom(path, stats, content), kept[index]?.before ?? before))
      throw changedMeanwhile(resolved.path);
    if (kind !== 'folder') seen.set(path, stats);
  });
  // The first file may have been copied long ago, and a folder may have become a link to somewhere else.
  const folders = new Set(steps.flatMap(({ path }) => foldersAbove(path)).filter((path) => !own.has(path)));
  await forEach([...seen.keys(), ...folders], async (path) => {
    const now = await sftp.stat(path);
    const isSame = folders.has(path)
      ? now && kindOf(now.mode) === 'folder'
      : signatureOf(now) === signatureOf(seen.get(path));
    if (!isSame) throw changedMeanwhile(resolved.path);
  });
  return kept;
}

/** Returns what hindered it, if anything did. */
async function putBack(sftp: SftpSession, { done }: SftpTransaction, steps: PathStep[], folder?: string) {
  const reversed = [...done.values()].map(({ path, before, after }) => ({
    path,
    before: after,
    after: before,
  }));
  if (!folder && reversed.some(({ after }) => after.kind === 'file')) return 'No old versions were kept.';
  const copies = new Map(steps.map(({ path }, index) => [path, join(folder ?? '', String(index))]));
  const back = new SftpTransaction(
    sftp,
    parentsFirst(reversed, ({ path }) => path),
    (path) => readCopy(copies.get(path) ?? ''),
  );
  try {
    await back.stage();
    await back.commit();
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    await back.removeStages().catch(() => undefined);
  }
}

/** Nothing on the server cleans up, so after a lost connection that takes a new one. */
async function cleanUp({ host }: Remote, transaction: SftpTransaction): Promise<void> {
  const again = async () => {
    const signal = AbortSignal.timeout(CLEAN_UP_MS);
    await unlessAborted(transaction.removeStages(await host.sftp({ signal, reserve: true })), signal);
  };
  await transaction
    .removeStages()
    .catch(again)
    .catch(() => undefined);
}

function lostMidway({ torn }: SftpTransaction, isKept: boolean): Applied {
  const lost = 'The connection was lost.';
  const whole = 'file that is there is whole, either old or new: read it to see which.';
  if (torn.size === 0) return { state: 'unknown', why: `${lost} Each ${whole}` };
  const warning = `${lost} ${[...torn].join(', ')} may be half written`;
  const [owner, assistant] = isKept
    ? ['undo this change, and let it replace the changed files', 'undo with on_conflict "replace"']
    : ['upload it again', 'save it again'];
  return {
    state: 'unknown',
    why: `${warning}: ${assistant}. Each other ${whole}`,
    forOwner: `${warning}: ${owner}.`,
  };
}

/** `record` is called once, just before the files are touched, unless the old versions are not to be kept. */
export async function applyOverSftp(
  { job, remote, server, oldVersions }: FileContext,
  change: FileChange,
  record: (undo: FilesUndo) => void,
): Promise<Applied> {
  const { resolved, source } = change;
  const sftp = await remote.host.sftp(remote.access);
  const count = source.bytes ? job.countBytes(source.bytes) : undefined;
  const contentOf: ContentOf = (path) => {
    const { chunks, mtimeMs } = source.contentOf(path, remote);
    async function* counted() {
      for await (const chunk of chunks) {
        count?.(chunk.length);
        yield chunk;
      }
    }
    return { chunks: counted(), mtimeMs };
  };
  const transaction = new SftpTransaction(sftp, change.steps, contentOf, change.isMove);
  const notWritten = `Nothing was changed. ${resolved.path} could not be written`;
  const noBackup = (error: unknown): never => {
    if (error instanceof Refusal || error instanceof ConnectionLost || job.signal.aborted) throw error;
    const place = error instanceof SftpError ? '' : ' on this computer';
    throw fileError(remote, `Nothing was changed. No backup could be made${place}`, messageOf(error));
  };
  /** The name of the old versions, for as long as nothing needs them. */
  let unneeded: string | undefined;
  try {
    await transaction.stage(job.signal);
    const backup = change.notKept ? undefined : await oldVersions.begin(server.id).catch(noBackup);
    unneeded = backup;
    const folder = backup && oldVersions.pathOf(backup);
    const steps = await keepAndCompare(sftp, change, folder, job.signal).catch(noBackup);
    job.signal.throwIfAborted();
    if (backup) record({ root: resolved.path, backup, steps, onThisComputer: true });
    unneeded = undefined;
    let failure: unknown;
    try {
      await transaction.commit(job.signal);
      return { state: 'applied' };
    } catch (error) {
      if (error instanceof ConnectionLost) return lostMidway(transaction, backup !== undefined);
      failure = error;
    }
    for (const step of steps) {
      const done = transaction.done.get(step.path);
      if (done) transaction.done.set(step.path, { ...done, before: step.before });
    }
    // Its room may be what the old versions need.
    await transaction.removeStages().catch(() => undefined);
    const hindrance = await putBack(sftp, transaction, steps, folder);
    if (hindrance !== undefined) {
      const why = `It ended halfway (${messageOf(failure)}). The old content could not all be put back. ${hindrance}`;
      return { state: 'unknown', why };
    }
    if (failure === job.signal.reason) return stoppedAndPutBack(job);
    unneeded = backup;
    throw fileError(remote, notWritten, messageOf(failure));
  } catch (error) {
    if (error instanceof SftpError) throw fileError(remote, notWritten, error.message);
    if (!(error instanceof ConnectionLost)) throw error;
    throw new Refusal(
      'ssh_failed',
      `The connection was lost during the upload. ${resolved.path} is unchanged; try again.`,
    );
  } finally {
    if (unneeded) await oldVersions.remove(unneeded);
    await cleanUp(remote, transaction);
  }
}
