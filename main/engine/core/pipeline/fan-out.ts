/** One call on several servers. Each has a job and a plan of its own; they share the approval and a bound. */
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Card, Section } from '../../../contract/views.ts';
import { onAbort, pause, unlessAborted } from '../../platform/async/signals.ts';
import { Stopped, type Job } from '../jobs/job.ts';
import { hasSucceeded } from '../jobs/fan-out-result.ts';
import type { Caller, Plan, PlannedCall } from './tool.ts';
import type { Grant } from '../access/grants.ts';
import { levelFor, requireAllowed } from '../plans/decide.ts';
import type { Runner } from './runner.ts';

/** How long the owner's card, and a server's place in the order, wait for a server that is slow to answer. */
const GRACE_MS = 2000;

export interface Member {
  job: Job;
  server: Server;
  /** Undefined for one that was refused at the door. Its job has ended. */
  grant: Grant | undefined;
}

export interface Together {
  job: Job;
  caller: Caller;
  call: PlannedCall;
  members: Member[];
  runner: Runner;
  ask(card: Card, servers: Server[], signal: AbortSignal): Promise<void>;
}

const whenEnded = (job: Job) => new Promise<void>((resolve) => onAbort(job.ended, () => resolve()));

/** What a card must show before its yes covers a plan. */
const factsOf = ({ warnings, sections }: Card) => [...warnings, ...sections.map(({ text }) => text)];

/** A part that differs between servers, such as a folder under each one's home, is given for each. */
function sectionsOf(first: Card, planned: { server: Server; card: Card }[]): Section[] {
  return first.sections.map((section, index) => {
    const textOf = (card: Card) => card.sections[index]?.text ?? '';
    if (planned.every(({ card }) => textOf(card) === section.text)) return section;
    return {
      ...section,
      text: planned.map(({ server, card }) => `${server.name}: ${textOf(card)}`).join('\n'),
    };
  });
}

export class Several {
  readonly #together: Together;
  readonly #plans = new Map<Member, Plan>();
  /** Those that went ahead with no card. A later card cannot stop them, so it does not name them. */
  readonly #unasked = new Set<Member>();
  readonly #allPlanned = new AbortController();
  readonly #queue: (() => void)[] = [];
  #running = 0;
  #graceOver: Promise<void> | undefined;
  #approval: Promise<Set<string>> | undefined;
  /** The first server on which it ran and failed, when going one at a time. */
  #failedOn: string | undefined;

  constructor(together: Together) {
    this.#together = together;
  }

  /** Never rejects. */
  async run(): Promise<void> {
    const { job, caller, call, members, runner } = this.#together;
    onAbort(job.signal, (reason) => {
      for (const member of members) member.job.stop(reason);
    });
    await Promise.all(
      members.map(async (member) => {
        if (!member.grant) return;
        const voided = AbortSignal.any([member.grant.voided, caller.gone]);
        await runner.run({ ...member, caller, call, voided, consent: (plan) => this.#consent(member, plan) });
        this.#notePlanned();
      }),
    );
    const [first, ...rest] = members.filter((member) => member.grant).map((member) => member.job);
    const same =
      first?.record.refusal && rest.every((other) => other.record.refusal === first.record.refusal);
    const reached = (status: string) => members.some((member) => member.job.record.status === status);
    const begun = members.some((member) => member.job.record.intent);
    if (same && first.record.refusal)
      job.finish(
        new Refusal(first.record.refusal, `It ${begun ? 'succeeded' : 'ran'} on none of the servers.`),
      );
    else if (reached('outcome_unknown')) job.finish({ status: 'outcome_unknown' });
    else
      job.finish({
        status: job.signal.aborted || (reached('cancelled') && !reached('done')) ? 'cancelled' : 'done',
      });
  }

  #notePlanned(): void {
    const pending = this.#together.members.some(
      (member) => !this.#plans.has(member) && !member.job.ended.aborted,
    );
    if (!pending) this.#allPlanned.abort();
  }

  #grace(): Promise<void> {
    return (this.#graceOver ??= pause(GRACE_MS, this.#allPlanned.signal));
  }

  async #consent(member: Member, plan: Plan): Promise<'owner' | 'client' | null> {
    const { job, server } = member;
    const decision = requireAllowed(server, this.#together.caller, plan);
    this.#plans.set(member, plan);
    this.#notePlanned();
    // A change waits for the card even where it needs none, so that a no leaves every server alone.
    if (decision !== 'run') await unlessAborted(this.#grace(), job.signal);
    const asked =
      decision === 'ask' || (decision !== 'run' && (this.#approval !== undefined || this.#anyAsks()));
    if (asked) {
      job.commit({ status: 'awaiting_owner' });
      const shown = await unlessAborted((this.#approval ??= this.#ask()), job.signal);
      if (!factsOf(plan.card).every((fact) => shown.has(fact))) {
        throw new Refusal(
          'conflict',
          'It answered late, with a warning or a folder that the owner has not seen. Call it by itself.',
        );
      }
      job.update({ status: 'running' });
    } else this.#unasked.add(member);
    await (this.#together.call.oneAtATime ? this.#takeTurn(member) : this.#takeSlot(job));
    return asked ? 'owner' : decision === 'run' ? null : 'client';
  }

  /** A server that is still connecting counts by its level. */
  #anyAsks(): boolean {
    const { caller, members } = this.#together;
    return members.some((member) => {
      const plan = this.#plans.get(member);
      if (plan) return requireAllowed(member.server, caller, plan) === 'ask';
      return !member.job.ended.aborted && levelFor(member.server.level, caller.confirms) === 'ask_here';
    });
  }

  /** The card names every server that it may still run on. Returns the facts that it showed. */
  async #ask(): Promise<Set<string>> {
    const { job, members } = this.#together;
    const open = members.filter((member) => !member.job.ended.aborted && !this.#unasked.has(member));
    const planned = open.flatMap((member) => {
      const plan = this.#plans.get(member);
      return plan ? { server: member.server, card: plan.card } : [];
    });
    const cards = planned.map(({ card }) => card);
    const all = (part: 'warnings' | 'effects') => [...new Set(cards.flatMap((card) => card[part]))];
    const order = this.#together.call.oneAtATime
      ? ['goes one server at a time, and stops at the first failure']
      : [];
    const nobodyLeft = new AbortController();
    void Promise.all(open.map((member) => whenEnded(member.job))).then(() => nobodyLeft.abort());
    const [first] = cards;
    if (!first) throw new Error('There is no plan to show.');
    const card = {
      ...first,
      title: `${first.title} on ${open.length} server${open.length === 1 ? '' : 's'}`,
      sections: sectionsOf(first, planned),
      warnings: all('warnings'),
      effects: [...all('effects'), ...order],
    };
    await this.#together.ask(
      card,
      open.map((member) => member.server),
      AbortSignal.any([job.signal, nobodyLeft.signal]),
    );
    return new Set(cards.flatMap(factsOf));
  }

  async #takeSlot(job: Job, slots: number = limits.serversAtOnce): Promise<void> {
    while (this.#running >= slots) {
      await unlessAborted(new Promise<void>((resolve) => this.#queue.push(resolve)), job.signal);
    }
    this.#running++;
    onAbort(job.ended, () => {
      if (job.record.intent && !hasSucceeded(job)) this.#failedOn ??= job.record.serverName ?? '';
      this.#running--;
      for (const wake of this.#queue.splice(0)) wake();
    });
  }

  /** In the order given. One that is still connecting loses its place rather than holding up the rest. */
  async #takeTurn(member: Member): Promise<void> {
    const { members } = this.#together;
    await unlessAborted(this.#grace(), member.job.signal);
    const earlier = members.slice(0, members.indexOf(member)).filter((other) => this.#plans.has(other));
    await unlessAborted(Promise.all(earlier.map((other) => whenEnded(other.job))), member.job.signal);
    await this.#takeSlot(member.job, 1);
    if (this.#failedOn !== undefined) throw new Stopped(`Not run, because it failed on ${this.#failedOn}.`);
  }
}
