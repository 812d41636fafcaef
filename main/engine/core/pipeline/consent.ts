import type { Server } from '../../../contract/settings.ts';
import type { ApprovalView, Card } from '../../../contract/views.ts';
import { Stopped, type Job } from '../jobs/job.ts';
import type { Caller } from './tool.ts';
import type { Admission } from '../access/admission.ts';
import type { Approvals } from './approvals.ts';
import { Retries } from './retries.ts';

export interface Asker {
  job: Job;
  caller: Caller;
  /** Equal for calls that ask the same. */
  identity: string;
}

/** Takes a card to the owner, once for all identical calls. */
export class Asking {
  readonly #retries = new Retries();
  readonly #approvals: Approvals<ApprovalView>;
  readonly #admission: Admission;

  constructor(approvals: Approvals<ApprovalView>, admission: Admission) {
    this.#approvals = approvals;
    this.#admission = admission;
  }

  /** Makes the job join an identical earlier call, if there is one. */
  join({ job, caller, identity }: Asker): Job | undefined {
    return (job.duplicateOf = this.#retries.find(caller, identity));
  }

  remember({ job, caller, identity }: Asker): void {
    this.#retries.remember(caller, identity, job);
  }

  /** Resolves only on the owner's yes. */
  async ask(asker: Asker, card: Card, servers: Server[], signal: AbortSignal): Promise<void> {
    const { job, caller } = asker;
    // The two may have been prepared side by side.
    const twin = this.join(asker);
    if (twin) throw new Stopped(`This call has joined ${twin.id}, which is the same: read that job.`);
    const [first] = servers;
    if (!first) throw new Stopped('No server is left to run it on.');

    this.remember(asker);
    job.commit({ status: 'awaiting_owner' });
    const where = { serverId: first.id, serverName: first.name, address: first.address, user: first.user };
    const all = servers.map(({ id, name, address, user }) => ({ id, name, address, user }));
    const several = job.record.members.length > 0 || servers.length > 1 ? all : [];
    await this.#approvals.ask({ ...card, ...where, several, job: job.id, client: caller.name }, signal);
    // The rules are a file, which may have been edited by hand meanwhile.
    for (const server of servers) this.#admission.requireRules(caller, server);
    job.update({ status: 'running', approvedBy: 'owner' });
  }
}
