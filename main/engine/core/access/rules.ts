import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, Refusal, withAdvice } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import { decodeSavedText } from '../../platform/store/saved-text.ts';
import { DEFAULT_RULES } from './default-rules.ts';

const tidy = (text: string) => text.replace(/[ \t]+$/gm, '').trim();

/** The owner's briefing for the assistant. The file is read for every call, so an edit by hand counts at once. */
export class Rules {
  readonly #file: string;
  /** Kept to the end of the event loop's turn, in which one call may ask for hundreds of servers. */
  #tidied: string | undefined;

  constructor(dataFolder: string) {
    this.#file = join(dataFolder, 'rules', 'remote.md');
    if (!existsSync(this.#file)) this.save(DEFAULT_RULES);
  }

  general(): string {
    try {
      return existsSync(this.#file) ? decodeSavedText(readFileSync(this.#file)) : DEFAULT_RULES;
    } catch (error) {
      throw new Refusal(
        'app_failed',
        withAdvice(
          `The rules cannot be read, so nothing runs. ${messageOf(error)}.`,
          'The owner can repair the file.',
        ),
      );
    }
  }

  /** Synchronous, so that no plan runs between this and its voiding. `atomically` is safe only when awaited. */
  save(text: string): void {
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    writeFileSync(`${this.#file}.new`, text, { mode: 0o600 });
    renameSync(`${this.#file}.new`, this.#file);
    this.#tidied = undefined;
  }

  /** The id follows from the text, so servers without rules of their own share one. */
  of(server: Server): { id: string; text: string } {
    const own = tidy(server.rules) && `\n\n# Rules for ${server.name}\n\n${tidy(server.rules)}`;
    if (this.#tidied === undefined) {
      this.#tidied = tidy(this.general());
      setImmediate(() => (this.#tidied = undefined));
    }
    const text = this.#tidied + own;
    return { id: createHash('sha256').update(text).digest('hex').slice(0, 12), text };
  }

  refusalFor(server: Server): Refusal {
    const { id, text } = this.of(server);
    return new Refusal(
      'rules_not_accepted',
      `${text}\n\nNothing ran. Read these rules, call session_rules_accept with rules_id "${id}", then repeat your call.`,
      { rules_id: id },
    );
  }
}
