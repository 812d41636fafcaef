import { z } from 'zod';
import { persistedStore } from '../../state/persisted-store.ts';
import { recipeDraft, type Draft } from './draft.ts';

/** The route whose editor holds the draft. */
const origin = z.object({ name: z.string().optional(), doing: z.enum(['edit', 'copy']) });
export type Origin = z.infer<typeof origin>;

/** Unsaved edits. They outlast another page, a reload and a closed window. */
export const useDrafts = persistedStore(
  'recipe drafts',
  z.record(z.string(), z.object({ origin, draft: recipeDraft })),
  {},
  localStorage,
);

export const keyOf = ({ doing, name = '' }: Origin) => `${doing} ${name}`;

/** Null forgets the draft. */
export function storeDraft(from: Origin, draft: Draft | null): void {
  const others = Object.fromEntries(
    Object.entries(useDrafts.getState()).filter(([key]) => key !== keyOf(from)),
  );
  useDrafts.setState(draft ? { ...others, [keyOf(from)]: { origin: from, draft } } : others, true);
}

/** No draft outlasts the app, so main asks before it quits while there is one. */
export function reportUnsavedDrafts(): void {
  const tell = () => window.gatehouse.setUnsaved(Object.keys(useDrafts.getState()).length > 0);
  tell();
  useDrafts.subscribe(tell);
}
