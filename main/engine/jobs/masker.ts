import { JobOutput, maskText, type JobOutputOptions } from '../output/index.ts';
import type { Secrets } from '../store/secrets.ts';

const SUMMARY_CHARACTERS = 300;

/** Masks text with the secrets that Gatehouse knows. */
export class Masker {
  readonly #secrets: Secrets;

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  mask(text: string): string {
    return maskText(text, this.#secrets.known);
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
