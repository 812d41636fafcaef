import type { Duplex } from 'node:stream';
import type { Client, ClientChannel } from 'ssh2';
import { windowAdjust } from 'ssh2/lib/Channel.js';
import { joinStreams } from '../join-streams.ts';
import {
  ExecUnconfirmed,
  noAgentForwarding,
  NoTerminal,
  type Channel,
  type Endpoint,
  type PtyChannel,
  type SftpChannel,
  type Size,
  type Transport,
} from '../transport.ts';
import { openSftp } from './sftp.ts';

export const KEEPALIVE_MS = 4000;
export const MISSED_KEEPALIVES = 10;
/** A live link answers a keepalive well within this. */
const SILENCE_MS = 8000;
const BACKLOG_BYTES = 1024 * 1024;
const WINDOW_STEP = 128 * 1024;
/** Until the server has opened a channel, the command has not been sent. */
const NOT_SENT = /Channel open failure|No response from server/;
const ADMINISTRATIVELY_PROHIBITED = 1;

const channelOf = (channel: ClientChannel): Channel => ({
  stdin: channel,
  stdout: channel,
  stderr: channel.stderr,
  events: channel,
  close: () => channel.close(),
});

export class Ssh2Transport implements Transport {
  readonly hostKey: string;
  readonly interactiveLogin: boolean;
  readonly closed: Promise<void>;
  alive = true;
  readonly #client: Client;
  readonly #socket: Duplex;
  #receivedAt = Date.now();
  #chunks = 0;
  #draining: Promise<void> | undefined;

  constructor(client: Client, socket: Duplex, hostKey: string, interactiveLogin: boolean) {
    this.hostKey = hostKey;
    this.interactiveLogin = interactiveLogin;
    this.#client = client;
    this.#socket = socket;
    socket.on('data', () => {
      this.#receivedAt = Date.now();
      this.#chunks++;
    });
    // The system's ssh may end while the socket is still open. The client closes before its channels do.
    client.on('error', () => this.#destroy()).on('close', () => this.#destroy());
    this.closed = new Promise((resolve) => {
      socket.prependOnceListener('close', () => {
        this.alive = false;
        resolve();
      });
    });
  }

  get unresponsive(): boolean {
    return Date.now() - this.#receivedAt > KEEPALIVE_MS * 1.5;
  }

  expectAnswer(): () => void {
    let chunks = this.#chunks;
    const timer = setInterval(() => {
      if (this.#chunks === chunks) this.#destroy();
      chunks = this.#chunks;
    }, SILENCE_MS).unref();
    return () => clearInterval(timer);
  }

  /** Keepalives and commands queue behind an upload's bytes, which on a slow line could take minutes. */
  backpressure(): Promise<void> | undefined {
    const socket = this.#socket;
    if (!socket.writableNeedDrain || socket.writableLength < BACKLOG_BYTES) return undefined;
    return (this.#draining ??= new Promise((resolve) => {
      const done = () => {
        socket.off('drain', done).off('close', done);
        this.#draining = undefined;
        resolve();
      };
      socket.on('drain', done).on('close', done);
    }));
  }

  exec(command: string): Promise<Channel> {
    return new Promise((resolve, reject) => {
      this.#client.exec(command, (error, channel) => {
        if (!error) resolve(channelOf(channel));
        else if (error.message.includes('agent forwarding')) reject(noAgentForwarding());
        else reject(NOT_SENT.test(error.message) ? error : new ExecUnconfirmed(error.message));
      });
    });
  }

  pty(command: string | undefined, pty: Size & { term: string }): Promise<PtyChannel> {
    return new Promise((resolve, reject) => {
      const opened = (error: Error | undefined, channel: ClientChannel) => {
        if (error) reject(error.message.includes('pseudo-terminal') ? new NoTerminal() : error);
        else
          resolve({ ...channelOf(channel), resize: ({ cols, rows }) => channel.setWindow(rows, cols, 0, 0) });
      };
      if (command === undefined) this.#client.shell(pty, opened);
      else this.#client.exec(command, { pty }, opened);
    });
  }

  sftp(): Promise<SftpChannel> {
    return openSftp(this.#client, this);
  }

  forward(to: Endpoint): Promise<Duplex> {
    return new Promise<Duplex>((resolve, reject) => {
      const opened = (error: Error | undefined, channel: ClientChannel) => {
        if (!error) resolve(this.#streamOf(channel));
        else if ('reason' in error && error.reason === ADMINISTRATIVELY_PROHIBITED)
          reject(new Error('it does not allow forwarding'));
        else reject(new Error(error.message.replace(/^\(SSH\) Channel open failure: /, '')));
      };
      if ('path' in to) this.#client.openssh_forwardOutStreamLocal(to.path, opened);
      else this.#client.forwardOut('127.0.0.1', 0, to.host, to.port, opened);
    }).finally(this.expectAnswer());
  }

  /** ssh2 reopens a window only once half of it is used, which halves the speed over a distant link. */
  #streamOf(channel: ClientChannel): Duplex {
    const stream = joinStreams(channel, channel, () => this.alive && channel.close());
    let taken = 0;
    channel.on('data', (chunk: Buffer) => {
      taken += chunk.length;
      // With bytes still waiting, the reader is the slow side and the server must be held back.
      if (taken < WINDOW_STEP || channel.readableLength > 0 || !this.alive) return;
      taken = 0;
      windowAdjust(channel);
    });
    return stream;
  }

  close(): void {
    this.alive = false;
    this.#client.end();
    setTimeout(() => this.#destroy(), 1000).unref();
  }

  #destroy(): void {
    this.alive = false;
    this.#socket.destroy();
  }
}
