/** Every terminal, from its opening until it is cleared away. */
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { SessionWindow, TerminalSize } from '../../../../contract/terminals.ts';
import type { Host } from '../../../platform/hosts/host.ts';
import type { Hosts } from '../../../platform/hosts/hosts.ts';
import { withLocale } from '../../../platform/hosts/locale.ts';
import { NoShell } from '../../../platform/hosts/no-shell.ts';
import { pause } from '../../../platform/async/signals.ts';
import type { Job } from '../../../core/jobs/job.ts';
import { endJob, processesOf } from '../../../core/processes/tree.ts';
import { accountOf, type Servers } from '../../../platform/store/servers.ts';
import { prepareLaunch, type Launch, type LaunchRequest } from './launch.ts';
import { LiveShell } from './live-shell.ts';
import { findPane, listPanes } from './multiplexers.ts';
import { Session } from './session.ts';
import type { Surface } from './surface.ts';
import { Terminal, type TerminalDeps, type Holder, type Origin } from './terminal.ts';
import { jobOfName } from './transcript.ts';

const ASSISTANT_SIZE = { cols: 120, rows: 40 };
const DEAD_MS = 600_000;
const QUITTING_MS = 1500;
const LINGER_MS = 30_000;

export interface TerminalsDeps extends TerminalDeps {
  servers: Servers;
  hosts: Hosts;
  isLetIn: (server: Server) => boolean;
}

export class Terminals {
  readonly #around: TerminalsDeps;
  readonly #all = new Map<number, Terminal>();
  #opening = 0;
  #lastId = 0;

  constructor(around: TerminalsDeps) {
    this.#around = around;
  }

  get all(): Terminal[] {
    return [...this.#all.values()];
  }

  find(id: number): Terminal | undefined {
    return this.#all.get(id);
  }

  /** By the assistant's name for it. A private terminal has none. */
  named(name: string): Terminal | undefined {
    return this.all.find(({ transcript }) => transcript?.job.id === jobOfName(name));
  }

  sharedOn(server: Server): Terminal[] {
    return this.all.filter((terminal) => terminal.server.id === server.id && terminal.sharing !== 'private');
  }

  requireRoom(): void {
    const full = () => this.#all.size + this.#opening >= limits.terminals;
    for (const terminal of this.all) if (terminal.ended && full()) this.remove(terminal, '');
    if (!full()) return;
    throw new Refusal('limit_exceeded', `${limits.terminals} terminals are open already. Close one first.`);
  }

  openForOwner(server: Server, size: TerminalSize, target: string | undefined, signal: AbortSignal) {
    return this.#open<LiveShell>(server, signal, async (host, create, hasPosixShell) => {
      const pane = target === undefined ? undefined : await findPane(host, target, signal);
      const title = pane ? `${pane.view.program} ${pane.view.session}` : `${server.user}@${server.name}`;
      const terminal = create({
        openedBy: null,
        target: target ?? null,
        surface: (events) => new LiveShell({ host, size, encoding: server.encoding, title, events }),
      });
      const run = hasPosixShell
        ? await withLocale(host, server.encoding, pane?.attach, signal)
        : pane?.attach;
      await terminal.surface.start(run, signal);
      return terminal;
    });
  }

  /** The holder gets the lease, so the owner must have agreed. */
  openForAssistant(server: Server, holder: Holder, request: LaunchRequest, signal: AbortSignal) {
    return this.#open<LiveShell>(server, signal, async (host, create, hasPosixShell) => {
      const launch = await prepareLaunch(host, request, signal);
      const run = hasPosixShell ? await withLocale(host, server.encoding, launch.run, signal) : launch.run;
      const own = processesOf(launch.token, await host.facts(signal), {});
      const options = { host, size: ASSISTANT_SIZE, encoding: server.encoding, title: launch.name, launch };
      const terminal = create(
        {
          openedBy: holder.name,
          target: null,
          surface: (events) => new LiveShell({ ...options, events }),
          kill: ({ process }, why) =>
            endJob(job, host, own, { status: 'cancelled', why, pid: process?.pid.toString() }),
        },
        launch,
      );
      const job: Job = terminal.share().job;
      // Whatever outlives the terminal is looked for when the owner stops everything.
      job.commit({ leftover: { ...own, kind: 'background' } });
      terminal.grantLease(holder);
      await terminal.surface.start(run, signal);
      await launch.proceed(terminal.surface);
      return terminal;
    });
  }

  openSession(server: Server, target: string, signal: AbortSignal) {
    return this.#open<Session>(server, signal, async (host, create) => {
      const pane = await findPane(host, target, signal);
      return create({ openedBy: null, target, surface: (events) => new Session(host, pane, events) });
    });
  }

  async listSessions(server: Server, signal: AbortSignal): Promise<SessionWindow[]> {
    const borrowed = this.#around.hosts.borrow(server, LINGER_MS);
    try {
      return (await listPanes(borrowed.host, signal)).map((pane) => pane.view);
    } finally {
      borrowed.giveBack();
    }
  }

  remove(terminal: Terminal, message: string): void {
    terminal.end({ exitCode: null, message, lost: false });
    this.#all.delete(terminal.id);
    this.#around.changed();
  }

  unshare(terminal: Terminal): void {
    if (terminal.surface.kind === 'session') this.remove(terminal, 'It is no longer shared.');
    else terminal.makePrivate();
  }

  /** Brings every terminal in line with its server's switch, level and address. */
  review(): void {
    for (const terminal of this.all) {
      const server = this.#around.servers.find(terminal.server.id);
      if (!server || accountOf(server) !== accountOf(terminal.server)) {
        this.remove(terminal, 'The owner removed its server, or changed the address.');
      } else if (!this.#around.isLetIn(server)) {
        terminal.takeBack('"Let the assistant in" was turned off.');
        if (terminal.openedBy === null && terminal.sharing !== 'private') this.unshare(terminal);
      } else if (server.level === 'look_only') terminal.takeBack('The owner chose "Look only".');
    }
  }

  /** Clears away the dead, and closes an assistant's shell that has long stood unused at its prompt. */
  tidy(): void {
    for (const terminal of this.all) {
      const { ended, surface, lastInput } = terminal;
      const idleMs = performance.now() - Math.max(surface.changedAt, lastInput?.at ?? 0);
      const unused =
        terminal.openedBy !== null && lastInput?.by !== 'owner' && surface.shell?.running === false;
      if (ended ? Date.now() - ended.at > DEAD_MS : unused && idleMs > limits.terminalIdleMinutes * 60_000)
        this.remove(terminal, `It was closed after ${limits.terminalIdleMinutes} idle minutes.`);
    }
  }

  /** Resolves when their temporary folders are gone, or could not be reached. */
  async close(): Promise<void> {
    const { all } = this;
    for (const terminal of all) this.remove(terminal, 'Gatehouse quit, which hung up on it.');
    const done = new AbortController();
    void Promise.all(all.flatMap((terminal) => terminal.ending ?? [])).then(() => done.abort());
    await pause(QUITTING_MS, done.signal);
  }

  async #open<Made extends Surface>(
    server: Server,
    signal: AbortSignal,
    start: (
      host: Host,
      create: (
        origin: Omit<Origin<Made>, 'id' | 'server' | 'machine' | 'release'>,
        launch?: Launch,
      ) => Terminal<Made>,
      hasPosixShell: boolean,
    ) => Promise<Terminal<Made>>,
  ): Promise<Terminal<Made>> {
    this.requireRoom();
    const borrowed = this.#around.hosts.borrow(server);
    const made: Terminal[] = [];
    this.#opening++;
    try {
      // A terminal may work where scripts do not, as for changing an expired password.
      const { hostKey, machineId, posix } = await borrowed.host.facts(signal).catch((error: unknown) => {
        if (error instanceof NoShell) return { hostKey: '', machineId: '', posix: false };
        throw error;
      });
      const create: Parameters<typeof start>[1] = (origin, launch) => {
        const release = async () => {
          await launch?.tidy();
          borrowed.giveBack();
        };
        const terminal = new Terminal(
          { ...origin, id: ++this.#lastId, server, machine: { hostKey, machineId }, release },
          this.#around,
        );
        this.#all.set(terminal.id, terminal);
        this.#opening--;
        made.push(terminal);
        return terminal;
      };
      return await start(borrowed.host, create, posix);
    } catch (error) {
      if (made[0]) this.remove(made[0], 'It could not be started.');
      else {
        this.#opening--;
        borrowed.giveBack();
      }
      throw error;
    } finally {
      // The owner may have flipped the switch meanwhile.
      this.review();
      this.#around.changed();
    }
  }
}
