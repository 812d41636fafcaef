/** Plans a send: what would be typed, what its card shows, and what the owner is warned of. */
import { hinted } from '../../../contract/effects.ts';
import { hazard } from '../../../contract/hazards.ts';
import { Refusal } from '../../../contract/refusal.ts';
import type { Arguments } from '../../../contract/tools.ts';
import type { Section } from '../../../contract/views.ts';
import { section } from '../../core/pipeline/card.ts';
import type { Operation } from '../../core/plans/plan.ts';
import { FULL_SHELL, requireOpen, type TerminalContext } from './access.ts';
import { inputOf, type Input } from './input.ts';
import { judgeInput, shownOf } from './judging.ts';
import type { Terminal } from './live/terminal.ts';

/** `keystrokes` and `prompt` are how the terminal stood when the send was planned. It runs only if it still does. */
interface Typing {
  name: string;
  summary: string;
  sections: Section[];
  input: Input;
  needsLease: boolean;
  keystrokes: number;
  prompt: string | undefined;
}

declare module '../../core/plans/plan.ts' {
  interface OperationParams {
    type_in_terminal: Typing;
  }
}

function refuseMisplaced(
  terminal: Terminal,
  name: string,
  { hasPlainText, secrets, variables }: Input,
  prompt: string | undefined,
): void {
  const { backend } = terminal;
  if (secrets.size + variables.size > 0 && !backend.takesSecrets) {
    throw new Refusal(
      'invalid_arguments',
      "A secret cannot be typed into GNU screen: it would show in the server's process list. Open a terminal of your own.",
    );
  }
  if (prompt === undefined || !hasPlainText) return;
  void terminal.reviewPassword();
  throw new Refusal(
    'denied',
    'The terminal asks for a password, which only the owner gives. Nothing was typed. Wait with terminal_read and wait_s, send one of the named secrets as ${secret:NAME}, or give up with ctrl+c.',
    { terminal: name, state: 'awaiting_owner' },
  );
}

export async function planTyping(
  context: TerminalContext,
  args: Arguments<'terminal_send'>,
): Promise<Operation> {
  const { caller, job, server, masker } = context;
  const [terminal, transcript] = requireOpen(context, args.terminal);
  const leaseLoss = terminal.leaseLossFor(caller);
  if (leaseLoss) throw leaseLoss;
  const needsLease = !terminal.mayType(caller);
  const keystrokes = terminal.inputs.owner;
  const input = await inputOf(context, args, terminal.backend);
  const prompt = await terminal.password.prompt();
  if (args.size && terminal.backend.kind === 'session') terminal.backend.resize(args.size);
  refuseMisplaced(terminal, transcript.name, input, prompt);

  // Anybody may have typed in a session, before it was shared or from a client that goes unnoticed.
  if (terminal.backend.kind === 'session') terminal.line.isKnown = false;
  const judged = judgeInput(context, terminal, input.strokes);
  const { lines, cursor } = terminal.backend.screenState();
  const { terminal: name, text, keys = [] } = args;
  // Text that is refused at a password prompt may be a password, so it is recorded only once it is planned.
  const summary = masker.summarise(`${name}: ${[text, ...keys].filter(Boolean).join(' ')}`);
  job.update({ summary });
  const sections = [
    ...section('The line so far', 'command', masker.maskForCard(lines[cursor] ?? '')),
    ...section('Text', 'command', shownOf(input.strokes).trimEnd()),
    ...section('Keys', 'text', keys.join(' ')),
  ];
  // The line may be for a REPL, where "runs print" would only mislead.
  const hints = judged.flatMap(({ effects }) => effects).filter((hint) => !/^runs \S+$/.test(hint));
  return {
    kind: 'type_in_terminal',
    serverId: server.id,
    params: { name: transcript.name, summary, sections, input, needsLease, keystrokes, prompt },
    accounts: judged.flatMap(({ accounts }) => accounts),
    effects: hinted('typing', [...new Set(hints)]),
    hazards: [
      ...(needsLease ? [FULL_SHELL] : []),
      ...judged.flatMap(({ hazards }) => hazards),
      ...[...input.secrets].map((secret) =>
        hazard('named_secret', secret, `Your secret ${secret} is typed into the terminal.`),
      ),
      ...[...input.variables.keys()].map((variable) =>
        hazard(
          'named_secret',
          `env:${variable}`,
          `The value of the variable ${variable} on this computer is typed into the terminal.`,
        ),
      ),
    ],
  };
}
