/** Unsaved text. It may hold secrets, so it lives in the page's memory only. */
import { create } from 'zustand';
import type { EditReview, Place } from '../../../../main/contract/file-manager.ts';
import { ask } from '../../../state/engine.ts';
import { queryClient } from '../../../state/queries.ts';
import { useUnsavedForms } from '../../../state/unsaved.ts';
import { nameOf } from '../remote-path.ts';
import { perform } from '../work.ts';

export interface Draft extends Place {
  /** The file's text when the editing began. */
  base: string;
  text: string;
  /** It is shown in place of the editor. `sudo` is the account that it was read with. */
  review?: (EditReview & { sudo: boolean }) | undefined;
  check?: string;
}

export const useDrafts = create<Partial<Record<string, Draft>>>(() => ({}));

export const keyOf = ({ serverId, path }: Pick<Place, 'serverId' | 'path'>) => `${serverId} ${path}`;

/** A draft that is back at its base is forgotten. */
export function storeDraft(draft: Draft): void {
  const { serverId, path, base, text } = draft;
  const [key, isClean] = [keyOf(draft), base === text];
  const wasClean = !useDrafts.getState()[key];
  useDrafts.setState({ [key]: isClean ? undefined : draft });
  if (isClean === wasClean) return;
  const message = `You have unsaved changes to ${path}`;
  const route = { page: 'server', serverId, tab: 'files' } as const;
  useUnsavedForms.setState({ [`file ${key}`]: isClean ? null : { message, route } });
}

/** Changes the draft as it is by now: the owner may have typed on while the server answered. */
function amend(place: Place, patch: (draft: Draft) => Partial<Draft>): void {
  const draft = useDrafts.getState()[keyOf(place)];
  if (draft) storeDraft({ ...draft, ...patch(draft) });
}

/** Without its draft the editor shows the file as last read, so that must be the server's text before the draft goes. */
const readAgain = ({ serverId }: Place) =>
  queryClient.refetchQueries({ queryKey: ['openPath', { serverId }], type: 'active' });

export function review(file: Place): void {
  void perform(file, `Review the changes to ${nameOf(file.path)}`, async ({ place }) => {
    const { base, text } = useDrafts.getState()[keyOf(place)] ?? {};
    if (base === undefined || text === undefined) return null;
    const answer = await ask('reviewEdit', { ...place, base, text });
    if ('ok' in answer) return answer;
    if (answer.conflict) await readAgain(place);
    amend(place, (now) => (now.text === text ? { review: { ...answer, sudo: place.sudo } } : {}));
    return null;
  });
}

export function save(
  { serverId, path, text, check = '' }: Draft,
  { sha256, sudo }: NonNullable<Draft['review']>,
) {
  const file = { serverId, path, sudo };
  amend(file, () => ({ review: undefined }));
  void perform(file, `Save ${nameOf(path)}`, async ({ place }) => {
    const report = await ask('saveEdit', { ...place, text, sha256, check: check.trim() || undefined });
    if (!report.ok) return report;
    await readAgain(place);
    amend(place, () => ({ base: text }));
    return report;
  });
}
