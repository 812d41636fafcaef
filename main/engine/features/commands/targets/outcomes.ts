/** Follows a command once for each way in which its undecided exit codes could turn out. */
import { Pass, TooLong, type Frame, type Shared } from './pass.ts';
import type { Doubt } from './shell/scope.ts';
import type { Statement } from './shell/syntax.ts';

export interface Outcome {
  pass: Pass;
  /** The pass that it leaves, and the exit code at which it does. */
  fork?: { from: Pass; doubt: Doubt };
}

export interface Outcomes {
  /** Every step goes as expected. */
  main: Pass;
  others: Required<Outcome>[];
  isTooLong: boolean;
  /** Some outcomes were not followed. */
  isCut: boolean;
}

const MAX_OUTCOMES = 32;

export const isSubset = (part: Set<string>, whole: Set<string>) => [...part].every((one) => whole.has(one));

export function followOutcomes(script: Statement, shared: Shared, frameOf: (pass: Pass) => Frame): Outcomes {
  let isTooLong = false as boolean;
  const follow = (choices: boolean[]) => {
    const pass = new Pass(shared, choices);
    try {
      shared.follow(script, frameOf(pass));
    } catch (error) {
      if (!(error instanceof TooLong)) throw error;
      isTooLong = true;
    }
    return { pass, decided: choices.length };
  };
  const queue = [follow([])];
  const main = queue[0]?.pass ?? new Pass(shared, []);
  const others: Outcomes['others'] = [];
  // The missing answers may settle the forks.
  if (main.isPending && main.needsServer) return { main, others, isTooLong, isCut: false };
  for (const { pass: from, decided } of queue) {
    for (const [index, { doubt }] of from.forks.entries()) {
      if (index < decided) continue;
      if (others.length === MAX_OUTCOMES || isTooLong) return { main, others, isTooLong, isCut: true };
      const next = follow([...from.forks.slice(0, index).map(({ isExpected }) => isExpected), false]);
      others.push({ pass: next.pass, fork: { from, doubt } });
      queue.push(next);
    }
  }
  return { main, others, isTooLong, isCut: false };
}

/** A sentence for the owner, if the other outcome does what the forecast does not tell. */
export function disagreement({ pass, fork: { from, doubt } }: Required<Outcome>): string | undefined {
  const doesMore = pass.editCount > 0 && !isSubset(pass.acts, from.acts);
  const doesLess = from.editCount > 0 && !isSubset(from.acts, pass.acts);
  if (doubt.isLikely)
    return doesMore ? `If ${doubt.label} fails, the command changes files in another way.` : undefined;
  return doesMore || doesLess ? `Which files change depends on the result of ${doubt.label}.` : undefined;
}
