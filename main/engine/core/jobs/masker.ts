import type { Desktop } from '../../../contract/desktop.ts';
import { unlessAborted } from '../../platform/async/signals.ts';
import {
  JobOutput,
  LearnedFile,
  maskFile,
  maskText,
  readsAsText,
  secretOfFile,
  ServerMemory,
  type JobOutputOptions,
  type KnownSecret,
  type LearnedValue,
  type MaskedFile,
  type Recall,
} from '../../platform/output/index.ts';
import type { Secrets } from '../../platform/store/secrets.ts';

const SUMMARY_CHARACTERS = 300;
const FLUSH_MS = 3000;

/** The assistant must not be able to hide its commands in the history by printing them as a password first. */
const mayHideInCalls = ({ value, reach, byAssistant }: LearnedValue) =>
  !byAssistant && (reach === 'value' || !/\s/.test(value));

/** Masks text with the secrets that Gatehouse holds, and with the values that it has masked before. */
export class Masker {
  /** Settles when the values from earlier runs have been read, which may wait for the keychain. */
  loaded: Promise<unknown> = Promise.resolve();
  readonly #secrets: Secrets;
  readonly #fileOf: (serverId: string) => LearnedFile;
  readonly #memories = new Map<string, ServerMemory>();

  constructor(secrets: Secrets, dataFolder: string, desktop: Desktop) {
    this.#secrets = secrets;
    this.#fileOf = (serverId) => new LearnedFile(dataFolder, desktop, serverId);
  }

  get known(): readonly KnownSecret[] {
    return this.#secrets.known;
  }

  /** One server after the other, and after the stored secrets, so that the keychain asks one question at a time. */
  load(serverIds: string[]): void {
    this.loaded = serverIds.reduce(
      (before, id) => before.then(() => this.#memoryOf(id).load()),
      this.#secrets.loaded,
    );
  }

  /** For a call's own text and for messages, which may be about any server. It learns nothing. */
  mask(text: string): string {
    return maskText(text, this.known, {
      find: (visible, findings) => {
        for (const { values } of this.#memories.values())
          values.find(visible, findings, false, mayHideInCalls);
      },
    });
  }

  /** For what the owner approves. Learned values stay readable, since the assistant can influence them. */
  maskForCard(text: string): string {
    return maskText(text, this.known);
  }

  /** Masks before it cuts, so that no cut leaves half a secret. */
  summarise(text: string): string {
    const masked = this.mask(text.slice(0, 20_000))
      .trim()
      .replace(/\s*\n\s*/g, ' ⏎ ');
    return masked.length > SUMMARY_CHARACTERS ? `${masked.slice(0, SUMMARY_CHARACTERS)}…` : masked;
  }

  /** Remembers the secrets in a file's text as it is on the server, and says whether it holds any. */
  learn(serverId: string, text: string, path = ''): boolean {
    const recall = this.recall(serverId);
    const whole = secretOfFile(path, text);
    if (whole) recall.learn?.(whole, '');
    return maskText(text, this.known, recall) !== text;
  }

  /** Takes what the owner typed at a password prompt. */
  learnTyped(serverId: string, value: string): void {
    if (!this.#memoryOf(serverId).values.addTyped(value) && value.length > 3 && !readsAsText(value))
      this.#secrets.addMasked(value);
  }

  /** Masks a file's text so that an edit of it can be restored. It learns nothing. */
  maskFile(serverId: string, text: string): MaskedFile {
    const { values, placeholderKey } = this.#memoryOf(serverId);
    return maskFile(text, this.known, placeholderKey, { find: values.find.bind(values) });
  }

  /** For one text or stream from the server. `assistantText` is what the assistant wrote to get it. */
  recall(serverId: string, assistantText?: string): Recall {
    const { values } = this.#memoryOf(serverId);
    return { find: values.find.bind(values), learn: values.learner(assistantText) };
  }

  openOutput(serverId: string | null, options: Omit<JobOutputOptions, 'known' | 'recall'>): JobOutput {
    const recall = serverId === null ? undefined : this.recall(serverId, options.command);
    return new JobOutput({ ...options, known: this.known, recall });
  }

  /** For a server that is removed. */
  async forget(serverId: string): Promise<void> {
    await this.#memoryOf(serverId).forget();
    this.#memories.delete(serverId);
  }

  /** Stores what is not stored yet. A keychain that does not answer cannot keep the app from quitting. */
  async flush(): Promise<void> {
    const flushed = Promise.all([...this.#memories.values()].map((memory) => memory.flush()));
    await unlessAborted(flushed, AbortSignal.timeout(FLUSH_MS)).catch(() => undefined);
  }

  #memoryOf(serverId: string): ServerMemory {
    const memory = this.#memories.get(serverId) ?? new ServerMemory(this.#fileOf(serverId));
    this.#memories.set(serverId, memory);
    return memory;
  }
}
