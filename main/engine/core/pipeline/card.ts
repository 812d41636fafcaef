/** Puts a plan in the owner's words. */
import { effectLines } from '../../../contract/effects.ts';
import { warningsOf } from '../../../contract/hazards.ts';
import { limits } from '../../../contract/limits.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Card, Section } from '../../../contract/views.ts';
import { counted, plural } from '../../../contract/words.ts';
import { scopeOf, type Findings, type Operation, type Plan, type UndoExtent } from '../plans/plan.ts';
import { appliedKindOf, deferredKindOf, type Description, type OperationKinds } from './operation-kind.ts';
import type { Action } from './tool.ts';

const distinct = <Item>(items: Item[]) => [...new Set(items)];

/** What the parts of a plan, or the plans of several servers, say together. */
function joinFindings(all: Omit<Findings, 'sections' | 'recorded'>[]) {
  const spaces = all.flatMap(({ space }) => space ?? []);
  const [unknown, sources] = [
    all.flatMap((one) => one.unknown ?? []),
    all.flatMap((one) => one.sources ?? []),
  ];
  const bytes = spaces.reduce((sum, space) => sum + space.bytes, 0);
  return {
    ...(unknown.length > 0 && { unknown: distinct(unknown) }),
    ...(sources.length > 0 && { sources: distinct(sources) }),
    ...(all.some(({ canRehearse }) => canRehearse) && { canRehearse: true }),
    ...(spaces.length > 0 && { space: { bytes, freeNow: spaces.some(({ freeNow }) => freeNow) } }),
  };
}

export function describePlan(plan: Plan, kinds: OperationKinds): Description {
  if (!plan.sequence) return appliedKindOf(plan.operations[0], kinds).describe(plan.operations[0]);
  const { title, before, after, recorded } = plan.sequence;
  const sectionsWith = (part: 'sections' | 'recorded') => {
    const steps = plan.operations.flatMap((operation) => {
      const own = deferredKindOf(operation, kinds).sections(operation);
      const step = own[0]?.step;
      const found = operation.findings?.[part] ?? [];
      return [...own, ...found.map((one) => (step ? { ...one, step, label: `${step}: ${one.label}` } : one))];
    });
    return [...before, ...steps, ...after];
  };
  const found = joinFindings(plan.operations.flatMap(({ findings }) => findings ?? []));
  return {
    title,
    sections: sectionsWith('sections'),
    recorded: recorded ?? sectionsWith('recorded'),
    findings: { ...found, sections: [], recorded: [] },
    change: null,
  };
}

function undoOfSteps(operations: readonly Operation[]): Card['undo'] {
  if (operations.every(({ undo }) => undo === undefined)) return null;
  const say = (extent: UndoExtent, words: string) => {
    const steps = operations.flatMap(({ undo }, index) => (undo === extent ? index + 1 : []));
    return steps.length > 0 ? [`${plural(steps.length, 'Step')} ${steps.join(', ')} ${words}.`] : [];
  };
  const lacks = [...say('none', 'cannot be undone'), ...say('partial', 'can be undone only in part')];
  if (lacks.length === 0)
    return { possible: true, text: `Each step can be undone for ${limits.backupDays} days.` };
  const possible = operations.some(({ undo }) => undo === 'full' || undo === 'partial');
  const text = [...say('full', 'can be undone'), ...lacks].join(' ');
  return { possible, text, ...(possible && { partly: true }) };
}

export function cardOf(
  plan: Plan,
  { title, sections, findings, change, plan: taskPlan }: Description,
  server: Server,
  { reason, undoes }: Pick<Action, 'reason' | 'undoes'>,
): Card {
  const { effects, hazards } = scopeOf(plan);
  const accounts = new Set(plan.operations.flatMap((operation) => operation.accounts));
  const otherUsers = [...accounts].filter((name) => name !== 'root' && name !== server.user);
  return {
    title,
    ...(taskPlan && { plan: taskPlan }),
    sudo: accounts.has('root'),
    ...(otherUsers.length > 0 && { otherUsers }),
    reason: plan.sequence ? plan.sequence.reason : (reason ?? null),
    ...(undoes !== undefined && { reverses: true }),
    sections: [...sections, ...(findings?.sections ?? [])],
    ...joinFindings(findings ? [findings] : []),
    effects: effectLines(effects),
    warnings: warningsOf(hazards),
    undo: plan.sequence
      ? undoOfSteps(plan.operations)
      : change && {
          possible: change.undo !== 'none',
          text: change.undoText,
          ...(change.undo === 'partial' && { partly: true }),
          ...(change.undo === 'full' &&
            effects.some(({ kind }) => kind === 'no_difference') && { needless: true }),
        },
  };
}

/** How much of one server's list a card for several shows. */
const LINES_FOR_EACH = 500;

export function firstLines(text: string, most: number): string {
  const lines = text.split('\n');
  const rest = lines.length - most;
  return rest > 0 ? [...lines.slice(0, most), `… and ${counted(rest, 'more line')}`].join('\n') : text;
}

const rankOf = ({ undo }: Card) =>
  undo === null || undo.needless ? 3 : !undo.possible ? 0 : undo.partly ? 1 : 2;

/** One card for the plans of several servers. What differs, such as a folder under each one's home, is given for each. */
export function cardForSeveral(
  first: Card,
  planned: { server: Server; card: Card }[],
  count: number,
  oneAtATime: boolean,
): Card {
  const keyOf = ({ label, kind }: Section) => `${kind} ${label}`;
  const placeOf = ({ step }: Section) => first.sections.findIndex((one) => one.step === step);
  const parts = planned
    .flatMap(({ server, card }) =>
      card.sections.map((part) => ({ server, part, place: part.step ? placeOf(part) : -1 })),
    )
    .sort((one, other) => one.place - other.place);
  const sections = [...Map.groupBy(parts, ({ part }) => keyOf(part)).values()].flatMap((group): Section[] => {
    const common = group[0]?.part;
    if (!common) return [];
    if (group.length === planned.length && group.every(({ part }) => part.text === common.text))
      return [common];
    if (common.kind === 'text' || common.kind === 'command')
      return [
        { ...common, text: group.map(({ server, part }) => `${server.name}: ${part.text}`).join('\n') },
      ];
    return group.map(({ server, part }) => ({
      ...part,
      label: `${part.label}, on ${server.name}`,
      text: firstLines(part.text, LINES_FOR_EACH),
      folded: true,
    }));
  });
  const lines = planned.flatMap(({ server, card }) =>
    card.effects.map((line) => ({ name: server.name, line })),
  );
  const effects = [...Map.groupBy(lines, ({ line }) => line)].map(([line, on]) =>
    on.length === planned.length
      ? line
      : `${line}, on ${on.length > 3 ? counted(on.length, 'server') : on.map(({ name }) => name).join(', ')}`,
  );
  const cards = planned.map(({ card }) => card);
  const [weakest = first] = cards.toSorted((one, other) => rankOf(one) - rankOf(other));
  const alike = planned
    .filter(({ card }) => rankOf(card) === rankOf(weakest))
    .map(({ server }) => server.name);
  const where =
    alike.length === planned.length
      ? ''
      : `On ${alike.length > 3 ? counted(alike.length, 'server') : alike.join(', ')}: `;
  const silent = count - planned.length;
  const late =
    silent > 0 && (first.sources ?? first.sections.some(({ step }) => step))
      ? [`${counted(silent, 'server')} did not answer, or not in time, and could not be looked at.`]
      : [];
  const order = oneAtATime ? ['goes one server at a time, and stops at the first failure'] : [];
  return {
    ...first,
    ...joinFindings([...cards, { unknown: late }]),
    title: `${first.title} on ${counted(count, 'server')}`,
    sections,
    warnings: distinct(cards.flatMap(({ warnings }) => warnings)),
    effects: [...effects, ...order],
    undo: weakest.undo && { ...weakest.undo, text: where + weakest.undo.text },
  };
}

export const section = (label: string, kind: Section['kind'], text: string | undefined): Section[] =>
  text ? [{ label, kind, text }] : [];
