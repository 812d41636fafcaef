/** Which rows of a preview are imported. */
import type { ImportRow } from '../../../main/contract/servers.ts';
import { nameKey } from '../../../main/contract/settings.ts';

/** For each new row, the new rows that it is reached through, which are imported along with it. */
export function newJumpHostsOf(rows: ImportRow[]): Map<ImportRow, ImportRow[]> {
  const fresh = rows.filter(({ state }) => state === 'new');
  const byName = new Map(fresh.map((row) => [nameKey(row.name), row]));
  const before = ({ via }: ImportRow) => (via === null ? undefined : byName.get(nameKey(via)));
  return new Map(
    fresh.map((row) => {
      const hops: ImportRow[] = [];
      for (let hop = before(row); hop && !hops.includes(hop); hop = before(hop)) hops.push(hop);
      return [row, hops];
    }),
  );
}

/** A file from elsewhere gets to run a command on this computer only by the owner's own tick. */
export function firstChoice(rows: ImportRow[], ownConfig: boolean): Set<ImportRow> {
  const chosen = [...newJumpHostsOf(rows)].filter(
    ([row, hops]) => !row.gitOnly && (ownConfig || [row, ...hops].every(({ form }) => !form.proxyCommand)),
  );
  return new Set(chosen.map(([row]) => row));
}
