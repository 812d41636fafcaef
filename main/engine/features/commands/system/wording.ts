/** Lists of packages, as effects and as parts of a card. */
import type { Effect } from '../../../../contract/effects.ts';
import type { Section } from '../../../../contract/views.ts';
import { section } from '../../../core/pipeline/card.ts';

export interface PackageStep {
  action: 'install' | 'remove' | 'upgrade' | 'downgrade';
  name: string;
  from?: string | undefined;
  to?: string | undefined;
  /** It is removed together with its settings. */
  purges?: boolean;
}

const NAMED = 6;

export const firstFew = (names: string[]) =>
  names.slice(0, NAMED).join(', ') + (names.length > NAMED ? ` and ${names.length - NAMED} more` : '');

/** Removals come first, and their list is never folded away. */
const LABELS = [
  ['remove', 'Packages to remove', 'Packages removed'],
  ['downgrade', 'Packages to downgrade', 'Packages downgraded'],
  ['install', 'Packages to install', 'Packages installed'],
  ['upgrade', 'Packages to upgrade', 'Packages upgraded'],
] as const;

const lineOf = ({ name, from, to, purges }: PackageStep) =>
  `${name} ${[from, to].filter(Boolean).join(' → ')}`.trim() + (purges ? ', with its settings' : '');

export function describePackages(steps: PackageStep[], when: 'planned' | 'done') {
  const effects: Effect[] = [];
  const sections: Section[] = [];
  for (const [action, planned, done] of LABELS) {
    const some = steps.filter((step) => step.action === action);
    if (some.length === 0) continue;
    effects.push({
      kind: 'packages',
      action,
      count: some.length,
      names: firstFew(some.map(({ name }) => name)),
    });
    const list = section(when === 'done' ? done : planned, 'list', some.map(lineOf).join('\n'));
    sections.push(...list.map((one) => ({ ...one, folded: action !== 'remove' && some.length > NAMED })));
  }
  return { effects, sections };
}

export const OWN_SCRIPTS =
  "What the packages' own scripts do outside /etc, such as creating or deleting data and logs, is not undone.";

/** What an undo of these steps would not bring back. */
export function staysOf(steps: PackageStep[]): string[] {
  if (steps.length === 0) return [];
  if (steps.every(({ action }) => action === 'install')) return [OWN_SCRIPTS];
  return [
    OWN_SCRIPTS,
    'A package that is removed or replaced comes back only if that exact version is still on offer.',
  ];
}
