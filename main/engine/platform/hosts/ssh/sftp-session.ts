/** Single SFTP requests, for an account that has no shell. Paths are absolute, and no link is followed unasked. */
import { setMaxListeners } from 'node:events';
import { observed } from '../../async/batches.ts';
import { unlessAborted } from '../../async/signals.ts';
import { ConnectionLost, type SftpChannel, type Transport } from '../../transport/transport.ts';

/** As the protocol has them: the mode includes the entry's type, and the time is in seconds. */
export type Stats = Record<'mode' | 'uid' | 'gid' | 'size' | 'mtime', number>;

export interface Listed extends Stats {
  name: string;
  /** These two come from a line like that of `ls -l`, which the protocol does not prescribe. */
  links: number;
  owner: string;
}

const [NO_SUCH_FILE, DENIED, UNSUPPORTED] = [2, 3, 8];
const CAUSES: Partial<Record<number, string>> = {
  [NO_SUCH_FILE]: 'No such file or directory',
  [DENIED]: 'Permission denied',
  [UNSUPPORTED]: 'the server does not support that',
};

/** The server has answered a request with no. */
export class SftpError extends Error {
  readonly isMissing: boolean;
  readonly isDenied: boolean;

  /** SFTP has no code for a full disk. */
  constructor(path: string, code: number, otherwise = 'the server refused without saying why') {
    super(`${path}: ${CAUSES[code] ?? otherwise}`);
    this.isMissing = code === NO_SUCH_FILE;
    this.isDenied = code === DENIED;
  }
}

const MAYBE_FULL = 'the server could not write it, perhaps because its disk or quota is full';
/** It fits the smallest packet that a server must take. */
const PIECE_BYTES = 31 * 1024;
const PIECES_IN_FLIGHT = 32;
const LOST = 'The connection to the server was lost.';

type Callback<Value> = (error: Error | null | undefined, value: Value) => void;

export class SftpSession {
  readonly connection: Transport;
  readonly #channel: SftpChannel;
  readonly #closed = new AbortController();

  constructor(connection: Transport, channel: SftpChannel) {
    this.connection = connection;
    this.#channel = channel;
    setMaxListeners(0, this.#closed.signal);
    // The library never answers a request that is made on a closed channel.
    const lost = () => this.#closed.abort(new ConnectionLost(LOST));
    channel.events.once('close', lost);
    void connection.closed.then(lost);
  }

  get open(): boolean {
    return !this.#closed.signal.aborted && this.connection.alive;
  }

  /** Whether `replace` works. */
  get canReplace(): boolean {
    return this.#channel.hasPosixRename;
  }

  async #answer<Value>(path: string, request: Promise<Value>, otherwise?: string): Promise<Value> {
    try {
      return await unlessAborted(request, this.#closed.signal);
    } catch (error) {
      const code = error instanceof Error && 'code' in error ? error.code : undefined;
      // Without the server's own answer, nobody knows whether the request was carried out.
      throw typeof code === 'number' ? new SftpError(path, code, otherwise) : new ConnectionLost(LOST);
    }
  }

  #ask<Value = unknown>(
    path: string,
    send: (requests: SftpChannel['requests'], done: Callback<Value>) => void,
    otherwise?: string,
  ): Promise<Value> {
    const request = new Promise<Value>((resolve, reject) =>
      send(this.#channel.requests, (error, value) => (error ? reject(error) : resolve(value))),
    );
    return this.#answer(path, request, otherwise);
  }

  #do(
    path: string,
    send: (requests: SftpChannel['requests'], done: (error?: Error | null) => void) => void,
    otherwise?: string,
  ) {
    return this.#ask(path, (sftp, done) => send(sftp, (error) => done(error, undefined)), otherwise);
  }

  /** Where the account starts. A connection that stays silent meanwhile is dropped. */
  home(): Promise<string> {
    const answered = this.connection.expectAnswer();
    return this.#ask<string>('~', (sftp, done) => sftp.realpath('.', done)).finally(answered);
  }

  /** Undefined if nothing is there. */
  stat(path: string, how: 'lstat' | 'stat' = 'lstat'): Promise<Stats | undefined> {
    return this.#ask<Stats>(path, (sftp, done) => sftp[how](path, done)).catch((error: unknown) => {
      if (error instanceof SftpError && error.isMissing) return undefined;
      throw error;
    });
  }

  readLink(path: string): Promise<string> {
    return this.#ask(path, (sftp, done) => sftp.readlink(path, done));
  }

  async list(folder: string): Promise<Listed[]> {
    const found = await this.#ask<{ filename: string; longname: string; attrs: Stats }[]>(
      folder,
      (sftp, done) => sftp.readdir(folder, done),
    );
    if (found.some(({ filename }) => /^$|[/\0]/.test(filename)))
      throw new SftpError(folder, 0, 'the server lists a name that no file can have');
    return found.map(({ filename: name, longname, attrs: { mode, uid, gid, size, mtime } }) => {
      const [, links, user = uid, group = gid] = /^\S{10,11}\s+(\d+|\?) (\S+)\s+(\S+)/.exec(longname) ?? [];
      return { name, mode, uid, gid, size, mtime, links: Number(links) || 1, owner: `${user}:${group}` };
    });
  }

  #open(path: string, flags: 'r' | 'r+' | 'wx'): Promise<Buffer> {
    const attributes = flags === 'wx' ? { mode: 0o600 } : {};
    const otherwise = flags === 'wx' ? MAYBE_FULL : undefined;
    return this.#ask(path, (sftp, done) => sftp.open(path, flags, attributes, done), otherwise);
  }

  #close(path: string, handle: Buffer) {
    return this.#do(path, (sftp, done) => sftp.close(handle, done), MAYBE_FULL);
  }

  /** To the end of the file, whatever its size was said to be. Opening a pipe would block the whole session. */
  async *read(path: string, signal?: AbortSignal): AsyncGenerator<Buffer, undefined> {
    const handle = await this.#open(path, 'r');
    const pieceAt = async (position: number) => {
      const piece = Buffer.allocUnsafe(PIECE_BYTES);
      const length = await this.#ask<number>(path, (sftp, done) =>
        sftp.read(handle, piece, 0, PIECE_BYTES, position, done),
      );
      return piece.subarray(0, length);
    };
    try {
      let ahead: Promise<Buffer>[] = [];
      for (let [at, width] = [0, 1]; ;) {
        signal?.throwIfAborted();
        while (ahead.length < width) ahead.push(observed(pieceAt(at + ahead.length * PIECE_BYTES)));
        const piece = await ahead.shift();
        if (!piece?.length) return;
        yield piece;
        at += piece.length;
        // What was asked for beyond a short piece would leave a gap.
        if (piece.length < PIECE_BYTES) [ahead, width] = [[], 1];
        else width = Math.min(width * 2, PIECES_IN_FLIGHT);
      }
    } finally {
      void observed(this.#close(path, handle));
    }
  }

  /** `wx` makes a file that only the account can read. `r+` writes over one, and then cuts off the rest. */
  async write(path: string, flags: 'wx' | 'r+', chunks: AsyncIterable<Buffer> | Iterable<Buffer>) {
    const handle = await this.#open(path, flags);
    const sent: Promise<unknown>[] = [];
    let size = 0;
    try {
      for await (const chunk of chunks) {
        for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
          if (sent.length === PIECES_IN_FLIGHT) await sent.shift();
          const length = Math.min(PIECE_BYTES, chunk.length - at);
          const writing = this.#do(
            path,
            (sftp, done) => sftp.write(handle, chunk, at, length, size, done),
            MAYBE_FULL,
          );
          sent.push(observed(writing));
          size += length;
        }
      }
      await Promise.all(sent);
      if (flags === 'r+') await this.#do(path, (sftp, done) => sftp.fsetstat(handle, { size }, done));
    } catch (error) {
      await Promise.allSettled([...sent, this.#close(path, handle)]);
      throw error;
    }
    await this.#close(path, handle);
  }

  async requireWritable(path: string): Promise<void> {
    await this.#close(path, await this.#open(path, 'r+'));
  }

  set(path: string, attributes: Partial<Stats & { atime: number }>) {
    return this.#do(path, (sftp, done) => sftp.setstat(path, attributes, done));
  }

  makeFolder(path: string, mode: number) {
    return this.#do(path, (sftp, done) => sftp.mkdir(path, { mode }, done), MAYBE_FULL);
  }

  makeLink(target: string, path: string) {
    return this.#do(path, (sftp, done) => sftp.symlink(target, path, done));
  }

  /** A folder must be empty. */
  remove(path: string, isFolder: boolean) {
    const otherwise = isFolder ? 'the server did not remove it, perhaps because it is not empty' : undefined;
    return this.#do(path, (sftp, done) => sftp[isFolder ? 'rmdir' : 'unlink'](path, done), otherwise);
  }

  /** It fails if `to` exists. */
  rename(from: string, to: string) {
    const otherwise = 'the server refused, perhaps because the name is taken or lies on another disk';
    return this.#answer(to, this.#channel.client.rename(from, to), otherwise);
  }

  /** Puts a file in the place of another, in one step. */
  replace(from: string, to: string) {
    return this.#answer(to, this.#channel.client.posixRename(from, to));
  }
}
