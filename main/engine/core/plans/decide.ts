import { Refusal } from '../../../contract/refusal.ts';
import type { Level, Server } from '../../../contract/settings.ts';
import type { Caller, Plan } from '../pipeline/tool.ts';

export type Decision = 'run' | 'client_confirmed' | 'ask' | 'refuse';

/** The level that holds for a client: one that may not ask its user is asked for here. */
export const levelFor = (level: Level, clientConfirms: boolean): Level =>
  level === 'client_confirms' && !clientConfirms ? 'ask_here' : level;

export function decide(level: Level, plan: { changes: boolean; mustAsk: boolean }): Decision {
  if (!plan.changes && !plan.mustAsk) return 'run';
  if (level === 'look_only') return 'refuse';
  return level === 'client_confirms' && !plan.mustAsk ? 'client_confirmed' : 'ask';
}

export function lookOnly(server: Server, warning?: string): Refusal {
  return new Refusal(
    'look_only',
    `${server.name} is at "Look only", where only recognised inspections, reads and loads run. ${warning ?? 'This is none of those.'} Only the owner can raise the level, on the Connection tab.`,
  );
}

/** How the plan gets its consent on this server, or the refusal. */
export function requireAllowed(server: Server, caller: Caller, plan: Plan): Exclude<Decision, 'refuse'> {
  const decision = decide(levelFor(server.level, caller.confirms), plan);
  if (decision === 'refuse') throw lookOnly(server, plan.card.warnings[0]);
  return decision;
}
