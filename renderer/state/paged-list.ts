/** A newest-first history that is read a page at a time while it keeps changing. */
import { messageOf } from '../../main/contract/refusal.ts';
import { cell, type Cell } from './cell.ts';
import { oneAtATime } from './one-at-a-time.ts';

export const PAGE_SIZE = 100;

export interface Listing<Item> {
  /** Null until the first page has come. */
  items: Item[] | null;
  error: string | null;
}

export interface PagedList<Item> {
  listing: Cell<Listing<Item>>;
  loadOlder: () => void;
  /** Reads again all that was loaded, and whatever is newer. What is no longer there goes. */
  reload: () => void;
  put: (item: Item) => void;
  has: (id: string) => boolean;
}

/** Ids are a letter and a number that grows with time, such as j12. */
const rank = (id: string) => Number(id.slice(1));

export function pagedList<Item>(
  readPage: (before: string | null) => Promise<Item[]>,
  idOf: (item: Item) => string,
): PagedList<Item> {
  const listing = cell<Listing<Item>>({ items: null, error: null });
  const known = new Map<string, Item>();
  // The end of the pages read so far. A live update of an older item must not move it, or a gap would open.
  let oldest: string | null = null;
  let complete = false;
  let loadingOlder = false;
  /** What the reload that is under way has not come across yet. */
  let unconfirmed = new Set<string>();

  function keep(item: Item): void {
    known.set(idOf(item), item);
    unconfirmed.delete(idOf(item));
  }

  function publish(): void {
    const items = [...known.values()].sort((a, b) => rank(idOf(b)) - rank(idOf(a)));
    listing.set({ items, error: null });
  }

  /** Returns the last id of the page, or null if nothing older can follow. */
  async function read(before: string | null): Promise<string | null> {
    try {
      const page = await readPage(before);
      for (const item of page) keep(item);
      const last = page.map(idOf).at(-1) ?? null;
      if (last !== null && (oldest === null || rank(last) < rank(oldest))) oldest = last;
      complete = page.length < PAGE_SIZE;
      publish();
      return complete ? null : last;
    } catch (error) {
      listing.set({ ...listing.get(), error: messageOf(error) });
      return null;
    }
  }

  async function reload(): Promise<void> {
    const until = oldest;
    unconfirmed = new Set(known.keys());
    let last = await read(null);
    while (last !== null && until !== null && rank(last) > rank(until)) last = await read(last);
    if (unconfirmed.size === 0 || listing.get().error !== null) return;
    for (const id of unconfirmed) known.delete(id);
    publish();
  }

  return {
    listing,
    reload: oneAtATime(reload),
    has: (id) => known.has(id),
    loadOlder() {
      if (complete || loadingOlder || oldest === null) return;
      loadingOlder = true;
      void read(oldest).then(() => (loadingOlder = false));
    },
    put(item) {
      keep(item);
      if (listing.get().items) publish();
    },
  };
}
