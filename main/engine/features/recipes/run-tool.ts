/** Runs a recipe. Each step is an ordinary call with a job of its own, covered by the recipe's one approval. */
import { explanationOf } from '../../../contract/call-words.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { oneLine } from '../../../contract/result.ts';
import { tools, type ToolName } from '../../../contract/tools.ts';
import { counted } from '../../../contract/words.ts';
import { hasSucceeded, outcomeLine, quoted } from '../../core/jobs/fan-out-result.ts';
import type { Job, Outcome } from '../../core/jobs/job.ts';
import { tool, type PlannedCall, type Planning } from '../../core/pipeline/tool.ts';
import type { OutputMode } from '../../platform/output/index.ts';
import { commandCall, whereOf } from '../commands/tools.ts';
import { editCall } from '../files/edit.ts';
import { saveCall } from '../files/save.ts';
import { describeRecipe, type ReadyStep } from './plan.ts';
import { valuesFor } from './template.ts';

const BODY_CHARACTERS = 32_000;
/** However many steps there are, the one that failed gets this much more. */
const FAILURE_CHARACTERS = 3000;
const ERROR_CHARACTERS = 300;
const ERROR_LINE = /error|fail|fatal|denied|not found|no such|cannot|invalid/i;

function callOf({ step, variables }: ReadyStep): [ToolName, PlannedCall] {
  const { command, path = '', content, old_text = '', new_text = '' } = step;
  if (command !== undefined) return ['remote_exec', commandCall({ ...step, command })];
  return content === undefined
    ? ['remote_edit', editCall({ ...step, path, old_text, new_text }, variables)]
    : ['remote_save', saveCall({ ...step, remote_path: path }, variables)];
}

const wentWell = (step: Job) =>
  step.record.tool === 'remote_exec' ? hasSucceeded(step) : step.record.status === 'done';

/** `unexplained` is what to say of a command that printed no complaint. */
async function firstError(step: Job, unexplained: string): Promise<string> {
  if (step.record.refusal) return (step.text.split('\n')[0] ?? '').slice(0, ERROR_CHARACTERS).toWellFormed();
  const [printed = '', complaints = ''] = ((await step.output?.read({ mode: 'auto' }))?.body ?? '').split(
    /^--- stderr ---\n/m,
  );
  const lines = (text: string) => text.split('\n').filter((line) => line.trim());
  const found = [...lines(complaints), ...lines(printed)].find((line) => ERROR_LINE.test(line));
  const last = lines(printed).at(-1);
  const error = found ?? lines(complaints)[0] ?? `${unexplained}${last ? ` Its last line: ${last}` : ''}`;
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

async function reportOf(step: Job, number: number, mode: OutputMode, room: number): Promise<string> {
  const { summary, startedAt, endedAt, change, headers } = step.record;
  const facts = [outcomeLine(step), `${(((endedAt ?? 0) - startedAt) / 1000).toFixed(2)} s`, step.id, change];
  const heading = `== step ${number} (${facts.filter(Boolean).join(', ')}): ${oneLine(summary.slice(0, 100))}`;
  const said = mode === 'minimal' ? [] : [step.text, headers.note, (await step.output?.read({ mode }))?.body];
  const text = said.filter(Boolean).join('\n');
  return text ? `${heading}\n${quoted(text, room, step.id)}` : heading;
}

async function runSteps(
  planning: Planning,
  steps: [ToolName, PlannedCall][],
  mode: OutputMode,
  criteria: string,
): Promise<Outcome> {
  const { job, server, caller } = planning;
  // A step's file may have been changed by the step before, which is no lost update.
  const asker = { ...caller, readHashes: new Map<string, string>() };
  const reports: string[] = [];
  const progress = (done: number) => `${done} of ${counted(steps.length, 'step')} done.`;
  let changed = false;
  for (const [done, [name, call]] of steps.entries()) {
    job.note(`At step ${done + 1} of ${steps.length}.`);
    // So that the history knows how far it got, should Gatehouse end here.
    job.commit({});
    const step = await planning.runStep({ server, caller: asker, tool: name, call });
    const room = BODY_CHARACTERS / steps.length + (wentWell(step) ? 0 : FAILURE_CHARACTERS);
    reports.push(await reportOf(step, done + 1, mode, room));
    job.text = reports.join('\n');
    if (wentWell(step)) {
      changed ||= step.record.effects !== null;
      continue;
    }

    const { status, refusal, exitCode, signal } = step.record;
    const { note, guard, fresh_login } = step.record.headers;
    const headers = {
      succeeded: 'no',
      steps_done: done,
      steps_total: steps.length,
      failed_step: done + 1,
      first_error: await firstError(step, String(note ?? exitOf(step) ?? `Its end: ${outcomeLine(step)}.`)),
      guard,
      fresh_login,
    };
    const kept = changed ? ' What the steps before it did is still in effect.' : '';
    const text = `Stopped at step ${done + 1} of ${steps.length}.${kept}\n${job.text}`;
    const forOwner = `${progress(done)} ${await failureForOwner(step)}`;
    if (refusal) throw new Refusal(refusal, { owner: forOwner, assistant: text }, headers);
    const stopped = status === 'cancelled' || status === 'timed_out' || status === 'done';
    return { status: stopped ? status : 'outcome_unknown', exitCode, signal, headers, text, forOwner };
  }
  const judged = criteria && `Judge the output by the recipe's success criteria: ${oneLine(criteria)}`;
  return {
    status: 'done',
    exitCode: 0,
    headers: { succeeded: 'yes', steps_done: steps.length, steps_total: steps.length },
    text: [job.text, judged].filter(Boolean).join('\n'),
    forOwner: progress(steps.length),
  };
}

export const recipeRun = tool(tools.recipe_run, (args, { recipes }) => {
  // Taken once: a later edit changes neither the card nor what runs, on any of the servers.
  const recipe = recipes.find(args.name);
  let used = false;
  return {
    summary: recipe?.name ?? args.name,
    // It also keeps this call from joining a waiting run of another version.
    reason: recipe && `Version ${recipe.version} of the recipe`,
    ...whereOf(args.server),
    sudo: false,
    waitSeconds: args.wait_s,
    output: args.output,
    afterAdmission() {
      valuesFor((recipe ?? recipes.get(args.name)).content, args.values);
    },
    async prepare(planning) {
      const taken = recipe ?? recipes.get(args.name);
      const { steps, card, changes, mustAsk } = await describeRecipe(
        taken,
        valuesFor(taken.content, args.values),
        planning,
      );
      // What a call would refuse is refused before the owner is asked.
      const calls = steps.map(callOf);
      return {
        card,
        changes,
        // The client's own prompt shows only the recipe's name.
        mustAsk: mustAsk || (changes && !taken.reviewed),
        run() {
          if (!used) recipes.countUse(taken);
          used = true;
          if (planning.job.record.approvedBy === 'owner') recipes.markReviewed(taken);
          return runSteps(planning, calls, args.output ?? 'auto', taken.content.success_criteria);
        },
      };
    },
  };
});
