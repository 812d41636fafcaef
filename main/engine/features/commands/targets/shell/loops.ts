/** `for` and `while`. */
import { UNKNOWN_CONTENT } from '../content.ts';
import { Unknown } from '../errors.ts';
import { TooLong, type Frame } from '../pass.ts';
import { expandWords } from './expansion.ts';
import type { Part } from './parts.ts';
import { Jump, undecided, type Status } from './scope.ts';
import { assign } from './variables.ts';

type Body = (frame: Frame) => Status;

/** For a loop that reads no input. */
const MAX_WHILE_ROUNDS = 1000;

/** `startRound` says whether there is another. */
function loop(body: Body, frame: Frame, startRound: (round: number) => boolean): Status {
  let status: Status = true;
  const { scope } = frame;
  const { isInLoop } = scope;
  for (let round = 0; startRound(round); round++) {
    try {
      scope.isInLoop = true;
      status = body(frame);
    } catch (error) {
      if (!(error instanceof Jump) || error.kind === 'exit') throw error;
      status = true;
      if (error.kind === 'break') break;
    } finally {
      scope.isInLoop = isInLoop;
    }
  }
  return status;
}

/** One round is followed in place of a number that is not known. It shows what the loop may change. */
function loopUnknown(body: Body, frame: Frame): Status {
  const { pass, scope } = frame;
  const [edits, before] = [pass.editCount, new Map(scope.variables)];
  const { cwd } = scope;
  if (pass.decide(undecided(frame))) loop(body, frame, (round) => round === 0);
  frame.output.write(UNKNOWN_CONTENT);
  for (const [name, value] of scope.variables)
    if (value !== before.get(name)) scope.variables.set(name, undefined);
  if (scope.cwd !== cwd) scope.cwd = undefined;
  if (pass.editCount > edits)
    pass.doubt(new Unknown('Gatehouse cannot tell how often a loop in this command runs.'));
  return undecided(frame);
}

export function runFor(name: string, words: Part[][], body: Body, frame: Frame): Status {
  const head = { ...frame, label: `the loop over ${name}` };
  const values = expandWords(words, head);
  if (values.includes(undefined)) {
    assign(name, undefined, head);
    return loopUnknown(body, head);
  }
  return loop(body, frame, (round) => {
    if (round < values.length) assign(name, values[round], head);
    return round < values.length;
  });
}

export function runWhile(condition: () => Status, body: Body, frame: Frame): Status {
  let last = false as Status;
  const { content } = frame.input;
  const status = loop(body, frame, (round) => {
    if (round > MAX_WHILE_ROUNDS && frame.input.content === content) throw new TooLong();
    return (last = condition()) === true;
  });
  return last === false ? status : loopUnknown(body, { ...frame, label: 'the test of a loop' });
}
