/** Seals the history when Gatehouse is idle, and keeps the chain's key and head in the keychain. */
import { createHash, randomBytes } from 'node:crypto';
import { open } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { z } from 'zod';
import { readUnlocked, SEAL_ITEMS, type Keychain } from '../../../contract/desktop.ts';
import type { HistoryCheck } from '../../../contract/history.ts';
import { messageOf } from '../../../contract/refusal.ts';
import { unlessAborted } from '../../platform/async/signals.ts';
import { HISTORY_FILE } from '../../platform/store/data-files.ts';
import { inTransaction } from '../../platform/store/database.ts';
import { HistoryPruner } from '../../platform/store/history-pruner.ts';
import { checkSeals } from '../../platform/store/seal-check.ts';
import { chainPoint, claim, ORIGIN, Seals, type ChainState } from '../../platform/store/seals.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import { chainBreak, checkInWords, withoutKeychain, type ChainBreak } from './check-words.ts';

const IDLE_MS = 5000;
const SLICE_MS = 8;
/** Between two slices of a backlog, while calls come in. */
const BUSY_PAUSE_MS = 250;
/** How long pruning and quitting wait for a keychain that does not answer. */
const PATIENCE_MS = 3000;
/** A locked keychain asks the owner at each attempt. */
const RETRY_MS = 3_600_000;

/** The keychain's item. `breaks` has the latest of each kind, and `at` is when it was written. */
const anchor = z.object({ key: z.string(), head: chainPoint, at: z.number(), breaks: z.array(chainBreak) });
type Anchor = z.infer<typeof anchor>;

class KeychainError extends Error {}

export interface SealerDeps {
  dataFolder: string;
  database: DatabaseSync;
  secrets: Secrets;
  desktop: Keychain;
}

/** Each is called in the transaction that removes the calls. */
export interface RemovalNotes {
  pruned: (newestStart: number) => void;
  cleared: () => void;
}

export class Sealer {
  readonly #deps: SealerDeps;
  readonly #index: () => Promise<void>;
  readonly #item: string;
  readonly #inherited: number;
  readonly #queue = new PQueue({ concurrency: 1 });
  #known: { anchor: Anchor; seals: Seals } | undefined;
  #opening: Promise<{ anchor: Anchor; seals: Seals; state: ChainState }> | undefined;
  #removals = 0;
  #busyUntil = 0;
  #failedAt = -Infinity;
  #idle: NodeJS.Timeout | undefined;
  #stopAt = Infinity;

  /** `index` brings the search index up to date, which also stores long outputs. */
  constructor(deps: SealerDeps, index: () => Promise<void>) {
    this.#deps = deps;
    this.#index = index;
    this.#item =
      SEAL_ITEMS + createHash('sha256').update(resolve(deps.dataFolder)).digest('hex').slice(0, 16);
    this.#inherited = new HistoryPruner(deps.database).lastId;
  }

  /** For the end of a call. It only moves a timer. */
  sealWhenIdle(): void {
    if (this.#stopAt < Infinity) return;
    this.#busyUntil = performance.now() + IDLE_MS;
    this.#idle = this.#idle?.refresh() ?? setTimeout(() => void this.sealQuietly(), IDLE_MS).unref();
  }

  /** What fails stays unsealed, and a check says why. */
  async sealQuietly(): Promise<void> {
    try {
      await this.#deps.secrets.loaded;
      if (new HistoryPruner(this.#deps.database).lastId > 0 && this.#mayAsk) await this.#seal();
    } catch {
      // The next minute tries again.
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    this.#busyUntil = 0;
    this.#stopAt = performance.now() + PATIENCE_MS / 3;
    await unlessAborted(this.sealQuietly(), AbortSignal.timeout(PATIENCE_MS)).catch(() => undefined);
  }

  async check(): Promise<HistoryCheck> {
    try {
      this.#busyUntil = 0;
      await this.#queue.add(() => (this.#known = undefined));
      await this.#seal();
      return await this.#queue.add(async () => {
        for (;;) {
          const { anchor, seals, state } = await this.#open();
          const removals = this.#removals;
          const found = await checkSeals(this.#deps.database, seals, seals.state ?? state);
          // A removal that began without the key is not in the queue.
          if (removals === this.#removals) return checkInWords(found, state, anchor.breaks);
        }
      });
    } catch (error) {
      if (error instanceof KeychainError) return withoutKeychain(error.message);
      throw error;
    }
  }

  /**
   * Runs work that removes calls. It does not wait long for the key: `isAsking` says that the keychain has not
   * answered yet, and a removal without the key is noted as one that cannot be confirmed.
   */
  async removing(work: (notes: RemovalNotes, isAsking: boolean) => unknown): Promise<void> {
    const { database, secrets } = this.#deps;
    const patience = AbortSignal.timeout(PATIENCE_MS);
    if (this.#hasChain) {
      const opened = secrets.loaded.then(() => (this.#mayAsk ? this.#open() : undefined));
      await unlessAborted(opened, patience).catch(() => undefined);
    }
    const note = (time: number, signed: (seals: Seals, state: ChainState) => void) => {
      this.#removals++;
      const seals = this.#known?.seals;
      const state = seals?.state;
      if (seals && state) signed(seals, state);
      else if (this.#hasChain) claim(database, 'removedTo', time);
    };
    const notes: RemovalNotes = {
      pruned: (time) => note(time, (seals, state) => seals.notePruned(state, time)),
      cleared: () => note(Date.now(), (seals, { head }) => seals.restart(head, Date.now())),
    };
    // Without the key, the queue may be waiting for the keychain.
    await (this.#known ? this.#queue.add(() => work(notes, false)) : work(notes, patience.aborted));
  }

  get #hasChain(): boolean {
    return this.#deps.database.prepare("SELECT 1 FROM seal_state WHERE name = 'chain'").get() !== undefined;
  }

  get #mayAsk(): boolean {
    return this.#deps.secrets.problem === null && performance.now() - this.#failedAt > RETRY_MS;
  }

  async #seal(): Promise<void> {
    await this.#index();
    const slice = async () => {
      const { seals, state } = await this.#open();
      const end = performance.now() + SLICE_MS;
      return seals.extend(seals.state ?? state, this.#inherited, () => performance.now() > end);
    };
    while ((await this.#queue.add(slice)) && performance.now() < this.#stopAt)
      await (performance.now() < this.#busyUntil ? sleep(BUSY_PAUSE_MS) : setImmediate());
    await this.#queue.add(async () => {
      const { anchor, state } = await this.#open();
      if (state.head.position !== anchor.head.position) await this.#store({ ...anchor, head: state.head });
    });
  }

  #open() {
    return (this.#opening ??= this.#reconcile().finally(() => (this.#opening = undefined)));
  }

  /** Where the file and the keychain disagree, the keychain notes that first. Sealing then goes on. */
  async #reconcile() {
    const known = (this.#known ??= await this.#load());
    const state = known?.seals.state;
    if (known && state && known.seals.holds(state, known.anchor.head)) return { ...known, state };

    const { breaks = [], head = ORIGIN, at = 0 } = known?.anchor ?? {};
    const wasRescued = known !== undefined && known.seals.claimed('rescuedAt') >= at;
    const kind = !known ? 'key_lost' : wasRescued ? 'damaged' : state ? 'rolled_back' : 'replaced';
    const isBreak = known ? head.position > 0 : this.#hasChain;
    const met: ChainBreak[] = [...breaks.filter((one) => one.kind !== kind), { kind, at: Date.now() }];
    const next = await this.#store({
      key: known && state ? known.anchor.key : randomBytes(32).toString('base64'),
      head: state?.head ?? ORIGIN,
      breaks: isBreak ? met : breaks,
    });
    if (!state) inTransaction(this.#deps.database, () => next.seals.restart(ORIGIN));
    const now = next.seals.state;
    if (!now) throw new Error('The history was changed by another program while it was being sealed.');
    return { ...next, state: now };
  }

  async #load() {
    const { secrets, desktop, database } = this.#deps;
    await secrets.loaded;
    const text = await this.#inKeychain(() =>
      this.#hasChain ? readUnlocked(desktop, this.#item) : desktop.getSecret(this.#item),
    );
    if (text === null) return undefined;
    const stored = anchor.parse(JSON.parse(text));
    return { anchor: stored, seals: new Seals(database, stored.key) };
  }

  /** SQLite does not sync each commit. A head that a power cut took from the file would read as a removal. */
  async #store(fields: Omit<Anchor, 'at'>) {
    const { dataFolder, database, desktop } = this.#deps;
    const log = await open(join(dataFolder, `${HISTORY_FILE}-wal`), 'r+');
    await log.sync().finally(() => log.close());
    const next = { ...fields, at: Date.now() };
    await this.#inKeychain(() => desktop.setSecret(this.#item, JSON.stringify(next)));
    return (this.#known = { anchor: next, seals: new Seals(database, next.key) });
  }

  async #inKeychain<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      const result = await work();
      this.#failedAt = -Infinity;
      return result;
    } catch (error) {
      this.#failedAt = performance.now();
      throw new KeychainError(messageOf(error), { cause: error });
    }
  }
}
