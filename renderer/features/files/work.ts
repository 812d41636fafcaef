/** What the owner has started on the Files tab. It goes on, and its end waits, while another page is shown. */
import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { FileReport, Place } from '../../../main/contract/file-manager.ts';
import { messageOf } from '../../../main/contract/refusal.ts';

export interface Work {
  id: number;
  serverId: string;
  path: string;
  /** "Upload logo.png". */
  label: string;
  /** Shown in its place until it is answered. */
  question?: ReactNode;
  report?: FileReport;
  retryAsRoot?: () => void;
}

export const useWork = create<{ all: Work[]; lastChange?: string }>(() => ({ all: [] }));

const change = (next: (all: Work[]) => Work[]) => useWork.setState(({ all }) => ({ all: next(all) }));
const update = (id: number, patch: Partial<Work>) =>
  change((all) => all.map((work) => (work.id === id ? { ...work, ...patch } : work)));
export const dismiss = (id: number) => change((all) => all.filter((work) => work.id !== id));

export interface Doing {
  place: Place;
  askOwner: <Answer>(draw: (answer: (given: Answer) => void) => ReactNode) => Promise<Answer>;
}

let lastId = 0;

/**
 * Null from `work` means that there is nothing to tell.
 * A success makes way for any later work, a failure only for its retry.
 */
export async function perform(
  place: Place,
  label: string,
  work: (doing: Doing) => Promise<FileReport | null>,
): Promise<FileReport | null> {
  const [id, { serverId, path }] = [++lastId, place];
  const isOutdated = ({ report, ...other }: Work) =>
    other.serverId === serverId &&
    report &&
    ((report.ok && !report.partly) ||
      report.stopped === true ||
      (other.label === label && other.path === path));
  change((all) => [{ id, serverId, path, label }, ...all.filter((other) => !isOutdated(other))]);
  const askOwner = <Answer>(draw: (answer: (given: Answer) => void) => ReactNode) =>
    new Promise<Answer>((answer) => update(id, { question: draw(answer) })).finally(() =>
      update(id, { question: undefined }),
    );
  const report = await work({ place, askOwner }).catch((error: unknown): FileReport => ({
    ok: false,
    message: messageOf(error),
  }));
  function retryAsRoot() {
    dismiss(id);
    void perform({ ...place, sudo: true }, label, work);
  }
  if (report?.change) useWork.setState({ lastChange: report.change });
  if (report) update(id, { report, ...(report.needsRoot && { retryAsRoot }) });
  else dismiss(id);
  return report;
}
