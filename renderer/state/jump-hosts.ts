import type { Server } from '../../main/contract/settings.ts';

/** The jump hosts on the way to a server, the nearest to it first. */
export function jumpHostsOf<Hop extends Pick<Server, 'id' | 'jump'>>(server: Hop, servers: Hop[]): Hop[] {
  const hops: Hop[] = [];
  const before = ({ jump }: Hop) => (jump === null ? undefined : servers.find(({ id }) => id === jump));
  for (let hop = before(server); hop && !hops.includes(hop); hop = before(hop)) hops.push(hop);
  return hops;
}
