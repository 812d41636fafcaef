/** The hosts of an SSH config as servers to import. */
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../../contract/refusal.ts';
import { nameKey, type ServerForm } from '../../../contract/settings.ts';
import { readSshConfig, type ConfigHop } from '../../platform/hosts/config/index.ts';
import { checkPrivateKey, findAgent, KeyProblem } from '../../platform/transport/index.ts';
import { readKeyFile, USUAL_KEYS, type Account } from '../../platform/transport/credential.ts';
import { accountOf } from '../../platform/store/servers.ts';
import { checked, type Candidate } from './server-list.ts';

const GIT_SERVICES =
  /(^|\.)(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|sr\.ht|dev\.azure\.com|visualstudio\.com|source\.developers\.google\.com|aur\.archlinux\.org)$|^git-codecommit\./;
const GIT_NOTE = 'This looks like an account for Git only, which runs no commands.';

const isGitOnly = ({ user, address }: ConfigHop) =>
  /^(git|gitea|forgejo|gitolite3?)$/.test(user) || GIT_SERVICES.test(address);

function loginOf(hop: ConfigHop, hasKeys: boolean) {
  const [keyFile = '', ...spare] = hop.identityFiles.filter((file) => existsSync(file));
  const agentSocket = hop.identityAgent ?? '';
  const withoutFile = hasKeys || agentSocket ? 'agent' : 'password';
  const login: ServerForm['login'] = keyFile ? (hop.identitiesOnly ? 'key' : 'agent') : withoutFile;
  const notes = hop.identityFiles
    .filter((file) => file !== keyFile)
    .map((file) =>
      spare.includes(file)
        ? `The key file ${file} is not used: Gatehouse takes the first one.`
        : `The key file ${file} does not exist.`,
    );
  return { fields: { login, keyFile, agentSocket }, notes };
}

async function keyNotes(file: string): Promise<string[]> {
  try {
    await checkPrivateKey(await readKeyFile(file), undefined);
    return [];
  } catch (error) {
    const kind = error instanceof KeyProblem ? error.kind : undefined;
    // A public key names the one to take from an agent.
    if (kind === 'public_key') return [];
    if (kind === 'hardware_key')
      return ["Its key is on a security key, so it needs this computer's own ssh."];
    if (kind !== 'needs_passphrase') return [messageOf(error)];
    return ['Its key has a passphrase. Unless your SSH agent holds the key, type it on the Connection tab.'];
  }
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
    const login = loginOf(hop, hasKeys);
    const form = checked(name, { address, port, user, proxyCommand, ...login.fields });
    const gitOnly = isGitOnly(hop);
    const said = [...(gitOnly ? [GIT_NOTE] : []), ...login.notes, ...(more.notes ?? [])];
    candidates.push({ ...form, via, gitOnly, notes: said, problem: more.problem ?? form.problem });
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
  for (const [keyFile, users] of Map.groupBy(candidates, ({ form }) => form.keyFile)) {
    const aboutKey = keyFile ? await keyNotes(keyFile) : [];
    for (const candidate of users) candidate.notes.push(...aboutKey);
  }
  return { candidates, notes };
}
