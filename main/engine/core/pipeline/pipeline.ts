/** The one way in for every call. */
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { formatRefusal, type ToolResult } from '../../../contract/result.ts';
import type { Server } from '../../../contract/settings.ts';
import { isToolName, type ToolName } from '../../../contract/tools.ts';
import { onAbort } from '../../platform/async/signals.ts';
import { GaveUp, FAN_OUT, type Job } from '../jobs/job.ts';
import { DEFAULT_WAIT_SECONDS, resultOf, waitForEnd } from '../jobs/result.ts';
import { implementations } from '../../features/index.ts';
import { membersOf, present } from '../jobs/presenting.ts';
import { taskFor } from '../access/task-access.ts';
import type { Call, Caller, DirectCall, PlannedCall, ProposingCall, Services, Target } from './tool.ts';
import type { Admission } from '../access/admission.ts';
import type { Asker, Asking } from './consent.ts';
import type { Grant } from '../access/grants.ts';
import { lookOnly, requireAllowed } from '../plans/decide.ts';
import { awaitProposal, type Proposals } from './proposals.ts';
import { identityOf } from './retries.ts';
import { resultOfError, type Consent, type Runner } from './runner.ts';
import { Several, type Together } from './fan-out.ts';

type Waiting = Pick<PlannedCall, 'waitSeconds' | 'output' | 'beforeAnswer'>;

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
  readonly #asking: Asking;
  readonly #proposals: Proposals;
  readonly #runner: Runner;
  readonly #running = new Set<Job>();

  constructor(
    services: Services,
    admission: Admission,
    asking: Asking,
    proposals: Proposals,
    runner: Runner,
  ) {
    this.#services = services;
    this.#admission = admission;
    this.#asking = asking;
    this.#proposals = proposals;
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
      if ('prepare' in call && call.several)
        return await this.#planSeveral(job, incoming, call, call.several);
      const entry = call.target && (await this.#admit(job, caller, call.target));
      if ('prepare' in call && entry) return await this.#plan({ ...incoming, job, ...entry }, call);
      this.#join(job, caller, call, job.record.serverId === null ? [] : [job.record.serverId]);
      if ('propose' in call) return await this.#propose(job, incoming, call);
      if ('prepare' in call) throw new Error('A plan has no server.');
      const over = entry ? [entry.grant.ended, job.signal] : [];
      return await this.#answer(job, incoming, call, AbortSignal.any([incoming.signal, ...over]));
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
    job.update({ serverId: server.id, serverName: server.name });
    try {
      const call = this.#bind(job, tool, args);
      if (!('prepare' in call)) throw new Error(`${tool} is the assistant's own`);
      if (call.task) this.#enter(job, call.task, [server.id]);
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
    job.update({
      summary: jobs.summarise(call.summary),
      reason: call.reason ? jobs.mask(call.reason) : null,
    });
    return call;
  }

  async #admit(job: Job, caller: Caller, target: Target): Promise<{ server: Server; grant: Grant }> {
    const server = 'any' in target ? this.#admission.anyFor(caller) : this.#admission.resolve(target);
    if (!('any' in target)) job.update({ serverId: server.id, serverName: server.name });
    const grant = await this.#admission.admit(caller, server);
    if ('missing' in target) throw target.missing;
    return { server, grant };
  }

  /** Puts an admitted call in the task that it names, or else in the caller's current one. */
  #join(job: Job, caller: Caller, { task: named }: Call, serverIds: string[]): void {
    if (named === null) return;
    const { tasks, servers } = this.#services;
    const task =
      named === undefined
        ? tasks.currentOf(caller.id)
        : taskFor(named, { tasks, servers, caller, standing: this.#admission.standingOf(caller) }).id;
    if (task !== undefined) this.#enter(job, task, serverIds);
  }

  #enter(job: Job, task: string, serverIds: string[]): void {
    for (const id of serverIds) this.#services.tasks.reaches(task, id);
    job.update({ task });
  }

  async #answer(
    job: Job,
    { caller, waitsFor }: Incoming,
    call: DirectCall,
    signal: AbortSignal,
  ): Promise<ToolResult> {
    job.passive = true;
    const standing = this.#admission.standingOf(caller);
    const result = await call.answer({ ...this.#services, caller, standing, signal, waitsFor });
    job.finish({ status: 'done' });
    return result;
  }

  async #plan({ job, server, grant, ...incoming }: Admitted, call: PlannedCall): Promise<ToolResult> {
    const { caller } = incoming;
    const others = (call.alsoOn ?? []).map((id) => this.#admission.resolve({ id }));
    const grants = [
      grant,
      ...(await Promise.all(others.map((other) => this.#admission.admit(caller, other)))),
    ];
    const servers = [server, ...others];
    this.#join(job, caller, call, [server.id]);
    call.afterAdmission?.();
    const closed = servers.find(({ level }) => level === 'look_only');
    if (call.alwaysChanges && closed) throw lookOnly(closed);
    const ownerFolders = this.#services.servers.localFolders;
    const sent = call.sends && (await caller.local['local/describe']({ path: call.sends, ownerFolders }));
    const asker = {
      job,
      caller,
      identity: identityOf([incoming.tool, server.id, sent, call.reason], incoming.args),
    };
    const consent: Consent = async (plan) => {
      const decisions = servers.map((each) => requireAllowed(each, caller, plan));
      if (!decisions.includes('ask')) return decisions.includes('client_confirmed') ? 'client' : null;
      await this.#asking.ask(asker, plan.card, servers, job.signal);
      return 'owner';
    };
    const voided = AbortSignal.any([...grants.map((each) => each.voided), caller.gone]);
    return this.#begin(incoming, asker, call, () =>
      this.#runner.run({ job, caller, server, call, consent, voided }),
    );
  }

  async #planSeveral(job: Job, incoming: Incoming, call: PlannedCall, names: string[]): Promise<ToolResult> {
    const { caller, tool } = incoming;
    const servers = this.#admission.resolveSeveral(names);
    const admitted = await this.#admission.admitSeveral(caller, servers);
    const asker = {
      job,
      caller,
      identity: identityOf([tool, servers.map(({ id }) => id), call.reason], incoming.args),
    };
    this.#join(
      job,
      caller,
      call,
      admitted.flatMap(({ server, entry }) => (entry instanceof Refusal ? [] : server.id)),
    );
    call.afterAdmission?.();
    job.update({ serverId: FAN_OUT, serverName: `${servers.length} servers` });
    return this.#begin(incoming, asker, call, () => {
      const members = admitted.map(({ server, entry }) => {
        const own = this.#services.jobs.start({ client: caller.name, byOwner: false, tool });
        own.update({
          serverId: server.id,
          serverName: server.name,
          summary: job.record.summary,
          reason: job.record.reason,
          task: job.record.task,
        });
        if (entry instanceof Refusal) own.finish(entry);
        return { job: own, server, grant: entry instanceof Refusal ? undefined : entry };
      });
      job.commit({ members: members.map((member) => member.job.id) });
      const ask: Together['ask'] = (...request) => this.#asking.ask(asker, ...request);
      return new Several({ job, caller, call, members, runner: this.#runner, ask }).run();
    });
  }

  async #propose(job: Job, incoming: Incoming, call: ProposingCall): Promise<ToolResult> {
    const { caller, tool, args } = incoming;
    const proposal = call.propose();
    const asker = { job, caller, identity: identityOf([tool], args) };
    return this.#begin(incoming, asker, {}, () => {
      this.#asking.remember(asker);
      return awaitProposal(this.#proposals, job, caller, proposal, call.carryOut);
    });
  }

  /** Starts the work, unless the call joins an identical one, and waits for it as long as the caller wants. */
  #begin(incoming: Incoming, asker: Asker, call: Waiting, work: () => Promise<void>): Promise<ToolResult> {
    const { job } = asker;
    const twin = this.#asking.join(asker);
    if (twin) {
      job.finish({ status: 'done', headers: { note: `The same as ${twin.id}, which it joined.` } });
      return this.#await(job, incoming, call);
    }
    if (this.#running.size >= limits.runningJobs) {
      throw new Refusal(
        'limit_exceeded',
        `${limits.runningJobs} jobs are open already. Wait for one, or end one with job_cancel.`,
      );
    }
    void work().finally(() => this.#running.delete(job));
    this.#running.add(job);
    const stopListening = onAbort(incoming.signal, (reason) => {
      const all = [job, ...membersOf(job, this.#services)];
      if (reason instanceof GaveUp) this.#asking.remember(asker);
      else if (!all.some(({ record }) => record.detached)) job.stop(reason);
    });
    return this.#await(job, incoming, call).finally(stopListening);
  }

  async #await(own: Job, { caller, signal, waitsFor }: Incoming, call: Waiting): Promise<ToolResult> {
    const until = Math.min(
      Date.now() + (call.waitSeconds ?? DEFAULT_WAIT_SECONDS) * 1000,
      own.record.startedAt + limits.answerSeconds * 1000,
    );
    const waitFor = (awaited: Job) => {
      waitsFor?.(awaited);
      return waitForEnd(awaited, Math.max(0, until - Date.now()) / 1000, signal);
    };
    await waitFor(own);
    const job = own.duplicateOf ?? own;
    if (own.duplicateOf) await waitFor(job);
    const latest = await call.beforeAnswer?.();
    job.collected = job.ended.aborted && !signal.aborted;
    const joined = own.duplicateOf && 'an identical earlier call; it runs once';
    const reader = { ...this.#services, standing: this.#admission.standingOf(caller) };
    return present(job, { mode: call.output ?? 'auto' }, { ...latest, joined }, reader);
  }
}
