/** What the rest of the engine knows of a machine: it runs POSIX shell scripts, and may move files faster. */
import type { Duplex } from 'node:stream';
import { Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Endpoint, FilePair } from '../transport/transport.ts';
import type { Pty, PtyRequest } from './pty.ts';
import type { SftpSession } from './ssh/sftp-session.ts';

export { ConnectionLost, LoginRefused } from '../transport/transport.ts';

export interface Script {
  /** Gatehouse's own shell text. Data goes in through `quote` and `printBytes` only. */
  text: string;
  /** Run in the shell itself rather than a subshell: variables and traps last, and `gh_note` is reported. */
  inPlace?: boolean;
  /**
   * Streamed to the script, which is then the shell's last. Without it, standard input is at its end. A
   * chunk's memory is free again when the next is asked for.
   */
  input?: AsyncIterable<Uint8Array>;
  /** Its output is a protocol's, of which no byte may wait for the next. Its exit may then pass for a lost link. */
  unbuffered?: boolean;
  /** While a returned promise is pending, the server is held back. */
  stdout?: (chunk: Buffer) => unknown;
  stderr?: (chunk: Buffer) => void;
  began?: (shellPid: number) => void;
  /** Aborting closes the shell. It does not end the script's processes. */
  signal?: AbortSignal;
}

/** The code is null when the shell itself was ended by a signal. */
export interface Exit {
  code: number | null;
  signal: string | null;
  note: string;
}

export interface Shell {
  run(script: Script): Promise<Exit>;
  /** Ends the use of the shell. One that holds no state and no privilege may serve again. */
  release(): void;
}

export interface Access {
  sudo?: boolean;
  /** With `sudo`, the account to act as in place of root. */
  user?: string | undefined;
  /** With `sudo`: where it would want a password, fail as `sudo_failed`. Nobody is asked, and no attempt counts. */
  passwordless?: boolean;
  /** Draws on connections that ordinary work cannot use up: for a second channel, and for ending jobs. */
  reserve?: boolean;
  signal: AbortSignal;
  /** Once it aborts no new work starts, while work that has its shell goes on and can draw on the reserve. */
  voided?: AbortSignal;
  /** Told while the owner is being asked for a password. */
  awaitingOwner?: (waiting: boolean) => void;
}

/** `lacks` follows "so". */
export const onlySftp = (lacks = 'nothing can be run on it') =>
  new Refusal(
    'unavailable',
    withAdvice(
      `The server allows this account only to transfer files (SFTP), so ${lacks}.`,
      'Use remote_read, remote_edit, remote_save, remote_load and remote_undo, without sudo, owner, check or guard_s.',
    ),
  );

export const noPosixShell = (facts?: Facts) =>
  facts?.sftpOnly
    ? onlySftp()
    : new Refusal(
        'unavailable',
        withAdvice(
          'This server has no POSIX shell.',
          'Only remote_exec works on it, without cwd, env, sudo, detach, retry or guard_s; files and inspections do not, and terminals only on This computer.',
        ),
      );

export const noAgentHere = () =>
  new Refusal('invalid_arguments', 'forward_agent is for servers, not for this computer.');

/** A command for the login shell itself, whatever that is. */
export interface PlainCommand {
  text: string;
  stdin: string | undefined;
  stdout: (chunk: Buffer) => void;
  stderr: (chunk: Buffer) => void;
  signal: AbortSignal;
  /** As in `Access`. */
  voided: AbortSignal | undefined;
}

export interface Facts {
  /** Without a POSIX shell only `runPlain` and `openPty` work, and the other facts say nothing. */
  posix: boolean;
  /** The account runs nothing at all, and has only `sftp` and `copy`. Its `home` is known. */
  sftpOnly?: true;
  hostName: string;
  /** Empty where the system has none. */
  machineId: string;
  uid: number;
  /** The account's groups in the server's database. Unknown for root, to whom they make no difference. */
  groups?: { account: string; ids: string };
  home: string;
  system: string;
  /** Which of the programs in `PROBED` exist, and `dd` if it can read whole blocks from a pipe. */
  programs: ReadonlySet<string>;
  statStyle: 'gnu' | 'bsd';
  /** Fingerprint of the key that the host showed. */
  hostKey: string;
}

export interface Host {
  readonly connected: boolean;
  /** Connects if need be. */
  facts(signal: AbortSignal): Promise<Facts>;
  shell(access: Access): Promise<Shell>;
  /** Up to so many more shells of the login account, for work that has begun. It never logs in or queues for them. */
  spareShells(most: number): Promise<Shell[]>;
  runPlain(command: PlainCommand): Promise<Exit>;
  openPty(request: PtyRequest, signal: AbortSignal): Promise<Pty>;
  /** A connection that the machine makes as the login account. An error that is no refusal holds the bare cause. */
  forward(to: Endpoint, signal: AbortSignal): Promise<Duplex>;
  /** The session that all work on this account shares. */
  sftp(access: Access): Promise<SftpSession>;
  /** Has many requests in flight. False, with nothing copied, where the host cannot. */
  download(files: FilePair[], progress: (bytes: number) => void, signal: AbortSignal): Promise<boolean>;
  /** The same machine by a new login, which the caller closes. */
  withNewLogin(): Host & { close(): void };
  /** The same, with the owner's SSH agent forwarded until it is closed or the signal aborts. */
  withAgent(signal: AbortSignal): Promise<Host & { close(): void }>;
}

/** A server, as one account reaches it. */
export interface Remote {
  host: Host;
  facts: Facts;
  access: Access & { sudo: boolean };
}

/** Getting a shell can take minutes: a login, a queue, the owner's sudo password. Access may end meanwhile. */
export async function whileAllowed<Opened extends Shell>(
  access: Access,
  open: (access: Access) => Promise<Opened>,
): Promise<Opened> {
  const signal =
    access.voided && !access.reserve ? AbortSignal.any([access.signal, access.voided]) : access.signal;
  signal.throwIfAborted();
  const shell = await open({ ...access, signal });
  if (signal.aborted) shell.release();
  signal.throwIfAborted();
  return shell;
}

/** This computer, under Windows. A Windows server is only known to have no POSIX shell. */
export const isLocalWindows = ({ posix, system }: Facts) => !posix && system.startsWith('Windows');

/** `~` and relative paths start at the home of the account that logs in, also under sudo. */
export function absolutePath(path: string, facts: Facts): string {
  const rooted = path.startsWith('/') ? path : `${facts.home}/${path.replace(/^~(\/|$)/, '')}`;
  // `..` is left to the server, where it may follow a link.
  const parts = rooted.split('/').filter((part) => part !== '' && part !== '.');
  return `/${parts.join('/')}`;
}
