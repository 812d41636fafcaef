import { randomBytes } from 'node:crypto';
import { JobOutput, maskFile, maskText, type JobOutputOptions, type MaskedFile } from '../output/index.ts';
import type { Secrets } from '../store/secrets.ts';

const SUMMARY_CHARACTERS = 300;

/** Masks text with the secrets that Gatehouse knows. */
export class Masker {
  readonly #secrets: Secrets;
  readonly #placeholderKey = randomBytes(32);

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  mask(text: string): string {
    return maskText(text, this.#secrets.known);
  }

  /** Takes the text of a file as it is on the server, and says whether it holds a secret. */
  learn(serverId: string, text: string): boolean {
    return this.maskFile(serverId, text).count > 0;
  }

  /** Masks a file's text so that an edit of it can be restored. */
  maskFile(_serverId: string, text: string): MaskedFile {
    return maskFile(text, this.#secrets.known, this.#placeholderKey);
  }

  /** Masks before it cuts, so that no cut leaves half a secret. */
  summarise(text: string): string {
    const masked = this.mask(text.slice(0, 20_000))
      .trim()
      .replace(/\s*\n\s*/g, ' ⏎ ');
    return masked.length > SUMMARY_CHARACTERS ? `${masked.slice(0, SUMMARY_CHARACTERS)}…` : masked;
  }

  openOutput(_serverId: string | null, options: Omit<JobOutputOptions, 'known'>): JobOutput {
    return new JobOutput({ ...options, known: this.#secrets.known });
  }
}
