/** Five clients at work while things break, in rounds with a measurement after each. */
import { setTimeout as pause } from 'node:timers/promises';
import { until } from '../support/child.ts';
import { Client, type Programs, type Sent } from './client.ts';
import { diceOf } from './dice.ts';
import { gauge, historyOf, strayProcesses, temporaryFiles, type Evidence, type Gauge } from './evidence.ts';
import { FAULTS, type Fault } from './faults.ts';
import { prepareGround, type Ground } from './ground.ts';
import { Owner } from './owner.ts';
import { MIX } from './work.ts';

const CLIENTS = 5;
export const FEWEST_CALLS = 200;
/** A new engine starts with fresh memory, so none is killed after this share of the rounds. */
const ENGINE_KILLS_END = 0.4;
/** A run with fewer calls has no time for a link that stays silent. */
const LONG_RUN = 2000;
/** The folder of a terminal that never started stays for a minute. */
const TIDY_MS = 90_000;

export interface Plan extends Programs {
  seed: number;
  calls: number;
  onRound?: (gauge: Gauge) => void;
}

/** The faults of each round. Every kind comes at least once. */
function scheduleOf({ seed, calls }: Plan): Fault[][] {
  const dice = diceOf(seed, 'schedule');
  const [long, kill] = ['link frozen until it is given up', 'engine killed'] as const;
  const usual = (Object.keys(FAULTS) as Fault[]).filter((fault) => fault !== long && fault !== kill);
  const rounds = calls < LONG_RUN ? 2 : 10;
  const perRound = Math.max(usual.length / rounds, calls / rounds / 50);
  const deck: Fault[] = [];
  return Array.from({ length: rounds }, (_, round) => {
    while (deck.length < perRound) deck.push(...dice.shuffled(usual));
    const faults = deck.splice(0, Math.ceil(perRound));
    if (round < rounds * ENGINE_KILLS_END) faults.push(...Array<Fault>(Math.ceil(perRound / 4)).fill(kill));
    if (calls >= LONG_RUN && round % 2 === 1) faults.push(long);
    return dice.shuffled(faults);
  });
}

export type Run = Awaited<ReturnType<typeof endure>>;

/** The server and the history stay until `undo` is disposed of. */
export async function endure(plan: Plan, undo: AsyncDisposableStack) {
  const ground = await prepareGround(plan.calls, undo);
  const owner = new Owner(ground, plan.seed);
  undo.defer(async () => void (await owner.engine?.kill()));
  const log: Sent[] = [];
  const clients = Array.from(
    { length: CLIENTS },
    (_, index) => new Client(index + 1, { ...plan, ground, owner, log }),
  );
  for (const client of clients) undo.defer(() => client.close());
  await owner.setUp();
  await Promise.all(clients.map((client) => client.connect()));

  const [gauges, faults, hangs]: [Gauge[], Fault[], string[]] = [[], [], []];
  const turns = clients.map(() => 0);
  async function work(client: Client, index: number, goesOn: () => boolean) {
    while (goesOn() && !owner.crash) {
      const tag = `deed${turns[index]!++ * CLIENTS + index}x`;
      const dice = diceOf(plan.seed, tag);
      await dice.pick(MIX)({ client, ground, dice, tag });
    }
  }

  /** Spreads the faults over the calls up to `end`, with some work between any two. */
  async function harass(due: Fault[], end: number) {
    const start = log.length;
    for (const [index, fault] of due.entries()) {
      const at = Math.max(
        log.length + CLIENTS * 2,
        start + ((end - start) * (index + 0.5)) / (due.length + 0.5),
      );
      while (log.length < at && !owner.crash) await pause(10);
      await FAULTS[fault]({ ground, owner, clients, dice: diceOf(plan.seed, `fault ${faults.length}`) });
      faults.push(fault);
      await owner.reconnect();
    }
  }

  async function settle() {
    await owner.reconnect();
    await owner.closeTerminals();
    const running = async () => (await owner.engine.owner('state', {})).running;
    await until('the jobs to end', async () => (await running()).length === 0).catch(async () =>
      hangs.push(...(await running()).map(({ job, summary }) => `${job} does not end: ${summary}`)),
    );
  }

  const schedule = scheduleOf(plan);
  for (const [round, due] of schedule.entries()) {
    const end = (plan.calls * (round + 1)) / schedule.length;
    let harassing = true;
    const ends = await Promise.allSettled([
      harass(due, end).finally(() => (harassing = false)),
      ...clients.map((client, index) => work(client, index, () => harassing || log.length < end)),
    ]);
    if (owner.crash) throw owner.crash;
    for (const end of ends) if (end.status === 'rejected') throw end.reason;
    await settle();
    gauges.push(await gauge(ground, owner, clients[0]!.pid!, log.length));
    plan.onRound?.(gauges.at(-1)!);
  }

  // The engine stays, so nothing is cleared away by its end. What does not go by itself is reported.
  async function untilNone(left: (ground: Ground) => string[]) {
    const deadline = Date.now() + TIDY_MS;
    while (left(ground).length > 0 && Date.now() < deadline) await pause(200);
  }
  await untilNone(temporaryFiles);
  // Shells wait ready on the server for as long as the switch is on.
  await owner.turn(false);
  await untilNone(strayProcesses);

  const evidence = (): Evidence => ({
    deeds: ground.witness.deeds.map((deed) => ({ ...deed, last: ground.witness.look(deed) })),
    log,
    history: historyOf(ground),
    processes: strayProcesses(ground),
    temporaryFiles: temporaryFiles(ground),
    gauges,
    hangs,
  });
  return { ground, faults, answers: owner.answers, evidence };
}
