/** What the engine needs of an SSH client. Nothing outside this folder knows which client that is. */
import type { EventEmitter } from 'node:events';
import type { Duplex, Readable, Writable } from 'node:stream';
import type SftpClient from 'ssh2-sftp-client';
import { Refusal } from '../../../contract/refusal.ts';
import type { HostKeyVerifier } from './host-keys/trust.ts';

/** The streams of one running program, as a child process has them. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Emits `exit` with the code and the signal, `close` with both again, and `error`. */
  events: EventEmitter;
  /** Said of a shell just before `close`: it waits for its next line. */
  markIdle?(): void;
  close(): void;
}

export interface Size {
  cols: number;
  rows: number;
}

export interface PtyChannel extends Channel {
  resize(size: Size): void;
}

export interface FilePair {
  local: string;
  remote: string;
}

export interface SftpChannel extends Pick<Channel, 'events'> {
  /** Works over this channel. Its own `connect` and `end` are not to be called. */
  readonly client: SftpClient;
  /** The client's own channel, for what it lacks or blurs: links, whole modes, and why a request failed. */
  readonly requests: Awaited<ReturnType<SftpClient['connect']>>;
  readonly hasPosixRename: boolean;
  close(): void;
  /** Has many requests in flight, and then closes the channel. */
  download(files: FilePair[], progress: (bytes: number) => void, signal: AbortSignal): Promise<void>;
}

/** A TCP port or a Unix socket, as the server sees it. */
export type Endpoint = { host: string; port: number } | { path: string };

/** One logged-in SSH connection. */
export interface Transport {
  /** Fingerprint of the key that the server showed. */
  readonly hostKey: string;
  /** The owner had to type something, such as a one-time code, and another login would ask again. */
  readonly interactiveLogin: boolean;
  /** A new channel may cost a login of its own, so none is opened ahead. */
  readonly loginPerChannel?: boolean;
  readonly alive: boolean;
  readonly closed: Promise<void>;
  /** Keepalives have gone unanswered, or this computer has slept. */
  readonly unresponsive: boolean;
  /** Drops the connection if it stays wholly silent until the returned function is called. */
  expectAnswer(): () => void;
  /** Pending while so much waits to be sent that more would hold up the other channels. */
  backpressure(): Promise<void> | undefined;

  /** Runs a command in the login shell. After any error but `ExecUnconfirmed`, the command was not sent. */
  exec(command: string): Promise<Channel>;
  /** A cheaper way to a `sh` than `exec`, where there is one. */
  shell?(): Promise<Channel>;
  /** Runs a command, or else the login shell, on a pseudo-terminal. */
  pty(command: string | undefined, terminal: Size & { term: string }): Promise<PtyChannel>;
  /** Throws `NoSftp` where the server has none. */
  sftp(): Promise<SftpChannel>;
  /** A connection that the server makes. Destroying the stream closes it. An error holds the bare cause. */
  forward(to: Endpoint): Promise<Duplex>;
  close(): void;
}

/** A byte stream to a server's SSH port. */
export interface TransportStream {
  stream: Duplex;
  /** Why it may have closed early. */
  closeReason?(): string;
}

export interface LoginQuestion {
  label: string;
  instructions: string;
  visible: boolean;
  /** The owner's own key asks, and not the server. To a touch, only declining is an answer. */
  fromKey?: 'touch' | 'unlock';
}

export interface ConnectOptions {
  /** No credential is sent until it has accepted the host key. */
  verifier: HostKeyVerifier;
  openStream: (signal: AbortSignal) => Promise<TransportStream>;
  /** Asks the owner what the server asks. Null when the owner declines. */
  askOwner: (question: LoginQuestion, signal: AbortSignal) => Promise<string | null>;
  /** The socket of an agent that every session of this login may use. */
  forwardedAgent?: string | undefined;
  signal: AbortSignal;
}

/** Logs in once, with a credential that is loaded already. */
export type Connect = (options: ConnectOptions) => Promise<Transport>;

/** Nobody can say how far the work got. */
export class ConnectionLost extends Error {}

/** The command was sent and the server did not confirm it, so it may have run. */
export class ExecUnconfirmed extends Error {}

/** The server turned the credential down. Trying it again could get this computer banned. */
export class LoginRefused extends Refusal {}

/** It accepted none of the keys, and nothing else was offered. */
export class KeysRefused extends LoginRefused {}

/** The server has no SFTP, or a start-up file's greeting garbles it. */
export class NoSftp extends Refusal {
  constructor() {
    super('ssh_failed', 'The server offers no SFTP.');
  }
}

export class NoTerminal extends Refusal {
  constructor(
    cause = 'The server gives this login no terminal, as with PermitTTY no or a key marked no-pty.',
  ) {
    super('unavailable', cause);
  }
}

export const noAgentForwarding = () =>
  new Refusal('unavailable', 'The server does not allow agent forwarding. Nothing ran.');
