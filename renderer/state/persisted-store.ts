import type { ZodType } from 'zod';
import { create } from 'zustand';
import { createJSONStorage, persist, type StateStorage } from 'zustand/middleware';

const ignoringQuota = (storage: Storage): StateStorage => ({
  getItem: (name) => storage.getItem(name),
  removeItem: (name) => storage.removeItem(name),
  setItem(name, value) {
    try {
      storage.setItem(name, value);
    } catch {
      // The storage is full. The state still lasts as long as the page does.
    }
  },
});

/**
 * A store that outlives a reload of the page. In `localStorage` it outlives the window too, though not the app:
 * the page's session is kept in memory, so neither storage reaches the disk.
 */
export function persistedStore<State extends object>(
  name: string,
  schema: ZodType<State>,
  initial: NoInfer<State>,
  storage = sessionStorage,
) {
  return create<State>()(
    persist(() => initial, {
      name,
      storage: createJSONStorage(() => ignoringQuota(storage)),
      merge: (stored) => schema.catch(initial).parse(stored),
    }),
  );
}
