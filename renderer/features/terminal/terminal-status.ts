/** A terminal in the owner's words. */
import type { Sharing, TerminalView } from '../../../main/contract/terminals.ts';
import type { CallView, ServerView } from '../../../main/contract/views.ts';
import type { Tint } from '../../ui/layout.tsx';

/** The record of a shared terminal. It lasts as long as the sharing does, and is no job. */
export const isTerminalRecord = ({ tool }: CallView) => tool === 'terminal';

export const isShared = ({ sharing, ended }: TerminalView) => sharing !== 'private' && ended === null;

const sessionOf = (target: string | null) => target?.replace(/:[^:]*$/, '');

/**
 * The terminals whose sharing bears on what this one shows. A private terminal that is attached to tmux or screen
 * is not private while a window of that session is shared, so their sharing is shown instead.
 */
export function sharingSourcesOf(terminal: TerminalView, neighbours: TerminalView[]): TerminalView[] {
  if (terminal.kind === 'session' || terminal.target === null) return [terminal];
  const windows = neighbours.filter(
    (each) =>
      each.kind === 'session' && isShared(each) && sessionOf(each.target) === sessionOf(terminal.target),
  );
  return windows.length > 0 && terminal.sharing === 'private' ? windows : [terminal, ...windows];
}

export function statusOf({
  ended,
  passwordPrompt,
  sharing,
  leaseHolder,
  typing,
}: TerminalView): [Tint, string] {
  const assistant = leaseHolder ?? 'The assistant';
  if (ended) return ['neutral', 'Ended'];
  if (passwordPrompt !== null) return ['warning', 'Waiting for a password from you'];
  if (typing === 'assistant' && sharing === 'type') return ['accent', `${assistant} is typing`];
  switch (sharing) {
    case 'private':
      return ['neutral', 'Only you see this'];
    case 'watch':
      return [
        'good',
        typing === 'owner' ? 'You are typing, and the assistant can watch' : 'The assistant can watch',
      ];
    case 'type':
      return ['accent', leaseHolder === null ? 'The assistant may type' : `${assistant} has the keyboard`];
  }
}

/** Why the owner cannot share in this way now, or null. */
export function whyCannotShare(sharing: Sharing, { letIn, level }: ServerView): string | null {
  if (sharing === 'private') return null;
  if (!letIn) return 'To share, first turn on “Let the assistant in”.';
  return sharing === 'type' && level === 'look_only' ? 'At Look only, the assistant cannot type.' : null;
}
