/** Finds the commands that an input would submit, and judges them. */
import { messageOf } from '../../../contract/refusal.ts';
import type { Judgement } from '../../platform/policy/index.ts';
import type { Terminal } from './live/terminal.ts';
import { commandsIn, submits, type Stroke } from './live/typed-line.ts';
import { judge } from '../../core/plans/judge.ts';
import type { Planning } from '../../core/pipeline/tool.ts';

/** The text and line ends of an input, with named secrets left as their references. */
export const shownOf = (strokes: Stroke[]) =>
  strokes.map((stroke) => (submits(stroke) ? '\n' : stroke.isKey ? '' : stroke.shown)).join('');

function judgeLine(planning: Planning, { surface: { shell } }: Terminal, command: string): Judgement {
  const judgement = judge(planning, command, shell?.cwd);
  if (judgement.verdict === 'tripwire' || shell?.running === false) return judgement;
  // Here the folder is unknown: a shell inside the shell, as under sudo -i, reports none.
  const elsewhere = judge(planning, command, '~');
  if (elsewhere.verdict === 'tripwire') return elsewhere;
  // Away from a shell's prompt, a star by itself is a product or SELECT *, rather than a glob over secrets.
  return judge(planning, command.replace(/(?<=\s)\*+(?=\s)/g, 'x'), shell?.cwd);
}

/** Judges every command that the input may submit, with what earlier sends and the owner left on the line. */
export function judgeInput(planning: Planning, terminal: Terminal, strokes: Stroke[]): Judgement[] {
  const line = terminal.line.copy();
  const { lines, cursor } = terminal.surface.picture();
  const [first, last] = [strokes.findIndex(submits), strokes.findLastIndex(submits)];
  const added = shownOf(strokes.slice(0, first));
  const onScreen =
    line.isKnown || first < 0
      ? []
      : ['', ' '].flatMap((gap) => commandsIn(`${lines[cursor] ?? ''}${gap}${added}`));
  // One line may change the folder in which the next one acts.
  const together = first < last ? [shownOf(strokes.slice(0, last))] : [];
  const commands = new Set([...onScreen, ...strokes.flatMap((stroke) => line.add(stroke)), ...together]);
  return [...commands].map((command) => judgeLine(planning, terminal, command));
}

/** Why a line, as the screen shows it, must not be submitted. */
export function objectionTo(planning: Planning, terminal: Terminal, line: string, approved: Set<string>) {
  try {
    const warning = commandsIn(line)
      .flatMap((command) => judgeLine(planning, terminal, command).warnings)
      .find((one) => !approved.has(one));
    return warning && `Enter was not pressed. ${warning} To ask the owner, send the key enter by itself.`;
  } catch (error) {
    return `Enter was not pressed. ${messageOf(error)}`;
  }
}
