import { ChevronDown, ChevronRight } from 'lucide-react';
import { useOptimistic, useTransition } from 'react';
import { Button } from 'react-aria-components';
import type { ServerView } from '../../../main/contract/views.ts';
import { counted } from '../../../main/contract/words.ts';
import { change } from '../../state/engine.ts';
import type { Action } from '../../state/use-action.ts';
import type { Group } from './server-rows.ts';

/** It is on while any of the servers is let in, so that one press always closes them all. */
function TagSwitch({ tag, members, action }: { tag: string; members: ServerView[]; action: Action }) {
  const [open, setOptimistic] = useOptimistic(members.filter(({ letIn }) => letIn).length);
  const [, startTransition] = useTransition();
  function set(on: boolean): void {
    const request = change('setTagLetIn', { tag, on });
    action.run(() => request);
    startTransition(async () => {
      setOptimistic(on ? members.length : 0);
      await Promise.allSettled([request]);
    });
  }
  return (
    <span className={`choice switch small ${open < members.length ? 'partly' : ''}`}>
      <input
        type="checkbox"
        role="switch"
        aria-label={`Access to all tagged ${tag}`}
        title={`The assistant is let in on ${open} of ${counted(members.length, 'server')} tagged ${tag}`}
        checked={open > 0}
        onChange={({ target }) => set(target.checked)}
      />
    </span>
  );
}

interface Props {
  group: Group<ServerView>;
  matching: number;
  folded: boolean;
  onFold: () => void;
  action: Action;
}

export function TagHeading({ group: { tag, members }, matching, folded, onFold, action }: Props) {
  const amount = matching < members.length ? `${matching} of ${members.length}` : String(matching);
  return (
    <div className="tag-heading">
      <Button
        className="sidebar-entry"
        aria-label={`${tag === null ? 'No tag' : `Tag ${tag}`}, ${amount}`}
        aria-expanded={!folded}
        onPress={onFold}
      >
        {folded ? <ChevronRight /> : <ChevronDown />}
        <strong className="one-line">{tag ?? 'No tag'}</strong>
        <small className="figures">{amount}</small>
      </Button>
      {tag !== null && <TagSwitch tag={tag} members={members} action={action} />}
    </div>
  );
}
