import { z } from 'zod';
import type { AppState, ServerView } from '../../main/contract/views.ts';
import { keptCell } from './cell.ts';

const serverTab = z.enum(['connection', 'activity', 'terminal', 'files', 'rules']);
export type ServerTab = z.infer<typeof serverTab>;

const anyPlace = z.union([
  z.object({ page: z.literal('server'), serverId: z.string(), tab: serverTab }),
  // A null id adds a server. `proposal` is the job of a suggestion that fills the form in.
  z.object({ page: z.literal('form'), serverId: z.string().nullable(), proposal: z.string().optional() }),
  // The history of a server that is no longer in the list.
  z.object({ page: z.literal('removed'), id: z.string(), name: z.string() }),
  z.object({ page: z.literal('tasks'), task: z.string().optional() }),
  // Editing without a name makes a new recipe.
  z.object({
    page: z.literal('recipes'),
    name: z.string().optional(),
    doing: z.enum(['run', 'edit', 'copy']).optional(),
  }),
  z.object({ page: z.enum(['guide', 'import', 'settings']) }),
]);
export type Place = z.infer<typeof anyPlace>;

/** Where the owner went last. Null until they go somewhere. */
export const place = keptCell('place', anyPlace.nullable(), null);

export function followMenu(): void {
  window.gatehouse.watchMenu((wanted) => place.set(anyPlace.parse(wanted)));
}

const terminalChoice = z.union([z.int(), z.literal('sessions')]);

/** By server: the terminal that its Terminal tab shows, or its list of tmux and screen sessions. */
export const chosenTerminals = keptCell('terminals', z.record(z.string(), terminalChoice), {});

export function chooseTerminal(serverId: string, choice: z.infer<typeof terminalChoice>): void {
  chosenTerminals.set({ ...chosenTerminals.get(), [serverId]: choice });
}

export function showServer(serverId: string, tab: ServerTab = 'connection'): void {
  place.set({ page: 'server', serverId, tab });
}

export function showTerminal(serverId: string, terminalId: number): void {
  chooseTerminal(serverId, terminalId);
  showServer(serverId, 'terminal');
}

/** What every part of a server's page is given. */
export interface ServerProps {
  state: AppState;
  server: ServerView;
}
