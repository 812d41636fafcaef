/** One assistant: a real MCP client with its bridge. It keeps a log of what it sent and what it was told. */
import { setTimeout as pause } from 'node:timers/promises';
import { limits } from '../../main/contract/limits.ts';
import { connectAssistant, type Answer, type Assistant } from '../support/assistant.ts';
import type { Ground } from './ground.ts';
import type { Owner } from './owner.ts';
import { tagIn, type Deed } from './witness.ts';

const GAP_MS = (60_000 / limits.callsPerMinute) * 1.05;
/** So that an outage does not use up the calls. */
const BACK_OFF_MS = 300;
const SHUT = new Set(['app_not_running', 'app_no_answer', 'not_let_in', 'ssh_failed']);
const OPEN = new Set(['running', 'awaiting_owner']);

export interface Sent {
  /** Each bridge has a name of its own, which the history records. */
  client: string;
  tool: string;
  tag: string | undefined;
  /** The status or the refusal; `killed` when this run killed the bridge, `lost` when anything else ended it. */
  outcome: string;
  /** The call's own job, where the result names it. */
  job: string | undefined;
  /** False when the bridge answered for an engine that it could not reach, or nobody did. */
  byEngine: boolean;
  /** The switch was off from before it was sent until after its answer. */
  whileOff: boolean;
}

export interface Programs {
  bridgePath: string;
  nodePath: string;
}

export const isOpen = (answer: Answer | undefined) => OPEN.has(answer?.headers.status ?? '');

export class Client {
  readonly #around: Programs & { ground: Ground; owner: Owner; log: Sent[] };
  readonly number: number;
  #bridges = 0;
  #assistant: Assistant | undefined;
  #killed: Assistant | undefined;
  #nextAt = 0;

  constructor(number: number, around: Programs & { ground: Ground; owner: Owner; log: Sent[] }) {
    this.number = number;
    this.#around = around;
  }

  get pid(): number | undefined {
    return this.#assistant?.pid;
  }

  get #name(): string {
    return `client-${this.number}-${this.#bridges}`;
  }

  async connect(): Promise<Assistant> {
    if (this.#assistant) return this.#assistant;
    const { dataFolder, project: folder } = this.#around.ground;
    this.#bridges++;
    const client = { name: this.#name, version: '1.0.0' };
    return (this.#assistant = await connectAssistant({ ...this.#around, dataFolder, folder, client }));
  }

  killBridge(): void {
    if (!this.#assistant || this.#killed === this.#assistant) return;
    this.#killed = this.#assistant;
    process.kill(this.#assistant.pid, 'SIGKILL');
  }

  /** Accepts the rules when it is asked to. Undefined when the bridge has died. */
  async call(tool: string, args: Record<string, unknown> = {}): Promise<Answer | undefined> {
    const answer = await this.#send(tool, args);
    if (answer?.headers.refused !== 'rules_not_accepted') return answer;
    await this.#send('session_rules_accept', { rules_id: answer.headers.rules_id });
    return this.#send(tool, args);
  }

  /** Follows a call to its end, and notes what was said of the deed beside what the disk shows just then. */
  async conclude(deed: Deed, first: Answer | undefined): Promise<Answer | undefined> {
    const job = first?.headers.job;
    let answer = first;
    while (isOpen(answer)) {
      answer = await this.call('job_read', { job });
      // This refusal may be of the reading and not of the job. The history is judged as well.
      if (answer?.headers.job !== job && answer?.headers.refused !== 'denied') return undefined;
    }
    if (!answer) return undefined;
    const { status = 'refused', refused: refusal, exit_code } = answer.headers;
    const exitCode = exit_code === undefined ? undefined : Number(exit_code);
    const stateThen = this.#around.ground.witness.look(deed);
    deed.told = { status, refusal, exitCode, body: answer.body, stateThen };
    return answer;
  }

  async close(): Promise<void> {
    const assistant = this.#assistant;
    this.#assistant = undefined;
    await assistant?.close();
  }

  async #send(tool: string, args: Record<string, unknown>): Promise<Answer | undefined> {
    const { owner, log } = this.#around;
    await pause(Math.max(0, this.#nextAt - performance.now()));
    const assistant = await this.connect();
    this.#nextAt = performance.now() + GAP_MS;
    const { offSpell } = owner;
    const answer = await assistant.call(tool, args).catch(() => undefined);
    const { status, refused, job, joined } = answer?.headers ?? {};
    const outcome = status ?? refused ?? (answer ? 'done' : assistant === this.#killed ? 'killed' : 'lost');
    const byBridge =
      /^app_(not_running|no_answer)$/.test(outcome) || answer?.body.includes('The call had been sent');
    // Calls that find no app would use up the run's calls and try nothing.
    if (!answer?.body.includes('cannot be reached, so nothing was done'))
      log.push({
        client: this.#name,
        tool,
        tag: tagIn(String(args.command ?? args.path ?? args.remote_path)),
        outcome,
        job: joined || tool.startsWith('job_') ? undefined : job,
        byEngine: answer !== undefined && !byBridge,
        whileOff: offSpell !== undefined && offSpell === owner.offSpell,
      });
    if (!answer) await this.close();
    if (SHUT.has(outcome)) this.#nextAt = performance.now() + BACK_OFF_MS;
    return answer;
  }
}
