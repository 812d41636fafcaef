/** Gets the yes that a plan needs. Every call that works on a server comes through here. */
import { effectLines } from '../../../contract/effects.ts';
import { isFoundOnServer } from '../../../contract/hazards.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { ApprovalView } from '../../../contract/views.ts';
import { onAbort, pause, unlessAborted, whenAborted } from '../../platform/async/signals.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Admission } from '../access/admission.ts';
import { Stopped, type Job } from '../jobs/job.ts';
import {
  allowanceFor,
  decide,
  levelFor,
  outgrows,
  uncoveredHazard,
  uploadOutgrows,
  type Decision,
} from '../plans/decide.ts';
import { scopeOf, type Plan, type Scope } from '../plans/plan.ts';
import { approvalView, type Question, type ViewDeps } from './approval-view.ts';
import type { Approvals } from './approvals.ts';
import { cardForSeveral } from './card.ts';
import type { Draft } from './draft.ts';
import type { Request, Retries } from './retries.ts';

/** How long the owner's card, and a server's place in the order, wait for a server that is slow to answer. */
const GRACE_MS = 2000;

export type ApprovedBy = 'owner' | 'client' | 'allowance' | null;

export interface Consent {
  /** Throws unless the plan may run, and otherwise says who agreed. */
  obtain(draft: Draft): Promise<ApprovedBy>;
  /** For a plan that has grown since the yes. It has a card of its own. */
  askAgain(draft: Draft): Promise<void>;
  /** For a plan that an allowance has let through, just before it runs. Either may have changed since. */
  isStillAllowed?(draft: Draft): boolean;
}

export function lookOnly(server: Server, warning?: string): Refusal {
  return new Refusal(
    'look_only',
    `${server.name} is at "Look only", where only recognised inspections, reads and loads run. ${warning ?? 'This is none of those.'} Only the owner can raise the level, on the Connection tab.`,
  );
}

/** An approval is all that counts here: the level that would let a client confirm does not widen it. */
const isWithin = (allowance: Scope, plan: Plan) => decide(scopeOf(plan), 'ask_here', [allowance]) === 'run';

/** What the owner does in the window needs no further yes. */
export const OWNERS_OWN: Consent = {
  obtain: () => Promise.resolve('owner'),
  askAgain: () => Promise.resolve(),
};

/** For a step of what the owner has started. Earlier steps may have left it more to delete than can be kept. */
export const ownersStep = (shown: Scope): Consent => ({
  ...OWNERS_OWN,
  obtain({ plan }) {
    const { effects } = scopeOf(plan);
    if (uploadOutgrows(effects, shown.effects)) {
      const words = `This step did not run, because it would now do more than its preview said: it ${effectLines(effects)[0] ?? ''}.`;
      return Promise.reject(new Refusal('conflict', words));
    }
    const hazards = scopeOf(plan).hazards.filter(isFoundOnServer);
    const unseen = uncoveredHazard({ effects: [], hazards }, shown);
    if (!unseen) return Promise.resolve('owner');
    const words = `This step did not run, because its preview lacked this warning: ${unseen.warning ?? ''}`;
    return Promise.reject(new Refusal('conflict', words));
  },
});

/** For a step of a plan that was approved as a whole. `shown` is what the card said of this step. */
export function consentWithin(whole: Consent, allowed: Scope, shown: Scope, approvedBy: ApprovedBy): Consent {
  return {
    askAgain: (draft) => whole.askAgain(draft),
    async obtain(draft) {
      const scope = scopeOf(draft.plan);
      const unseen = uncoveredHazard(scope, allowed);
      if ((unseen && isFoundOnServer(unseen)) || (approvedBy === 'owner' && outgrows(scope, shown))) {
        await whole.askAgain(draft);
        return 'owner';
      }
      if (isWithin(allowed, draft.plan)) return approvedBy;
      throw new Refusal(
        'conflict',
        `This step did not run, because the owner has not seen all that it would do. ${unseen?.warning ?? 'It turned out to need an approval.'} Make it as a call of its own.`,
      );
    },
  };
}

export interface ConsentDeps extends ViewDeps {
  servers: Servers;
  admission: Admission;
  approvals: Approvals<ApprovalView>;
  retries: Retries;
}

/** An assistant's call, with a job on each of its servers. Their plans share one card. */
export class CallConsent implements Consent {
  readonly #deps: ConsentDeps;
  readonly #request: Request;
  readonly #members: Pick<Draft, 'job' | 'server'>[];
  readonly #oneAtATime: boolean;
  readonly #planned = new Map<Job, Draft>();
  /** Those that went ahead with no card. A later card cannot stop them, so it does not name them. */
  readonly #unasked = new Set<Job>();
  readonly #allPlanned = new AbortController();
  #graceOver: Promise<void> | undefined;
  #approval: Promise<Scope> | undefined;

  constructor(
    deps: ConsentDeps,
    request: Request,
    members: Pick<Draft, 'job' | 'server'>[],
    oneAtATime = false,
  ) {
    this.#deps = deps;
    this.#request = request;
    this.#members = members;
    this.#oneAtATime = oneAtATime;
    for (const { job } of members) onAbort(job.ended, () => this.#review());
  }

  hasPlanned(job: Job): boolean {
    return this.#planned.has(job);
  }

  /** Resolves when every server has its plan, or the slow ones have had their time. */
  grace(): Promise<void> {
    return (this.#graceOver ??= pause(GRACE_MS, this.#allPlanned.signal));
  }

  async obtain(planned: Draft): Promise<ApprovedBy> {
    const { job, plan } = planned;
    // An earlier attempt, which was rolled back, may have run under an allowance.
    if (job.record.allowedBy) this.#deps.allowances.release(job);
    this.#unasked.delete(job);
    this.#decide(planned);
    const onlyLooks = decide(scopeOf(plan), 'ask_here') === 'run';
    this.#planned.set(job, planned);
    this.#review();
    // A change waits for the card even where it needs none, so that a no leaves every server alone.
    if (!onlyLooks) await unlessAborted(this.grace(), job.signal);
    if (onlyLooks || (this.#decide(planned) === 'run' && !this.#approval && !this.#anyAsks())) {
      this.#unasked.add(job);
      return onlyLooks ? null : this.isStillAllowed(planned) ? 'allowance' : 'client';
    }
    if (job !== this.#request.job) job.commit({ status: 'awaiting_owner' });
    const approved = await unlessAborted((this.#approval ??= this.#ask()), job.signal);
    if (!isWithin(approved, planned.plan)) {
      throw new Refusal(
        'conflict',
        'It answered late, with a warning or a folder that the owner has not seen. Call it by itself.',
      );
    }
    if (!planned.wasShown && outgrows(scopeOf(plan), approved)) await this.askAgain(planned);
    job.update({ status: 'running' });
    return 'owner';
  }

  async askAgain(draft: Draft): Promise<void> {
    const { job, server } = draft;
    job.commit({ status: 'awaiting_owner' });
    const askedAgain = job.record.allowedBy === undefined;
    const question = () => ({
      job,
      card: draft.card,
      drafts: [draft],
      servers: [server],
      listsServers: false,
      askedAgain,
    });
    await this.#show(question, job.signal);
    job.update({ status: 'running' });
  }

  isStillAllowed({ job, server, scope }: Draft): boolean {
    const allowance = allowanceFor(scope, this.#allowancesOf(job, server));
    if (allowance) this.#deps.allowances.use(allowance, job, scope);
    return allowance !== undefined;
  }

  #allowancesOf(job: Job, server: Server) {
    return this.#deps.allowances.for(job, this.#request.caller, server.id);
  }

  #serversOf({ server, plan }: Draft): Server[] {
    const others = new Set(plan.operations.map(({ serverId }) => serverId).filter((id) => id !== server.id));
    return [server, ...[...others].map((id) => this.#deps.servers.get(id))];
  }

  #levelOn(server: Server) {
    return levelFor(server.level, this.#request.caller.confirms);
  }

  /** The strictest of the plan's servers decides. */
  #decide(planned: Draft): Exclude<Decision, 'refuse'> {
    const { job, scope } = planned;
    const decisions = this.#serversOf(planned).map((server) => {
      const decision = decide(scope, this.#levelOn(server), [], this.#allowancesOf(job, server));
      if (decision === 'refuse') throw lookOnly(server, planned.card.warnings[0]);
      return decision;
    });
    return decisions.includes('ask') ? 'ask' : 'run';
  }

  #review(): void {
    if (this.#members.every(({ job }) => this.#planned.has(job) || job.ended.aborted))
      this.#allPlanned.abort();
  }

  /** A server that is still connecting counts by its level. */
  #anyAsks(): boolean {
    return this.#members.some(({ job, server }) => {
      const planned = this.#planned.get(job);
      return planned
        ? this.#decide(planned) === 'ask'
        : !job.ended.aborted && this.#levelOn(server) === 'ask_here';
    });
  }

  /** Resolves only on the owner's yes. The card names every server that the call may still run on. */
  async #ask(): Promise<Scope> {
    const { retries } = this.#deps;
    const { job } = this.#request;
    // The two may have been planned side by side.
    const duplicateOf = retries.join(this.#request);
    if (duplicateOf)
      throw new Stopped(`This call has joined ${duplicateOf.id}, which is the same: read that job.`);
    const open = this.#members.filter(
      (member) => !member.job.ended.aborted && !this.#unasked.has(member.job),
    );
    const planned = open.flatMap((member) => this.#planned.get(member.job) ?? []);
    const [first] = planned;
    if (!first) throw new Stopped('No server is left to run it on.');
    const fansOut = first.job !== job;
    const servers = fansOut ? open.map(({ server }) => server) : this.#serversOf(first);
    const cardNow = () =>
      fansOut ? cardForSeveral(first.card, planned, open.length, this.#oneAtATime) : first.card;

    retries.remember(this.#request);
    job.commit({ status: 'awaiting_owner' });
    const nobodyLeft = new AbortController();
    void Promise.all(open.map((member) => whenAborted(member.job.ended))).then(() => nobodyLeft.abort());
    const listsServers = fansOut || servers.length > 1;
    const question = () => ({ job, card: cardNow(), drafts: planned, servers, listsServers });
    await this.#show(question, AbortSignal.any([job.signal, nobodyLeft.signal]));
    job.update({ status: 'running', approvedBy: 'owner' });
    return scopeOf(...planned.map(({ plan }) => plan));
  }

  async #show(question: () => Question, signal: AbortSignal) {
    const { drafts, servers } = question();
    const view = () => approvalView(this.#deps, this.#request.caller, question());
    const { approvals, admission, allowances } = this.#deps;
    for (const draft of drafts) {
      draft.markShown();
      allowances.release(draft.job);
    }
    const also = await approvals.ask(view(), signal, async (choices) => {
      await Promise.all(drafts.filter(({ job }) => !job.ended.aborted).map((draft) => draft.revise(choices)));
      for (const draft of drafts) draft.markShown();
      return view();
    });
    // The rules are a file, which may have been edited by hand meanwhile.
    for (const server of servers) admission.requireRules(this.#request.caller, server);
    for (const draft of drafts) allowances.approved(draft, this.#request.caller, also);
  }
}
