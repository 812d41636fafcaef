import { useEffect } from 'react';
import type { AppState } from '../../../main/contract/views.ts';
import { navigate, type Route } from '../../state/navigation.ts';
import { useUnsavedForms } from '../../state/unsaved.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';

const keyOf = (route: Route) => JSON.stringify(route, ['page', 'serverId', 'tab', 'proposal']);

/** Reminds the owner of edits that they have left on another page, and has main ask before the window closes. */
export function UnsavedNotices({ state, current }: { state: AppState; current: Route }) {
  const stillExists = (route: Route) =>
    !('serverId' in route) ||
    route.serverId === null ||
    state.servers.some(({ id }) => id === route.serverId);
  const forms = Object.values(useUnsavedForms())
    .filter((form) => form !== null)
    .filter(({ route }) => stillExists(route));
  const messages = forms.map(({ message }) => message).join('\n');
  useEffect(() => window.gatehouse.setUnsavedForms(messages ? messages.split('\n') : []), [messages]);

  return forms
    .filter(({ route }) => keyOf(route) !== keyOf(current))
    .map(({ message, route }) => (
      <Notice
        key={message + keyOf(route)}
        tone="warning"
        action={<Button onPress={() => navigate(route)}>Return to it</Button>}
      >
        {message}.
      </Notice>
    ));
}
