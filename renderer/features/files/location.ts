import { create } from 'zustand';

const HOME = { path: '~', sudo: false };
export type Location = typeof HOME;

/** By server: the path that its file browser shows. */
const useLocations = create<Partial<Record<string, Location>>>(() => ({}));

export const useLocation = (serverId: string) => useLocations((all) => all[serverId] ?? HOME);

export function goTo(serverId: string, next: Partial<Location>): void {
  useLocations.setState((all) => ({ [serverId]: { ...(all[serverId] ?? HOME), ...next } }));
}
