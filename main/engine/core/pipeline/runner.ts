/** Takes one job on one server to its outcome: connect, plan, get consent, recheck, record the intent, apply. */
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { effectLines } from '../../../contract/effects.ts';
import type { Hazard } from '../../../contract/hazards.ts';
import type { Choices } from '../../../contract/jobs.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Card } from '../../../contract/views.ts';
import { onAbort } from '../../platform/async/signals.ts';
import { noPosixShell, onlySftp } from '../../platform/hosts/host.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import { HeldShell } from '../../platform/shell/script-runner.ts';
import type { Changes } from '../../platform/store/changes.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import type { Allowances } from '../access/allowances.ts';
import type { Caller } from '../access/caller.ts';
import type { ChangeWatch } from '../feature.ts';
import { resultOfError } from '../jobs/errors.ts';
import type { Job, Outcome } from '../jobs/job.ts';
import type { Jobs } from '../jobs/jobs.ts';
import type { Masker } from '../jobs/masker.ts';
import { needsConsent } from '../plans/decide.ts';
import type { JudgeOn } from '../plans/judge.ts';
import {
  footprintOf,
  scopeOf,
  withHazards,
  type Operation,
  type Plan,
  type Sequence,
  type Tried,
} from '../plans/plan.ts';
import { reachInTime } from '../processes/deadline.ts';
import { ChangeEntry } from '../undo/change-entry.ts';
import type { UndoRegistry } from '../undo/undo-registry.ts';
import { agree } from './agree.ts';
import { cardOf, describePlan } from './card.ts';
import { consentWithin, ownersStep, type Consent } from './consent.ts';
import { Draft } from './draft.ts';
import {
  appliedKindOf,
  deferredKindOf,
  Outgrown,
  type Detached,
  type OperationKinds,
} from './operation-kind.ts';
import { planAhead } from './plan-ahead.ts';
import { recordPlan } from './record-plan.ts';
import type { Action, JobContext, PlanContext, StepAction } from './tool.ts';
import { UnaskedTurns } from './unasked-turns.ts';

/** How long a connection stays after the owner used it in the window. */
export const BROWSING_MS = 30_000;

/** How often an operation is tried that turns out to do more than its plan. */
const ATTEMPTS = 4;

function keptGrowing({ effects, obstacle }: Tried): Refusal {
  const found = obstacle ?? `It ${effectLines(effects).join(', and ')}.`;
  return new Refusal(
    'conflict',
    `This was not as its preview said, so it was rolled back. ${found} Nothing was changed.`,
  );
}

export interface Order {
  job: Job;
  caller: Caller;
  server: Server;
  action: Action;
  consent: Consent;
  /** Stops the job until the plan runs. After that, it only keeps new work from starting. */
  voided: AbortSignal;
}

type Planning = Omit<Order, 'consent'>;

/** Has `end` once the job has taken a turn among the changes that run without a card. */
interface Turn {
  end?: () => void;
}

export interface RunnerDeps {
  jobs: Jobs;
  hosts: Hosts;
  servers: Servers;
  tasks: Tasks;
  masker: Masker;
  changes: Changes;
  judgeOn: JudgeOn;
  undo: UndoRegistry;
  allowances: Allowances;
  stagingFolder: string;
  operations: () => OperationKinds;
  watch: () => ChangeWatch;
}

export class Runner {
  readonly #deps: RunnerDeps;
  readonly #turns = new UnaskedTurns();

  constructor(deps: RunnerDeps) {
    this.#deps = deps;
  }

  /** Never rejects: whatever happens becomes the job's outcome. */
  async run(order: Order): Promise<void> {
    const { job, voided } = order;
    const listen = () => onAbort(voided, (reason) => job.stop(reason));
    let stopListening = listen();
    const failure = (error: unknown) => resultOfError(error, job);
    const result = await this.#onServer(order, async (context) => {
      for (let attempt = 1, tried: Tried | undefined; ; attempt++) {
        const turn: Turn = {};
        try {
          return await this.#carryOut(order, context, stopListening, tried, turn);
        } catch (error) {
          if (!(error instanceof Outgrown)) throw error;
          tried = error.tried;
          job.commit({ intent: null });
          if (job.record.byOwner || attempt === ATTEMPTS) throw keptGrowing(tried);
          stopListening = listen();
        } finally {
          turn.end?.();
        }
      }
    }).catch(failure);
    stopListening();
    const outcome = 'follow' in result ? await result.follow().catch(failure) : result;
    const watched = this.#deps.watch().after(job, outcome);
    job.finish(await watched.catch(() => outcome));
  }

  /** The card of a call that the owner is about to make, with all that the server can tell of it. */
  previewOnServer(planning: Planning): Promise<Card> {
    return this.#onServer(planning, async (context) => {
      const plan = await this.#plan(planning, context, {});
      return cardOf(plan, describePlan(plan, this.#deps.operations()), planning.server, planning.action);
    });
  }

  #borrow(server: Server, job: Job) {
    return this.#deps.hosts.borrow(server, job.record.byOwner ? BROWSING_MS : 0);
  }

  /** Connects, and gives back whatever the work has taken once it ends. */
  async #onServer<Result>(
    { job, caller, server, action, voided }: Planning,
    work: (context: JobContext) => Promise<Result>,
  ): Promise<Result> {
    const { hosts, judgeOn, stagingFolder } = this.#deps;
    const borrowed = this.#borrow(server, job);
    const { host } = borrowed;
    const folders: string[] = [];
    const scratch = async () => {
      const folder = await mkdtemp(join(stagingFolder, `${job.id}-`));
      folders.push(folder);
      return folder;
    };
    const held: HeldShell[] = [];
    try {
      const stopWatching = hosts.watchAsking(server, (asking) =>
        job.update({ status: asking ? 'awaiting_owner' : 'running' }),
      );
      const facts = await reachInTime(action.connectSeconds, job.signal, (signal) =>
        host.facts(signal),
      ).finally(stopWatching);
      job.update({ status: 'running' });
      if (!facts.posix && !action.plain && !(facts.sftpOnly && action.overSftp)) throw noPosixShell(facts);
      if (facts.sftpOnly && action.sudo) throw onlySftp('it cannot act as root');
      const { sudo = false, user } = action;
      const access = { ...job.access(sudo), sudo, user, voided };
      const own = new HeldShell(host, facts, access);
      // It is opened beside the first, so it must not queue behind other jobs' first shells.
      const second = { sudo: true, passwordless: true, reserve: true, signal: job.signal };
      const shells = { own, root: own.isRoot ? own : new HeldShell(host, facts, second) };
      held.push(shells.own, shells.root);
      const remote = { host, facts, access };
      return await work({ job, caller, server, remote, shells, judge: judgeOn(server, facts), scratch });
    } finally {
      for (const shell of held) shell.close();
      borrowed.release();
      await Promise.allSettled(folders.map((folder) => rm(folder, { recursive: true, force: true })));
    }
  }

  /** Plans the call and gets its yes. */
  async #agree(order: Order, context: JobContext, tried: Tried | undefined, turn: Turn) {
    const { job, server, action, consent } = order;
    const make = async (choices: Choices) => {
      const plan = await this.#plan(order, { ...context, tried }, choices);
      const description = describePlan(plan, this.#deps.operations());
      recordPlan(job, plan, description, this.#deps.masker);
      const footprint = footprintOf(plan, description.change?.undo, context.judge.patterns.secretPaths);
      return { plan, footprint, card: cardOf(plan, description, server, action) };
    };
    const begunAt = performance.now();
    const draft = new Draft(context, await make({}), make, begunAt);
    const approvedBy = await agree(draft, consent, {
      wasAsked: tried !== undefined && job.record.approvedBy === 'owner',
      lookAtSites: () => this.#deps.watch().before(job, draft.plan),
      takeTurn: async () => (turn.end = await this.#turns.take(draft)),
    });
    return { plan: draft.plan, approvedBy };
  }

  async #carryOut(
    order: Order,
    context: JobContext,
    starts: () => void,
    tried: Tried | undefined,
    turn: Turn,
  ): Promise<Outcome | Refusal | Detached> {
    const { job } = order;
    const { plan, approvedBy } = await this.#agree(order, context, tried, turn);
    const { hostKey, machineId } = context.remote.facts;
    if ((await context.remote.host.facts(job.signal)).hostKey !== hostKey) {
      throw new Refusal(
        'host_key_changed',
        'The server has another host key than when this was planned, so it did not run.',
      );
    }
    job.signal.throwIfAborted();
    starts();
    job.commit({ status: 'running', approvedBy, intent: { at: Date.now(), hostKey, machineId } });
    this.#reopenTask(job);
    if (plan.sequence) return this.#runSteps(order, context, plan, plan.sequence);
    const [operation] = plan.operations;
    return appliedKindOf(operation, this.#deps.operations()).apply(operation, {
      ...context,
      change: new ChangeEntry(this.#deps, context),
    });
  }

  /** The action's plan, with the hazards that hold whatever the tool. */
  async #plan(
    planning: Planning,
    context: JobContext & Pick<PlanContext, 'tried'>,
    choices: Choices,
  ): Promise<Plan> {
    const { action } = planning;
    const { hosts, servers, judgeOn, allowances } = this.#deps;
    const { job, server, judge } = context;
    const ofSudo = job.record.byOwner ? [] : judge.sudo(action);
    const judgeOf = async (other: Server) => {
      const borrowed = this.#borrow(other, job);
      return judgeOn(other, await borrowed.host.facts(job.signal).finally(() => borrowed.release()));
    };
    const planStep = async (operation: Operation) => {
      const step = this.#resolve(operation, context);
      if (!step.action.plansAhead) return undefined;
      return this.#onServer({ ...planning, ...step }, async (there) =>
        step.action.plan({ ...there, judgeOf, choices: {} }),
      );
    };
    const hasAllowances = !job.record.byOwner && allowances.for(job, context.caller, server.id).length > 0;
    const made = await action.plan({ ...context, judgeOf, choices, hasAllowances });
    const plan = made.sequence ? await planAhead(made, this.#deps.operations(), planStep) : made;
    const reached = [server, ...(action.alsoOn ?? []).map((id) => servers.get(id))];
    const replaced = needsConsent(scopeOf(plan)) ? reached.filter((each) => hosts.newMachineId(each)) : [];
    const ofMachines = replaced.map(({ id, name }): Hazard => ({
      code: 'other_machine',
      subject: id,
      warning: `${name} reports another machine id than before. It was reinstalled or replaced.`,
    }));
    return withHazards(plan, [...ofSudo, ...ofMachines]);
  }

  /** Each step takes this whole path in a job of its own, under the consent that the sequence was given. */
  async #runSteps(
    whole: Order,
    context: JobContext,
    plan: Plan,
    sequence: Sequence,
  ): Promise<Outcome | Refusal> {
    const { job } = whole;
    const report = whole.action.startReport?.(context, plan);
    if (!report) throw new Error('A sequence has no report');
    const { byOwner, approvedBy } = job.record;
    const allowed = scopeOf(plan);
    // A step's file may have been changed by the step before, which is no lost update.
    const caller = { ...whole.caller, readHashes: new Map<string, string>() };
    for (const [index, operation] of plan.operations.entries()) {
      if (report.skips?.(index)) continue;
      job.note(`At ${report.noun} ${index + 1} of ${plan.operations.length}.`);
      // So that the history knows how far it got, should Gatehouse end here.
      job.commit({});
      const { server, action } = this.#resolve(operation, context);
      const consent = byOwner
        ? ownersStep(operation)
        : consentWithin(whole.consent, allowed, operation, approvedBy);
      const step = this.#startStep(job, action, server, sequence.stepReason);
      await this.run({ job: step, caller, server, action, consent, voided: whole.voided });
      const outcome = await report.add(step, index);
      if (outcome) return outcome;
    }
    return report.finish();
  }

  #resolve(step: Operation, whole: JobContext) {
    const server = this.#deps.servers.get(step.serverId);
    const judge = server.id === whole.server.id ? whole.judge : this.#deps.judgeOn(server);
    return { server, action: deferredKindOf(step, this.#deps.operations()).resolve(step, judge) };
  }

  #startStep(whole: Job, action: StepAction, server: Server, reason: string): Job {
    const { jobs, masker } = this.#deps;
    const { client, byOwner, task } = whole.record;
    const step = jobs.start({ client, byOwner, tool: action.tool });
    const summary = masker.summarise(action.summary);
    step.update({
      serverId: server.id,
      serverName: server.name,
      task,
      parent: whole.id,
      summary,
      reason,
      undoes: action.undoes,
    });
    onAbort(
      step.ended,
      onAbort(whole.signal, (cause) => step.stop(cause)),
    );
    // The whole waits for the owner while its step does, as for a sudo password.
    step.onChange(() => {
      const status = step.record.status === 'awaiting_owner' ? 'awaiting_owner' : 'running';
      if (whole.record.status !== status) whole.update({ status });
    });
    return step;
  }

  /** A task with new work in it is no longer rolled back. */
  #reopenTask({ record: { task, effects, client } }: Job): void {
    const { tasks } = this.#deps;
    if (task && effects && tasks.find(task)?.status === 'rolled_back')
      tasks.update(task, client, { status: 'paused' });
  }
}
