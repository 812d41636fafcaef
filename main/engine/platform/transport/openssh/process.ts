/** One run of the system's ssh, up to the end of its login. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, type Duplex, type Readable, type Writable } from 'node:stream';
import type { Server } from '../../../../contract/settings.ts';
import { onAbort } from '../../async/signals.ts';
import { attemptLogin, type Attempt } from '../attempt.ts';
import { Handshake } from '../handshake.ts';
import { fingerprint, hostKeyOf, type HostKey } from '../host-keys/known-hosts.ts';
import type { ConnectOptions } from '../transport.ts';
import { askpassProgram, Questions } from './askpass.ts';
import { loginFailure } from './failure.ts';
import type { Identity } from './identity.ts';
import { asOptions, loginArguments } from './options.ts';
import type { Program } from './program.ts';
import { relay } from './relay.ts';

/** After its connection has closed, ssh has this long to hand over what it has received. */
const EXIT_MS = 2000;
const MAX_LOG_CHARACTERS = 1_000_000;

export interface SshLogin {
  program: Program;
  server: Server;
  identity: Identity;
  env: NodeJS.ProcessEnv;
  options: ConnectOptions;
}

export interface Purpose {
  args: (folder: string) => string[];
  /** With one, ssh logs to a file, which keeps its own words out of the command's standard error. */
  command?: string;
}

export interface SshProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Gives its log, which is empty unless it has a command. */
  ended: Promise<string>;
  /** Its connection to the server. Destroying that ends it. */
  stream: Duplex;
  /** Only this account can enter it. It goes when ssh ends. */
  folder: string;
  hostKey: string;
  serverVersion: string;
  neededOwner: boolean;
}

const knownLine = (start: string, { type, blob }: HostKey) => `${start} ${type} ${blob.toString('base64')}\n`;

/** Reads ssh's standard error until the login is over, and gives what followed. Each event is between two marks. */
function converse(
  child: ChildProcessWithoutNullStreams,
  mark: string,
  questions: Questions,
  { fail }: Attempt,
  takeLog: (stderr: string) => string,
) {
  const loggedIn = Promise.withResolvers<Buffer>();
  let text = '';
  const take = (end: number) => {
    const log = takeLog(Buffer.from(text.slice(0, end), 'latin1').toString());
    questions.heard(log);
    return log;
  };
  child.stderr.on('data', function listen(chunk: Buffer) {
    text = (text + chunk.toString('latin1')).slice(-MAX_LOG_CHARACTERS);
    for (let event; (event = new RegExp(`${mark} (?:in *\\r?\\n|(\\w+) ([^]*?)${mark})`).exec(text));) {
      const [whole, kind, prompt = ''] = event;
      const log = take(event.index);
      text = text.slice(event.index + whole.length);
      if (kind === undefined) {
        child.stderr.off('data', listen).pause();
        loggedIn.resolve(Buffer.from(text, 'latin1'));
        return;
      }
      if (kind === 'none') questions.showTouchNotice();
      else
        questions
          .answer(Buffer.from(prompt, 'latin1').toString(), log)
          // A second line would be left over for the server's shell.
          .then((answer) => child.stdin.write(`${answer.replace(/[\r\n][^]*/, '')}\n`), fail);
    }
  });
  return { loggedIn: loggedIn.promise, lastWords: () => take(text.length) };
}

async function start(login: SshLogin, purpose: Purpose, attempt: Attempt): Promise<SshProcess> {
  const { program, server, identity, options } = login;
  const opened = await options.openStream(attempt.failed);
  const { stream } = opened;
  onAbort(attempt.failed, () => stream.destroy());
  const folder = mkdtempSync(join(tmpdir(), 'gatehouse-'));
  const removeFolder = () => rmSync(folder, { recursive: true, force: true });
  const [knownHosts, logFile] = [join(folder, 'known_hosts'), join(folder, 'log')];
  const handshake = new Handshake();
  let hostKey = '';
  async function admit(blob: Buffer) {
    attempt.step = 'host key';
    const { key, authority } = await options.verifier.verify(hostKeyOf(blob));
    // The file trusted nothing until now. ssh checks that the server has proven this very key.
    appendFileSync(knownHosts, authority ? knownLine('@cert-authority *', authority) : knownLine('*', key));
    [hostKey, attempt.step] = [fingerprint(key), 'login'];
    attempt.allowTime();
  }
  // An authority also vouches for certificates other than the one that `admit` saw.
  writeFileSync(knownHosts, options.verifier.revoked.map((key) => knownLine('@revoked *', key)).join(''));
  writeFileSync(logFile, '');
  const agent = await identity.openAgent?.();
  let child: ChildProcessWithoutNullStreams | undefined;
  onAbort(attempt.failed, () => {
    agent?.close();
    if (child) child.kill('SIGKILL');
    else removeFolder();
  });
  const port = await relay(stream, handshake, (blob) =>
    admit(blob).catch((error: unknown) => {
      attempt.fail(error);
      throw error;
    }),
  );
  attempt.failed.throwIfAborted();

  const mark = randomUUID();
  const askpass = askpassProgram(folder);
  const args = [
    ...purpose.args(folder),
    ...loginArguments(server, identity, options.verifier, knownHosts),
    // ssh runs it on this computer once the login has worked, and before it sends any command.
    ...asOptions([
      'PermitLocalCommand=yes',
      `LocalCommand=echo ${mark} in 1>&2`,
      !askpass && 'BatchMode=yes',
    ]),
    ...asOptions([`LogLevel=${purpose.command === undefined ? 'VERBOSE' : 'DEBUG1'}`]),
    ...(purpose.command === undefined ? [] : ['-E', logFile]),
    ...['-p', String(port), '--', '127.0.0.1', ...(purpose.command === undefined ? [] : [purpose.command])],
  ];
  const ssh = (child = spawn(program.path, args, {
    cwd: tmpdir(),
    windowsHide: true,
    env: {
      ...login.env,
      SHELL: '/bin/sh',
      // ssh forwards an agent only while some agent answers here.
      SSH_AUTH_SOCK: agent?.socket ?? options.forwardedAgent,
      SSH_ASKPASS: askpass,
      SSH_ASKPASS_REQUIRE: 'force',
      SSH_ASKPASS_PROMPT: undefined,
      GATEHOUSE_ASKPASS: mark,
    },
  }).on('error', attempt.fail));
  ssh.stdin.on('error', () => undefined);
  const stdout = ssh.stdout.pipe(new PassThrough());
  stream.on('close', () => setTimeout(() => ssh.kill('SIGKILL'), EXIT_MS).unref());

  const readLog = () => (purpose.command === undefined ? '' : readFileSync(logFile, 'utf8'));
  let [wholeLog, logged] = ['', 0];
  const takeLog = (stderr: string) => {
    const added = readLog().slice(logged);
    logged += added.length;
    wholeLog += stderr + added;
    return stderr + added;
  };
  const questions = new Questions(server, identity, attempt);
  const { loggedIn, lastWords } = converse(ssh, mark, questions, attempt, takeLog);
  const stderr = new PassThrough();
  const ended = new Promise<string>((resolve) => {
    ssh.on('close', () => {
      lastWords();
      const closeReason = stream.destroyed ? opened.closeReason?.() : undefined;
      const { answers } = questions;
      const canAsk = askpass !== undefined;
      attempt.fail(
        loginFailure(server, wholeLog, { step: attempt.step, answers, handshake, closeReason, canAsk }),
      );
      resolve(readLog());
      stream.destroy();
      agent?.close();
      removeFolder();
    });
  });
  stderr.write(await loggedIn);
  ssh.stderr.pipe(stderr);
  if (!options.forwardedAgent) agent?.close();
  const { neededOwner } = questions;
  const serverVersion = handshake.version;
  return { stdin: ssh.stdin, stdout, stderr, ended, stream, folder, hostKey, serverVersion, neededOwner };
}

export const startSsh = (login: SshLogin, purpose: Purpose) =>
  attemptLogin(login.server, login.options, (attempt) => start(login, purpose, attempt));
