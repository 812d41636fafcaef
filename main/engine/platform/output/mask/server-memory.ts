import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { LearnedFile } from './learned-file.ts';
import { LearnedValues } from './learned.ts';
import { REACHES } from './reach.ts';

const stored = z.object({
  version: z.literal(1),
  placeholderKey: z.base64(),
  values: z.array(
    z.object({
      name: z.string(),
      value: z.string(),
      reach: z.enum(REACHES),
      source: z.number(),
      byAssistant: z.boolean(),
    }),
  ),
});

/** What masking remembers of one server, kept in step with its file. While that fails, it lasts for this run. */
export class ServerMemory {
  readonly values = new LearnedValues(() => this.#saveSoon());
  /** Stored too, so that a placeholder from before a restart still names its value. */
  placeholderKey: Buffer = randomBytes(32);
  readonly #file: LearnedFile;
  #work: Promise<void> = Promise.resolve();
  #state: 'unread' | 'read' | 'forgotten' = 'unread';
  #saving: 'done' | 'queued' | 'failed' = 'done';

  constructor(file: LearnedFile) {
    this.#file = file;
  }

  load(): Promise<void> {
    return this.#queue(async () => {
      const key = await this.#read();
      if (key) this.placeholderKey = key;
    });
  }

  /** Settles when all that was learned is stored, or could not be. */
  flush(): Promise<void> {
    if (this.#saving === 'failed') this.#saveSoon();
    return this.#work;
  }

  forget(): Promise<void> {
    return this.#queue(() => {
      this.#state = 'forgotten';
      return this.#file.remove();
    });
  }

  async #read(): Promise<Buffer | undefined> {
    if (this.#state !== 'unread') return undefined;
    const text = await this.#file.read();
    const content = text === undefined ? undefined : stored.parse(JSON.parse(text));
    this.#state = 'read';
    this.values.restore(content?.values ?? []);
    return content && Buffer.from(content.placeholderKey, 'base64');
  }

  #saveSoon(): void {
    if (this.#saving === 'queued') return;
    this.#saving = 'queued';
    void this.#queue(async () => {
      this.#saving = 'failed';
      // A file that could not be read at the start is merged now, and never overwritten unread.
      await this.#read();
      if (this.#state === 'forgotten') return;
      const content: z.infer<typeof stored> = {
        version: 1,
        placeholderKey: this.placeholderKey.toString('base64'),
        values: this.values.all,
      };
      await this.#file.write(JSON.stringify(content));
      this.#saved();
    });
  }

  #saved(): void {
    if (this.#saving === 'failed') this.#saving = 'done';
  }

  #queue(work: () => Promise<void>): Promise<void> {
    return (this.#work = this.#work.then(work).catch(() => undefined));
  }
}
