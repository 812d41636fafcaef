/** Keeps one engine process running, and keeps the page connected to it. */
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { MessageChannelMain, utilityProcess, type UtilityProcess, type WebContents } from 'electron';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import type { Desktop } from '../contract/desktop.ts';
import { messageOf } from '../contract/refusal.ts';
import type { Report } from '../contract/window.ts';
import { engineCalls, serveDesktop, type EngineSetup } from './engine-calls.ts';
import type { Log } from './log.ts';
import { connectOver } from './port-rpc.ts';
import { NO_ENGINE, type Summary } from './summary.ts';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
const CLOSE_DEADLINE_MS = 10_000;

interface EngineProcess {
  child: UtilityProcess;
  connection: MessageConnection;
}

export class Supervisor {
  readonly #setup: EngineSetup;
  readonly #desktop: Desktop;
  readonly #log: Log;
  readonly #watchers = new Set<(summary: Summary) => void>();
  #summary = NO_ENGINE;
  #run: EngineProcess | null = null;
  #status: EngineStatus = { state: 'starting' };
  #page: WebContents | null = null;
  #pauseMs = FIRST_PAUSE_MS;
  #closed = false;

  constructor(setup: EngineSetup, desktop: Desktop, log: Log) {
    this.#setup = setup;
    this.#desktop = desktop;
    this.#log = log;
    this.#launch();
  }

  /** The page that is now showing, or null once there is none. With none, every switch is off. */
  setPage(page: WebContents | null): void {
    this.#page = page;
    this.#connectPage();
  }

  get summary(): Summary {
    return this.#summary;
  }

  /** Calls back with the present summary and with each later one. */
  watch(watcher: (summary: Summary) => void): void {
    this.#watchers.add(watcher);
    watcher(this.#summary);
  }

  /** An engine that cannot be told is ended, which turns the switches off too. */
  async switchOff(cause: string | null): Promise<void> {
    const run = this.#run;
    this.#log('every switch off', { cause });
    await run?.connection.sendRequest(engineCalls.switchOff, { cause }).catch(() => run.child.kill());
  }

  async stopEverything(): Promise<Report> {
    const unreachable = { ok: false, message: "Gatehouse's engine is not running, so no job was stopped." };
    if (!this.#run || this.#status.state !== 'ready') return unreachable;
    return this.#run.connection
      .sendRequest(engineCalls.stopEverything)
      .catch((error: unknown) => ({ ok: false, message: `Jobs may still run: ${messageOf(error)}` }));
  }

  async close(): Promise<void> {
    this.#closed = true;
    const run = this.#run;
    if (!run) return;
    await Promise.race([run.connection.sendRequest(engineCalls.close), delay(CLOSE_DEADLINE_MS)]).catch(
      (error: unknown) => {
        if (this.#run) console.error(`The engine did not close cleanly: ${messageOf(error)}`);
      },
    );
    run.child.kill();
  }

  #launch(): void {
    if (this.#closed) return;
    const launchedAt = Date.now();
    const child = utilityProcess.fork(join(import.meta.dirname, 'engine.js'), [], {
      serviceName: 'Gatehouse engine',
    });
    const connection = connectOver({
      send: (message) => {
        child.postMessage(message);
      },
      receive: (deliver) => child.on('message', deliver),
    });
    serveDesktop(connection, this.#desktop);
    connection.onNotification(engineCalls.summary, (summary) => {
      this.#publishSummary(summary);
    });
    connection.listen();
    this.#run = { child, connection };

    let startFailure: string | null = null;
    connection.sendRequest(engineCalls.start, this.#setup).then(
      () => {
        this.#log('engine ready');
        this.#report({ state: 'ready' });
      },
      (error: unknown) => {
        startFailure = messageOf(error);
        child.kill();
      },
    );
    child.once('exit', (code) => {
      const message =
        this.#status.state === 'ready'
          ? "Gatehouse's engine stopped, so every switch is off. It is being started again."
          : `Gatehouse's engine cannot start: ${startFailure ?? `its process ended with code ${String(code)}.`}`;
      this.#run = null;
      connection.dispose();
      if (this.#closed) return;
      console.error(message);
      this.#log(this.#status.state === 'ready' ? 'engine stopped' : 'engine cannot start', { code });
      this.#publishSummary(NO_ENGINE);
      this.#report({ state: 'down', message });
      this.#scheduleRestart(Date.now() - launchedAt);
    });
  }

  #scheduleRestart(livedMs: number): void {
    if (livedMs > LONGEST_PAUSE_MS) this.#pauseMs = FIRST_PAUSE_MS;
    setTimeout(() => {
      this.#launch();
    }, this.#pauseMs);
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
  }

  #publishSummary(summary: Summary): void {
    this.#summary = summary;
    for (const watcher of this.#watchers) watcher(summary);
  }

  #report(status: EngineStatus): void {
    this.#status = status;
    this.#connectPage();
  }

  /** Tells the engine and the page about each other, and gives each its end of a new port. */
  #connectPage(): void {
    const [run, page, status] = [this.#run, this.#page, this.#status];
    if (!run || status.state !== 'ready') {
      page?.postMessage('engine', status);
      return;
    }
    run.connection.sendRequest(engineCalls.setWindowOpen, { open: page !== null }).then(
      () => {
        if (!page || page !== this.#page || run !== this.#run) return;
        const { port1, port2 } = new MessageChannelMain();
        run.child.postMessage(null, [port1]);
        page.postMessage('engine', status, [port2]);
      },
      // An engine that cannot be told that the window closed must not go on with its switches on.
      () => run.child.kill(),
    );
  }
}
