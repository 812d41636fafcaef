/** The sidebar's list: which servers match a search, and under which tags they are listed. */
import { nameKey, type Server } from '../../../main/contract/settings.ts';

/** From this many servers on, a list of them gets a search. */
export const MIN_SERVERS_FOR_SEARCH = 6;

type Listed = Pick<Server, 'id' | 'name' | 'address' | 'user' | 'description' | 'tags'>;

export interface Group<Member> {
  key: string;
  /** Null for the servers that have no tag. */
  tag: string | null;
  /** All of them, whatever is searched for: the tag's switch acts on all. */
  members: Member[];
}

export type ServerRow<Member> =
  | { key: string; server: Member; group?: undefined }
  | { key: string; server?: undefined; group: Group<Member>; matching: number; folded: boolean };

const { compare } = new Intl.Collator(undefined, { numeric: true });

/** Every word must be found. `tag:web` means that very tag, as it does to the assistant. */
function matches({ name, address, user, description, tags }: Listed, words: string[]): boolean {
  const text = nameKey([name, `${user}@${address}`, description, ...tags].join(' '));
  return words.every((word) =>
    word.startsWith('tag:') ? tags.some((tag) => nameKey(tag) === word.slice(4)) : text.includes(word),
  );
}

function groupsOf<Member extends Listed>(servers: Member[]): Group<Member>[] {
  const groups = new Map<string, Group<Member>>();
  for (const server of servers) {
    for (const tag of server.tags.length > 0 ? server.tags : [null]) {
      const key = nameKey(tag ?? '');
      const group = groups.get(key) ?? { key, tag, members: [] };
      if (group.members.at(-1) !== server) group.members.push(server);
      groups.set(key, group);
    }
  }
  return [...groups.values()].sort((a, b) => Number(!a.key) - Number(!b.key) || compare(a.key, b.key));
}

export function rowsOf<Member extends Listed>(
  servers: Member[],
  view: { search: string; grouped: boolean; folded: string[] },
): ServerRow<Member>[] {
  const words = nameKey(view.search).split(/\s+/).filter(Boolean);
  const sorted = servers.toSorted((a, b) => compare(a.name, b.name));
  const found = new Set(words.length > 0 ? sorted.filter((server) => matches(server, words)) : sorted);
  if (!view.grouped) return [...found].map((server) => ({ key: server.id, server }));
  return groupsOf(sorted).flatMap((group) => {
    const shown = group.members.filter((server) => found.has(server));
    if (shown.length === 0) return [];
    // A match must not hide in a folded group.
    const folded = words.length === 0 && view.folded.includes(group.key);
    const entries = folded ? [] : shown.map((server) => ({ key: `${group.key} ${server.id}`, server }));
    return [{ key: `tag:${group.key}`, group, matching: shown.length, folded }, ...entries];
  });
}
