/** A run that the owner reviews and starts in the window. */
import { isAbsolute } from 'node:path';
import { explanationOf } from '../../../contract/call-words.ts';
import { effectLines } from '../../../contract/effects.ts';
import type { RecipeRun } from '../../../contract/recipes.ts';
import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import { OWNER } from '../../../contract/settings.ts';
import type { Card } from '../../../contract/views.ts';
import type { OwnerParams } from '../../../contract/window.ts';
import { frozenFiles } from '../../core/access/frozen-files.ts';
import { NO_LOCAL_FILES, type LocalFiles } from '../../core/access/local-files.ts';
import type { Job } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import { cardForSeveral } from '../../core/pipeline/card.ts';
import { OWNERS_OWN, type Consent } from '../../core/pipeline/consent.ts';
import type { Pipeline } from '../../core/pipeline/pipeline.ts';
import { needsConsent } from '../../core/plans/decide.ts';
import type { JudgeOn } from '../../core/plans/judge.ts';
import { refersToSecret } from '../../core/plans/named-secrets.ts';
import { scopeOf } from '../../core/plans/plan.ts';
import type { Recipe } from '../../platform/store/recipes.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import { goalOf, uploads, wentWell } from './own-task.ts';
import { planRecipe, type StepKinds } from './plan.ts';
import type { Recipes } from './recipes.ts';
import { fill, valuesFor, type Values } from './template.ts';

export interface OwnerRunDeps {
  recipes: Recipes;
  stepKinds: StepKinds;
  servers: Servers;
  secrets: Secrets;
  jobs: Jobs;
  tasks: Tasks;
  judgeOn: JudgeOn;
  pipeline: Pipeline;
  stagingFolder: string;
  localFilesIn: (folders: string[]) => LocalFiles;
}

type Request = OwnerParams<'runRecipe'>;

/** What the owner was shown of a recipe's uploads: the files as they were read, and each server's card. */
interface Review {
  request: string;
  local: LocalFiles;
  cards: Map<string, Card>;
  release: AbortController;
}

const NO_SERVER = 'Choose a server.';
/** After this long, the copies for a review that led to no run are removed. */
const REVIEW_MS = 3_600_000;

function localPathsOf({ content }: Recipe, values: Values): string[] {
  const paths = content.steps.flatMap((step) => (step.local_path ? fill(step.local_path, values) : []));
  const relative = paths.find((path) => !isAbsolute(path) && !/^~[\\/]/.test(path));
  if (relative === undefined) return paths;
  throw new Error(
    `"${relative}" does not say where on this computer it is. Only an assistant has a project folder to start from. Give the whole path, in the value or in the recipe.`,
  );
}

/** The uploads must be as that server's part of the review showed them. */
const asReviewed = (shown: Card | undefined): Consent => ({
  ...OWNERS_OWN,
  obtain({ plan, card }) {
    const lines = effectLines(scopeOf(plan).effects.filter(({ kind }) => kind.startsWith('write_')));
    const unseen = [
      ...lines.filter((line) => !shown?.effects.includes(line)).map((line) => `It now ${line}.`),
      ...card.warnings.filter((warning) => !shown?.warnings.includes(warning)),
    ];
    if (shown && unseen.length === 0) return Promise.resolve('owner');
    const why = shown
      ? `The server has changed since your review. ${unseen.join(' ')}`
      : 'This server could not be looked at for your review.';
    return Promise.reject(new Refusal('conflict', `${why} Nothing was done. Review the steps again.`));
  },
});

const runOf = (job: Job): RecipeRun => ({
  serverName: job.record.serverName ?? '',
  job: job.id,
  ok: wentWell(job),
  message: explanationOf(job.view) ?? '',
});

export class OwnerRuns {
  readonly #deps: OwnerRunDeps;
  /** The window shows one review at a time. */
  #review: Review | undefined;

  constructor(deps: OwnerRunDeps) {
    this.#deps = deps;
  }

  /** A server that cannot be reached does not hold back the others, and the card says that it was not looked at. */
  async preview(request: Request): Promise<Card> {
    const { recipes, servers, pipeline } = this.#deps;
    const { name, values, serverIds } = request;
    const recipe = recipes.asShown(request);
    const paths = localPathsOf(recipe, valuesFor(recipe.content, values));
    const review = paths.length > 0 ? this.#beginReview(request, paths) : undefined;
    const answers = await Promise.allSettled(
      serverIds.map(async (id) => ({
        server: servers.get(id),
        card: await pipeline.previewForOwner(id, 'recipe_run', { name, values }, review?.local),
      })),
    );
    const planned = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
    const [first] = planned;
    if (!first) throw answers.find((answer) => answer.status === 'rejected')?.reason ?? new Error(NO_SERVER);
    const card =
      serverIds.length > 1
        ? cardForSeveral(first.card, planned, serverIds.length, this.#goesInTurn(request))
        : first.card;
    if (!review) return card;
    for (const one of planned) review.cards.set(one.server.id, one.card);
    if (recipe.reviewed) return card;
    const found = await Promise.all(
      paths.map(async (path) => (await review.local['local/describe']({ path, ownerFolders: [] })).path),
    );
    const warning = `You did not write this recipe, and it sends ${found.join(' and ')} from this computer to the server. Check its list of files.`;
    return { ...card, warnings: [warning, ...card.warnings] };
  }

  /** A run that changes something is a task, so that it has a receipt and can be rolled back. */
  async run(request: Request): Promise<RecipeRun[]> {
    const { recipes, tasks, jobs, secrets } = this.#deps;
    const changes = await this.#changesServer(request);
    // It may have been edited meanwhile. From here to the start of the first runs, nothing is awaited.
    const review = uploads(recipes.asShown(request).content) ? this.#takeReview(request) : undefined;
    try {
      const task = changes ? tasks.start(goalOf(request.name), OWNER) : undefined;
      // In a file or in output, a value has lost the name that marks it as a secret.
      for (const [parameter, value] of Object.entries(request.values)) {
        const line = `${parameter}=${value}`;
        if (!refersToSecret(value) && jobs.mask(line) !== line) secrets.addMasked(value, parameter);
      }
      const runs = await this.#onServers(request, task, review);
      if (task) tasks.update(task, OWNER, { status: runs.every(({ ok }) => ok) ? 'success' : 'failed' });
      return runs;
    } finally {
      review?.release.abort();
    }
  }

  async #onServers(request: Request, task: string | undefined, review?: Review): Promise<RecipeRun[]> {
    const { recipes, servers, pipeline } = this.#deps;
    const { name, values } = request;
    const chosen = [...new Set(request.serverIds)].map((id) => servers.get(id));
    const runOn = async (id: string) => {
      const consent = review ? asReviewed(review.cards.get(id)) : OWNERS_OWN;
      const local = review?.local ?? NO_LOCAL_FILES;
      return runOf(
        await pipeline.runForOwner(id, 'recipe_run', { name, values, task }, local, OWNER, consent),
      );
    };
    if (!this.#goesInTurn(request)) return Promise.all(chosen.map(({ id }) => runOn(id)));
    const runs: RecipeRun[] = [];
    let stop: string | undefined;
    for (const server of chosen) {
      try {
        if (stop === undefined) {
          // The recipe may have been edited, or the server removed, during an earlier server's turn.
          recipes.asShown(request);
          const run = await runOn(server.id);
          runs.push(run);
          if (!run.ok) stop = `The run stopped at ${server.name}.`;
          continue;
        }
      } catch (error) {
        stop = ownerMessageOf(error);
      }
      runs.push({ serverName: server.name, job: null, ok: false, message: stop });
    }
    return runs;
  }

  #goesInTurn(request: Request): boolean {
    return request.oneAtATime ?? this.#deps.recipes.asShown(request).content.one_at_a_time ?? false;
  }

  async #changesServer(request: Request): Promise<boolean> {
    const { recipes, servers, judgeOn, stepKinds } = this.#deps;
    const recipe = recipes.asShown(request);
    const [id] = request.serverIds;
    if (id === undefined) throw new Error(NO_SERVER);
    const values = valuesFor(recipe.content, request.values);
    return needsConsent(scopeOf(await planRecipe(recipe, values, judgeOn(servers.get(id)), stepKinds)));
  }

  #beginReview(request: Request, paths: string[]): Review {
    const { localFilesIn, stagingFolder } = this.#deps;
    this.#review?.release.abort();
    const release = new AbortController();
    const local = frozenFiles(localFilesIn(paths), stagingFolder, release.signal);
    const review = { request: JSON.stringify(request), local, cards: new Map<string, Card>(), release };
    setTimeout(() => this.#review === review && release.abort(), REVIEW_MS).unref();
    return (this.#review = review);
  }

  #takeReview(request: Request): Review {
    const review = this.#review;
    if (review?.request !== JSON.stringify(request) || review.release.signal.aborted)
      throw new Error('The review of this upload is no longer current. Review the steps again.');
    this.#review = undefined;
    return review;
  }
}
