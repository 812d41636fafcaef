import type { Refusal } from '../../../contract/refusal.ts';
import type { Level } from '../../../contract/settings.ts';
import type { LocalFiles } from './local-files.ts';

/** A bridge's session, or the owner in the window. */
export interface Caller {
  /** The same for as long as its bridge runs, through restarts of the app. */
  id: string;
  name: string;
  /** Whether its client is known to ask its own user before a flagged tool runs. */
  confirms: boolean;
  local: LocalFiles;
  /** One variable of its bridge's environment, or null if it is not set. The owner has no bridge. */
  readVariable?: (name: string) => Promise<string | null>;
  /** The hash of each file as this caller last read it, by server id and path. */
  readHashes: Map<string, string>;
  acceptedRules: Set<string>;
  gone: AbortSignal;
}

/** What one caller may use now. */
export interface CallerAccess {
  /** Undefined for a server that is not let in. */
  to(serverId: string | null): { level: Level; until: number | null; rulesAccepted: boolean } | undefined;
  /** The rules of the first server that is let in and whose rules the caller has yet to accept. */
  pendingRules(): { id: string; text: string } | undefined;
  acceptRules(id: string): string[];
}

/** For a call about no server in particular. Some server must be let in, with its rules accepted. */
export const ANY_SERVER = { any: true } as const;

/** A server by its name, or by the id that a job or a change carries. `missing` is for one that names nothing. */
export type Target =
  | { name: string | undefined }
  | { id: string }
  | { anyOf: string[] }
  | { missing: Refusal }
  | typeof ANY_SERVER;
