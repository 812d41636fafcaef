import { Survey, type OwnerPatterns } from './hazards/survey.ts';
import { rebuild } from './inspection/rebuild.ts';
import { loadParser, type Parse } from './shell/parser.ts';
import { excerpt } from './wording.ts';

export { pathMayLockOut, pathWarnings } from './hazards/paths.ts';
export { holdsSecrets } from './hazards/secrets.ts';
export type { OwnerPatterns };

export interface Judgement {
  verdict: 'inspect' | 'ask' | 'tripwire';
  /** One plain sentence that names the cause. */
  why: string;
  /** Present exactly for `inspect`: the command to run, rebuilt from the parse for bash, dash and ash. */
  rebuilt?: string;
  /** Plain words for the approval card, such as "restarts nginx". */
  effects: string[];
  /** Not empty when the owner must approve at every level. */
  warnings: string[];
  /** The owner's `never` pattern that matched. */
  forbiddenBy?: string;
  /** It touches sshd, the firewall, the network or the login configuration. */
  mayLockOut: boolean;
  inlineSudo: boolean;
}

interface Context {
  cwd?: string;
  patterns?: OwnerPatterns;
}

export interface Policy {
  judge(command: string, context?: Context): Judgement;
}

const MAX_LISTED = 50;

function capped(lines: string[], rest: string): string[] {
  if (lines.length <= MAX_LISTED) return lines;
  return [...lines.slice(0, MAX_LISTED), rest.replace('%', String(lines.length - MAX_LISTED))];
}

function judge(command: string, { cwd, patterns }: Context, parse: Parse): Judgement {
  const inspection = rebuild(command, parse);
  const survey = new Survey(parse, patterns);
  const { exposure } = survey;
  exposure.startIn(cwd);
  if ('source' in inspection) {
    // These are the commands that will run, with loops unrolled and braces expanded.
    survey.commands(inspection.commands);
    for (const watch of [survey.alwaysAsk, survey.never]) watch.seeSource(command, true);
  } else survey.script(command);

  const asked = [...survey.alwaysAsk.matched].map(
    (pattern) => `Matches the owner's always-ask pattern "${excerpt(pattern)}".`,
  );
  const warnings = capped(
    [...survey.tripwires, ...exposure.warnings, ...asked],
    'There are % more warnings.',
  );
  const findings = {
    effects: capped([...survey.effects], 'does % more things'),
    warnings,
    mayLockOut: survey.mayLockOut,
    inlineSudo: survey.inlineSudo,
  };
  const verdict = survey.tripwires.size > 0 ? 'tripwire' : 'ask';
  const [forbiddenBy] = survey.never.matched;
  if (forbiddenBy !== undefined) {
    return { verdict, why: `The owner never allows "${excerpt(forbiddenBy)}".`, forbiddenBy, ...findings };
  }
  if ('objection' in inspection) return { verdict, why: warnings[0] ?? inspection.objection, ...findings };
  const why = warnings[0] ?? exposure.objection;
  if (why !== undefined) return { verdict, why, ...findings };
  return {
    verdict: 'inspect',
    why: 'Every part is a recognised inspection.',
    rebuilt: inspection.source,
    ...findings,
    effects: [],
  };
}

export async function loadPolicy(): Promise<Policy> {
  const startParsing = await loadParser();
  return { judge: (command, context = {}) => judge(command, context, startParsing()) };
}
