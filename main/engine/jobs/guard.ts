/** The lock-out guard: a timer on the server that reverses a change unless Gatehouse can log in afresh. */
import { messageOf, Refusal } from '../../contract/refusal.ts';
import { capture, captureOn } from '../hosts/capture.ts';
import { LoginRefused, whileAllowed, type Access, type Host } from '../hosts/host.ts';
import { PRIVATE_FOLDER } from '../hosts/private-folder.ts';
import { pause } from '../hosts/waiting.ts';
import { newToken } from './command.ts';
import type { Job } from './job.ts';

export type GuardVerdict =
  | { kind: 'kept' }
  | { kind: 'reversed'; why: string }
  /** The timer acts by itself, but Gatehouse has not seen it succeed. */
  | { kind: 'unconfirmed'; why: string };

/** Time for a service that was told to reload to do so, or the fresh login would meet its old self. */
const SETTLE_MS = 1000;
const ATTEMPT_MS = 8000;
const CONFIRM_MS = 30_000;

export class Guard {
  readonly #host: Host;
  readonly #access: Access;
  readonly #locate: string;
  readonly #token = newToken();
  #deadline = 0;
  #mayBeArmed = false;
  #madeAt: number | undefined;

  constructor(host: Host, access: Access) {
    this.#host = host;
    this.#access = { ...access, reserve: true };
    this.#locate = `${PRIVATE_FOLDER}guard=$private/guards/${this.#token}\n`;
  }

  /** Making the folder `settled` is the one atomic step by which either the timer or Gatehouse wins. */
  async arm(seconds: number, reverse: string): Promise<void> {
    const text = `${this.#locate}make_private guards ${this.#token} 7 && {
( trap '' HUP; until=$(($(date +%s) + ${seconds}))
  while [ "$(date +%s)" -le "$until" ] && [ ! -d "$guard/settled" ]; do sleep 1; done
  if mkdir "$guard/settled"; then ( ${reverse}
  ); echo $? >"$guard/reversed"; else rm -rf "$guard"; fi ) </dev/null >/dev/null 2>&1 &
}`;
    const shell = await whileAllowed({ ...this.#access, reserve: false }, (allowed) =>
      this.#host.shell({ ...allowed, reserve: true }),
    );
    this.#mayBeArmed = true;
    const armed = await capture(shell, { text, inPlace: true }).finally(() => shell.release());
    if (armed.code !== 0) {
      this.#mayBeArmed = false;
      throw new Refusal(
        'file_failed',
        `The guard could not be set up: ${armed.stderr}. Nothing was changed.`,
      );
    }
    this.#deadline = Date.now() + seconds * 1000;
  }

  /** For a change that is complete some time before `settle`. */
  changeIsMade(): void {
    this.#madeAt ??= Date.now();
  }

  /** For a change that did not happen, or is reversed already. False when the timer may still act. */
  async disarm(): Promise<boolean> {
    return !this.#mayBeArmed || this.#claim(this.#host).catch(() => false);
  }

  async settle(job: Job): Promise<GuardVerdict> {
    const inTime = (this.#madeAt ?? Date.now()) < this.#deadline;
    let why = 'guard_s ran out before a fresh login could be tried.';
    await pause(SETTLE_MS);
    for (let attempt = 1; Date.now() < this.#deadline; attempt++) {
      try {
        if (await this.#afresh((host) => this.#claim(host))) return { kind: 'kept' };
        break;
      } catch (error) {
        why = `A fresh login failed. ${messageOf(error).replace(/ (Gatehouse will|The owner can).*/, '')}`;
        job.note(`${why} The guard reverses the change unless a login works in time.`);
        // A refused login is not repeated, since that can get this computer banned.
        const wait = error instanceof LoginRefused ? Infinity : 1000 * 2 ** Math.min(attempt, 4);
        await pause(Math.min(wait, Math.max(0, this.#deadline - Date.now())), job.signal);
        if (job.signal.aborted || error instanceof LoginRefused) break;
      }
    }
    const verdict = await this.#confirm(why, job.signal);
    if (inTime || verdict.kind !== 'reversed') return verdict;
    return {
      kind: 'unconfirmed',
      why: 'guard_s ran out before the change was seen to end. The guard has run the way back, but part of the change may have come after that. Look at the server.',
    };
  }

  async #confirm(why: string, signal: AbortSignal): Promise<GuardVerdict> {
    const text = `${this.#locate}for try in 1 2 3 4 5; do [ -s "$guard/reversed" ] || sleep 1; done
cat "$guard/reversed" && rm -rf "$guard"`;
    const ask = async (host: Host) => (await this.#run(host, text)).stdout.toString().trim();
    const end = Date.now() + CONFIRM_MS;
    // The timer may be a moment late, so one refused login is not the last word.
    for (let wait = 2000, refusals = 0; Date.now() < end && !signal.aborted && refusals < 2; wait *= 2) {
      const code = await (this.#host.connected ? ask(this.#host) : this.#afresh(ask)).catch(
        (error: unknown) => {
          if (error instanceof LoginRefused) refusals++;
          return '';
        },
      );
      if (code === '0') return { kind: 'reversed', why };
      if (code)
        return { kind: 'unconfirmed', why: `${why} The guard's way back failed with exit code ${code}.` };
      await pause(wait, signal);
    }
    return {
      kind: 'unconfirmed',
      why: `${why} The timer on the server should reverse the change, but Gatehouse has not seen it do so. Look at the server.`,
    };
  }

  async #claim(host: Host): Promise<boolean> {
    return (await this.#run(host, `${this.#locate}mkdir "$guard/settled"`)).code === 0;
  }

  #run(host: Host, text: string) {
    // A fresh login may wait for the owner to type a code.
    const patience = Math.max(ATTEMPT_MS, host === this.#host ? 0 : this.#deadline - Date.now());
    return captureOn(host, { ...this.#access, signal: AbortSignal.timeout(patience) }, { text });
  }

  async #afresh<T>(work: (host: Host) => Promise<T>): Promise<T> {
    const host = this.#host.afresh();
    try {
      return await work(host);
    } finally {
      host.close();
    }
  }
}
