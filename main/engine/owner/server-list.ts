/** Reading other lists of servers, and writing Gatehouse's own. No secret passes through here. */
import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { ImportRow } from '../../contract/fleet.ts';
import {
  BLANK_FORM,
  nameKey,
  ownerPatterns,
  serverForm,
  type Server,
  type ServerForm,
} from '../../contract/settings.ts';
import { readSshConfig, type ConfigHop } from '../hosts/config/index.ts';
import { findAgent } from '../hosts/keys/agent.ts';
import { USUAL_KEYS, type Account } from '../hosts/ssh/credential.ts';
import { isKnownEncoding } from '../output/index.ts';
import { parseSavedJson } from '../store/saved-json.ts';
import { decodeSavedText } from '../store/saved-text.ts';
import { accountOf, NEW_SERVER } from '../store/servers.ts';

const FORMAT = 'gatehouse-servers';
const LIST_BYTES = 16 * 1024 * 1024;

export type Candidate = Omit<ImportRow, 'state'> &
  Partial<Pick<Server, 'rules' | 'patterns'>> & { problem?: string | undefined };

const listed = z.looseObject({
  name: z.string(),
  jump: z.string().nullable().default(null),
  rules: z.string().max(20_000).default(''),
  patterns: ownerPatterns.default(NEW_SERVER.patterns),
});
const listFile = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  servers: z.array(listed).max(5000),
});

export function listText(servers: readonly Server[]): string {
  const entries = servers.map((server) => {
    const jump = servers.find(({ id }) => id === server.jump)?.name ?? null;
    return { ...serverForm.parse(server), jump, rules: server.rules, patterns: server.patterns };
  });
  return `${JSON.stringify({ format: FORMAT, version: 1, servers: entries }, null, 2)}\n`;
}

function checked(name: string, fields: object): Pick<Candidate, 'name' | 'form' | 'problem'> {
  const parsed = serverForm.safeParse({ ...BLANK_FORM, ...fields, name, jump: null });
  const [issue] = parsed.error?.issues ?? [];
  const encoding =
    parsed.data && !isKnownEncoding(parsed.data.encoding) ? 'Its encoding is not known.' : undefined;
  return {
    name: name.trim(),
    form: parsed.data ?? { ...BLANK_FORM, name },
    problem: issue ? `${issue.path.join('.')}: ${issue.message}` : encoding,
  };
}

export async function readList(file: string): Promise<{ candidates: Candidate[]; notes: string[] }> {
  const found = await stat(file);
  if (!found.isFile() || found.size > LIST_BYTES) throw new Error(`${file} is not a file of at most 16 MiB.`);
  const json = parseSavedJson(file, decodeSavedText(await readFile(file)));
  if ((listFile.pick({ version: true }).safeParse(json).data?.version ?? 1) > 1)
    throw new Error(`${file} is from a newer Gatehouse.`);
  const parsed = listFile.safeParse(json);
  if (!parsed.success)
    throw new Error(
      `${file} is not a list that Gatehouse exported. ${z.prettifyError(parsed.error).slice(0, 300)}`,
    );
  const candidates = parsed.data.servers.map(({ name, jump, rules, patterns, ...fields }) => {
    const unknown = Object.keys(fields).filter((key) => !Object.hasOwn(BLANK_FORM, key));
    const notes = [
      ...unknown.map((key) => `"${key}" is not used.`),
      ...(rules ? ['It brings rules for the assistant.'] : []),
    ];
    return { ...checked(name, fields), via: jump, rules, patterns, notes };
  });
  return { candidates, notes: [] };
}

function loginOf(hop: ConfigHop, hasKeys: boolean): Partial<ServerForm> {
  const keyFile = hop.identityFiles.find((file) => existsSync(file)) ?? '';
  const agentSocket = hop.identityAgent ?? '';
  if (keyFile) return { login: hop.identitiesOnly ? 'key' : 'agent', keyFile, agentSocket };
  return { login: hasKeys || agentSocket ? 'agent' : 'password', agentSocket };
}

/** A jump host becomes a server of its own, once for each route to it, since it has its own credential and pin. */
export async function readConfig(
  file: string,
  account: Account,
): Promise<{ candidates: Candidate[]; notes: string[] }> {
  const { hosts, notes } = await readSshConfig(file, { home: account.home, user: userInfo().username });
  const hasKeys =
    USUAL_KEYS.some((name) => existsSync(join(account.home, '.ssh', name))) ||
    (await findAgent({ ...account, configured: '', platform: process.platform })) !== undefined;
  const routeOf = (hops: ConfigHop[]) =>
    JSON.stringify(hops.map((hop) => [accountOf(hop), hop.proxyCommand]));
  const names = new Map(hosts.toReversed().map((host) => [routeOf([...host.jumps, host]), host.alias]));
  const taken = new Set(hosts.map((host) => nameKey(host.alias)));
  const candidates: Candidate[] = [];

  function add(name: string, hop: ConfigHop, before: ConfigHop[], more: Partial<Candidate> = {}): void {
    const via = nameFor(before);
    const { address, port, user, alias } = hop;
    const proxyCommand = hop.proxyCommand?.replace(/%./g, (token) => (token === '%n' ? alias : token)) ?? '';
    const form = checked(name, { address, port, user, proxyCommand, ...loginOf(hop, hasKeys) });
    candidates.push({ ...form, via, notes: [], ...more, problem: more.problem ?? form.problem });
  }
  function nameFor(hops: ConfigHop[]): string | null {
    const [hop, known] = [hops.at(-1), names.get(routeOf(hops))];
    if (!hop || known) return known ?? null;
    let name = hop.alias.slice(0, 50);
    for (let number = 1; taken.has(nameKey(name)); number++)
      name = `${hop.alias.slice(0, 50)} (jump${number > 1 ? ` ${number}` : ''})`;
    taken.add(nameKey(name));
    names.set(routeOf(hops), name);
    add(name, hop, hops.slice(0, -1));
    return name;
  }
  for (const host of hosts) add(host.alias, host, host.jumps, { notes: host.unused, problem: host.problem });
  return { candidates, notes };
}
