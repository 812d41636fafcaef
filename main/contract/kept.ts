/** The files that are kept on a server so that commands can be undone. */
import { z } from 'zod';
import { ofServer, type Report } from './declarations.ts';

/** The name of the owner's emptying in the history. It is no tool of an assistant's. */
export const EMPTY_KEPT = 'empty_kept';

/** Each account keeps its own files, within a budget of its own. */
export type KeptShare = { account: string } & ({ bytes: number } | { problem: string });

export const keptRequests = {
  /** The changes that emptying would leave without an undo. It does not reach the server. */
  listKeptChanges: ofServer,
  /** Logs in if it must. Without `mayAsk`, a share that needs the sudo password is not measured. */
  measureKept: ofServer.extend({ mayAsk: z.boolean() }),
  emptyKept: ofServer,
};

export interface KeptAnswers {
  /** `titles` are those of the newest few. */
  listKeptChanges: { count: number; titles: string[] };
  measureKept: KeptShare[];
  emptyKept: Report;
}
