/**
 * The system calls of one step, acting on the virtual tree. Each throws `Failure` where the real one fails,
 * `Unknown` where that cannot be told, and `PENDING` until the server has answered.
 */
import { posix } from 'node:path';
import { EMPTY, joined, textContent, type Content } from './content.ts';
import { isWithin } from './disk.ts';
import { cannotFollow, Failure, FAILURE, PENDING } from './errors.ts';
import { PathResolver, READ, SEARCH, WRITE } from './path-resolver.ts';
import type { Entry, Location } from './tree.ts';

export type Attributes = Partial<Pick<Entry, 'mode' | 'uid' | 'gid'>> & { mtime?: number | 'now' };

function dropSetId(entry: Entry): void {
  entry.mode &= entry.mode & 0o010 ? ~0o6000 : ~0o4000;
}

export class FileSystem extends PathResolver {
  #existing(at: Location): Entry {
    const { entry } = at;
    if (!entry) throw FAILURE;
    if (entry.type === 'other') throw cannotFollow(at.path, 'it is a device, a socket or a pipe');
    return entry;
  }

  read(at: Location): Content {
    const entry = this.#existing(at);
    if (entry.type !== 'file') throw FAILURE;
    this.require(at, READ);
    this.tree.pipelineReads?.add(entry);
    if (entry === this.tree.outputFile && entry.content.size !== 0)
      throw cannotFollow(at.path, 'the command reads it and writes to it at the same time');
    this.tree.noteRead(entry.content);
    return entry.content;
  }

  /** Whether the content of a file, or all that is in a folder, is still as on the disk at the same path. */
  isUntouched({ path, entry }: Location): boolean {
    if (entry?.type === 'file') return entry.content.file === path;
    return entry?.real?.path === path && !this.tree.edits.some(({ at }) => isWithin(at.path, path));
  }

  /** Throws where the folder of `at` may not be changed, or what is at `at` may not be taken out of it. */
  #mayRebind(at: Location): void {
    const { entry, folder } = at;
    this.require(at.parent, WRITE | SEARCH);
    if (!entry) return;
    this.#existing(at);
    this.refuseMountPoint(at);
    const { uid } = this.account;
    if (folder.mode & 0o1000 && uid !== 0 && uid !== entry.uid && uid !== folder.uid) throw FAILURE;
  }

  #bind(at: Location, entry: Entry | undefined): void {
    this.tree.note(at, entry ? 'added' : 'removed');
    const old = at.entry;
    if (old) old.links--;
    if (entry) entry.links++;
    at.folder.children?.set(at.name, entry);
    at.folder.isRelisted = true;
    this.tree.hasNewLinks ||= entry?.type === 'link';
  }

  #create(at: Location, type: Entry['type'], mode: number, content: Content): void {
    if (at.entry) throw FAILURE;
    this.#mayRebind(at);
    const inherited = at.folder.mode & 0o2000;
    this.#bind(at, {
      type,
      device: at.folder.device,
      mode: type === 'folder' ? mode | inherited : mode,
      uid: this.account.uid,
      gid: inherited ? at.folder.gid : this.account.gid,
      mtime: undefined,
      links: 0,
      content,
      children: type === 'folder' ? new Map<string, Entry | undefined>() : undefined,
    });
  }

  /** The umask is taken off `mode`. */
  makeFolder(at: Location, mode = 0o777): void {
    this.#create(at, 'folder', mode & ~this.account.umask, EMPTY);
  }

  /** Like `mkdir -p`. */
  makeFolders(path: string): Location {
    const found = this.find(path, true);
    if (found?.entry?.type === 'folder') return found;
    if (found || path === '' || path === posix.dirname(path)) throw FAILURE;
    this.makeFolders(posix.dirname(path));
    const at = this.locate(path.replace(/\/+$/, ''), false);
    if (at.entry?.type !== 'folder') this.makeFolder(at);
    return at;
  }

  makeLink(at: Location, target: string | Content): void {
    if (target === '') throw FAILURE;
    this.#create(at, 'link', 0o777, typeof target === 'string' ? textContent(target) : target);
  }

  makeHardLink(at: Location, to: Location): void {
    const entry = this.#existing(to);
    if (at.entry || entry.type === 'folder' || entry.device !== at.folder.device) throw FAILURE;
    if (!this.owns(entry)) throw cannotFollow(to.path, 'it belongs to another account');
    this.#mayRebind(at);
    this.#bind(at, entry);
  }

  /** Writes in place, so that other hard links change too. A new file gets `mode` without the umask. */
  write(at: Location, content: Content, { append = false, mode = 0o666 } = {}): void {
    if (!at.entry) {
      this.#create(at, 'file', mode & ~this.account.umask, content);
      return;
    }
    const entry = this.#existing(at);
    if (entry.type !== 'file') throw FAILURE;
    this.require(at, WRITE);
    if (this.tree.pipelineReads?.has(entry))
      throw cannotFollow(at.path, 'the command reads it and writes to it at the same time');
    if (append) {
      this.append(at, entry, content);
      return;
    }
    this.tree.note(at, 'content');
    this.#setContent(entry, content);
  }

  /** The kernel takes the set-id bits off a file that anyone but root writes to. */
  #setContent(entry: Entry, content: Content): void {
    Object.assign(entry, { content, mtime: undefined });
    if (this.account.uid !== 0) dropSetId(entry);
  }

  /** Writes to a file that is open, and so needs no permission. */
  append(at: Location, entry: Entry, content: Content): void {
    this.tree.note(at, 'content');
    if (content.size !== 0) this.#setContent(entry, joined(entry.content, content));
  }

  /** Takes away a file, a link or an empty folder. */
  remove(at: Location): void {
    const entry = this.#existing(at);
    this.#mayRebind(at);
    if (entry.type === 'folder' && this.tree.names(entry, false).length > 0) throw FAILURE;
    this.#bind(at, undefined);
  }

  /** Like `rm -r`, which goes on after an entry that it cannot remove. */
  removeTree(at: Location): void {
    if (at.entry?.type === 'folder') {
      this.refuseMountPoint(at);
      if (this.account.uid === at.entry.uid && this.account.uid !== 0 && !(at.entry.mode & 0o400))
        throw cannotFollow(at.path, 'it cannot be read, and some versions of rm remove it if it is empty');
      this.each(this.names(at, true), (name) => this.removeTree(this.child(at, name)));
    }
    this.remove(at);
  }

  /** Like the system call `rename`, but also from one disk to another. */
  move(from: Location, to: Location): void {
    const [entry, old] = [this.#existing(from), to.entry];
    if (entry === old) return;
    const isFolder = entry.type === 'folder';
    if (isWithin(to.path, from.path) || (old && isFolder !== (old.type === 'folder'))) throw FAILURE;
    this.#mayRebind(from);
    this.#mayRebind(to);
    if (isFolder && from.folder !== to.folder) this.require(from, WRITE);
    if (old) this.remove(to);
    if (entry.real && from.folder.real) entry.movedFrom ??= posix.join(from.folder.real.path, from.name);
    this.#bind(from, undefined);
    this.#bind(to, entry);
  }

  /** Acts on a link itself. A change of owner takes the set-id bits off a file, as the kernel does. */
  setAttributes(at: Location, { mode, uid, gid, mtime }: Attributes): void {
    const entry = this.#existing(at);
    const isOwnerSet = uid !== undefined || gid !== undefined;
    if (!this.owns(entry)) {
      if (mtime !== 'now' || isOwnerSet || mode !== undefined) throw FAILURE;
      this.require(at, WRITE);
    }
    const isOwnGroup = (id: number) => this.account.uid === 0 || this.account.groups.includes(id);
    if (this.account.uid !== 0 && (uid ?? entry.uid) !== entry.uid) throw FAILURE;
    if (gid !== undefined && gid !== entry.gid && !isOwnGroup(gid)) throw FAILURE;
    this.tree.note(at, mtime === undefined ? 'attributes' : 'content');
    entry.uid = uid ?? entry.uid;
    entry.gid = gid ?? entry.gid;
    if (isOwnerSet && entry.type === 'file') dropSetId(entry);
    if (mode !== undefined && entry.type !== 'link')
      entry.mode = isOwnGroup(entry.gid) ? mode : mode & ~0o2000;
    if (mtime !== undefined)
      Object.assign(entry, { mtime: mtime === 'now' ? undefined : mtime, isDated: true });
  }

  /** Visits `at` and all that is below it, each folder before its entries. It follows no link. */
  walk(at: Location, visit: (at: Location, entry: Entry) => void): void {
    const entry = this.#existing(at);
    this.each([() => visit(at, entry), () => this.#walkBelow(at, visit)], (part) => part());
  }

  #walkBelow(at: Location, visit: (at: Location, entry: Entry) => void): void {
    if (at.entry?.type !== 'folder') return;
    this.each(this.names(at, true), (name) => {
      const child = this.child(at, name);
      this.refuseMountPoint(child);
      this.walk(child, visit);
    });
  }

  /** Goes on after an item that fails, as most programs do, and throws at the end. */
  each<Item>(items: Iterable<Item>, act: (item: Item) => void): void {
    let worst: Error | undefined;
    for (const item of items) {
      try {
        act(item);
      } catch (error) {
        if (error !== PENDING && !(error instanceof Failure)) this.doubt(error);
        if (error === PENDING || !worst || worst instanceof Failure) worst = error as Error;
      }
    }
    if (worst) throw worst;
  }
}
