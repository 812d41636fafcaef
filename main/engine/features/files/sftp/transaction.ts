/** Carries out a change's steps over SFTP. They are sorted with parents first. */
import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { SftpError, type SftpSession } from '../../../platform/hosts/ssh/sftp-session.ts';
import { kindOf, type PathState, type PathStep } from '../path-state.ts';
import { foldersAbove } from '../server/steps.ts';
import type { ContentOf } from '../transfer/sources.ts';
import { forEach, hashOf, refusal } from './session.ts';

type Present = Exclude<PathState, { kind: 'missing' }>;

const STAGE = /^\.gatehouse-[0-9a-f]{32}$/;
const STALE_STAGE_SECONDS = 86_400;

const isRewrite = ({ before, after }: PathStep) => before.kind === 'file' && after.kind === 'file';
const damaged = (path: string) => new SftpError(path, 0, 'it arrived damaged');

/** Parents come in an earlier list than their children. */
const byDepth = (steps: PathStep[]) =>
  [...Map.groupBy(steps, ({ path }) => path.split('/').length)]
    .sort(([one], [other]) => one - other)
    .map(([, level]) => level);

async function removeTree(sftp: SftpSession, folder: string): Promise<void> {
  await forEach(await sftp.list(folder), ({ name, mode }) =>
    kindOf(mode) === 'folder'
      ? removeTree(sftp, `${folder}/${name}`)
      : sftp.remove(`${folder}/${name}`, false),
  );
  await sftp.remove(folder, true);
}

/**
 * New content waits in a stage, a private folder in the folder that it goes to. The web server may run as this very
 * account. So the stage has a name that nobody can guess, and a file keeps its own name there: wp-config.php would
 * be run, and never shown.
 */
export class SftpTransaction {
  /** The steps that have taken effect, or the part of each that has. */
  readonly done = new Map<string, PathStep>();
  /** The files that are being written over, and may be neither old nor new. */
  readonly torn = new Set<string>();
  readonly #sftp: SftpSession;
  readonly #steps: PathStep[];
  readonly #contentOf: ContentOf;
  readonly #isMove: boolean;
  readonly #stageName = `.gatehouse-${randomBytes(16).toString('hex')}`;
  readonly #stages = new Set<string>();
  readonly #newFolders: Set<string>;
  /** The files that would lose their hard links or their owner in a rename, or whose folder allows none. */
  readonly #inPlace = new Set<string>();

  constructor(sftp: SftpSession, steps: PathStep[], contentOf: ContentOf, isMove = false) {
    this.#isMove = isMove;
    this.#sftp = sftp;
    this.#steps = steps;
    this.#contentOf = contentOf;
    this.#newFolders = new Set(steps.flatMap(({ path, after }) => (after.kind === 'folder' ? path : [])));
  }

  /** The nearest folder above the path that is there already. */
  #homeOf(path: string): string {
    const folder = posix.dirname(path);
    return this.#newFolders.has(folder) ? this.#homeOf(folder) : folder;
  }

  #staged(path: string): string {
    const home = this.#homeOf(path);
    return posix.join(home, this.#stageName, path.slice(home.length));
  }

  /** Also clears away the stages that a lost connection has left. */
  async #openStage(home: string, steps: PathStep[]): Promise<void> {
    const sftp = this.#sftp;
    const listed = await sftp.list(home).catch(refusal);
    const shared = new Set<string>();
    for (const { name, mode, links, mtime } of listed instanceof SftpError ? [] : listed) {
      if (links > 1 && !this.#isMove) shared.add(posix.join(home, name));
      if (STAGE.test(name) && kindOf(mode) === 'folder' && mtime < Date.now() / 1000 - STALE_STAGE_SECONDS)
        await removeTree(sftp, posix.join(home, name)).catch(refusal);
    }
    const stage = posix.join(home, this.#stageName);
    this.#stages.add(stage);
    const made = await sftp.makeFolder(stage, 0o700).catch(refusal);
    const isClosed = made instanceof SftpError;
    if (isClosed && !(made.isDenied && steps.every(isRewrite))) throw made;
    for (const { path } of steps.filter(isRewrite))
      if (isClosed || shared.has(path) || !sftp.canReplace) this.#inPlace.add(path);
  }

  /** False if it cannot be given its owner. */
  async #setAttributes(path: string, state: Exclude<Present, { kind: 'link' }>): Promise<boolean> {
    const now = await this.#sftp.stat(path);
    const { owner, mode } = state;
    const isOwned = !owner || (now?.uid === owner.uid && now.gid === owner.gid);
    const given = isOwned || !((await this.#sftp.set(path, owner).catch(refusal)) instanceof SftpError);
    // A needless chmod drops the setgid bit for an account outside the folder's group.
    if (!isOwned || ((now?.mode ?? 0) & 0o7777) !== mode) await this.#sftp.set(path, { mode });
    return given;
  }

  async #write(path: string, to: string, flags: 'wx' | 'r+', sha256: string, stop?: AbortSignal) {
    const { chunks, mtimeMs } = this.#contentOf(path);
    async function* untilStopped() {
      for await (const chunk of chunks) {
        stop?.throwIfAborted();
        yield chunk;
      }
    }
    await this.#sftp.write(to, flags, untilStopped());
    if ((await hashOf(this.#sftp.read(to, stop))) !== sha256) throw damaged(path);
    if (mtimeMs === undefined) return;
    const mtime = Math.max(0, Math.floor(mtimeMs / 1000));
    await this.#sftp.set(to, { atime: mtime, mtime }).catch(refusal);
  }

  async #stageEntry(step: PathStep, stop?: AbortSignal): Promise<void> {
    stop?.throwIfAborted();
    const { path, after } = step;
    const staged = this.#staged(path);
    if (after.kind === 'folder') {
      await this.#sftp.makeFolder(staged, (after.mode & 0o777) | 0o700);
      await this.#setAttributes(staged, { ...after, mode: after.mode | 0o700 });
    } else if (after.kind === 'link') {
      await this.#sftp.makeLink(after.target, staged);
      if ((await this.#sftp.readLink(staged)) !== after.target) throw damaged(path);
    } else if (after.kind === 'file' && !this.#inPlace.has(path)) {
      await this.#write(path, staged, 'wx', after.sha256, stop);
      if (!(await this.#setAttributes(staged, after)) && isRewrite(step)) this.#inPlace.add(path);
    }
    if (this.#inPlace.has(path)) await this.#sftp.requireWritable(path);
  }

  /** Uploads all new content and reads it back. It touches none of the change's paths. */
  async stage(stop?: AbortSignal): Promise<void> {
    const made = this.#steps.filter(({ after }) => after.kind !== 'missing');
    await forEach(
      Map.groupBy(made, ({ path }) => this.#homeOf(path)),
      ([home, steps]) => this.#openStage(home, steps),
    );
    const folders = made.filter(({ after }) => after.kind === 'folder');
    for (const some of [...byDepth(folders), made.filter(({ after }) => after.kind !== 'folder')])
      await forEach(some, (step) => this.#stageEntry(step, stop));
  }

  async #replace(step: PathStep): Promise<void> {
    const { path, before, after } = step;
    if (before.kind !== 'file' || after.kind !== 'file') return;
    if (this.#inPlace.has(path)) {
      this.done.set(path, step);
      this.torn.add(path);
      await this.#write(path, path, 'r+', after.sha256);
      this.torn.delete(path);
      if (before.mode !== after.mode) await this.#setAttributes(path, after);
    } else await this.#sftp.replace(this.#staged(path), path);
    this.done.set(path, step);
  }

  /**
   * Replacements come after the new entries, so that no new version of a page names a file that is not there yet.
   * What is in nobody's way is removed last, so that a moved file is always in one of its two places.
   */
  async commit(stop?: AbortSignal): Promise<void> {
    const sftp = this.#sftp;
    const each = (steps: PathStep[], work: (step: PathStep) => Promise<void>) =>
      forEach(steps, async (step) => {
        stop?.throwIfAborted();
        await work(step);
      });
    const remove = async (steps: PathStep[]) => {
      for (const level of byDepth(steps).toReversed()) {
        await each(level, async (step) => {
          await sftp.remove(step.path, step.before.kind === 'folder');
          this.done.set(step.path, { ...step, after: { kind: 'missing' } });
        });
      }
    };
    const others = this.#steps.filter((step) => !isRewrite(step));
    const made = others.filter(({ after }) => after.kind !== 'missing');
    const taken = new Set(made.map(({ path }) => path));
    const isInTheWay = ({ path }: PathStep) => [path, ...foldersAbove(path)].some((one) => taken.has(one));
    const removed = others.filter(({ before }) => before.kind !== 'missing');
    await remove(removed.filter(isInTheWay));
    const outermostOf = (path: string): string =>
      this.#newFolders.has(posix.dirname(path)) ? outermostOf(posix.dirname(path)) : path;
    const within = Map.groupBy(made, ({ path }) => outermostOf(path));
    await each(
      made.filter(({ path }) => within.has(path)),
      async ({ path }) => {
        await sftp.rename(this.#staged(path), path);
        for (const step of within.get(path) ?? []) this.done.set(step.path, step);
      },
    );
    await each(this.#steps.filter(isRewrite), (step) => this.#replace(step));
    for (const { path, after } of made.toReversed())
      if (after.kind === 'folder' && (after.mode & 0o700) !== 0o700) await this.#setAttributes(path, after);
    // Two names of one file cannot both have got their content.
    await forEach(this.#inPlace.size > 1 ? this.#steps : [], async ({ path, after }) => {
      if (after.kind !== 'file' || !this.#inPlace.has(path)) return;
      if ((await hashOf(sftp.read(path))) !== after.sha256)
        throw new SftpError(path, 0, 'it is a hard link to a file that gets other content');
    });
    await remove(removed.filter((step) => !isInTheWay(step)));
  }

  /** `sftp` is a newer session, if this one was lost. */
  async removeStages(sftp = this.#sftp): Promise<void> {
    await forEach(this.#stages, async (stage) => {
      if ((await sftp.remove(stage, true).catch(refusal)) instanceof SftpError)
        await removeTree(sftp, stage).catch(refusal);
      this.#stages.delete(stage);
    });
  }
}
