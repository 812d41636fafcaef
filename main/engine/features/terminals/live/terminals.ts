/** Opens terminals and finds them. `Resources` owns them from then on. */
import { limits } from '../../../../contract/limits.ts';
import { Refusal } from '../../../../contract/refusal.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { SessionWindow, TerminalSize } from '../../../../contract/terminals.ts';
import type { Host } from '../../../platform/hosts/host.ts';
import type { Hosts } from '../../../platform/hosts/hosts.ts';
import { withLocale } from '../../../platform/hosts/locale.ts';
import { NoShell } from '../../../platform/hosts/no-shell.ts';
import { endJob, processesOf } from '../../../core/processes/tree.ts';
import { prepareLaunch, type LaunchRequest } from './launch.ts';
import { LiveShell } from './live-shell.ts';
import { findPane, listPanes } from './multiplexers.ts';
import { Session } from './session.ts';
import type { TerminalBackend } from './backend.ts';
import { Terminal, type TerminalDeps, type LeaseHolder, type TerminalOptions } from './terminal.ts';
import { jobOfName } from './transcript.ts';
import { windowsLaunch } from './windows-launch.ts';

const ASSISTANT_SIZE = { cols: 120, rows: 40 };
const LINGER_MS = 30_000;

export interface TerminalsDeps extends TerminalDeps {
  hosts: Hosts;
}

export class Terminals {
  readonly #deps: TerminalsDeps;
  /** The ids of those that are being opened, which count against the limit too. */
  readonly #opening = new Set<number>();
  #lastId = 0;

  constructor(deps: TerminalsDeps) {
    this.#deps = deps;
  }

  get all(): Terminal[] {
    return this.#deps.resources.all.filter((resource) => resource instanceof Terminal);
  }

  find(id: number): Terminal | undefined {
    return this.all.find((terminal) => terminal.id === id);
  }

  /** By the assistant's name for it. A private terminal has none. */
  named(name: string): Terminal | undefined {
    return this.all.find(({ transcript }) => transcript?.job.id === jobOfName(name));
  }

  sharedOn(server: Server): Terminal[] {
    return this.all.filter((terminal) => terminal.server.id === server.id && terminal.sharing !== 'private');
  }

  requireCapacity(): void {
    const full = () => new Set([...this.all.map(({ id }) => id), ...this.#opening]).size >= limits.terminals;
    for (const terminal of this.all) if (terminal.ended && full()) terminal.remove('');
    if (!full()) return;
    throw new Refusal('limit_exceeded', `${limits.terminals} terminals are open already. Close one first.`);
  }

  openForOwner(server: Server, size: TerminalSize, target: string | undefined, signal: AbortSignal) {
    return this.#open<LiveShell>(server, signal, async (host, hasPosixShell) => {
      const { encoding } = server;
      const pane = target === undefined ? undefined : await findPane(host, target, signal);
      const title = pane ? `${pane.view.program} ${pane.view.session}` : `${server.user}@${server.name}`;
      const run = hasPosixShell ? await withLocale(host, encoding, pane?.attach, signal) : pane?.attach;
      return {
        openedBy: null,
        target: target ?? null,
        backend: (events) => new LiveShell({ host, size, encoding, title, events }),
        start: ({ backend }) => backend.start(run, signal),
      };
    });
  }

  /** The holder gets the lease, so the owner must have agreed. */
  openForAssistant(server: Server, holder: LeaseHolder, request: LaunchRequest, signal: AbortSignal) {
    return this.#open<LiveShell>(server, signal, async (host, hasPosixShell) => {
      const { encoding } = server;
      const launch = hasPosixShell ? await prepareLaunch(host, request, signal) : windowsLaunch(request);
      const run = hasPosixShell ? await withLocale(host, encoding, launch.run, signal) : launch.run;
      const processes = processesOf(launch.token, await host.facts(signal), {});
      return {
        openedBy: holder.name,
        target: null,
        backend: (events) =>
          new LiveShell({ host, size: ASSISTANT_SIZE, encoding, title: launch.name, launch, events }),
        async start(terminal) {
          // Whatever outlives the terminal is looked for when the owner stops everything.
          terminal.share().job.commit({ leftover: { ...processes, kind: 'background' } });
          terminal.grantLease(holder);
          await terminal.backend.start(run, signal);
          await launch.proceed(terminal.backend);
        },
        kill: ({ process }, job, why) =>
          endJob(job, host, processes, { status: 'cancelled', why, pid: process?.pid.toString() }),
        cleanUp: () => launch.cleanUp(),
      };
    });
  }

  openSession(server: Server, target: string, signal: AbortSignal) {
    return this.#open<Session>(server, signal, async (host) => {
      const pane = await findPane(host, target, signal);
      return { openedBy: null, target, backend: (events) => new Session(host, pane, events) };
    });
  }

  async listSessions(server: Server, signal: AbortSignal): Promise<SessionWindow[]> {
    const borrowed = this.#deps.hosts.borrow(server, LINGER_MS);
    try {
      return (await listPanes(borrowed.host, signal)).map((pane) => pane.view);
    } finally {
      borrowed.release();
    }
  }

  async #open<Backend extends TerminalBackend>(
    server: Server,
    signal: AbortSignal,
    prepare: (
      host: Host,
      hasPosixShell: boolean,
    ) => Promise<Omit<TerminalOptions<Backend>, 'id' | 'server' | 'machine'>>,
  ): Promise<Terminal<Backend>> {
    this.requireCapacity();
    const id = ++this.#lastId;
    const create = async (host: Host) => {
      // A terminal may work where scripts do not, as for changing an expired password.
      const { hostKey, machineId, posix } = await host.facts(signal).catch((error: unknown) => {
        if (error instanceof NoShell) return { hostKey: '', machineId: '', posix: false };
        throw error;
      });
      const options = await prepare(host, posix);
      return new Terminal({ ...options, id, server, machine: { hostKey, machineId } }, this.#deps);
    };
    this.#opening.add(id);
    try {
      return await this.#deps.resources.open(server, create, (terminal) => terminal.start());
    } finally {
      this.#opening.delete(id);
    }
  }
}
