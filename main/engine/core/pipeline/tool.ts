/** What a tool gives the gate. A tool checks nothing that the gate checks, and runs nothing before it is told to. */
import { z } from 'zod';
import type { ProposalView } from '../../../contract/fleet.ts';
import type { RecipeStep } from '../../../contract/recipes.ts';
import { Refusal, type Headers } from '../../../contract/refusal.ts';
import type { ToolResult } from '../../../contract/result.ts';
import type { Level, Server } from '../../../contract/settings.ts';
import type { ToolName } from '../../../contract/tools.ts';
import type { Card, Section } from '../../../contract/views.ts';
import type { History } from '../../features/history/history.ts';
import type { Recipes } from '../../features/recipes/recipes.ts';
import type { Terminals } from '../../features/terminals/live/terminals.ts';
import type { KeyedMutex } from '../../platform/async/keyed-mutex.ts';
import type { Facts, Remote } from '../../platform/hosts/host.ts';
import type { OutputMode } from '../../platform/output/index.ts';
import type { Policy } from '../../platform/policy/index.ts';
import type { Calls } from '../../platform/store/calls.ts';
import type { Changes } from '../../platform/store/changes.ts';
import type { Loads } from '../../platform/store/loads.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Tasks } from '../../platform/store/tasks.ts';
import type { LocalFiles } from '../access/local-files.ts';
import type { Job, Outcome } from '../jobs/job.ts';
import type { Jobs } from '../jobs/jobs.ts';
import type { Masker } from '../jobs/masker.ts';
import type { Leftovers } from '../processes/leftovers.ts';
import { canonical, respell } from './spelling.ts';

export interface Services {
  jobs: Jobs;
  leftovers: Leftovers;
  terminals: Terminals;
  servers: Servers;
  secrets: Secrets;
  masker: Masker;
  changes: Changes;
  loads: Loads;
  calls: Calls;
  tasks: Tasks;
  history: History;
  recipes: Recipes;
  policy: Policy;
  /** Changes to one path on one server take turns. */
  fileTurns: KeyedMutex;
  stagingFolder: string;
}

/** A bridge's session, or the owner in the window. */
export interface Caller {
  /** The same for as long as its bridge runs, through restarts of the app. */
  id: string;
  name: string;
  /** Whether its client is known to ask its own user before a flagged tool runs. */
  confirms: boolean;
  local: LocalFiles;
  /** The hash of each file as this caller last saw it, by server id and path. */
  readHashes: Map<string, string>;
  acceptedRules: Set<string>;
  gone: AbortSignal;
}

/** A server by its name, or by the id that a job or a change carries. `missing` is for one that names nothing. */
export type Target =
  | { name: string | undefined }
  | { id: string }
  | { anyOf: string[] }
  | { missing: Refusal }
  | typeof ANY_SERVER;

/** For a call about no server in particular. Some server must be let in, with its rules accepted. */
export const ANY_SERVER = { any: true } as const;

export interface Step {
  server: Server;
  caller: Caller;
  tool: ToolName;
  call: PlannedCall;
}

export interface Planning extends Services {
  job: Job;
  caller: Caller;
  server: Server;
  remote: Remote;
  /** An empty private folder on this computer, removed when the job ends. */
  scratch(): Promise<string>;
  facts: Facts;
  /** Of a server in the call's `alsoOn`. */
  factsOf(server: Server): Promise<Facts>;
  /** For a plan that runs: makes a call of its own under the plan's approval, and gives its job when that has ended. */
  runStep(step: Step): Promise<Job>;
}

/** Everything that a call will do, fixed before anybody is asked. */
export interface Plan {
  changes: boolean;
  /** The owner approves it at every level. */
  mustAsk: boolean;
  card: Card;
  /** The card's sections for the history, where masking them as plain text would not do. */
  recorded?: Section[];
  /** How a recipe would do the same. */
  step?: RecipeStep | undefined;
  run(): Promise<Outcome | 'detached'>;
}

interface Described {
  summary: string;
  reason?: string | undefined;
  /** The task that it joins: the one named, or the caller's current one if undefined, or none if null. */
  task?: string | null | undefined;
  /** The arguments, equal for calls that differ only in spelling. */
  canonicalArguments?: unknown;
}

export interface PlannedCall extends Described {
  target: Target;
  /** Names and tags, in place of the target. */
  several?: string[] | undefined;
  /** The ids of further servers that its steps reach. All must be let in, and the strictest level holds. */
  alsoOn?: string[];
  oneAtATime?: boolean | undefined;
  /** It can do without a POSIX shell. */
  plain?: boolean;
  sudo: boolean;
  /** As in `Access`. */
  user?: string | undefined;
  /** Known to be a change before it is planned, so that Look only refuses it without touching the server. */
  alwaysChanges?: boolean;
  /** The local file that it sends: a retry is identical only while that is. */
  sends?: string | undefined;
  waitSeconds?: number | undefined;
  connectSeconds?: number | undefined;
  output?: OutputMode | undefined;
  /** Throws what is wrong with the call, where saying so tells something of the owner's data. */
  afterAdmission?(): void;
  prepare(planning: Planning): Plan | Promise<Plan>;
  /** Brings the job's text up to date when the call has waited, and gives headers that only this answer has. */
  beforeAnswer?(): Promise<Headers>;
}

/** The gate's knowledge, for the tools that report it. */
export interface CallerAccess {
  accessTo(server: Server): { level: Level; until: number | null; rulesAccepted: boolean } | undefined;
  /** The rules of the first server that is let in and whose rules the caller has yet to accept. */
  pendingRules(): { id: string; text: string } | undefined;
  acceptRules(id: string): string[];
}

export interface Answering extends Services {
  caller: Caller;
  standing: CallerAccess;
  /** Aborted when the caller gives up, or access to the target ends. */
  signal: AbortSignal;
  waitsFor: ((job: Job) => void) | undefined;
  /** Ends what an ended job left running, and says what still runs. */
  endLeftover?: (job: Job) => Promise<string[]>;
}

/** A call that the app answers from what it knows. With a target, it is subject to that server's switch and rules. */
export interface DirectCall extends Described {
  target?: Target;
  answer(answering: Answering): ToolResult | Promise<ToolResult>;
}

export type Proposal = Omit<ProposalView, 'job' | 'client' | 'expiresAt'>;

/** A call that only puts a suggestion before the owner. */
export interface ProposingCall extends Described {
  target?: Target;
  propose(): Proposal;
  /** For a proposal that the owner's yes is enough for. Says what was done. */
  carryOut?: () => string;
}

export type Call = PlannedCall | DirectCall | ProposingCall;
export type Tool = (input: unknown, services: Services) => Call;

const naming = z.object({ task: z.string().optional() });

export function tool<Schema extends z.ZodObject>(
  declaration: { arguments: Schema },
  bind: (args: z.infer<Schema>, services: Services) => Call,
): Tool {
  return (input, services) => {
    const parsed = declaration.arguments.safeParse(respell(declaration.arguments, input ?? {}));
    if (parsed.success) {
      const task = 'task' in declaration.arguments.shape ? naming.parse(parsed.data).task : null;
      return { task, canonicalArguments: canonical(parsed.data), ...bind(parsed.data, services) };
    }
    const faults = parsed.error.issues
      .slice(0, 10)
      .map((issue) => `${z.core.toDotPath(issue.path) || 'arguments'}: ${issue.message}`);
    throw new Refusal('invalid_arguments', faults.join('\n').slice(0, 2000));
  };
}

export function requireWithin(what: string, text: string | undefined, bytes: number, cure: string): void {
  if (text !== undefined && Buffer.byteLength(text) > bytes) {
    throw new Refusal('limit_exceeded', `${what} is over the limit of ${bytes} bytes. ${cure}`);
  }
}

/** For a plan that nobody is asked about. */
export const unasked = (title: string, run: Plan['run']): Plan => ({
  changes: false,
  mustAsk: false,
  card: { title, sudo: false, reason: null, sections: [], effects: [], warnings: [], undo: null },
  run,
});

export const section = (label: string, kind: Section['kind'], text: string | undefined): Section[] =>
  text ? [{ label, kind, text }] : [];
