/** Find databases. The passwords that it reads stay here, until the owner saves one of its forms. */
import { randomUUID } from 'node:crypto';
import type { DatabaseAnswers } from '../../../../contract/databases.ts';
import { limits } from '../../../../contract/limits.ts';
import { isSameDatabaseAccount, type DatabaseForm, type Server } from '../../../../contract/settings.ts';
import { BROWSING_MS } from '../../../core/pipeline/runner.ts';
import { noPosixShell } from '../../../platform/hosts/host.ts';
import type { Hosts } from '../../../platform/hosts/hosts.ts';
import { query } from '../../../platform/shell/capture.ts';
import type { Secrets } from '../../../platform/store/secrets.ts';
import { accountOf, type Servers } from '../../../platform/store/servers.ts';
import { offersOf, sameDatabase, type Offer, type Searcher } from './offers.ts';
import { readFindings, searchScript } from './search.ts';

interface DiscoveryDeps {
  servers: Servers;
  hosts: Hosts;
  secrets: Secrets;
}

async function search(hosts: Hosts, server: Server, asRoot: boolean) {
  const borrowed = hosts.borrow(server, BROWSING_MS);
  const signal = AbortSignal.timeout(limits.approvalSeconds * 1000);
  try {
    const facts = await borrowed.host.facts(signal);
    if (!facts.posix) throw noPosixShell(facts);
    const searcher: Searcher = facts.uid === 0 ? 'root' : asRoot ? 'sudo' : 'user';
    const access = { sudo: searcher === 'sudo', signal };
    const { code, stdout } = await query(borrowed.host, access, searchScript(facts.home));
    if (code !== 0) throw new Error('The search for databases ended early on the server. Try again.');
    return { searcher, ...offersOf(readFindings(stdout.toString()), searcher) };
  } finally {
    borrowed.release();
  }
}

/** A server that is given another address is another machine, and gets none of the old one's passwords. */
const keyOf = (server: Server) => `${server.id} ${accountOf(server)}`;

export function discovery({ servers, hosts, secrets }: DiscoveryDeps) {
  /** By server, the offers of its last search. */
  const latest = new Map<string, (Offer & { id: string })[]>();
  return {
    async find(serverId: string, asRoot: boolean): Promise<DatabaseAnswers['findDatabases']> {
      const server = servers.get(serverId);
      const { searcher, notes, offers } = await search(hosts, server, asRoot);
      const numbered = offers.map((offer) => ({ ...offer, id: randomUUID() }));
      latest.set(keyOf(server), numbered);
      // A sample's password, such as "wordpress", would hide that word everywhere.
      for (const { password } of offers) if (!/^[a-z]*$/.test(password)) secrets.addMasked(password);
      const { databases } = servers.get(serverId);
      const found = numbered.map(({ id, form, password, source, path }) => ({
        id,
        form,
        hasPassword: password !== '',
        source,
        path,
        added: databases.some((one) => sameDatabase(one, form)),
      }));
      return { found, notes, canTryAsRoot: searcher === 'user' };
    },

    passwordOf(serverId: string, foundId: string, form: DatabaseForm): string | undefined {
      const offer = latest.get(keyOf(servers.get(serverId)))?.find(({ id }) => id === foundId);
      return offer?.password && isSameDatabaseAccount(offer.form, form) ? offer.password : undefined;
    },
  };
}
