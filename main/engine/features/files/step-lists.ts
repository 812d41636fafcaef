/** What a folder's transfer does and leaves out, in words. */
import { oneLine } from '../../../contract/result.ts';
import type { Section } from '../../../contract/views.ts';
import { section } from '../../core/pipeline/card.ts';
import type { PathStep } from './path-state.ts';
import { octal } from './server/shell-functions.ts';

export function leftOutText(lines: string[], heading = 'Left out'): string {
  const more = lines.length > 30 ? [`and ${lines.length - 30} more`] : [];
  return lines.length > 0 ? ['', `${heading}:`, ...lines.slice(0, 30).map(oneLine), ...more].join('\n') : '';
}

const NAMED = 10;

/** The steps as the card's three lists, with their counts. */
export function listSteps(root: string, steps: PathStep[]) {
  const lineOf = ({ path, before, after }: PathStep) => {
    const state = after.kind === 'missing' ? before : after;
    const name = oneLine(path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path);
    if (before.kind === 'file' && after.kind === 'file' && before.mode !== after.mode)
      return `${name} (mode ${octal(before.mode)} → ${octal(after.mode)})`;
    return state.kind === 'link'
      ? `${name} → ${oneLine(state.target)}`
      : state.kind === 'folder'
        ? `${name}/`
        : name;
  };
  const removed = steps.filter((step) => step.after.kind === 'missing');
  const replaced = steps.filter((step) => step.before.kind !== 'missing' && step.after.kind !== 'missing');
  const created = steps.filter((step) => step.before.kind === 'missing');
  const kinds = Object.entries({ Removed: removed, Replaced: replaced, New: created });
  const sections: Section[] = kinds.flatMap(([label, some]) =>
    section(`${label} (${some.length})`, 'list', some.map(lineOf).join('\n')),
  );
  const counts = { new: created.length, replaced: replaced.length, removed: removed.length };
  const named = (some: PathStep[]) =>
    [
      ...some.slice(0, NAMED).map(lineOf),
      ...(some.length > NAMED ? [`and ${some.length - NAMED} more`] : []),
    ].join(', ');
  return {
    sections,
    counts,
    /** A line for each kind, with its first few names. */
    names: kinds.flatMap(([label, some]) => (some.length > 0 ? `\n${label}: ${named(some)}` : [])).join(''),
  };
}
