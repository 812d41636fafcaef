import type { Server } from '../../../contract/settings.ts';
import type { Sharing, TerminalEvent } from '../../../contract/terminals.ts';
import type { Grants } from '../../core/access/grants.ts';
import type { Masker } from '../../core/jobs/masker.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import type { Servers } from '../../platform/store/servers.ts';
import { originOf } from './live/keys.ts';
import { LiveShell } from './live/live-shell.ts';
import type { Terminal } from './live/terminal.ts';
import type { Terminals } from './live/terminals.ts';

export interface TerminalRequestDeps {
  terminals: Terminals;
  servers: Servers;
  grants: Grants;
  masker: Masker;
  emit: (event: TerminalEvent) => void;
}

const requestTimeout = () => AbortSignal.timeout(60_000);

function requireShareable({ grants, servers }: TerminalRequestDeps, { id }: Server, sharing: Sharing): void {
  const server = servers.get(id);
  if (!grants.of(server)) throw new Error('Turn on "Let the assistant in" first.');
  if (sharing === 'type' && server.level === 'look_only')
    throw new Error('At "Look only" the assistant cannot type. Share it to watch, or raise the level.');
}

async function share(
  deps: TerminalRequestDeps,
  terminal: Terminal,
  sharing: Exclude<Sharing, 'private'>,
): Promise<void> {
  requireShareable(deps, terminal.server, sharing);
  // Keys that were pressed in a session before now must not end the lease.
  if (sharing === 'type') await terminal.backend.refresh(requestTimeout());
  if (terminal.ended) throw new Error('That terminal has ended.');
  requireShareable(deps, terminal.server, sharing);
  terminal.share();
  if (sharing === 'type') terminal.offerLease();
  else terminal.revokeLease('The owner took the terminal back.');
}

export function terminalRequests(deps: TerminalRequestDeps) {
  const { terminals, servers } = deps;
  function get(id: number): Terminal {
    const terminal = terminals.find(id);
    if (!terminal) throw new Error('That terminal is closed.');
    return terminal;
  }
  function shellOf(id: number): LiveShell {
    const { backend } = get(id);
    if (backend instanceof LiveShell) return backend;
    throw new Error('That is a shared session. Open it in a terminal to see it.');
  }
  const sessionOf = (serverId: string, target: string | null) =>
    terminals.all.find(
      (one) =>
        one.backend.kind === 'session' && !one.ended && one.server.id === serverId && one.target === target,
    );

  return {
    async openTerminal({ serverId, size, target }) {
      await deps.masker.loaded;
      return {
        terminalId: (await terminals.openForOwner(servers.get(serverId), size, target, requestTimeout())).id,
      };
    },
    closeTerminal: ({ terminalId }) => terminals.find(terminalId)?.remove('The owner closed it.'),
    typeInTerminal({ terminalId, data, binary }) {
      const [terminal, shell] = [get(terminalId), shellOf(terminalId)];
      const origin = originOf(data);
      if (origin === 'reply' || terminal.ended) return;
      const send = () => void shell.type(binary ? Buffer.from(data, 'latin1') : data);
      if (origin === 'report') {
        send();
        return;
      }
      terminal.ownerTyped();
      sessionOf(terminal.server.id, terminal.target)?.ownerTyped();
      terminal.ownerPassword.type(data, terminal.sharing !== 'private', send);
    },
    resizeTerminal: ({ terminalId, size }) => shellOf(terminalId).resize(size),
    shareTerminal: ({ terminalId, sharing }) =>
      sharing === 'private' ? get(terminalId).unshare() : share(deps, get(terminalId), sharing),
    revokeLease: ({ terminalId }) => get(terminalId).revokeLease('The owner took the terminal back.'),
    attachTerminal: ({ terminalId, viewer }) =>
      shellOf(terminalId).attach(viewer, (shown) =>
        deps.emit({ event: 'terminal', terminalId, viewer, ...shown }),
      ),
    // These two may cross with the closing of their terminal.
    acknowledgeTerminal({ terminalId, viewer, characters }) {
      if (terminals.find(terminalId)) shellOf(terminalId).acknowledge(viewer, characters);
    },
    detachTerminal({ terminalId, viewer }) {
      if (terminals.find(terminalId)) shellOf(terminalId).detach(viewer);
    },
    async listSessions({ serverId }) {
      await deps.masker.loaded;
      return terminals.listSessions(servers.get(serverId), requestTimeout());
    },
    async shareSession({ serverId, target, sharing }) {
      const server = servers.get(serverId);
      requireShareable(deps, server, sharing);
      const terminal =
        sessionOf(serverId, target) ?? (await terminals.openSession(server, target, requestTimeout()));
      try {
        await share(deps, terminal, sharing);
      } catch (error) {
        if (terminal.sharing === 'private') terminal.remove('');
        throw error;
      }
      return { terminalId: terminal.id };
    },
  } satisfies Partial<Handlers>;
}
