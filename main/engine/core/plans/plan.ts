/** What a call will do, as data. It is fixed before anybody is asked, and nothing changes it afterwards. */
import type { Effect } from '../../../contract/effects.ts';
import type { Hazard } from '../../../contract/hazards.ts';
import type { RecipeStep } from '../../../contract/recipes.ts';
import type { ServiceSteps } from '../../../contract/undo.ts';
import type { Card, Section } from '../../../contract/views.ts';
import { secretTest } from '../../platform/policy/index.ts';
import type { Footprint, UndoExtent } from './footprint.ts';

/**
 * The parameters of each kind of operation, by the kind's name. A feature adds its own with `declare module`.
 * A kind that is declared here but missing from its feature's index is a type error.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface OperationParams {}

export type OperationName = keyof OperationParams;

/** What can be said of a piece of work before it runs. */
export interface Prediction {
  /** The accounts that it acts as through sudo or su, wholly or in part. */
  readonly accounts: readonly string[];
  readonly effects: readonly Effect[];
  readonly hazards: readonly Hazard[];
  /** The absolute paths that its arguments stand for, where those depend on the server. */
  readonly paths?: readonly string[];
}

export type { UndoExtent };

/** What was found out on the server about an operation, for its card. */
export interface Findings extends Pick<Card, 'unknown' | 'sources' | 'canRehearse' | 'space'> {
  /** Lists of files, and diffs. */
  readonly sections: Section[];
  /** The same for the history, without the content of secret files. */
  readonly recorded: Section[];
}

/** What an operation has found out by trying. */
export interface Tried {
  effects: readonly Effect[];
  /** Why it could not be undone after all, as a sentence. */
  obstacle?: string | undefined;
}

export type Preview = Prediction & { readonly sections: Section[] };

/** All that a decision reads of a plan. */
export type Scope = Omit<Prediction, 'accounts'> & { readonly footprint?: Footprint };

export interface OperationOf<Name extends OperationName> extends Prediction {
  readonly kind: Name;
  readonly serverId: string;
  readonly params: Readonly<OperationParams[Name]>;
  /** Its checks and reloads, which a roll-back repeats. */
  readonly serviceSteps?: ServiceSteps | undefined;
  /** Without one, no plan or allowance covers what it does to files. */
  readonly footprint?: Footprint | undefined;
  /** How a recipe would do the same. */
  readonly recipeStep?: RecipeStep | undefined;
  /** Its effects were read from the server, so it is planned again after a wait. */
  readonly mayDrift?: boolean;
  /** For a step of a sequence: how far it can be undone, if it changes something. */
  readonly undo?: UndoExtent | undefined;
  /** For a step that its text does not describe. What planning it ahead finds is shown whole, and a refusal holds. */
  readonly mustPlanAhead?: boolean | undefined;
  /** For a step of a sequence: what planning it ahead of its turn has found. */
  readonly findings?: Findings | undefined;
}

export type Operation = { [Name in OperationName]: OperationOf<Name> }[OperationName];

/** What the card and the history say of a plan with steps, beside what its steps say. */
export interface Sequence extends Pick<Card, 'title' | 'reason'> {
  readonly before: readonly Section[];
  readonly after: readonly Section[];
  readonly effects: readonly Effect[];
  readonly hazards: readonly Hazard[];
  /** Kept in the history in place of the card's sections. */
  readonly recorded?: Section[];
  /** The reason that each step's own job shows. */
  readonly stepReason: string;
}

/** One operation, which runs in the call's own job, or a sequence of them, each with a job of its own. */
export type Plan =
  | { readonly operations: readonly [Operation]; readonly sequence?: undefined }
  | { readonly operations: readonly Operation[]; readonly sequence: Sequence };

export const planOf = (operation: Operation): Plan => ({ operations: [operation] });

const partsOf = ({ sequence, operations }: Plan) => (sequence ? [sequence, ...operations] : operations);

export function withHazards(plan: Plan, more: readonly Hazard[]): Plan {
  if (plan.sequence)
    return { ...plan, sequence: { ...plan.sequence, hazards: [...plan.sequence.hazards, ...more] } };
  const [only] = plan.operations;
  return planOf({ ...only, hazards: [...only.hazards, ...more] });
}

/** What an approval of these plans would cover. */
export function scopeOf(...plans: Plan[]): Scope {
  const parts = plans.flatMap(partsOf);
  return {
    effects: parts.flatMap(({ effects }) => effects),
    hazards: parts.flatMap(({ hazards }) => hazards),
    paths: plans.flatMap(({ operations }) => operations.flatMap(({ paths = [] }) => paths)),
  };
}

/** An operation without a footprint of its own has only its effects, and the undo that its card promises. */
export function footprintOf(plan: Plan, undo: UndoExtent | undefined, secretPaths: string[]): Footprint {
  if (plan.sequence) return { undo: 'none', cautions: ['A recipe or a roll-back is always shown first.'] };
  const own = plan.operations[0].footprint ?? { undo: undo ?? 'none', cautions: [] };
  const isSecret = secretTest(secretPaths);
  return { ...own, secret: own.paths?.find((path) => isSecret(path, {})) };
}
