/** How the assistant names a terminal, and what it is told of one. */
import { hazard } from '../../../contract/hazards.ts';
import { Refusal, type Headers } from '../../../contract/refusal.ts';
import type { Target } from '../../core/access/caller.ts';
import type { Job } from '../../core/jobs/job.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import type { Masker } from '../../core/jobs/masker.ts';
import type { JobContext } from '../../core/pipeline/tool.ts';
import type { Resources } from '../../core/resources.ts';
import { isLocalWindows, noPosixShell, type Facts } from '../../platform/hosts/host.ts';
import type { ReadRequest } from '../../platform/output/index.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Terminal } from './live/terminal.ts';
import type { Terminals } from './live/terminals.ts';
import { jobOfName, TRANSCRIPT_TOOL, type Transcript } from './live/transcript.ts';
import type { Waited } from './live/waiting.ts';

export interface TerminalToolDeps {
  terminals: Terminals;
  resources: Resources;
  jobs: Jobs;
  servers: Servers;
  secrets: Secrets;
  masker: Masker;
}

export type TerminalContext = JobContext & TerminalToolDeps;

export const FULL_SHELL = hazard(
  'full_shell',
  '',
  'This is a full shell. The assistant can type anything that this account can run, without asking again, until you type in the terminal or take it back.',
);

export const NO_UNDO = 'What is typed in a terminal cannot be undone.';

export const noSuchTerminal = (name: string) =>
  new Refusal(
    'not_found',
    `There is no terminal "${name.slice(0, 40)}". remote_status lists those you may use.`,
  );

/** The assistant's terminals need a POSIX shell, except on this computer. */
export function requireTerminals({ remote: { facts } }: JobContext): Facts {
  if (!facts.posix && !isLocalWindows(facts)) throw noPosixShell(facts);
  return facts;
}

/** The history of a terminal that is or was shared. */
export function historyOf({ jobs }: TerminalToolDeps, name: string): Job | undefined {
  const job = /^\s*t\d+\s*$/i.test(name) ? jobs.find(jobOfName(name)) : undefined;
  return job?.record.tool === TRANSCRIPT_TOOL ? job : undefined;
}

export function targetOf(deps: TerminalToolDeps, name: string): Target {
  const id = historyOf(deps, name)?.record.serverId;
  return id ? { id } : { missing: noSuchTerminal(name) };
}

export function requireOpen(deps: TerminalToolDeps, name: string): [Terminal, Transcript] {
  const terminal = deps.terminals.named(name);
  if (terminal?.transcript?.isOpen) return [terminal, terminal.transcript];
  const why = historyOf(deps, name)?.record.headers.note ?? '';
  throw new Refusal('not_found', `${name} is closed. ${why} terminal_read still shows its history.`);
}

/** Left out for a session, whose size is the owner's business. */
export const sizeOf = ({ backend: { kind, size } }: Terminal) =>
  kind === 'shell' ? `${size.cols}x${size.rows}` : undefined;

export const textOf = (lines: string[]) => lines.map((line) => `${line}\n`).join('');

/** Part of the history and, if that reaches the end, the lines that may still change. */
export async function readWithOpenLines(terminal: Terminal, transcript: Transcript, request: ReadRequest) {
  if (transcript.isOpen) terminal.backend.commit();
  const open = transcript.screen('fresh');
  const { body, cursor, headers } = await transcript.output.read(request);
  return { body: headers.more ? body : body + textOf(open), headers: { ...headers, cursor } };
}

/** Where the terminal stands. An exit code is given only for a command that ended after `prompts` prompts. */
export function stateOf(
  { jobs }: TerminalToolDeps,
  terminal: Terminal,
  transcript: Transcript,
  prompts = 0,
): { exitCode: number | null | undefined; headers: Headers } {
  const { backend, password } = terminal;
  if (!transcript.isOpen) {
    const { exitCode, headers } = transcript.job.record;
    return { exitCode, headers: { terminal: transcript.name, state: 'closed', note: headers.note } };
  }
  const { shell } = backend;
  const atPrompt = shell?.running === false;
  const headers: Headers = {
    terminal: transcript.name,
    state:
      password.asking === undefined
        ? shell && (atPrompt ? 'at_prompt' : 'command_running')
        : 'awaiting_owner',
    cwd: atPrompt && shell.cwd ? jobs.mask(shell.cwd) : undefined,
    full_screen: backend.screenState().fullScreen ? 'yes' : undefined,
  };
  const hasEnded = atPrompt && !shell.entered && shell.prompts > Math.max(1, prompts);
  return { exitCode: hasEnded ? shell.exitCode : undefined, headers };
}

export function waitedHeaders(terminal: Terminal, waited: Waited | undefined, until: string[]): Headers {
  const headers = {
    ended_by: waited?.endedBy ?? 'wait_s',
    matched: until.length > 0 ? (waited?.matched ?? 'none') : undefined,
  };
  if (waited?.endedBy !== 'password_prompt') return headers;
  const note =
    terminal.password.asking === undefined
      ? 'A password is asked for. Ask the owner to type it in that window.'
      : "A password is asked for, and the owner has been asked in Gatehouse's window. Wait with terminal_read and wait_s, send ${secret:NAME}, or give up with ctrl+c.";
  return { ...headers, note };
}

/** A line for remote_status. */
export function describeTerminal({ jobs }: TerminalToolDeps, terminal: Terminal): string {
  const { backend, holder, openedBy, target } = terminal;
  const what = backend.kind === 'session' ? `${target ?? ''} (${backend.title})` : backend.title;
  const typing = terminal.sharing === 'type' ? 'free to type in' : 'to watch; a send asks for the lease';
  return jobs.mask(
    [
      `${terminal.transcript?.name ?? ''} ${what}`,
      openedBy === null ? 'shared by the owner' : `opened by ${openedBy}`,
      holder ? `lease held by ${holder.name}` : typing,
      ...(backend.shell?.running ? ['a command runs'] : []),
      ...(terminal.password.asking === undefined ? [] : ['a password prompt awaits the owner']),
    ].join(', '),
  );
}
