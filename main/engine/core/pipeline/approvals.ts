import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { unlessAborted } from '../../platform/async/signals.ts';

type Timed<Request> = Omit<Request, 'expiresAt'> & { job: string; expiresAt: number };

interface Waiting<Request> {
  view: Timed<Request>;
  settle: PromiseWithResolvers<undefined>;
}

const expired = () =>
  new Refusal(
    'approval_expired',
    `The owner did not answer within ${limits.approvalSeconds / 60} minutes, so nothing ran. Ask the owner to look at Gatehouse's window before you repeat the call.`,
  );

/** Plans, or proposals, that await the owner. */
export class Approvals<Request> {
  readonly #waiting = new Map<string, Waiting<Request>>();
  readonly #changed: (raised?: Timed<Request>) => void;

  constructor(changed: (raised?: Timed<Request>) => void) {
    this.#changed = changed;
  }

  get views(): Timed<Request>[] {
    return [...this.#waiting.values()].map((waiting) => waiting.view);
  }

  /** Resolves only on the owner's yes. */
  async ask(request: Omit<Request, 'expiresAt'> & { job: string }, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#waiting.size >= limits.waitingApprovals) {
      throw new Refusal(
        'limit_exceeded',
        `${limits.waitingApprovals} calls await the owner already. Wait for those, or cancel some.`,
      );
    }
    const view = { ...request, expiresAt: Date.now() + limits.approvalSeconds * 1000 };
    const settle = Promise.withResolvers<undefined>();
    const timer = setTimeout(() => settle.reject(expired()), limits.approvalSeconds * 1000);
    this.#waiting.set(view.job, { view, settle });
    this.#changed(view);
    try {
      await unlessAborted(settle.promise, signal);
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(view.job);
      this.#changed();
    }
  }

  approve(job: string): void {
    const { view, settle } = this.#get(job);
    if (Date.now() > view.expiresAt) settle.reject(expired());
    else settle.resolve(undefined);
  }

  deny(job: string, note: string): void {
    const said = note.trim() ? `The owner's note: ${note.trim()}` : 'Ask the owner how to go on.';
    this.#get(job).settle.reject(
      new Refusal('denied', {
        owner: `You denied it, so nothing ran.${note.trim() && ` Your note: ${note.trim()}`}`,
        assistant: `The owner said no, so nothing ran. Do not try it another way. ${said}`,
      }),
    );
  }

  #get(job: string): Waiting<Request> {
    const waiting = this.#waiting.get(job);
    if (!waiting) throw new Error('That request is no longer waiting.');
    return waiting;
  }
}
