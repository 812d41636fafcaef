/** Follows a command once for each way in which its undecided exit codes could turn out. */
import { Pass, TooLong, type Frame, type Shared } from './pass.ts';
import type { Doubt } from './shell/scope.ts';
import type { Statement } from './shell/syntax.ts';

/** A pass that leaves another at one exit code. */
export interface OtherOutcome {
  pass: Pass;
  from: Pass;
  doubt: Doubt;
  /** How many edits the two have in common. */
  edits: number;
}

export interface Outcomes {
  /** Every step goes as expected. */
  main: Pass;
  others: OtherOutcome[];
  isTooLong: boolean;
  /** Some outcomes were not followed. */
  isCut: boolean;
}

const MAX_OUTCOMES = 32;
/** The engine does nothing else meanwhile. */
const MAX_MS = 5000;

export const isSubset = (part: Set<string>, whole: Set<string>) => [...part].every((one) => whole.has(one));

export function followOutcomes(script: Statement, shared: Shared, frameOf: (pass: Pass) => Frame): Outcomes {
  let isTooLong = false as boolean;
  const deadline = performance.now() + MAX_MS;
  const follow = (choices: boolean[]) => {
    const pass = new Pass(shared, choices, deadline);
    try {
      shared.follow(script, frameOf(pass));
    } catch (error) {
      if (!(error instanceof TooLong)) throw error;
      isTooLong = true;
    }
    return { pass, decided: choices.length };
  };
  const first = follow([]);
  const [main, queue] = [first.pass, [first]];
  const others: Outcomes['others'] = [];
  // The missing answers may settle the forks.
  if ((main.isPending && main.needsServer) || shared.disk.tooMany)
    return { main, others, isTooLong, isCut: false };
  for (const { pass: from, decided } of queue) {
    for (const [index, { doubt, edits }] of from.forks.entries()) {
      if (index < decided) continue;
      if (others.length === MAX_OUTCOMES || isTooLong) return { main, others, isTooLong, isCut: true };
      const next = follow([...from.forks.slice(0, index).map(({ isExpected }) => isExpected), false]);
      others.push({ pass: next.pass, from, doubt, edits });
      queue.push(next);
    }
  }
  return { main, others, isTooLong, isCut: false };
}

/** A sentence for the owner, if the other outcome does what the forecast does not tell. */
export function disagreement({ pass, from, doubt }: OtherOutcome): string | undefined {
  const doesMore = pass.editCount > 0 && !isSubset(pass.acts, from.acts);
  const doesLess = from.editCount > 0 && !isSubset(from.acts, pass.acts);
  if (doubt.isLikely)
    return doesMore ? `If ${doubt.label} fails, the command changes files in another way.` : undefined;
  return doesMore || doesLess ? `Which files change depends on the result of ${doubt.label}.` : undefined;
}
