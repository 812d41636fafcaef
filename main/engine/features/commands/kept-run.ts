/** Goes around a command: keeps what it will lose, and afterwards records what it has really changed. */
import { effectLines, maskEffect } from '../../../contract/effects.ts';
import { Refusal, type Headers } from '../../../contract/refusal.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Section } from '../../../contract/views.ts';
import { onAbort } from '../../platform/async/signals.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import type { ApplyContext } from '../../core/pipeline/operation-kind.ts';
import type { Host } from '../../platform/hosts/host.ts';
import { HeldShell, type ScriptRunner } from '../../platform/shell/script-runner.ts';
import { addToKept, compare, discard, keep, measure, newKeptName, type Compared } from './keeping/index.ts';
import { observe, touchesFiles, type Keeping, type Seen } from './observation.ts';
import { sectionsOf, type Secrecy } from './summary.ts';
import { compareSystem, endWatch, watchSystem } from './system/index.ts';
import type { GivenUndo } from './undo-record.ts';

export const budgetOf = ({ keptMegabytes }: Server) => keptMegabytes * 1_000_000;

/** After a stop, the owner waits for the comparison. */
const MS_AFTER_STOP = 5000;
const EFFECTS_KEPT = 12;

export interface KeptRunOptions {
  keeping: Keeping;
  given: GivenUndo | undefined;
  secrecy: Secrecy;
  /** The operation's own, which the history keeps beside what was seen. */
  sections: Section[];
}

export class KeptRun {
  readonly #context: ApplyContext;
  readonly #options: KeptRunOptions;
  readonly #name = newKeptName();
  #unwatched: string | undefined;
  #measureAgain: ((runner: ScriptRunner) => Promise<Compared>) | undefined;

  constructor(context: ApplyContext, options: KeptRunOptions) {
    this.#context = context;
    this.#options = options;
  }

  /** Records the way back, and then keeps. If this throws, nothing may run. */
  async begin(): Promise<void> {
    const { shells, server, change } = this.#context;
    const { keeping, given } = this.#options;
    const { files, copies, watches, asRoot, isKnown } = keeping;
    const name = this.#name;
    const watch = watches && !isKnown ? name : undefined;
    const runner = asRoot ? shells.root : shells.own;
    // If sudo fails here, nothing is left to clean up, which would ask for the password again.
    if (copies || watches) await runner.open();
    if (copies || given || watch || (watches && keeping.others.length > 0))
      change.begin('command', {
        ...given,
        kept: copies ? name : undefined,
        watch,
        foreseen: watch === undefined ? undefined : keeping.packages,
        asRoot,
      });
    const results = await Promise.allSettled([
      copies && keep(runner, name, files, budgetOf(server)),
      !copies && touchesFiles(files) && measure(runner, files).then((again) => (this.#measureAgain = again)),
      watches && watchSystem(runner, name).then((whyNot) => (this.#unwatched = whyNot)),
    ]);
    if (shells.root !== shells.own) shells.root.release();
    const failed = results.find((result) => result.status === 'rejected');
    if (!failed) return;
    await this.abandon();
    throw failed.reason;
  }

  /** For a command that is known not to have run. */
  async abandon(): Promise<void> {
    this.#context.change.drop();
    const { copies, watches } = this.#options.keeping;
    if (!copies && !watches) return;
    const runner = this.#runnerAfterwards();
    if (!runner) return;
    await Promise.allSettled([
      copies && discard(runner, this.#name),
      watches && endWatch(runner, this.#name),
    ]);
    runner.release();
  }

  /** A new shell of the keeping account, which neither a stop nor the switch ends. The caller releases it. */
  openRunner(signal: AbortSignal, host = this.#context.remote.host): HeldShell {
    const { remote, shells } = this.#context;
    const { sudo, user } = remote.access;
    const account = this.#options.keeping.asRoot ? { sudo: true, passwordless: true } : { sudo, user };
    shells.own.release();
    return new HeldShell(host, remote.facts, { ...account, reserve: true, signal });
  }

  /** After a stop it works for a short while only. The caller releases it. */
  #runnerAfterwards(host?: Host, reuse = false): HeldShell | undefined {
    const { job, shells } = this.#context;
    if (job.abandoned) return undefined;
    if (reuse && !job.signal.aborted) return shells.own;
    const limit = new AbortController();
    onAbort(job.signal, (reason) => setTimeout(() => limit.abort(reason), MS_AFTER_STOP).unref());
    return this.openRunner(limit.signal, host);
  }

  async #look(runner: ScriptRunner): Promise<Seen> {
    const { files: predicted, copies, watches, isKnown } = this.#options.keeping;
    let unwatched = this.#unwatched;
    const isWatched = watches && unwatched === undefined;
    const unlessNeededLater = (error: unknown) => {
      if (!(error instanceof Refusal) || !(isKnown || error.code === 'not_found')) throw error;
      unwatched = error.message;
      return undefined;
    };
    const [files, system] = await Promise.all([
      copies ? compare(runner, this.#name, predicted) : this.#measureAgain?.(runner),
      isWatched ? compareSystem(runner, this.#name).catch(unlessNeededLater) : undefined,
      isWatched && isKnown && endWatch(runner, this.#name),
    ]);
    const covered = new Set([...predicted.changes.map(({ path }) => path), ...predicted.alsoKeep]);
    const isCovered = (path: string) =>
      covered.has(path) || covered.has(path.replace(/^\/var\/spool\/cron.*\//, 'crontab:'));
    const noticed = system?.files.filter(({ path }) => !isCovered(path)) ?? [];
    const left = noticed.length > 0 && !isKnown ? await addToKept(runner, this.#name, noticed) : [];
    return {
      files,
      system: system && {
        ...system,
        files: noticed,
        stays: [...left, ...system.stays],
        notKept: [...left, ...system.notKept],
      },
      unwatched,
    };
  }

  /**
   * Compares, and adds the headers that follow from that. `reversed` says whether the change that this one undoes is
   * now undone. `host` is for a detached job, which has given its own connection back.
   */
  async end(
    outcome: Outcome,
    { succeeded, reversed }: Record<'succeeded' | 'reversed', boolean>,
    host?: Host,
  ): Promise<Outcome> {
    const { job, change } = this.#context;
    const { keeping, given } = this.#options;
    const looks = keeping.watches || touchesFiles(keeping.files);
    const ended = outcome.status === 'done';
    // What a command leaves running could write into the output of a later script in its shell.
    const reuse = !host && !keeping.asRoot && keeping.isKnown && ended && !job.record.leftover;
    const runner =
      looks && outcome.status !== 'outcome_unknown' ? this.#runnerAfterwards(host, reuse) : undefined;
    const unlooked: Seen | undefined = looks || !keeping.isKnown ? undefined : {};
    const seen = runner ? await this.#look(runner).catch(() => undefined) : unlooked;
    const headers: Headers =
      seen && outcome.status !== 'outcome_unknown'
        ? this.#record(seen, succeeded)
        : {
            undo: job.record.change ? 'partial' : 'none',
            changed: looks ? 'not known, as Gatehouse could not compare afterwards' : undefined,
          };
    if (job.record.change !== null || reversed)
      change.settle(ended || (seen && !given) ? 'applied' : 'unknown', reversed);
    // Until now, the record has named the watch. The result does not wait for its removal.
    if (runner && seen?.system && !keeping.isKnown)
      void Promise.allSettled([endWatch(runner, this.#name)]).then(() => runner.release());
    else runner?.release();
    return { ...outcome, headers: { ...outcome.headers, ...headers } };
  }

  #record(seen: Seen, succeeded: boolean): Headers {
    const { job, change } = this.#context;
    const { keeping, given, secrecy, sections } = this.#options;
    const { mask } = secrecy;
    const found = observe(keeping, seen, { succeeded, hasUndoCommand: given !== undefined });
    const { undo, changedNothing, system } = found;
    const stays = found.stays.map(mask);
    // Too many files to list are too many to compare, so their count stays what was expected.
    const hints = (job.record.effects ?? []).filter(
      (one) => one.kind === 'unknown' || (succeeded && one.kind === 'files' && one.count === 'at_least'),
    );
    const effects = found.effects.slice(0, EFFECTS_KEPT).map((one) => maskEffect(one, mask));
    const remarks = found.remarks.map((one) => maskEffect(one, mask));
    const { operation } = job.record;
    job.sections = [
      ...sections,
      ...sectionsOf(found.changes, secrecy).recorded,
      ...(system?.sections ?? []),
    ].map((part) => ({ ...part, text: mask(part.text) }));
    const inPlaceOfNone = hints.length > 0 ? hints : [{ kind: 'unknown' } as const];
    job.update({
      effects: changedNothing ? null : [...(effects.length > 0 ? effects : inPlaceOfNone), ...remarks],
      observed: { stays },
      operation: operation && { ...operation, undo },
    });
    const hasGap = seen.unwatched !== undefined || Boolean(system?.notKept.length);
    const kept = found.hasKeptFiles ? this.#name : undefined;
    if (undo === 'none') change.drop();
    else
      change.amend(
        'command',
        {
          ...given,
          kept,
          asRoot: keeping.asRoot,
          system: system?.change,
          notKept: system?.notKept.map(mask),
          uncovered: found.uncovered.length > 0 ? found.uncovered : undefined,
          effects,
        },
        changedNothing,
      );
    return {
      undo,
      changed:
        [...(changedNothing ? ['nothing'] : []), ...effectLines([...effects, ...remarks])].join('; ') ||
        undefined,
      stays: (undo === 'partial' || hasGap) && stays.length > 0 ? stays.join(' ') : undefined,
      noticed: found.noticed && mask(found.noticed),
      freed: found.freed,
    };
  }
}
