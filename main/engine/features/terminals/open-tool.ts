import { limits } from '../../../contract/limits.ts';
import { Refusal } from '../../../contract/refusal.ts';
import { tools, type Arguments } from '../../../contract/tools.ts';
import { absolutePath } from '../../platform/hosts/host.ts';
import { quote } from '../../platform/shell/quote.ts';
import type { Outcome } from '../../core/jobs/job.ts';
import type { Terminal } from './live/terminal.ts';
import { waitFor } from './live/waiting.ts';
import { judge, refusePlaceholder } from '../../core/plans/judge.ts';
import { expandSecrets } from '../../core/plans/named-secrets.ts';
import { FULL_SHELL, sizeOf, standingOf, textOf, waitedHeaders } from './access.ts';
import { requireWithin, section, tool, unasked, type Plan, type Planning } from '../../core/pipeline/tool.ts';

type Request = Arguments<'terminal_open'>;

const START_UP_MS = 20_000;
/** A start-up file may ask something, or replace the shell with one that marks no prompts. */
const START_UP_QUIET_MS = 8000;

async function firstScreen(planning: Planning, terminal: Terminal): Promise<Outcome> {
  const { transcript, surface } = terminal;
  if (!transcript) throw new Refusal('denied', 'The owner has made the terminal private.');
  const before = surface.shell && { ...surface.shell, running: true, starts: 0, prompts: 0 };
  const waited = await waitFor(
    terminal,
    transcript,
    {
      ...{ until: [], before, submitted: 0, outlastsCommand: false },
      quietMs: surface.kind === 'session' ? 0 : before && START_UP_QUIET_MS,
      interrupted: () => false,
    },
    AbortSignal.any([planning.job.signal, AbortSignal.timeout(START_UP_MS)]),
  );
  const text = transcript.isOpen ? textOf(transcript.screen('top')) : transcript.output.excerpt();
  const { headers } = standingOf(planning, terminal, transcript);
  const { note } = waitedHeaders(terminal, waited, []);
  return {
    status: 'done',
    headers: { note, ...headers, size: sizeOf(terminal) },
    text,
  };
}

function planAttach(planning: Planning, wanted: string): Plan {
  const shared = planning.terminals
    .sharedOn(planning.server)
    .filter(({ surface }) => surface.kind === 'session');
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
  return unasked(`Read ${wanted}`, () => firstScreen(planning, terminal));
}

function planShell(planning: Planning, args: Request): Plan {
  const { terminals, server, secrets, caller, job, remote } = planning;
  terminals.requireRoom();
  const cwd = args.cwd && absolutePath(args.cwd, remote.facts);
  const variables = Object.entries(args.env ?? {});
  const envText = variables.map(([name, value]) => `${name}=${value}`).join('\n');
  refusePlaceholder('env', envText);
  const used = new Set<string>();
  const env = Object.fromEntries(
    variables.map(([name, value]) => [name, expandSecrets(value, server, secrets, used)]),
  );
  return {
    changes: true,
    mustAsk: true,
    card: {
      title: 'Open a terminal: a full shell',
      sudo: false,
      reason: args.reason ?? null,
      sections: [
        ...section('Shell', 'command', args.shell ?? "The account's own"),
        ...section('In the folder', 'text', cwd),
        ...section('Variables', 'command', envText),
      ],
      effects: ['opens a terminal that you can watch on the Terminal tab'],
      warnings: [
        FULL_SHELL,
        ...(args.shell === undefined ? [] : judge(planning, quote(args.shell), cwd).warnings),
        ...[...used].map((name) => `The terminal is given your secret ${name}.`),
      ],
      undo: { possible: false, text: 'What is typed in a terminal cannot be undone.' },
    },
    run: async () =>
      firstScreen(
        planning,
        await terminals.openForAssistant(server, caller, { shell: args.shell, cwd, env }, job.signal),
      ),
  };
}

export const terminalOpen = tool(tools.terminal_open, (args) => {
  const { attach } = args;
  requireWithin('env', JSON.stringify(args.env), limits.envBytes, 'Put it in a file with remote_save.');
  if (attach !== undefined && (args.shell ?? args.cwd ?? args.env) !== undefined)
    throw new Refusal('invalid_arguments', 'attach does not go with shell, cwd or env.');
  return {
    summary: attach ?? [args.shell ?? 'shell', args.cwd].filter(Boolean).join(' in '),
    reason: args.reason,
    target: { name: args.server },
    sudo: false,
    alwaysChanges: attach === undefined,
    prepare: (planning) => (attach === undefined ? planShell(planning, args) : planAttach(planning, attach)),
  };
});
