import { Eye, Keyboard } from 'lucide-react';
import { Button } from 'react-aria-components';
import type { AppState } from '../../../main/contract/views.ts';
import { showTerminal } from '../../state/navigation.ts';
import { nameInSentence } from '../../ui/format.ts';
import { isShared, statusOf } from './terminal-status.ts';

/** Each terminal that the assistant can see or has opened, as a link to it from any page. */
export function TerminalChips({ state: { servers, terminals } }: { state: AppState }) {
  return terminals.map((terminal) => {
    const server = servers.find(({ id }) => id === terminal.serverId);
    const leftOpen = terminal.openedBy !== null && terminal.ended === null;
    if (!server || !(isShared(terminal) || leftOpen)) return null;
    const [tint, words] = statusOf(terminal);
    const label = `Terminal ${terminal.name ?? ''} on ${nameInSentence(server)}`;
    return (
      <Button
        key={terminal.id}
        className={`chip terminal-chip ${tint} ${terminal.typing === 'assistant' ? 'typing' : ''}`}
        aria-label={`${label}: ${words}`}
        onPress={() => showTerminal(server.id, terminal.id)}
      >
        {terminal.sharing === 'type' ? <Keyboard /> : <Eye />}
        {label}
      </Button>
    );
  });
}
