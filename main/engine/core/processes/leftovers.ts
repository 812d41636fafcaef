/** Processes that may still run although their call has ended for Gatehouse. */
import type { LeftoverView } from '../../../contract/views.ts';
import type { Host } from '../../platform/hosts/host.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import type { Calls, Leftover, StoredCall } from '../../platform/store/calls.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Jobs } from '../jobs/jobs.ts';
import { accountIn, endProcesses, findProcesses, idOf, nameOf } from './tree.ts';

interface LeftoversDeps {
  jobs: Jobs;
  calls: Calls;
  servers: Servers;
  hosts: Hosts;
}

export interface Retry {
  /** Without it, what a finished command left in the background is only looked for. It may be a service. */
  endBackground: boolean;
  byOwner: boolean;
}

function whyListed({ kind, processes }: Leftover, unreachable: boolean): string {
  if (unreachable) return 'Gatehouse could not check the server, so this may still be running.';
  if (kind === 'unseen') return 'Gatehouse lost contact while this ran, so it may still be running.';
  const known = processes.filter((process) => idOf(process) !== '0').map(nameOf);
  if (known.length === 0) return 'The server cannot list its programs, so this may still be running.';
  const names = [...new Set(known)].slice(0, 5).join(', ');
  return kind === 'survived'
    ? `Gatehouse could not stop ${names}. That may need the right to act as root.`
    : `It left ${names} running in the background. Your site may need that, so Gatehouse has not stopped it.`;
}

async function retryOn(host: Host, left: Leftover, retry: Retry): Promise<Leftover | null> {
  const facts = await host.facts(AbortSignal.timeout(40_000));
  if (accountIn(facts) !== left.account) throw new Error('The server is another machine or account now.');
  const processes = await findProcesses(host, left);
  if (processes.length === 0) return null;
  const shell = processes.find((process) => process.startsWith(`${left.shell}:`));
  // A command whose shell has gone came to its own end, unseen.
  const finished = left.kind === 'background' || (left.kind === 'unseen' && left.shell !== '' && !shell);
  if (finished && !retry.endBackground) return { ...left, kind: 'background', processes };
  const attempt = { pid: shell && idOf(shell), mayUsePassword: retry.byOwner };
  const survivors = await endProcesses(host, { ...left, processes }, attempt);
  return survivors.length > 0 ? { ...left, kind: 'survived', processes: survivors } : null;
}

export class Leftovers {
  readonly #deps: LeftoversDeps;
  /** What the window shows, by job. */
  readonly #listed = new Map<string, LeftoverView>();

  constructor(deps: LeftoversDeps) {
    this.#deps = deps;
    for (const call of this.calls) this.notice(call);
  }

  get views(): LeftoverView[] {
    return [...this.#listed.values()].filter(({ serverId }) => this.#deps.servers.find(serverId));
  }

  /** Every ended call that has some, listed or not. */
  get calls(): StoredCall[] {
    const ids = new Set([...this.#deps.calls.withLeftovers().map(({ id }) => id), ...this.#listed.keys()]);
    return [...ids].flatMap((id) => {
      const record = this.#deps.jobs.recordOf(id);
      return record?.leftover && record.endedAt !== null ? { id, record } : [];
    });
  }

  /** For a call that may have ended. Work in the background is ordinary, and is listed only by a stop. */
  notice(call: StoredCall): void {
    if (call.record.endedAt !== null && call.record.leftover?.kind !== 'background') this.#list(call);
  }

  /** Tries again to end them. Never rejects: what may still run stays on the call's record, and is listed. */
  async retry(call: StoredCall, retry: Retry): Promise<void> {
    const { leftover, serverId } = call.record;
    const server = this.#deps.servers.find(serverId);
    if (!leftover || !server) return;
    const borrowed = this.#deps.hosts.borrow(server);
    try {
      this.#save(call, await retryOn(borrowed.host, leftover, retry));
      this.#list(call);
    } catch {
      this.#list(call, true);
    } finally {
      borrowed.release();
    }
  }

  dismiss(id: string): void {
    const record = this.#deps.jobs.recordOf(id);
    if (record && record.endedAt !== null) this.#save({ id, record }, null);
    this.#listed.delete(id);
  }

  #list({ id, record: { leftover, serverId, serverName, summary } }: StoredCall, unreachable = false): void {
    if (!leftover || serverId === null) return void this.#listed.delete(id);
    const why = whyListed(leftover, unreachable);
    this.#listed.set(id, { job: id, serverId, serverName: serverName ?? '', summary, why });
  }

  #save({ id, record }: StoredCall, leftover: Leftover | null): void {
    const { calls } = this.#deps;
    record.leftover = leftover;
    try {
      calls.setLeftover(id, leftover);
    } catch {
      // Stopping must work on a full disk. The worst is that the next start lists it again.
    }
  }
}
