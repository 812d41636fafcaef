import { EventEmitter, once } from 'node:events';
import { Refusal } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Borrowed, Hosts } from '../../platform/hosts/hosts.ts';

export interface Grant {
  /** Aborted, with the refusal to give, when access ends. */
  readonly ended: AbortSignal;
  /** Aborted, with the refusal to give, when the plans made so far must not run. */
  readonly voided: AbortSignal;
  readonly until: number | null;
}

interface Held {
  end: AbortController;
  plans: AbortController;
  until: number | null;
  timer?: NodeJS.Timeout;
  borrowed: Borrowed;
}

export const notLetIn = (name: string, since = 'is off') =>
  new Refusal(
    'not_let_in',
    `"Let the assistant in" ${since} for ${name}. Only the owner can turn it on, in Gatehouse's window. Until then, tell the owner what to run, and do not seek another way in.`,
  );

/** Which switches are on. They exist in memory only. */
export class Grants {
  readonly #held = new Map<string, Held>();
  readonly #ranOut = new Map<string, number>();
  readonly #opened = new EventEmitter().setMaxListeners(0);
  readonly #hosts: Hosts;
  readonly #changed: () => void;

  constructor(hosts: Hosts, changed: () => void) {
    this.#hosts = hosts;
    this.#changed = changed;
  }

  of(server: Server): Grant | undefined {
    const held = this.#held.get(server.id);
    if (!held) return undefined;
    // A timer stands still while the computer sleeps; the clock does not.
    if (held.until === null || Date.now() < held.until) {
      return { ended: held.end.signal, voided: held.plans.signal, until: held.until };
    }
    this.#expire(server, held.until);
    return undefined;
  }

  /** When the time limit ended the server's access, until it is let in again. */
  timeRanOutAt(server: Server): number | null {
    return this.#ranOut.get(server.id) ?? null;
  }

  #expire(server: Server, at: number): void {
    this.#ranOut.set(server.id, at);
    this.close(server, 'has run out of time');
  }

  open(server: Server): void {
    if (this.of(server)) return;
    this.#ranOut.delete(server.id);
    this.#hosts.renew(server.id);
    const borrowed = this.#connect(server);
    this.#held.set(server.id, {
      end: new AbortController(),
      plans: new AbortController(),
      until: null,
      borrowed,
    });
    this.limit(server);
    this.#opened.emit(server.id);
  }

  /** Starts the server's time limit from now. */
  limit(server: Server): void {
    const held = this.#held.get(server.id);
    if (!held) return;
    clearTimeout(held.timer);
    const span = server.timeLimitMinutes === null ? null : server.timeLimitMinutes * 60_000;
    const until = (held.until = span === null ? null : Date.now() + span);
    if (until !== null)
      held.timer = setTimeout(() => this.#expire(server, until), until - Date.now()).unref();
    this.#changed();
  }

  close(server: Server, since = 'was turned off'): void {
    const held = this.#held.get(server.id);
    if (!held) return;
    this.#held.delete(server.id);
    clearTimeout(held.timer);
    held.plans.abort(notLetIn(server.name, since));
    held.end.abort(notLetIn(server.name, since));
    held.borrowed.release();
    this.#changed();
  }

  voidPlans(server: Server): void {
    const held = this.#held.get(server.id);
    if (!held) return;
    held.plans.abort(
      new Refusal(
        'conflict',
        `The owner changed ${server.name} in Gatehouse while this waited, so it did not run. Repeat the call.`,
      ),
    );
    held.plans = new AbortController();
  }

  /** After the owner has acted on a server: logs in anew, if it is let in. */
  reconnect(server: Server): void {
    this.#hosts.renew(server.id);
    const held = this.#held.get(server.id);
    if (!held) return;
    const before = held.borrowed;
    held.borrowed = this.#connect(server);
    before.release();
  }

  async whenOpen(serverId: string, signal: AbortSignal): Promise<AbortSignal> {
    for (;;) {
      const held = this.#held.get(serverId);
      if (held) return held.end.signal;
      await once(this.#opened, serverId, { signal });
    }
  }

  #connect(server: Server): Borrowed {
    const borrowed = this.#hosts.borrow(server);
    // A failure shows in the server's connection state.
    borrowed.host.facts(new AbortController().signal).catch(() => undefined);
    return borrowed;
  }
}
