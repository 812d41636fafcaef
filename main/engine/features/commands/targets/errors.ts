/** The ways in which following a step can stop. */
import { excerpt } from '../../../platform/policy/wording.ts';

/** The real program fails here in an ordinary way, and says so with its exit code. */
export class Failure extends Error {}

/** What happens here cannot be told. The message is a whole sentence for the owner. */
export class Unknown extends Error {}

/** The server has not been asked yet. The command is followed again from its start once it has answered. */
export const PENDING = new Error('The server has not answered yet.');

/** One for all, since a step may fail for thousands of files. */
export const FAILURE = new Failure();

export const TOO_MANY_STEPS = 'This command has too many steps for Gatehouse to follow.';

export const cannotTell = (what: string, because?: string) =>
  new Unknown(`Gatehouse cannot tell what ${excerpt(what)} changes${because ? `, because ${because}` : ''}.`);

export const cannotFollow = (path: string, because: string) =>
  new Unknown(`Gatehouse cannot tell what happens to ${excerpt(path, 200)}, because ${because}.`);

/** Gives undefined while the server's answer is missing, so that more questions can join the same round trip. */
export function unlessPending<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch (error) {
    if (error !== PENDING) throw error;
    return undefined;
  }
}
