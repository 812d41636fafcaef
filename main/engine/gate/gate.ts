/** The one way in for every call. */
import { limits } from '../../contract/limits.ts';
import { Refusal } from '../../contract/refusal.ts';
import { formatRefusal, type ToolResult } from '../../contract/result.ts';
import type { Server } from '../../contract/settings.ts';
import { isToolName, type ToolName } from '../../contract/tools.ts';
import { onAbort } from '../hosts/waiting.ts';
import { Stopped, type Job } from '../jobs/job.ts';
import { DEFAULT_WAIT_SECONDS, resultOf, waitForEnd } from '../jobs/result.ts';
import { implementations } from '../tools/index.ts';
import type { Call, Caller, DirectCall, Plan, PlannedCall, Services } from '../tools/tool.ts';
import type { Admission } from './admission.ts';
import type { Approvals } from './approvals.ts';
import type { Grant } from './grants.ts';
import { decide, levelFor, lookOnly } from './levels.ts';
import { identityOf, Retries } from './retries.ts';
import { resultOfError, type Runner } from './runner.ts';

export interface Incoming {
  caller: Caller;
  tool: string;
  args: unknown;
  /** Aborted when the client cancels the request. */
  signal: AbortSignal;
  /** Told which job the call waits for. */
  waitsFor?: (job: Job) => void;
}

interface Admitted extends Incoming {
  job: Job;
  server: Server;
  grant: Grant;
}

export class Gate {
  readonly #services: Services;
  readonly #admission: Admission;
  readonly #approvals: Approvals;
  readonly #runner: Runner;
  readonly #retries = new Retries();
  readonly #running = new Set<Job>();

  constructor(services: Services, admission: Admission, approvals: Approvals, runner: Runner) {
    this.#services = services;
    this.#admission = admission;
    this.#approvals = approvals;
    this.#runner = runner;
  }

  async call(incoming: Incoming): Promise<ToolResult> {
    const { caller, tool, args } = incoming;
    const overRate = this.#admission.overRate(caller);
    if (overRate && !overRate.fresh) return formatRefusal(overRate.refusal);
    let job: Job | undefined;
    try {
      job = this.#services.jobs.start({ client: caller.name, byOwner: false, tool });
      if (overRate) throw overRate.refusal;
      const call = this.#bind(job, tool, args);
      this.#admission.requireWindow();
      if ('answer' in call && !call.target) return await this.#answer(job, incoming, call, incoming.signal);

      const target = call.target ?? { name: undefined };
      const server = this.#admission.resolve(target);
      job.show({ serverId: server.id, serverName: server.name });
      const grant = await this.#admission.admit(caller, server);
      if ('missing' in target) throw target.missing;
      return await ('prepare' in call
        ? this.#plan({ ...incoming, job, server, grant }, call)
        : this.#answer(job, incoming, call, AbortSignal.any([incoming.signal, grant.ended, job.signal])));
    } catch (error) {
      if (!job)
        return formatRefusal(error instanceof Refusal ? error : new Refusal('app_failed', String(error)));
      // A planned job runs on by itself; only the reading of it has failed.
      if (error instanceof Refusal && (this.#running.has(job) || job.ended.aborted))
        return formatRefusal(error);
      job.finish(resultOfError(error, job));
      return resultOf(job, { mode: 'auto' });
    }
  }

  /** What the owner does in the window takes the same path, and needs neither the switch nor an approval. */
  async runForOwner(caller: Caller, server: Server, tool: ToolName, args: unknown): Promise<Job> {
    const job = this.#services.jobs.start({ client: caller.name, byOwner: true, tool });
    job.show({ serverId: server.id, serverName: server.name });
    try {
      const call = this.#bind(job, tool, args);
      if (!('prepare' in call)) throw new Error(`${tool} is the assistant's own`);
      await this.#runner.run({
        job,
        caller,
        server,
        call,
        consent: () => Promise.resolve('owner'),
        voided: caller.gone,
      });
    } catch (error) {
      job.finish(resultOfError(error, job));
    }
    return job;
  }

  #bind(job: Job, tool: string, args: unknown): Call {
    if (!isToolName(tool)) throw new Refusal('not_found', `There is no tool named "${tool}".`);
    const { jobs } = this.#services;
    const call = implementations[tool](args, this.#services);
    job.show({ summary: jobs.summarise(call.summary), reason: call.reason ? jobs.mask(call.reason) : null });
    return call;
  }

  async #answer(
    job: Job,
    { caller, waitsFor }: Incoming,
    call: DirectCall,
    signal: AbortSignal,
  ): Promise<ToolResult> {
    job.passive = true;
    const standing = this.#admission.standingOf(caller);
    const result = await call.answer({ ...this.#services, standing, signal, waitsFor });
    job.finish({ status: 'done' });
    return result;
  }

  async #plan(admitted: Admitted, call: PlannedCall): Promise<ToolResult> {
    const { job, caller, server, grant, signal } = admitted;
    if (call.alwaysChanges && server.level === 'look_only') throw lookOnly(server);
    const sent =
      call.sends &&
      (await caller.local['local/describe']({
        path: call.sends,
        ownerFolders: this.#services.servers.localFolders,
      }));
    const identity = identityOf([admitted.tool, server.id, sent], admitted.args);
    job.twin = this.#retries.find(caller, identity);
    if (job.twin) {
      job.finish({ status: 'done', headers: { note: `The same as ${job.twin.id}, which it joined.` } });
      return this.#await(job, admitted, call);
    }
    if (this.#running.size >= limits.runningJobs) {
      throw new Refusal(
        'limit_exceeded',
        `${limits.runningJobs} jobs are open already. Wait for one, or end one with job_cancel.`,
      );
    }

    this.#running.add(job);
    const consent = (plan: Plan) => this.#consent(admitted, plan, identity);
    const voided = AbortSignal.any([grant.voided, caller.gone]);
    void this.#runner
      .run({ job, caller, server, call, consent, voided })
      .finally(() => this.#running.delete(job));
    const stopListening = onAbort(signal, (reason) => {
      if (!job.record.detached) job.stop(reason);
    });
    return this.#await(job, admitted, call).finally(stopListening);
  }

  async #await(own: Job, { signal, waitsFor }: Incoming, call: PlannedCall): Promise<ToolResult> {
    const until = Date.now() + (call.waitSeconds ?? DEFAULT_WAIT_SECONDS) * 1000;
    const waitFor = (awaited: Job) => {
      waitsFor?.(awaited);
      return waitForEnd(awaited, Math.max(0, until - Date.now()) / 1000, signal);
    };
    await waitFor(own);
    const job = own.twin ?? own;
    if (own.twin) await waitFor(job);
    const latest = await call.beforeAnswer?.();
    job.collected = job.ended.aborted;
    const joined = own.twin && 'an identical earlier call; it runs once';
    return resultOf(job, { mode: call.output ?? 'auto' }, { ...latest, joined });
  }

  async #consent({ job, caller, server }: Admitted, plan: Plan, identity: string) {
    const decision = decide(levelFor(server.level, caller.confirms), plan);
    if (decision === 'refuse') throw lookOnly(server, plan.card.warnings[0]);
    if (decision !== 'ask') return decision === 'run' ? null : 'client';

    // The two may have been prepared side by side.
    job.twin = this.#retries.find(caller, identity);
    if (job.twin) throw new Stopped(`This call has joined ${job.twin.id}, which is the same: read that job.`);
    this.#retries.remember(caller, identity, job);
    job.commit({ status: 'awaiting_owner' });
    const where = {
      serverId: server.id,
      serverName: server.name,
      address: server.address,
      user: server.user,
    };
    await this.#approvals.ask({ ...plan.card, ...where, job: job.id, client: caller.name }, job.signal);
    // The rules are a file, which may have been edited by hand meanwhile.
    this.#admission.requireRules(caller, server);
    job.show({ status: 'running', approvedBy: 'owner' });
    return 'owner';
  }
}
