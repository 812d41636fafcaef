/** A scripted owner, who answers cards, works the switch and starts the app again. */
import { setTimeout as pause } from 'node:timers/promises';
import { BLANK_FORM } from '../../main/contract/settings.ts';
import type { ApprovalView, AppState } from '../../main/contract/views.ts';
import { forkEngine, type EngineProcess } from '../support/engine-process.ts';
import { diceOf } from './dice.ts';
import type { Ground } from './ground.ts';

const DENIES = 0.15;

export class Owner {
  engine!: EngineProcess;
  serverId = '';
  /** Counts the engines. */
  launches = 0;
  /** A number that is new each time the switch is known to be off, and undefined while it may be on. */
  offSpell: number | undefined;
  readonly answers = { approved: 0, denied: 0 };
  /** Set when an engine ends that nobody had killed. */
  crash: Error | undefined;
  readonly #ground: Ground;
  readonly #seed: number;
  readonly #answered = new Set<string>();
  #spells = 0;
  #stored: unknown;

  constructor(ground: Ground, seed: number) {
    this.#ground = ground;
    this.#seed = seed;
  }

  async setUp(): Promise<void> {
    const { server, relay } = this.#ground;
    await this.#launch();
    const { owner } = this.engine;
    const form = {
      ...BLANK_FORM,
      name: 'shop',
      address: server.address,
      port: relay.port,
      user: server.user,
    };
    const { serverId } = await owner('saveServer', { serverId: null, form, password: server.password });
    this.serverId = serverId;
    await owner('setAccess', { serverId, level: 'ask_here', timeLimitMinutes: null });
    await owner('testConnection', { serverId });
    const { hostKeyQuestion } = (await owner('state', {})).servers.find(({ id }) => id === serverId)!;
    const trusted = await owner('trustHostKey', {
      serverId,
      fingerprint: hostKeyQuestion!.presented.fingerprint,
    });
    if (!trusted.ok) throw new Error(trusted.message);
    this.#stored = await this.engine.stored();
    await this.turn(true);
  }

  async turn(on: boolean): Promise<void> {
    this.offSpell = undefined;
    await this.engine.owner('setLetIn', { serverId: this.serverId, on });
    if (!on) this.offSpell = ++this.#spells;
  }

  /** Leaves the switch as a new engine has it, which must be off. */
  async killEngine(): Promise<void> {
    await this.engine.kill();
    this.offSpell = ++this.#spells;
    await this.#launch();
  }

  /** Gatehouse does not offer a password again to a server that hung up on it, until the owner acts. */
  async reconnect(): Promise<void> {
    const { serverId } = this;
    const { servers } = await this.engine.owner('state', {});
    if (servers.find(({ id }) => id === serverId)?.connection.state === 'failed')
      await this.engine.owner('testConnection', { serverId });
  }

  /** A client that was killed has left its terminal open. */
  async closeTerminals(): Promise<void> {
    for (const { id } of (await this.engine.owner('state', {})).terminals)
      await this.engine.owner('closeTerminal', { terminalId: id });
  }

  async #launch(): Promise<void> {
    this.engine = await forkEngine({ ...this.#ground, stored: this.#stored }, (state) => this.#see(state));
    this.launches++;
    void this.engine.exited.then((how) => {
      if (how !== 'SIGKILL') this.crash = new Error(`The engine ended by itself, with ${how}.`);
    });
  }

  #see({ approvals }: AppState): void {
    for (const card of approvals) {
      if (this.#answered.has(card.job)) continue;
      this.#answered.add(card.job);
      // The card may have gone, or the engine, before the answer arrives.
      this.#answer(card).catch(() => undefined);
    }
  }

  /** Each deed gets one yes at most, so a second run is never one that the owner asked for. */
  async #answer(card: ApprovalView): Promise<void> {
    const { witness } = this.#ground;
    const { owner } = this.engine;
    const deed = witness.named(card.reason ?? JSON.stringify(card));
    const dice = diceOf(this.#seed, `owner ${deed?.tag} ${deed?.tool}`);
    await pause(dice.chance(0.1) ? dice.between(100, 400) : dice.between(0, 15));
    if (!deed || deed.approvedAt || dice.chance(DENIES)) {
      await owner('deny', { job: card.job, note: '' });
      this.answers.denied++;
      return;
    }
    deed.approvedAt = witness.look(deed);
    await owner('approve', { job: card.job });
    this.answers.approved++;
  }
}
