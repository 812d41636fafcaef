import { useSyncExternalStore } from 'react';
import type { ZodType } from 'zod';

/** A value that outlives the components that show it. */
export interface Cell<Value> {
  get: () => Value;
  set: (value: Value) => void;
  subscribe: (listener: () => void) => () => void;
}

export function cell<Value>(initial: Value): Cell<Value> {
  let value = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/**
 * A cell that also outlives a reload of the page. In `localStorage` it outlives the window too, though not the
 * app: the page's session is kept in memory, so neither storage reaches the disk.
 */
export function keptCell<Value>(
  key: string,
  shape: ZodType<Value>,
  initial: Value,
  storage = sessionStorage,
): Cell<Value> {
  const kept = cell(shape.catch(initial).parse(JSON.parse(storage.getItem(key) ?? 'null')));
  kept.subscribe(() => {
    try {
      storage.setItem(key, JSON.stringify(kept.get()));
    } catch {
      // The storage is full. The value still lasts as long as the page does.
    }
  });
  return kept;
}

/** One cell for each key, such as a server's id. */
export function cells<Value>(initial: Value): (key: string) => Cell<Value> {
  const known = new Map<string, Cell<Value>>();
  return (key) => {
    const found = known.get(key) ?? cell(initial);
    known.set(key, found);
    return found;
  };
}

export function useCell<Value>({ subscribe, get }: Cell<Value>): Value {
  return useSyncExternalStore(subscribe, get);
}
