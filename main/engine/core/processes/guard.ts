/** The lock-out guard: a timer on the server that reverses a change unless Gatehouse can log in afresh. */
import { ownerMessageOf, Refusal, withAdvice, type Wording } from '../../../contract/refusal.ts';
import { capture, captureOn } from '../../platform/shell/capture.ts';
import { LoginRefused, whileAllowed, type Access, type Host } from '../../platform/hosts/host.ts';
import { pause } from '../../platform/async/signals.ts';
import { newToken } from './command.ts';
import { armScript, claimScript, loadScript, reversalScript, reverseNowScript } from './guard-scripts.ts';
import type { Job } from '../jobs/job.ts';

export type GuardVerdict =
  /** `header` is the result's `guard`. */
  | { kind: 'kept'; header: string }
  | { kind: 'reversed'; why: Wording; lockedOut: boolean }
  /** The timer acts by itself, but Gatehouse has not seen it succeed. */
  | { kind: 'unconfirmed'; why: Wording };

/** Time for a service that was told to reload to do so, or the fresh login would meet its old self. */
const SETTLE_MS = 1000;
const ATTEMPT_MS = 8000;
const CONFIRM_MS = 30_000;

const KEPT = 'kept: a fresh login works';
const UNPROVEN =
  'unproven: firewall or network settings have changed, but nothing was seen to load them. They can still lock the owner out, so load them with guard_s too.';

/** Commands that put firewall or network settings in force. */
const LOADS =
  /\b(reload|restart|start|apply|HUP|ifup|ifreload|ip6?tables(-restore(?!\s+(-t|--test))| -)|netfilter-persistent|netplan try|ufw\s+(?!status|--dry-run)|nft\s+(?!-\w*c|--check|list))/;

const both = (text: string): Wording => ({ owner: text, assistant: text });
const followedBy = ({ owner, assistant }: Wording, more: string): Wording => ({
  owner: `${owner} ${more}`,
  assistant: `${assistant} ${more}`,
});

const UNTESTED = 'The SSH service had not loaded the new settings, so the guard could not test them.';

function whyUnloaded(printed: string): Wording | undefined {
  const [, cause, said = ''] = /^unloaded (\w+) ?(.*)$/m.exec(printed) ?? [];
  if (cause === undefined) return undefined;
  if (cause === 'invalid') return both(`The SSH service would not load the new settings: ${said}.`);
  if (cause === 'not_root') return withAdvice(UNTESTED, 'Set sudo: true, which lets the guard reload it.');
  return withAdvice(
    `${UNTESTED} Earlier edits of its settings are waiting too, and Gatehouse does not load those by itself.`,
    'Read the settings, then give a check or command that reloads sshd.',
  );
}

/** The refusal for a change that the guard has taken back. `how` says in what way. */
export const reversalOf = ({ why, lockedOut }: GuardVerdict & { kind: 'reversed' }, how: string) =>
  new Refusal('check_failed', followedBy(why, how), {
    guard: 'reversed',
    fresh_login: lockedOut ? undefined : 'not tried',
  });

export class Guard {
  readonly #host: Host;
  readonly #access: Access;
  readonly #script: string;
  readonly #token = newToken();
  #deadline = 0;
  #mayBeArmed = false;
  #madeAt: number | undefined;

  /** `script` is the command, or the check of a change to files. */
  constructor(host: Host, access: Access, script = '') {
    this.#host = host;
    this.#access = { ...access, reserve: true };
    this.#script = script;
  }

  async arm(seconds: number, reverse: string): Promise<void> {
    const shell = await whileAllowed({ ...this.#access, reserve: false }, (allowed) =>
      this.#host.shell({ ...allowed, reserve: true }),
    );
    this.#mayBeArmed = true;
    const text = armScript(this.#token, seconds, reverse);
    const armed = await capture(shell, { text, inPlace: true }).finally(() => shell.release());
    if (armed.code === 0) return void (this.#deadline = Date.now() + seconds * 1000);
    this.#mayBeArmed = false;
    if (armed.note !== 'dies_with_session')
      throw new Refusal(
        'file_failed',
        `The guard could not be set up: ${armed.stderr}. Nothing was changed.`,
      );
    throw new Refusal(
      'unavailable',
      withAdvice(
        "This server ends all of a login's programs when its connection ends, so the guard would not survive a lock-out. Nothing was changed.",
        'That is KillUserProcesses in logind.conf. With sudo: true the guard runs outside the login, if systemd-run works.',
      ),
    );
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
    let why: Wording = {
      owner: "The guard's time ran out before a fresh login could be tried.",
      assistant: 'guard_s ran out before a fresh login could be tried.',
    };
    let lockedOut = false;
    let loaded: string | undefined;
    await pause(SETTLE_MS);
    for (let attempt = 1; Date.now() < this.#deadline; attempt++) {
      try {
        loaded ??= await this.#load();
        const unloaded = whyUnloaded(loaded);
        if (unloaded) {
          [why, lockedOut] = [unloaded, false];
          await this.#ask(reverseNowScript(this.#token));
          break;
        }
        const unproven = /^network$/m.test(loaded) && !LOADS.test(this.#script);
        if (await this.#afresh((host) => this.#claim(host)))
          return { kind: 'kept', header: unproven ? UNPROVEN : KEPT };
        break;
      } catch (error) {
        [why, lockedOut] = [both(`A fresh login failed. ${ownerMessageOf(error)}`), true];
        job.note(`${why.assistant} The guard reverses the change unless a login works in time.`);
        // A refused login is not repeated, since that can get this computer banned.
        const wait = error instanceof LoginRefused ? Infinity : 1000 * 2 ** Math.min(attempt, 4);
        await pause(Math.min(wait, Math.max(0, this.#deadline - Date.now())), job.signal);
        if (job.signal.aborted || error instanceof LoginRefused) break;
      }
    }
    const doubt = await this.#confirm(job.signal);
    if (doubt) return { kind: 'unconfirmed', why: followedBy(why, doubt) };
    if (inTime) return { kind: 'reversed', why, lockedOut };
    const late =
      'ran out before the change was seen to end. The guard has run the way back, but part of the change may have come after that. Look at the server.';
    return { kind: 'unconfirmed', why: { owner: `The guard's time ${late}`, assistant: `guard_s ${late}` } };
  }

  /** A login says nothing about settings that sshd has not read. */
  async #load(): Promise<string> {
    const printed = await this.#ask(loadScript(this.#token));
    if (/^reloaded$/m.test(printed)) await pause(SETTLE_MS);
    return printed;
  }

  /** Waits for the timer's way back, and says why if it was not seen to succeed. */
  async #confirm(signal: AbortSignal): Promise<string | undefined> {
    const end = Date.now() + CONFIRM_MS;
    // The timer may be a moment late, so one refused login is not the last word.
    for (let wait = 2000, refusals = 0; Date.now() < end && !signal.aborted && refusals < 2; wait *= 2) {
      const code = await this.#ask(reversalScript(this.#token)).catch((error: unknown) => {
        if (error instanceof LoginRefused) refusals++;
        return '';
      });
      if (code) return code === '0' ? undefined : `The guard's way back failed with exit code ${code}.`;
      await pause(wait, signal);
    }
    return 'The timer on the server should reverse the change, but Gatehouse has not seen it do so. Look at the server.';
  }

  /** By the open connection, or else by a new one. */
  #ask(text: string): Promise<string> {
    const ask = async (host: Host) => (await this.#run(host, text)).stdout.toString().trim();
    return this.#host.connected ? ask(this.#host) : this.#afresh(ask);
  }

  async #claim(host: Host): Promise<boolean> {
    return (await this.#run(host, claimScript(this.#token))).code === 0;
  }

  #run(host: Host, text: string) {
    // A fresh login may wait for the owner to type a code.
    const patience = Math.max(ATTEMPT_MS, host === this.#host ? 0 : this.#deadline - Date.now());
    return captureOn(host, { ...this.#access, signal: AbortSignal.timeout(patience) }, { text });
  }

  async #afresh<T>(work: (host: Host) => Promise<T>): Promise<T> {
    const host = this.#host.withNewLogin();
    try {
      return await work(host);
    } finally {
      host.close();
    }
  }
}
