import { limits } from '../../../contract/limits.ts';
import type { PromptView } from '../../../contract/views.ts';
import { unlessAborted } from '../async/signals.ts';

export interface Answer {
  value: string;
  remember: boolean;
}

/** Secrets that the owner is being asked for in the window. */
export class Prompts {
  readonly #open = new Map<number, { view: PromptView; settle: (answer: Answer | null) => void }>();
  readonly #changed: (raised?: PromptView) => void;
  readonly #listeners = new Set<() => void>();
  #lastId = 0;

  constructor(changed: (raised?: PromptView) => void) {
    this.#changed = (raised) => {
      for (const listener of this.#listeners) listener();
      changed(raised);
    };
  }

  /** Returns a function that unsubscribes. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  get views(): PromptView[] {
    return [...this.#open.values()].map((prompt) => prompt.view);
  }

  /** Null when the owner declines or does not answer. */
  async ask(question: Omit<PromptView, 'id'>, signal: AbortSignal): Promise<Answer | null> {
    const view = { ...question, id: ++this.#lastId };
    const { promise, resolve } = Promise.withResolvers<Answer | null>();
    const timer = setTimeout(() => resolve(null), limits.approvalSeconds * 1000);
    this.#open.set(view.id, { view, settle: resolve });
    this.#changed(view);
    try {
      return await unlessAborted(promise, signal);
    } finally {
      clearTimeout(timer);
      this.#open.delete(view.id);
      this.#changed();
    }
  }

  answer(id: number, answer: Answer | null): void {
    const prompt = this.#open.get(id);
    if (!prompt) throw new Error('That password is no longer needed.');
    prompt.settle(answer);
  }

  declineFor(serverId: string): void {
    for (const { view, settle } of this.#open.values()) if (view.serverId === serverId) settle(null);
  }
}
