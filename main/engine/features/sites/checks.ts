/** The latest check of each watched site, and the alarms that follow them. Neither is stored. */
import type { Server, WatchedSite } from '../../../contract/settings.ts';
import type { SiteAlarm, SiteCheck, SitesState } from '../../../contract/sites.ts';
import type { ServiceStep } from '../../../contract/undo.ts';
import { BROWSING_MS } from '../../core/pipeline/runner.ts';
import { pause } from '../../platform/async/signals.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import { query } from '../../platform/shell/capture.ts';
import type { Servers } from '../../platform/store/servers.ts';
import { PAGE_SECONDS, probeScript, readProbe } from './probe.ts';

export interface ChecksDeps {
  servers: Servers;
  hosts: Hosts;
  changed: () => void;
  checked: (serverId: string) => void;
}

export interface Alarm extends Omit<SiteAlarm, 'id' | 'reloads'> {
  steps: ServiceStep[];
}

interface Look {
  /** Asked for each try. */
  signal: () => AbortSignal;
  byOwner: boolean;
  /** Addresses that should work by now, although they were last seen down. */
  expected?: string[];
}

const ATTEMPTS = 3;
const RETRY_MS = 1000;
const CHECK_MS = (2 * PAGE_SECONDS + 3) * 1000;

export const isUp = ({ state }: SiteCheck) => state === 'up';

export class SiteChecks {
  readonly #deps: ChecksDeps;
  readonly #latest = new Map<string, Map<string, SiteCheck>>();
  readonly #alarms = new Map<number, Alarm>();
  #lastAlarm = 0;

  constructor(deps: ChecksDeps) {
    this.#deps = deps;
  }

  /** A page that was not known to be down is loaded again, so that one slow or failed answer does not count. */
  async look(server: Server, { signal, byOwner, expected = [] }: Look): Promise<SiteCheck[]> {
    const mayWork = (url: string) =>
      expected.includes(url) || this.#latest.get(server.id)?.get(url)?.state !== 'down';
    const found = new Map<string, SiteCheck>();
    let sites = server.watchedSites;
    for (let attempt = 0; attempt < ATTEMPTS && sites.length > 0; attempt++) {
      if (attempt > 0) await pause(RETRY_MS, signal());
      for (const check of await this.#load(server, sites, signal(), byOwner)) found.set(check.url, check);
      sites = sites.filter(({ url }) => mayWork(url) && found.get(url)?.state === 'down');
    }
    this.#record(server.id, [...found.values()]);
    return [...found.values()];
  }

  /** Never rejects. A check that fails is `unknown`. */
  async #load(server: Server, sites: WatchedSite[], signal: AbortSignal, byOwner: boolean) {
    const borrowed = this.#deps.hosts.borrow(server, byOwner ? BROWSING_MS : 0);
    const unknown = (why: string) =>
      sites.map(({ url }): SiteCheck => ({ url, state: 'unknown', words: why, at: Date.now() }));
    try {
      signal.throwIfAborted();
      const { posix, sftpOnly } = await borrowed.host.facts(signal);
      if (sftpOnly) return unknown('was not checked: the account may only transfer files (SFTP)');
      if (!posix) return unknown('was not checked: the server has no POSIX shell');
      const access = { signal: AbortSignal.any([signal, AbortSignal.timeout(CHECK_MS)]), reserve: true };
      return readProbe((await query(borrowed.host, access, probeScript(sites))).stdout.toString(), sites);
    } catch {
      return unknown(`was not checked: ${signal.aborted ? 'it was stopped' : 'the server did not answer'}`);
    } finally {
      borrowed.release();
    }
  }

  /** Shows the checks in the window. An alarm follows its sites until all of them work, and goes if one fails anew. */
  #record(serverId: string, checks: SiteCheck[]): void {
    const latest = this.#latest.get(serverId) ?? new Map<string, SiteCheck>();
    for (const check of checks) latest.set(check.url, check);
    this.#latest.set(serverId, latest);
    const known = checks.filter(({ state }) => state !== 'unknown');
    for (const alarm of this.#open(serverId))
      alarm.sites = alarm.sites.map((old) => known.find(({ url }) => url === old.url) ?? old);
    const isDownAgain = (site: SiteCheck) => known.some((one) => one.url === site.url && !isUp(one));
    for (const [id, { serverId: of, sites }] of this.#alarms)
      if (of === serverId && sites.every(isUp) && sites.some(isDownAgain)) this.#alarms.delete(id);
    this.#deps.checked(serverId);
    this.#deps.changed();
  }

  forget(serverId: string, url: string): void {
    this.#latest.get(serverId)?.delete(url);
    for (const [id, alarm] of this.#alarms) {
      if (alarm.serverId === serverId) alarm.sites = alarm.sites.filter((site) => site.url !== url);
      if (alarm.sites.length === 0) this.#alarms.delete(id);
    }
    this.#deps.checked(serverId);
  }

  #open(serverId: string): Alarm[] {
    return [...this.#alarms.values()].filter((one) => one.serverId === serverId && !one.sites.every(isUp));
  }

  /** The addresses that a change has broken, and that have not been seen to work since. */
  broken(serverId: string): string[] {
    return this.#open(serverId).flatMap(({ sites }) =>
      sites.filter((one) => !isUp(one)).map(({ url }) => url),
    );
  }

  raise(alarm: Alarm): void {
    this.#alarms.set(++this.#lastAlarm, alarm);
    this.#deps.changed();
  }

  alarm(id: number): Alarm {
    const found = this.#alarms.get(id);
    if (!found) throw new Error('That notice has been dismissed.');
    return found;
  }

  dismiss(id: number): void {
    this.#alarms.delete(id);
  }

  get state(): SitesState {
    const { servers } = this.#deps;
    const alarms = [...this.#alarms].filter(([, { serverId }]) => servers.find(serverId));
    return {
      siteChecks: Object.fromEntries([...this.#latest].map(([id, checks]) => [id, [...checks.values()]])),
      siteAlarms: alarms.map(([id, { steps, ...alarm }]) => ({
        ...alarm,
        id,
        reloads: steps.map(({ command }) => command),
      })),
    };
  }
}
