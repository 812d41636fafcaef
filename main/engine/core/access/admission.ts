/** Who may call about which server: the window, the switch, the credential and the rules, in that order. */
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { isTag, THIS_COMPUTER, type Server } from '../../../contract/settings.ts';
import { unlessAborted } from '../../platform/async/signals.ts';
import { requireCredential } from '../../platform/transport/credential.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Masker } from '../jobs/masker.ts';
import { levelFor } from '../plans/decide.ts';
import { ANY_SERVER, type Caller, type CallerAccess, type Target } from './caller.ts';
import { notLetIn, type Grant, type Grants } from './grants.ts';
import type { Rules } from './rules.ts';

const KEYCHAIN_MS = 15_000;

const names = (servers: readonly Server[]) =>
  [...servers.slice(0, 30).map((server) => server.name), ...(servers.length > 30 ? ['…'] : [])].join(', ');

interface AdmissionDeps {
  servers: Servers;
  secrets: Secrets;
  masker: Pick<Masker, 'loaded'>;
}

export class Admission {
  windowOpen = false;
  readonly #deps: AdmissionDeps;
  readonly #grants: Grants;
  readonly #rules: Rules;
  readonly #recent = new WeakMap<Caller, { times: number[]; refusedAt: number }>();

  constructor(deps: AdmissionDeps, grants: Grants, rules: Rules) {
    this.#deps = deps;
    this.#grants = grants;
    this.#rules = rules;
  }

  /** The refusal for a call over the rate. Only one a minute is `fresh`, so that a flood cannot fill the history. */
  overRate(caller: Caller): { refusal: Refusal; fresh: boolean } | undefined {
    const now = Date.now();
    const recent = this.#recent.get(caller) ?? { times: [], refusedAt: 0 };
    this.#recent.set(caller, recent);
    while ((recent.times[0] ?? now) <= now - 60_000) recent.times.shift();
    if (recent.times.length < limits.callsPerMinute) return void recent.times.push(now);
    const fresh = now - recent.refusedAt > 60_000;
    if (fresh) recent.refusedAt = now;
    const seconds = Math.ceil(((recent.times[0] ?? now) + 60_000 - now) / 1000);
    const message = `A client may make ${limits.callsPerMinute} calls a minute. Wait ${seconds} s, and put several commands in one script.`;
    return { refusal: new Refusal('limit_exceeded', message), fresh };
  }

  requireWindow(): void {
    if (this.windowOpen) return;
    throw new Refusal(
      'window_closed',
      'Gatehouse runs, but its window is closed, and nothing reaches a server unless the owner can watch. The owner can open the window and turn on "Let the assistant in".',
    );
  }

  resolve(target: Target): Server {
    const { servers } = this.#deps;
    if ('id' in target) {
      const server = servers.find(target.id);
      if (server) return server;
      throw new Refusal('not_found', 'Its server has been removed from Gatehouse.');
    }
    if ('anyOf' in target) {
      const server = this.#letIn().find(({ id }) => target.anyOf.includes(id));
      if (server) return server;
      throw notLetIn('each of its servers');
    }
    if ('name' in target && target.name?.trim()) {
      const server =
        servers.named(target.name) ?? servers.find(target.name === 'local' ? THIS_COMPUTER : null);
      if (server) return server;
      throw new Refusal(
        'not_found',
        `There is no server named "${target.name.slice(0, 100)}". There are: ${names(servers.all) || 'none'}.`,
      );
    }
    const letIn = this.#letIn();
    const preferred = servers.find(servers.defaultId);
    if (preferred && 'name' in target) {
      if (letIn.length === 0 || letIn.includes(preferred)) return preferred;
      // Its time may have run out between two calls, and the second must not land on another server.
      throw new Refusal(
        'not_let_in',
        `The default server, ${preferred.name}, is not let in. If you mean another, name it in server: ${names(letIn)}.`,
      );
    }
    const [only] = letIn.length === 0 && servers.remote.length === 1 ? servers.remote : letIn;
    if (!only && servers.remote.length > 0) throw notLetIn('every server');
    if (!only)
      throw new Refusal(
        'not_let_in',
        "No server has been added yet. The owner can add one in Gatehouse's window, or let you into this computer.",
      );
    if (letIn.length > 1 && 'name' in target) {
      throw new Refusal(
        'invalid_arguments',
        `Several servers are let in, so server must be one of: ${names(letIn)}.`,
      );
    }
    return only;
  }

  /** A server that the caller can be admitted to, if there is one. Otherwise one whose refusal says what to do. */
  anyFor(caller: Caller): Server {
    const accepted = this.#letIn().find((server) => caller.acceptedRules.has(this.#rules.of(server).id));
    return accepted ?? this.resolve(ANY_SERVER);
  }

  /** Names and `tag:` entries, each server once. */
  resolveSeveral(given: string[]): Server[] {
    const found = given.flatMap((name) => {
      if (!isTag(name)) {
        if (name.trim()) return this.resolve({ name });
        throw new Refusal('invalid_arguments', 'A name in the list of servers is empty.');
      }
      const tagged = this.#deps.servers.tagged(name.trim().slice(4));
      if (tagged.length > 0) return tagged;
      throw new Refusal('not_found', `No server has the ${name.slice(0, 50)}. remote_status shows the tags.`);
    });
    const servers = [...new Set(found)];
    if (servers.length <= limits.serversInCall) return servers;
    throw new Refusal(
      'limit_exceeded',
      `A call may go to ${limits.serversInCall} servers, and this names ${servers.length}.`,
    );
  }

  /** One that is not let in does not hold up the rest. Rules that are not accepted stop the whole call. */
  async admitSeveral(
    caller: Caller,
    servers: Server[],
  ): Promise<{ server: Server; entry: Grant | Refusal }[]> {
    if (!servers.some((server) => this.#grants.of(server))) throw notLetIn('each of these servers');
    const entryOf = (server: Server) =>
      this.admit(caller, server).catch((error: unknown) => {
        if (!(error instanceof Refusal) || error.code === 'rules_not_accepted') throw error;
        return error.code === 'not_let_in' ? notLetIn('it') : error;
      });
    return Promise.all(servers.map(async (server) => ({ server, entry: await entryOf(server) })));
  }

  async admit(caller: Caller, server: Server): Promise<Grant> {
    const grant = this.#grants.of(server);
    if (!grant) throw notLetIn(server.name);
    await unlessAborted(this.#deps.masker.loaded, AbortSignal.timeout(KEYCHAIN_MS)).catch(() => {
      throw new Refusal('credentials_missing', {
        owner: 'The keychain has not answered. Unlock it, and ask the assistant to try again.',
        assistant: 'The keychain has not answered. The owner can unlock it; then repeat the call.',
      });
    });
    requireCredential(server, this.#deps.secrets);
    this.requireRules(caller, server);
    return grant;
  }

  requireRules(caller: Caller, server: Server): void {
    if (!caller.acceptedRules.has(this.#rules.of(server).id)) throw this.#rules.refusalFor(server);
  }

  accessOf(caller: Caller): CallerAccess {
    const pending = () =>
      this.#letIn().find((server) => !caller.acceptedRules.has(this.#rules.of(server).id));
    return {
      pendingRules: () => {
        const server = pending();
        return server && this.#rules.of(server);
      },
      to: (serverId) => {
        const server = this.#deps.servers.find(serverId);
        const grant = server && this.#grants.of(server);
        if (!grant) return undefined;
        const rulesAccepted = caller.acceptedRules.has(this.#rules.of(server).id);
        return { level: levelFor(server.level, caller.confirms), until: grant.until, rulesAccepted };
      },
      acceptRules: (id) => {
        const letIn = this.#letIn();
        if (!letIn[0]) throw notLetIn('every server');
        const covered = letIn.filter((server) => this.#rules.of(server).id === id);
        if (covered.length === 0) throw this.#rules.refusalFor(pending() ?? letIn[0]);
        caller.acceptedRules.add(id);
        return covered.map((server) => server.name);
      },
    };
  }

  #letIn(): Server[] {
    return this.#deps.servers.all.filter((server) => this.#grants.of(server));
  }
}
