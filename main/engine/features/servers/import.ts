import { randomUUID } from 'node:crypto';
import type { ImportRow } from '../../../contract/servers.ts';
import { isThisComputer, nameKey, type Server, type ServerForm } from '../../../contract/settings.ts';
import { accountOf, MAX_JUMPS, NEW_SERVER } from '../../platform/store/servers.ts';
import type { Candidate } from './server-list.ts';

export interface Sorted {
  row: ImportRow;
  /** The server that it is already, or would become. */
  server: Server | undefined;
  via: Sorted | undefined;
}

const wayOf = (form: ServerForm, jump: string | null) =>
  JSON.stringify([accountOf(form), jump, form.proxyCommand]);

/** Tells new servers from those in the list already, also under another name, and from those that cannot be used. */
export function sortOut(candidates: Candidate[], servers: readonly Server[]): Sorted[] {
  const byName = new Map(servers.map((server) => [nameKey(server.name), server]));
  const byWay = new Map(
    servers.filter((server) => !isThisComputer(server)).map((server) => [wayOf(server, server.jump), server]),
  );
  const offered = new Map(candidates.toReversed().map((candidate) => [nameKey(candidate.name), candidate]));
  const sorted = new Map<Candidate, Sorted>();

  function sort(candidate: Candidate, depth: number): Sorted {
    const done = sorted.get(candidate);
    if (done) return done;
    const { name, form, notes, gitOnly = false, rules = '', patterns = NEW_SERVER.patterns } = candidate;
    const earlier =
      candidate.via === null || depth > MAX_JUMPS ? undefined : offered.get(nameKey(candidate.via));
    const via = earlier && sort(earlier, depth + 1);
    const jump = candidate.via === null ? null : (via ? via.server : byName.get(nameKey(candidate.via)))?.id;
    const namesake = byName.get(nameKey(name));
    const known =
      namesake && accountOf(namesake) === accountOf(form) ? namesake : byWay.get(wayOf(form, jump ?? null));
    const problem = [
      candidate.problem,
      offered.get(nameKey(name)) !== candidate && 'An earlier entry has the same name.',
      jump === undefined && `Its jump host ${candidate.via ?? ''} cannot be used.`,
      namesake && !known && `Another server, ${accountOf(namesake)}, has this name.`,
    ].find((one) => typeof one === 'string');
    const state = problem ? 'unusable' : known ? 'known' : 'new';
    const remark =
      problem ?? (known && known !== namesake ? `It is in the list as "${known.name}".` : undefined);
    const server = problem
      ? undefined
      : (known ?? { ...NEW_SERVER, ...form, id: randomUUID(), jump: jump ?? null, rules, patterns });
    const result: Sorted = {
      row: { name, form, via: candidate.via, state, gitOnly, notes: remark ? [remark, ...notes] : notes },
      server,
      via,
    };
    sorted.set(candidate, result);
    return result;
  }
  return candidates.map((candidate) => sort(candidate, 0));
}

/** The chosen servers that are new, with the new jump hosts that they need. */
export function chosenOf(sorted: Sorted[], names: string[]): Server[] {
  const wanted = new Set(names);
  const chosen = new Set<Sorted>();
  for (const first of sorted.filter(({ row }) => wanted.has(row.name))) {
    for (let one: Sorted | undefined = first; one?.row.state === 'new'; one = one.via) chosen.add(one);
  }
  return sorted.flatMap((one) => (chosen.has(one) && one.server ? one.server : []));
}
