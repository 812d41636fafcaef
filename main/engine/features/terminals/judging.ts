/** Finds the commands that an input would submit, and judges them. */
import { keyOfHazard } from '../../../contract/hazards.ts';
import { messageOf } from '../../../contract/refusal.ts';
import type { Judgement } from '../../platform/policy/index.ts';
import type { TerminalContext } from './access.ts';
import type { Terminal } from './live/terminal.ts';
import { commandsIn, submits, type Stroke } from './live/typed-line.ts';

/** The text and line ends of an input, with named secrets left as their references. */
export const shownOf = (strokes: Stroke[]) =>
  strokes.map((stroke) => (submits(stroke) ? '\n' : stroke.isKey ? '' : stroke.shown)).join('');

function judgeLine(context: TerminalContext, { backend: { shell } }: Terminal, command: string): Judgement {
  const judgement = context.judge.command(command, { cwd: shell?.cwd });
  if (judgement.verdict === 'tripwire' || shell?.running === false) return judgement;
  // Here the folder is unknown: a shell inside the shell, as under sudo -i, reports none.
  const elsewhere = context.judge.command(command, { cwd: '~' });
  if (elsewhere.verdict === 'tripwire') return elsewhere;
  // Away from a shell's prompt, a star by itself is a product or SELECT *, rather than a glob over secrets.
  return context.judge.command(command.replace(/(?<=\s)\*+(?=\s)/g, 'x'), { cwd: shell?.cwd });
}

/** Judges every command that the input may submit, with what earlier sends and the owner left on the line. */
export function judgeInput(context: TerminalContext, terminal: Terminal, strokes: Stroke[]): Judgement[] {
  const line = terminal.line.copy();
  const { lines, cursor } = terminal.backend.screenState();
  const [first, last] = [strokes.findIndex(submits), strokes.findLastIndex(submits)];
  const added = shownOf(strokes.slice(0, first));
  const onScreen =
    line.isKnown || first < 0
      ? []
      : ['', ' '].flatMap((gap) => commandsIn(`${lines[cursor] ?? ''}${gap}${added}`));
  // One line may change the folder in which the next one acts.
  const together = first < last ? [shownOf(strokes.slice(0, last))] : [];
  const commands = new Set([...onScreen, ...strokes.flatMap((stroke) => line.add(stroke)), ...together]);
  return [...commands].map((command) => judgeLine(context, terminal, command));
}

/** Why a line, as the screen shows it, must not be submitted. */
export function refusalForLine(
  context: TerminalContext,
  terminal: Terminal,
  line: string,
  approved: Set<string>,
) {
  try {
    const unseen = commandsIn(line)
      .flatMap((command) => judgeLine(context, terminal, command).hazards)
      .find((one) => !approved.has(keyOfHazard(one)));
    return (
      unseen &&
      `Enter was not pressed. ${unseen.warning ?? ''} To ask the owner, send the key enter by itself.`
    );
  } catch (error) {
    return `Enter was not pressed. ${messageOf(error)}`;
  }
}
