/** Puts a plan in the owner's words. */
import { effectLines } from '../../../contract/effects.ts';
import { warningsOf } from '../../../contract/hazards.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Card, Section } from '../../../contract/views.ts';
import { counted } from '../../../contract/words.ts';
import { scopeOf, type Plan } from '../plans/plan.ts';
import { appliedKindOf, deferredKindOf, type Description, type OperationKinds } from './operation-kind.ts';

export function describePlan(plan: Plan, kinds: OperationKinds): Description {
  if (!plan.sequence) return appliedKindOf(plan.operations[0], kinds).describe(plan.operations[0]);
  const { title, before, after, recorded } = plan.sequence;
  const steps = plan.operations.flatMap((step) => deferredKindOf(step, kinds).sections(step));
  return { title, sections: [...before, ...steps, ...after], recorded, change: null };
}

/** `reason` is what the caller gave. */
export function cardOf(
  plan: Plan,
  { title, sections, change }: Description,
  server: Server,
  reason: string | null,
): Card {
  const { effects, hazards } = scopeOf(plan);
  const accounts = new Set(plan.operations.flatMap((operation) => operation.accounts));
  const otherUsers = [...accounts].filter((name) => name !== 'root' && name !== server.user);
  return {
    title,
    sudo: accounts.has('root'),
    ...(otherUsers.length > 0 && { otherUsers }),
    reason: plan.sequence ? plan.sequence.reason : reason,
    sections,
    effects: effectLines(effects),
    warnings: warningsOf(hazards),
    undo: plan.sequence?.undo ?? (change && { possible: change.undo !== 'none', text: change.undoText }),
  };
}

/** One card for the plans of several servers. A section that differs, such as a folder under each one's home, is given for each. */
export function cardForSeveral(
  first: Card,
  planned: { server: Server; card: Card }[],
  count: number,
  oneAtATime: boolean,
): Card {
  const all = (part: 'warnings' | 'effects') => [...new Set(planned.flatMap(({ card }) => card[part]))];
  const sections = first.sections.map((section, index): Section => {
    const textOf = (card: Card) => card.sections[index]?.text ?? '';
    if (planned.every(({ card }) => textOf(card) === section.text)) return section;
    return {
      ...section,
      text: planned.map(({ server, card }) => `${server.name}: ${textOf(card)}`).join('\n'),
    };
  });
  const order = oneAtATime ? ['goes one server at a time, and stops at the first failure'] : [];
  return {
    ...first,
    title: `${first.title} on ${counted(count, 'server')}`,
    sections,
    warnings: all('warnings'),
    effects: [...all('effects'), ...order],
  };
}

export const section = (label: string, kind: Section['kind'], text: string | undefined): Section[] =>
  text ? [{ label, kind, text }] : [];
