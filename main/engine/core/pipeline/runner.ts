/** A job's way from its plan to its outcome: prepare, judge, approve, recheck, record the intent, run. */
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import { ConnectionLost, noPosixShell, type Facts } from '../../platform/hosts/host.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import { onAbort } from '../../platform/async/signals.ts';
import { reachInTime } from '../processes/deadline.ts';
import { followDetached } from '../../features/commands/detached.ts';
import { Stopped, type Job, type Outcome } from '../jobs/job.ts';
import type { Jobs } from '../jobs/jobs.ts';
import { mayBeKept } from '../../features/recipes/faults.ts';
import { accountOf } from '../../platform/store/servers.ts';
import { sudoWarnings } from '../plans/judge.ts';
import type { Caller, Plan, PlannedCall, Services } from './tool.ts';
import type { Grants } from '../access/grants.ts';
import { followStep, orderOfStep } from './steps.ts';

/** How long a connection stays after the owner used it in the window. */
export const BROWSING_MS = 30_000;
const EFFECTS_KEPT = 10;

/** Decides whether a plan may run. It throws if not, and otherwise says who agreed. */
export type Consent = (plan: Plan) => Promise<'owner' | 'client' | null>;

export interface Order {
  job: Job;
  caller: Caller;
  server: Server;
  call: PlannedCall;
  consent: Consent;
  /** Stops the job until the plan runs. After that, it only keeps new work from starting. */
  voided: AbortSignal;
}

/** What an error that ended a job means for the server. */
export function resultOfError(error: unknown, job: Job, mayHaveChanged = false): Outcome | Refusal {
  const cause: unknown = job.signal.aborted && !(error instanceof Refusal) ? job.signal.reason : error;
  if (cause instanceof Refusal) return cause;
  if (cause instanceof Stopped)
    return { status: 'cancelled', headers: { note: `${cause.message} Nothing was changed.` } };
  if (cause instanceof ConnectionLost) {
    return new Refusal(
      'ssh_failed',
      'The connection to the server was lost. Nothing was changed; try again.',
    );
  }
  const message = `Gatehouse failed: ${messageOf(cause)}.`;
  return mayHaveChanged
    ? { status: 'outcome_unknown', headers: { note: `${message} Look at the server before you try again.` } }
    : new Refusal(
        'app_failed',
        withAdvice(`${message} Nothing was changed on the server.`, 'Tell the owner.'),
      );
}

/** What the history keeps of a plan, whatever becomes of it. */
function notePlan(job: Job, { card, recorded, changes, mustAsk, step }: Plan, jobs: Jobs): void {
  const mask = (text: string) => jobs.mask(text);
  job.sections = (recorded ?? card.sections).map((part) => ({ ...part, text: mask(part.text) }));
  job.step = step && mayBeKept(step, mask) ? step : null;
  // Typing needs no yes of its own under a lease, but may change anything.
  const mayChange = changes || job.record.tool === 'terminal_send';
  job.update({
    verdict: mustAsk && card.warnings.length > 0 ? 'tripwire' : mayChange || mustAsk ? 'ask' : 'inspect',
    effects: mayChange ? card.effects.slice(0, EFFECTS_KEPT).map((effect) => jobs.summarise(effect)) : null,
  });
}

export class Runner {
  readonly #services: Services;
  readonly #hosts: Hosts;
  readonly #grants: Grants;

  constructor(services: Services, hosts: Hosts, grants: Grants) {
    this.#services = services;
    this.#hosts = hosts;
    this.#grants = grants;
  }

  /** Never rejects: whatever happens becomes the job's outcome. */
  async run(order: Order): Promise<void> {
    const { job, caller, server, call, consent, voided } = order;
    const { jobs, servers } = this.#services;
    const borrowed = this.#hosts.borrow(server, job.record.byOwner ? BROWSING_MS : 0);
    const { host } = borrowed;
    const stopListening = onAbort(voided, (reason) => job.stop(reason));
    const folders: string[] = [];
    const scratch = async () => {
      const folder = await mkdtemp(join(this.#services.stagingFolder, `${job.id}-`));
      folders.push(folder);
      return folder;
    };
    let changing = false;
    let result: Outcome | Refusal | 'detached';
    try {
      const asking = () =>
        job.update({ status: this.#hosts.isAsking(server) ? 'awaiting_owner' : 'running' });
      const watching = setInterval(asking, 250);
      const facts = await reachInTime(call.connectSeconds, job.signal, (signal) =>
        host.facts(signal),
      ).finally(() => clearInterval(watching));
      job.update({ status: 'running' });
      if (!facts.posix && !call.plain) throw noPosixShell();
      const access = { ...job.access(call.sudo), sudo: call.sudo, user: call.user, voided };
      const forSudo = job.record.byOwner ? [] : sudoWarnings({ server }, call);
      const plan: Plan = await call.prepare({
        ...this.#services,
        job,
        caller,
        server,
        remote: { host, facts, access },
        facts,
        scratch,
        factsOf: (other) => this.#factsOf(other, job),
        runStep: async (step) => {
          const own = orderOfStep(order, plan, step, jobs);
          const watching = setInterval(() => followStep(job, own.job), 250);
          await this.run(own);
          clearInterval(watching);
          followStep(job, own.job);
          return own.job;
        },
      });
      plan.mustAsk ||= forSudo.length > 0;
      plan.card.warnings = [...new Set([...plan.card.warnings, ...forSudo])];
      for (const each of plan.changes ? [server, ...(call.alsoOn ?? []).map((id) => servers.get(id))] : []) {
        if (!this.#hosts.newMachineId(each)) continue;
        plan.mustAsk = true;
        plan.card.warnings.push(
          `${each.name} reports another machine id than before. It was reinstalled or replaced.`,
        );
      }
      notePlan(job, plan, jobs);
      const approvedBy = await consent(plan);

      if ((await host.facts(job.signal)).hostKey !== facts.hostKey) {
        throw new Refusal(
          'host_key_changed',
          'The server has another host key than when this was planned, so it did not run.',
        );
      }
      job.signal.throwIfAborted();
      stopListening();
      job.commit({
        status: 'running',
        approvedBy,
        intent: { at: Date.now(), hostKey: facts.hostKey, machineId: facts.machineId },
      });
      this.#reopenTask(job);
      changing = plan.changes;
      result = await plan.run();
    } catch (error) {
      result = resultOfError(error, job, changing);
    }
    stopListening();
    borrowed.giveBack();
    await Promise.allSettled(folders.map((folder) => rm(folder, { recursive: true, force: true })));
    if (result === 'detached') await this.follow(job);
    else this.#finish(job, result);
  }

  /** A task with new work in it is no longer rolled back. */
  #reopenTask({ record: { task, effects, client } }: Job): void {
    const { tasks } = this.#services;
    if (task && effects && tasks.find(task)?.status === 'rolled_back')
      tasks.update(task, client, { status: 'paused' });
  }

  #finish(job: Job, result: Outcome | Refusal): void {
    job.finish(result);
    const { change, status, exitCode, signal } = job.record;
    if (!change || status !== 'done' || (!exitCode && !signal)) return;
    try {
      this.#services.changes.markFailed(change);
    } catch {
      // The job's own record could not be written either, and the owner has been told of that.
    }
  }

  async #factsOf(server: Server, job: Job): Promise<Facts> {
    const borrowed = this.#hosts.borrow(server, job.record.byOwner ? BROWSING_MS : 0);
    return borrowed.host.facts(job.signal).finally(() => borrowed.giveBack());
  }

  /** `recovered` is for a job from an earlier run, whose secrets this run may not know. */
  async follow(job: Job, recovered = false): Promise<void> {
    const { detached, serverId } = job.record;
    if (!detached || !serverId) return;
    const present = () => {
      const server = this.#services.servers.find(serverId);
      return server && accountOf(server) === detached.account ? server : undefined;
    };
    const door = {
      canMask: () => {
        const server = present();
        const held = (name: string) =>
          server && this.#services.secrets.get(server, `named/${name}`) !== undefined;
        return !recovered || (!detached.secretsChanged && detached.secrets.every(held));
      },
      opened: (signal: AbortSignal) =>
        present() ? this.#grants.whenOpen(serverId, signal) : Promise.resolve(signal),
      borrow: () => {
        const server = present();
        return server && this.#hosts.borrow(server);
      },
    };
    this.#finish(
      job,
      await followDetached(job, detached, door).catch((error: unknown) => resultOfError(error, job, true)),
    );
  }
}
