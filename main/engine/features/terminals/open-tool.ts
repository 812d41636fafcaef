import { win32 } from 'node:path';
import { hazard } from '../../../contract/hazards.ts';
import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import { section } from '../../core/pipeline/card.ts';
import type { OperationKind } from '../../core/pipeline/operation-kind.ts';
import { requireWithin, type Action } from '../../core/pipeline/tool.ts';
import { refusePlaceholder } from '../../core/plans/judge.ts';
import { expandSecrets } from '../../core/plans/named-secrets.ts';
import { planOf, type Operation } from '../../core/plans/plan.ts';
import { quote } from '../../platform/shell/quote.ts';
import {
  FULL_SHELL,
  NO_UNDO,
  requireTerminals,
  sizeOf,
  stateOf,
  textOf,
  waitedHeaders,
  type TerminalContext,
  type TerminalToolDeps,
} from './access.ts';
import type { LaunchRequest } from './live/launch.ts';
import type { Terminal } from './live/terminal.ts';
import { waitFor } from './live/waiting.ts';

type Request = Arguments<'terminal_open'>;

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    /** `env` has the named secrets filled in, and `envText` names them. */
    open_terminal: LaunchRequest & { envText: string };
    attach_terminal: { terminalId: number; target: string };
  }
}

const START_UP_MS = 20_000;
/** A start-up file may ask something, or replace the shell with one that marks no prompts. */
const START_UP_QUIET_MS = 8000;

async function firstScreen(context: TerminalContext, terminal: Terminal): Promise<Outcome> {
  const { transcript, backend } = terminal;
  if (!transcript) throw new Refusal('denied', 'The owner has made the terminal private.');
  const before = backend.shell && { ...backend.shell, running: true, starts: 0, prompts: 0 };
  const waited = await waitFor(
    terminal,
    transcript,
    {
      ...{ until: [], before, submitted: 0, outlastsCommand: false },
      quietMs: backend.kind === 'session' ? 0 : before && START_UP_QUIET_MS,
      interrupted: () => false,
    },
    AbortSignal.any([context.job.signal, AbortSignal.timeout(START_UP_MS)]),
  );
  transcript.openingJobs.add(context.job.id);
  const text = transcript.isOpen ? textOf(transcript.screen('top')) : transcript.output.excerpt();
  const { headers } = stateOf(context, terminal, transcript);
  const { note } = waitedHeaders(terminal, waited, []);
  return {
    status: 'done',
    headers: { note, ...headers, size: sizeOf(terminal) },
    text,
  };
}

function planAttach(context: TerminalContext, wanted: string): Operation {
  const shared = context.terminals
    .sharedOn(context.server)
    .filter(({ backend }) => backend.kind === 'session');
  // A session's name is enough while only one of its windows is shared.
  const spellings = ({ target }: Terminal) =>
    [target ?? '', target?.replace(/^screen:\d+\./, 'screen:') ?? ''].flatMap((full) =>
      [full, full.replace(/\.\d+$/, ''), full.replace(/:[\d.]+$/, '')].flatMap((name) => [
        name,
        name.replace(/^\w+:/, ''),
      ]),
    );
  const [terminal, other] = shared.filter((one) => spellings(one).includes(wanted.trim()));
  if (!terminal || other) {
    throw new Refusal(
      other ? 'invalid_arguments' : 'not_found',
      `attach must name one window that the owner has shared: ${shared.map(({ target }) => target).join(', ') || 'there is none'}. The owner can share one on the Terminal tab.`,
    );
  }
  return {
    kind: 'attach_terminal',
    serverId: context.server.id,
    params: { terminalId: terminal.id, target: wanted },
    accounts: [],
    effects: [],
    hazards: [],
  };
}

function planShell(context: TerminalContext, args: Request): Operation {
  const { terminals, server, secrets, judge } = context;
  terminals.requireCapacity();
  const { posix, home } = requireTerminals(context);
  const cwd =
    args.cwd &&
    (posix ? judge.absolutePath(args.cwd) : win32.resolve(home, args.cwd.replace(/^~(?=$|[\\/])/, '.')));
  const variables = Object.entries(args.env ?? {});
  const envText = variables.map(([name, value]) => `${name}=${value}`).join('\n');
  refusePlaceholder('env', envText);
  const used = new Set<string>();
  const env = Object.fromEntries(
    variables.map(([name, value]) => [name, expandSecrets(value, server, secrets, used)]),
  );
  return {
    kind: 'open_terminal',
    serverId: server.id,
    params: { shell: args.shell, cwd, env, envText },
    accounts: [],
    effects: [{ kind: 'open_terminal' }],
    hazards: [
      FULL_SHELL,
      ...(args.shell === undefined ? [] : judge.command(quote(args.shell), { cwd }).hazards),
      ...[...used].map((name) => hazard('named_secret', name, `The terminal is given your secret ${name}.`)),
    ],
  };
}

export const openKind = (deps: TerminalToolDeps): OperationKind<'open_terminal'> => ({
  describe: ({ params: { shell, cwd, envText } }) => ({
    title: 'Open a terminal: a full shell',
    sections: [
      ...section('Shell', 'command', shell ?? "The account's own"),
      ...section('In the folder', 'text', cwd),
      ...section('Variables', 'command', envText),
    ],
    change: { done: 'Opened a terminal', undo: 'none', undoText: NO_UNDO },
  }),
  async apply({ params: { shell, cwd, env } }, context) {
    const { server, caller, job } = context;
    const terminal = await deps.terminals.openForAssistant(server, caller, { shell, cwd, env }, job.signal);
    return firstScreen({ ...deps, ...context }, terminal);
  },
});

export const attachKind = (deps: TerminalToolDeps): OperationKind<'attach_terminal'> => ({
  describe: ({ params }) => ({ title: `Read ${params.target}`, sections: [], change: null }),
  apply({ params }, context) {
    const terminal = deps.terminals.find(params.terminalId);
    if (!terminal) throw new Refusal('denied', 'The owner has made the terminal private.');
    return firstScreen({ ...deps, ...context }, terminal);
  },
});

export function terminalOpen(deps: TerminalToolDeps, args: Request): Action {
  const { attach } = args;
  requireWithin('env', JSON.stringify(args.env), limits.envBytes, 'Put it in a file with remote_save.');
  if (attach !== undefined && (args.shell ?? args.cwd ?? args.env) !== undefined)
    throw new Refusal('invalid_arguments', 'attach does not go with shell, cwd or env.');
  return {
    kind: 'action',
    summary: attach ?? [args.shell ?? 'shell', args.cwd].filter(Boolean).join(' in '),
    reason: args.reason,
    target: { name: args.server },
    alwaysChanges: attach === undefined,
    plain: attach === undefined,
    plan(given) {
      const context = { ...deps, ...given };
      return planOf(attach === undefined ? planShell(context, args) : planAttach(context, attach));
    },
  };
}
