/** The one way in for every call. */
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { formatRefusal, type ToolResult } from '../../../contract/result.ts';
import { OWNER, type Server } from '../../../contract/settings.ts';
import { isToolName, type Arguments, type ToolName } from '../../../contract/tools.ts';
import type { Card } from '../../../contract/views.ts';
import { onAbort } from '../../platform/async/signals.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import type { Caller, Target } from '../access/caller.ts';
import type { Grant } from '../access/grants.ts';
import { NO_LOCAL_FILES } from '../access/local-files.ts';
import { taskFor } from '../access/task-access.ts';
import { resultOfError } from '../jobs/errors.ts';
import { FAN_OUT, GaveUp, type Job } from '../jobs/job.ts';
import type { Jobs } from '../jobs/jobs.ts';
import type { Masker } from '../jobs/masker.ts';
import { membersOf, present } from '../jobs/presenting.ts';
import { DEFAULT_WAIT_SECONDS, resultOf, waitForEnd } from '../jobs/result.ts';
import { refusesChanges } from '../plans/decide.ts';
import { bind, type Bound } from './arguments.ts';
import { CallConsent, lookOnly, OWNERS_OWN, type ConsentDeps } from './consent.ts';
import { inTurns, outcomeOfMembers } from './fan-out.ts';
import { identityOf, type Request } from './retries.ts';
import type { Runner } from './runner.ts';
import type { Action, FanOut, Query, StepAction, Tools } from './tool.ts';

export interface Incoming {
  caller: Caller;
  tool: string;
  args: unknown;
  /** Aborted when the client cancels the request. */
  signal: AbortSignal;
  /** Told which job the call waits for. */
  waitsFor: (job: Job) => void;
}

/** A call whose arguments are valid. */
type Arrived = Incoming & Omit<Bound, 'call'> & { job: Job };

type Waiting = Pick<Action, 'waitSeconds' | 'output' | 'beforeAnswer'>;

interface PipelineDeps extends ConsentDeps {
  jobs: Jobs;
  tasks: Tasks;
  runner: Runner;
  masker: Masker;
  tools: () => Tools;
}

const ownerAsCaller = (local: Caller['local']): Caller => ({
  id: OWNER,
  name: OWNER,
  confirms: false,
  local,
  readHashes: new Map(),
  acceptedRules: new Set(),
  gone: new AbortController().signal,
});

export class Pipeline {
  readonly #deps: PipelineDeps;
  readonly #running = new Set<Job>();

  constructor(deps: PipelineDeps) {
    this.#deps = deps;
  }

  async call(incoming: Incoming): Promise<ToolResult> {
    const { admission, jobs } = this.#deps;
    const { caller, tool, args } = incoming;
    const overRate = admission.overRate(caller);
    if (overRate && !overRate.fresh) return formatRefusal(overRate.refusal);
    let job: Job | undefined;
    try {
      job = jobs.start({ client: caller.name, byOwner: false, tool });
      if (overRate) throw overRate.refusal;
      const { call, ...bound } = this.#bind(job, tool, args);
      const arrived = { ...incoming, ...bound, job };
      admission.requireWindow();
      if (call.kind === 'query') return await this.#answer(arrived, call);
      return await (call.fanOut ? this.#fanOut(arrived, call, call.fanOut) : this.#act(arrived, call));
    } catch (error) {
      if (!job)
        return formatRefusal(error instanceof Refusal ? error : new Refusal('app_failed', String(error)));
      // A job that has begun runs on by itself. Only the reading of it has failed.
      if (error instanceof Refusal && (this.#running.has(job) || job.ended.aborted))
        return formatRefusal(error);
      job.finish(resultOfError(error, job));
      return resultOf(job, { mode: 'auto' });
    }
  }

  /** What the owner does in the window takes the same path, and needs neither the switch nor an approval. */
  async runForOwner<Name extends ToolName>(
    serverId: string,
    tool: Name,
    args: Arguments<Name>,
    local = NO_LOCAL_FILES,
    client = OWNER,
    consent = OWNERS_OWN,
  ): Promise<Job> {
    const { jobs, servers, runner } = this.#deps;
    const server = servers.get(serverId);
    const caller = ownerAsCaller(local);
    const job = jobs.start({ client, byOwner: true, tool });
    job.update({ serverId, serverName: server.name });
    try {
      const { call, task } = this.#bind(job, tool, args);
      if (call.kind === 'query') throw new Error(`${tool} is the assistant's own`);
      if (task) this.#enterTask(job, task, [serverId]);
      await runner.run({ job, caller, server, action: call, consent, voided: caller.gone });
    } catch (error) {
      job.finish(resultOfError(error, job));
    }
    return job;
  }

  /** Like `runForOwner`, for an action that only the window has. */
  async actForOwner(serverId: string, action: StepAction, consent = OWNERS_OWN): Promise<Job> {
    const { jobs, servers, masker, runner } = this.#deps;
    const server = servers.get(serverId);
    const caller = ownerAsCaller(NO_LOCAL_FILES);
    const job = jobs.start({ client: OWNER, byOwner: true, tool: action.tool });
    job.update({ serverId, serverName: server.name, summary: masker.summarise(action.summary) });
    await runner.run({ job, caller, server, action, consent, voided: caller.gone });
    return job;
  }

  /** The card of what `runForOwner` would do. It reads the server, records nothing, and throws the call's refusal. */
  previewForOwner<Name extends ToolName>(
    serverId: string,
    tool: Name,
    args: Arguments<Name>,
    local = NO_LOCAL_FILES,
  ): Promise<Card> {
    const { call } = bind(this.#deps.tools(), tool, args);
    if (call.kind === 'query') throw new Error(`${tool} is the assistant's own`);
    return this.previewAction(serverId, { ...call, tool }, local);
  }

  previewAction(serverId: string, { tool, ...call }: StepAction, local = NO_LOCAL_FILES): Promise<Card> {
    const { jobs, servers, runner } = this.#deps;
    const job = jobs.unrecorded({ client: OWNER, byOwner: true, tool });
    job.update({ serverId, undoes: call.undoes });
    const caller = ownerAsCaller(local);
    return runner.previewOnServer({
      job,
      caller,
      server: servers.get(serverId),
      action: call,
      voided: caller.gone,
    });
  }

  #bind(job: Job, tool: string, args: unknown): Bound {
    if (!isToolName(tool)) throw new Refusal('not_found', `There is no tool named "${tool}".`);
    const { masker, tools } = this.#deps;
    const bound = bind(tools(), tool, args);
    const { call } = bound;
    const undoes = call.kind === 'action' ? call.undoes : undefined;
    job.update({
      summary: masker.summarise(call.summary),
      reason: call.reason ? masker.mask(call.reason) : null,
      undoes,
    });
    return bound;
  }

  async #admit({ job, caller }: Arrived, target: Target): Promise<{ server: Server; grant: Grant }> {
    const { admission } = this.#deps;
    const server = 'any' in target ? admission.anyFor(caller) : admission.resolve(target);
    if (!('any' in target)) job.update({ serverId: server.id, serverName: server.name });
    const grant = await admission.admit(caller, server);
    if ('missing' in target) throw target.missing;
    return { server, grant };
  }

  /** Puts an admitted call in the task that it names, or else in the caller's current one. */
  #joinTask({ job, caller, task: named }: Arrived, serverIds: string[]): void {
    if (named === null) return;
    const { tasks, admission } = this.#deps;
    const task =
      named === undefined
        ? tasks.currentOf(caller.id)
        : taskFor(named, tasks, { caller, access: admission.accessOf(caller) }).id;
    if (task !== undefined) this.#enterTask(job, task, serverIds);
  }

  #enterTask(job: Job, task: string, serverIds: string[]): void {
    for (const id of serverIds) this.#deps.tasks.addServer(task, id);
    job.update({ task });
  }

  async #answer(arrived: Arrived, query: Query): Promise<ToolResult> {
    const { job, caller, waitsFor } = arrived;
    const entry = query.target && (await this.#admit(arrived, query.target));
    this.#joinTask(arrived, job.record.serverId === null ? [] : [job.record.serverId]);
    job.passive = true;
    const result = await query.answer({
      job,
      caller,
      access: this.#deps.admission.accessOf(caller),
      signal: AbortSignal.any([arrived.signal, ...(entry ? [entry.grant.ended, job.signal] : [])]),
      waitsFor,
      continueAsJob: (work) => {
        job.passive = false;
        const request = this.#requestOf(arrived, []);
        return this.#begin(arrived, request, {}, async () => {
          this.#deps.retries.remember(request);
          job.finish(await work().catch((error: unknown) => resultOfError(error, job)));
        });
      },
    });
    if (!this.#running.has(job)) job.finish({ status: 'done' });
    return result;
  }

  async #act(arrived: Arrived, action: Action): Promise<ToolResult> {
    const { admission, servers, runner } = this.#deps;
    const { job, caller } = arrived;
    const { server, grant } = await this.#admit(arrived, action.target);
    const others = (action.alsoOn ?? []).map((id) => admission.resolve({ id }));
    const grants = [grant, ...(await Promise.all(others.map((other) => admission.admit(caller, other))))];
    this.#joinTask(arrived, [server.id]);
    action.afterAdmission?.();
    const closed = [server, ...others].find(({ level }) => refusesChanges(level));
    if (action.alwaysChanges && closed) throw lookOnly(closed);
    const sent =
      action.sends &&
      (await caller.local['local/describe']({ path: action.sends, ownerFolders: servers.localFolders }));
    const request = this.#requestOf(arrived, [server.id, sent, action.reason]);
    const voided = AbortSignal.any([...grants.map((each) => each.voided), caller.gone]);
    return this.#begin(arrived, request, action, () => {
      const consent = new CallConsent(this.#deps, request, [{ job, server }]);
      return runner.run({
        job,
        caller: action.begin?.(job, caller) ?? caller,
        server,
        action,
        consent,
        voided,
      });
    });
  }

  async #fanOut(arrived: Arrived, action: Action, fanOut: FanOut): Promise<ToolResult> {
    const { admission, jobs, runner } = this.#deps;
    const { job, caller, tool } = arrived;
    const servers = admission.resolveSeveral(fanOut.servers);
    const entries = await admission.admitSeveral(caller, servers);
    const request = this.#requestOf(arrived, [servers.map(({ id }) => id), action.reason]);
    this.#joinTask(
      arrived,
      entries.flatMap(({ server, entry }) => (entry instanceof Refusal ? [] : server.id)),
    );
    action.afterAdmission?.();
    job.update({ serverId: FAN_OUT, serverName: `${servers.length} servers` });
    return this.#begin(arrived, request, action, () => {
      const { summary, reason, task } = job.record;
      const all = entries.map(({ server, entry }) => {
        const own = jobs.start({ client: caller.name, byOwner: false, tool });
        own.update({ serverId: server.id, serverName: server.name, summary, reason, task });
        if (entry instanceof Refusal) own.finish(entry);
        return { job: own, server, entry };
      });
      job.commit({ members: all.map((member) => member.job.id) });
      const members = all.flatMap(({ entry, ...member }) =>
        entry instanceof Refusal ? [] : { ...member, voided: AbortSignal.any([entry.voided, caller.gone]) },
      );
      const admitted = members.map((member) => member.job);
      const consent = inTurns(
        new CallConsent(this.#deps, request, members, fanOut.oneAtATime),
        admitted,
        fanOut,
      );
      const planner = action.begin?.(job, caller) ?? caller;
      onAbort(job.signal, (cause) => {
        for (const member of admitted) member.stop(cause);
      });
      return Promise.all(
        members.map((member) => runner.run({ ...member, caller: planner, action, consent })),
      ).then(() => job.finish(outcomeOfMembers(job, admitted)));
    });
  }

  #requestOf({ job, caller, tool, canonicalArguments }: Arrived, resolved: unknown[]): Request {
    return { job, caller, identity: identityOf([tool, ...resolved], canonicalArguments) };
  }

  /** Starts the work, unless the call joins an identical one, and waits for it as long as the caller wants. */
  #begin(
    arrived: Arrived,
    request: Request,
    waiting: Waiting,
    work: () => Promise<void>,
  ): Promise<ToolResult> {
    const { jobs, retries } = this.#deps;
    const { job } = request;
    const duplicateOf = retries.join(request);
    if (duplicateOf) {
      job.finish({ status: 'done', headers: { note: `The same as ${duplicateOf.id}, which it joined.` } });
      return this.#await(arrived, waiting);
    }
    if (this.#running.size >= limits.runningJobs) {
      throw new Refusal(
        'limit_exceeded',
        `${limits.runningJobs} jobs are open already. Wait for one, or end one with job_cancel.`,
      );
    }
    void work().finally(() => this.#running.delete(job));
    this.#running.add(job);
    const stopListening = onAbort(arrived.signal, (reason) => {
      if (reason instanceof GaveUp) retries.remember(request);
      else if (![job, ...membersOf(job, jobs)].some(({ record }) => record.detached)) job.stop(reason);
    });
    return this.#await(arrived, waiting).finally(stopListening);
  }

  async #await({ job: own, caller, signal, waitsFor }: Arrived, waiting: Waiting): Promise<ToolResult> {
    const until = Math.min(
      Date.now() + (waiting.waitSeconds ?? DEFAULT_WAIT_SECONDS) * 1000,
      own.record.startedAt + limits.answerSeconds * 1000,
    );
    const waitFor = (awaited: Job) => {
      waitsFor(awaited);
      return waitForEnd(awaited, Math.max(0, until - Date.now()) / 1000, signal);
    };
    await waitFor(own);
    const job = own.duplicateOf ?? own;
    if (own.duplicateOf) await waitFor(job);
    const latest = await waiting.beforeAnswer?.(own);
    job.collected = job.ended.aborted && !signal.aborted;
    const joined = own.duplicateOf && 'an identical earlier call; it runs once';
    const access = this.#deps.admission.accessOf(caller);
    return present(job, { mode: waiting.output ?? 'auto' }, { ...latest, joined }, this.#deps.jobs, access);
  }
}
