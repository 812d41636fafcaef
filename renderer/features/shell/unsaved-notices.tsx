import { useEffect } from 'react';
import type { AppState } from '../../../main/contract/views.ts';
import { useCell } from '../../state/cell.ts';
import { place, type Place } from '../../state/place.ts';
import { unsaved } from '../../state/unsaved.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';

const keyOf = (at: Place) => JSON.stringify(at, ['page', 'serverId', 'tab', 'proposal']);

/** Reminds the owner of edits that they have left on another page, and has main ask before the window closes. */
export function UnsavedNotices({ state, here }: { state: AppState; here: Place }) {
  const stillExists = (at: Place) =>
    !('serverId' in at) || at.serverId === null || state.servers.some(({ id }) => id === at.serverId);
  const all = [...useCell(unsaved).values()].filter(({ at }) => stillExists(at));
  const facts = all.map(({ fact }) => fact).join('\n');
  useEffect(() => window.gatehouse.setUnsavedForms(facts ? facts.split('\n') : []), [facts]);
  return all
    .filter(({ at }) => keyOf(at) !== keyOf(here))
    .map(({ fact, at }) => (
      <Notice
        key={fact + keyOf(at)}
        tone="warning"
        action={<Button onPress={() => place.set(at)}>Return to it</Button>}
      >
        {fact}.
      </Notice>
    ));
}
