/** Runs a recipe. Each step is an ordinary call with a job of its own, covered by the recipe's one approval. */
import { explanationOf } from '../../../contract/call-words.ts';
import type { RecipeContent } from '../../../contract/recipes.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import type { Arguments } from '../../../contract/tools.ts';
import { counted } from '../../../contract/words.ts';
import { frozenFiles } from '../../core/access/frozen-files.ts';
import { outcomeLine, quoted } from '../../core/jobs/fan-out-result.ts';
import { hasSucceeded, type Job } from '../../core/jobs/job.ts';
import { whereOf, type Action, type StepReport } from '../../core/pipeline/tool.ts';
import { needsConsent } from '../../core/plans/decide.ts';
import { scopeOf } from '../../core/plans/plan.ts';
import type { OutputMode } from '../../platform/output/index.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import { ownTask, uploads } from './own-task.ts';
import { planRecipe, type StepKinds } from './plan.ts';
import type { Recipes } from './recipes.ts';
import { valuesFor } from './template.ts';

const BODY_CHARACTERS = 32_000;
/** However many steps there are, the one that failed gets this much more. */
const FAILURE_CHARACTERS = 3000;
const ERROR_CHARACTERS = 300;
const ERROR_LINE = /error|fail|fatal|denied|not found|no such|cannot|invalid/i;

/** `unexplained` is what to say of a command that printed no error. */
async function firstError(step: Job, unexplained: string): Promise<string> {
  if (step.record.refusal) return (step.text.split('\n')[0] ?? '').slice(0, ERROR_CHARACTERS).toWellFormed();
  const [stdout = '', stderr = ''] = ((await step.output?.read({ mode: 'auto' }))?.body ?? '').split(
    /^--- stderr ---\n/m,
  );
  const lines = (text: string) => text.split('\n').filter((line) => line.trim());
  const found = [...lines(stderr), ...lines(stdout)].find((line) => ERROR_LINE.test(line));
  const last = lines(stdout).at(-1);
  const error = found ?? lines(stderr)[0] ?? `${unexplained}${last ? ` Its last line: ${last}` : ''}`;
  return error.slice(0, ERROR_CHARACTERS).toWellFormed();
}

const exitOf = ({ record: { status, exitCode } }: Job) =>
  status === 'done' && exitCode ? `It exited with ${exitCode}.` : undefined;

async function failureForOwner(step: Job): Promise<string> {
  const { status, forOwner, lockedOut } = step.view;
  if (status === 'outcome_unknown')
    return `The outcome of the next one is not known. ${forOwner ?? ''}`.trim();
  // The recipe's own explanation tells of the lock-out.
  const explained = lockedOut ? (forOwner ?? '') : explanationOf(step.view);
  return status === 'done' ? firstError(step, exitOf(step) ?? 'It did not succeed.') : (explained ?? '');
}

async function reportOfStep(step: Job, number: number, mode: OutputMode, budget: number): Promise<string> {
  const { summary, startedAt, endedAt, change, headers } = step.record;
  const facts = [outcomeLine(step), `${(((endedAt ?? 0) - startedAt) / 1000).toFixed(2)} s`, step.id, change];
  const heading = `== step ${number} (${facts.filter(Boolean).join(', ')}): ${oneLine(summary.slice(0, 100))}`;
  const parts =
    mode === 'minimal' ? [] : [step.text, headers.note, (await step.output?.read({ mode }))?.body];
  const text = parts.filter(Boolean).join('\n');
  return text ? `${heading}\n${quoted(text, budget, step.id)}` : heading;
}

function recipeReport(
  job: Job,
  { steps, success_criteria: criteria }: RecipeContent,
  mode: OutputMode,
): StepReport {
  const total = steps.length;
  const reports: string[] = [];
  const progress = (done: number) => `${done} of ${counted(total, 'step')} done.`;
  let changed = false;
  return {
    noun: 'step',
    async add(step, done) {
      // Only a command has an exit code.
      const succeeded =
        steps[done]?.command === undefined ? step.record.status === 'done' : hasSucceeded(step);
      reports.push(
        await reportOfStep(
          step,
          done + 1,
          mode,
          BODY_CHARACTERS / total + (succeeded ? 0 : FAILURE_CHARACTERS),
        ),
      );
      job.text = reports.join('\n');
      if (succeeded) {
        changed ||= step.record.effects !== null;
        return undefined;
      }

      const { status, refusal, exitCode, signal } = step.record;
      const { note, guard, fresh_login } = step.record.headers;
      const headers = {
        succeeded: 'no',
        steps_done: done,
        steps_total: total,
        failed_step: done + 1,
        first_error: await firstError(step, String(note ?? exitOf(step) ?? `Its end: ${outcomeLine(step)}.`)),
        guard,
        fresh_login,
      };
      const kept = changed ? ' What the steps before it did is still in effect.' : '';
      const text = `Stopped at step ${done + 1} of ${total}.${kept}\n${job.text}`;
      const forOwner = `${progress(done)} ${await failureForOwner(step)}`;
      if (refusal) return new Refusal(refusal, { owner: forOwner, assistant: text }, headers);
      const stopped = status === 'cancelled' || status === 'timed_out' || status === 'done';
      return { status: stopped ? status : 'outcome_unknown', exitCode, signal, headers, text, forOwner };
    },
    finish() {
      const judged = criteria && `Judge the output by the recipe's success criteria: ${oneLine(criteria)}`;
      return {
        status: 'done',
        exitCode: 0,
        headers: { succeeded: 'yes', steps_done: total, steps_total: total },
        text: [job.text, judged].filter(Boolean).join('\n'),
        forOwner: progress(total),
      };
    },
  };
}

interface RunDeps {
  recipes: Recipes;
  stepKinds: StepKinds;
  tasks: Tasks;
  stagingFolder: string;
}

export function recipeRun(deps: RunDeps, args: Arguments<'recipe_run'>): Action {
  const { recipes, stepKinds: kinds, tasks, stagingFolder } = deps;
  // Taken once: a later edit changes neither the card nor what runs, on any of the servers.
  let recipe = recipes.find(args.name);
  const taken = () => (recipe ??= recipes.get(args.name));
  const values = () => valuesFor(taken().content, args.values);
  const oneAtATime = args.one_at_a_time === true || recipe?.content.one_at_a_time === true;
  let used = false;
  let joinOwnTask: ReturnType<typeof ownTask> | undefined;
  return {
    kind: 'action',
    overSftp: true,
    summary: recipe?.name ?? args.name,
    // It also keeps this call from joining a waiting run of another version.
    reason: recipe && `Version ${recipe.version} of the recipe`,
    ...whereOf(args.server, oneAtATime, true),
    waitSeconds: args.wait_s,
    output: args.output,
    afterAdmission: () => void values(),
    begin(call, caller) {
      const { name, content } = taken();
      if (call.record.task === null && (oneAtATime || uploads(content)))
        joinOwnTask = ownTask(tasks, call, name);
      const released = AbortSignal.any([call.signal, call.ended]);
      return { ...caller, local: frozenFiles(caller.local, stagingFolder, released) };
    },
    plan: ({ judge }) => planRecipe(taken(), values(), judge, kinds),
    startReport({ job, server }, plan) {
      if (needsConsent(scopeOf(plan))) joinOwnTask?.(job, server.id);
      if (!used) recipes.countUse(taken());
      used = true;
      if (job.record.approvedBy === 'owner') recipes.markReviewed(taken());
      return recipeReport(job, taken().content, args.output ?? 'auto');
    },
  };
}
