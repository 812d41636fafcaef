/** Live terminals, the assistant's and the owner's. */
import { oneLine } from '../../../contract/result.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Feature } from '../../core/feature.ts';
import { describeTerminal, type TerminalToolDeps } from './access.ts';
import { closeKind, terminalClose } from './close-tool.ts';
import { Terminals, type TerminalsDeps } from './live/terminals.ts';
import { attachKind, openKind, terminalOpen } from './open-tool.ts';
import { terminalRead } from './read-tool.ts';
import { terminalRequests, type TerminalRequestDeps } from './requests.ts';
import { sendKind, terminalSend } from './send-tool.ts';

export { TRANSCRIPT_TOOL } from './live/transcript.ts';

export function terminalsFeature(
  given: TerminalsDeps & Omit<TerminalToolDeps & TerminalRequestDeps, 'terminals'>,
) {
  const terminals = new Terminals(given);
  const deps = { ...given, terminals };
  return {
    tools: {
      terminal_open: (args) => terminalOpen(deps, args),
      terminal_send: (args) => terminalSend(deps, args),
      terminal_read: (args) => terminalRead(deps, args),
      terminal_close: (args) => terminalClose(deps, args),
    },
    requests: terminalRequests(deps),
    operations: {
      open_terminal: openKind(deps),
      attach_terminal: attachKind(deps),
      type_in_terminal: sendKind,
      close_terminal: closeKind(deps),
    },
    state: () => ({ terminals: terminals.all.map((terminal) => terminal.view) }),
    api: {
      /** A line for each terminal of this kind that the assistant may use. */
      sharedOn: (server: Server, kind: 'shell' | 'session') =>
        terminals
          .sharedOn(server)
          .flatMap((one) => (one.backend.kind === kind ? oneLine(describeTerminal(deps, one)) : [])),
    },
  } satisfies Feature;
}
