/** What a tool gives the pipeline. A tool checks nothing that the pipeline checks. */
import type { Choices } from '../../../contract/jobs.ts';
import { Refusal, type Headers } from '../../../contract/refusal.ts';
import type { ToolResult } from '../../../contract/result.ts';
import { isTag, type Server } from '../../../contract/settings.ts';
import type { Arguments, ToolName } from '../../../contract/tools.ts';
import type { Remote } from '../../platform/hosts/host.ts';
import type { OutputMode } from '../../platform/output/index.ts';
import type { HeldShell } from '../../platform/shell/script-runner.ts';
import type { Caller, CallerAccess, Target } from '../access/caller.ts';
import type { Job, Outcome } from '../jobs/job.ts';
import type { Judge } from '../plans/judge.ts';
import type { Plan, Tried } from '../plans/plan.ts';

interface Call {
  summary: string;
  reason?: string | undefined;
  /** Its `task` argument names what it is about, and not a task to join. */
  outsideTasks?: true;
}

export interface QueryContext {
  job: Job;
  caller: Caller;
  access: CallerAccess;
  /** Aborted when the caller gives up, or access to the target ends. */
  signal: AbortSignal;
  /** Names the job whose progress the caller is told of. */
  waitsFor: (job: Job) => void;
  /** For an answer that may take longer than the caller waits. The work goes on as a job, which job_read can follow. */
  continueAsJob: (work: () => Promise<Outcome>) => Promise<ToolResult>;
}

/** A call that the app answers without a plan. With a target, that server's switch and rules apply. */
export interface Query extends Call {
  kind: 'query';
  target?: Target;
  answer(context: QueryContext): ToolResult | Promise<ToolResult>;
}

/** One job on one server, with its connection. */
export interface JobContext {
  job: Job;
  caller: Caller;
  server: Server;
  remote: Remote;
  judge: Judge;
  /** For Gatehouse's own scripts: as the call's account, and as root where sudo wants no password. */
  shells: { own: HeldShell; root: HeldShell };
  /** An empty private folder on this computer, removed when the job ends. */
  scratch: () => Promise<string>;
}

export interface PlanContext extends JobContext {
  /** What the owner has chosen on the card. */
  choices: Choices;
  /** From an attempt that was rolled back. */
  tried?: Tried | undefined;
  /** It may run without a card, so its footprint is worth a closer look. */
  hasAllowances?: boolean;
  /** For a server in the action's `alsoOn`. It connects to that server. */
  judgeOf: (server: Server) => Promise<Judge>;
}

/** Follows the steps of a sequence, and writes the result of the whole. */
export interface StepReport {
  /** What a step is called in the note on the job's progress. */
  noun: string;
  /** Whether a step is left out, after what the earlier ones have met. */
  skips?(index: number): boolean;
  /** Takes a step that has ended. An outcome ends the sequence there. */
  add(step: Job, index: number): Promise<Outcome | Refusal | undefined>;
  /** Every step has run. */
  finish(): Outcome | Refusal;
}

export interface FanOut {
  servers: string[];
  oneAtATime: boolean;
  /** One at a time, a server that cannot be reached or refuses the call also stops those after it. */
  skipsNone?: boolean;
}

/** A call that works on a server. It only makes a plan: it may read the server, and changes nothing. */
export interface Action extends Call {
  kind: 'action';
  target: Target;
  /** Names and tags, in place of the target. */
  fanOut?: FanOut | undefined;
  /** The ids of further servers that its steps reach. All must be let in, and the strictest level holds. */
  alsoOn?: string[];
  /** It can do without a POSIX shell. */
  plain?: boolean;
  /** It can do with SFTP alone. */
  overSftp?: boolean;
  /** As in `Access`. */
  sudo?: boolean | undefined;
  user?: string | undefined;
  /** Known to be a change before it is planned, so that Look only refuses it without touching the server. */
  alwaysChanges?: boolean;
  /** As a step, it is also planned ahead of its turn, so that the card of the whole can say what it will do. */
  plansAhead?: boolean;
  /** The id of the change or task that it reverses. */
  undoes?: string | undefined;
  /** The local file that it sends: a retry is identical only while that is. */
  sends?: string | undefined;
  waitSeconds?: number | undefined;
  connectSeconds?: number | undefined;
  output?: OutputMode | undefined;
  /** Throws what is wrong with the call, where saying so tells something of the owner's data. */
  afterAdmission?(): void;
  /** Takes an assistant's own job, which outlasts those on its servers, and gives the caller that its plans see. */
  begin?(call: Job, caller: Caller): Caller;
  plan(context: PlanContext): Plan | Promise<Plan>;
  /** For a plan with a sequence. Called once it is approved, and may throw to keep it from starting. */
  startReport?(context: JobContext, plan: Plan): StepReport;
  /** Brings the job's text up to date when the call has waited, and gives headers that only this answer has. */
  beforeAnswer?(job: Job): Promise<Headers>;
}

/** An action as a step of another. Its job is listed under `tool`. */
export type StepAction = Action & { tool: ToolName };

export type Tool<Name extends ToolName> = (args: Arguments<Name>) => Query | Action;
export type Tools = { [Name in ToolName]: Tool<Name> };

/** For a `server` argument that may be a list or a tag. */
export function whereOf(
  server: string | string[] | undefined,
  oneAtATime = false,
  skipsNone = false,
): Pick<Action, 'target' | 'fanOut'> {
  if (server === undefined || (typeof server === 'string' && !isTag(server)))
    return { target: { name: server } };
  return { target: { name: undefined }, fanOut: { servers: [server].flat(), oneAtATime, skipsNone } };
}

export function requireWithin(what: string, text: string | undefined, bytes: number, advice: string): void {
  if (text !== undefined && Buffer.byteLength(text) > bytes) {
    throw new Refusal('limit_exceeded', `${what} is over the limit of ${bytes} bytes. ${advice}`);
  }
}
