import type { AppState, ServerView } from '../../main/contract/views.ts';
import { cell } from './cell.ts';

export type ServerTab = 'connection' | 'activity' | 'files' | 'rules';

export type Place =
  | { page: 'server'; serverId: string; tab: ServerTab }
  /** A null id adds a server. */
  | { page: 'form'; serverId: string | null }
  | { page: 'guide' | 'settings' };

/** Where the owner went last. Null until they go somewhere. */
export const place = cell<Place | null>(null);

export function showServer(serverId: string, tab: ServerTab = 'connection'): void {
  place.set({ page: 'server', serverId, tab });
}

/** What every part of a server's page is given. */
export interface ServerProps {
  state: AppState;
  server: ServerView;
}
