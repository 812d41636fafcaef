/** The window's requests about the list of servers: testing, tags, the default, import, export and proposals. */
import { z } from 'zod';
import type { ServerForm } from './settings.ts';

export const loginStep = z.enum(['name', 'port', 'host key', 'login', 'shell', 'files']);
export type LoginStep = z.infer<typeof loginStep>;

export interface TestReport {
  ok: boolean;
  message: string;
  /** The step that failed. Those before it passed, unless the credential is missing and nothing was tried. */
  failed: LoginStep | null;
  /** The id of the jump host at which it failed, if any. Its key question is raised on that entry. */
  failedAt: string | null;
  /** Known once the login has worked. Without `posix`, only plain commands work, and `message` says so. */
  found: { system: string; hostName: string; machineId: string; posix: boolean } | null;
}

export interface ImportRow {
  name: string;
  form: ServerForm;
  /** The name of the row or the server through which it is reached. That row is imported along with it. */
  via: string | null;
  /** `known` is in the list already. `unusable` has its reason first in `notes`. Only `new` can be imported. */
  state: 'new' | 'known' | 'unusable';
  /** It looks like an account that serves only Git, so it starts unticked. */
  gitOnly?: boolean;
  /** What Gatehouse could not use. */
  notes: string[];
}

export interface ImportPreview {
  id: number;
  file: string;
  rows: ImportRow[];
  notes: string[];
}

/** The assistant's suggestion. It has no effect: the owner acts with the ordinary requests, then answers it. */
export interface ProposalView {
  job: string;
  client: string;
  /** `delete_recipe` names a recipe, and is the one action that the engine carries out itself on a yes. */
  action: 'add' | 'update' | 'remove' | 'make_default' | 'delete_recipe';
  name: string;
  /** Null for `add` and `delete_recipe`. */
  serverId: string | null;
  /** The fields that it would fill in or change. A new address, port or user means that the secret is typed anew. */
  fields: Partial<Pick<ServerForm, 'address' | 'port' | 'user' | 'description' | 'tags'>>;
  expiresAt: number;
}

export const fleetRequests = {
  setTagLetIn: z.object({ tag: z.string(), on: z.boolean() }),
  setDefaultServer: z.object({ serverId: z.string().nullable() }),
  /** The owner expected the other machine id, which becomes the known one. */
  acceptMachine: z.object({ serverId: z.string() }),
  /** Changes nothing. A null file is `~/.ssh/config`. A row with a `proxyCommand` must show it: it runs here. */
  previewImport: z.object({ source: z.enum(['ssh_config', 'list']), file: z.string().min(1).nullable() }),
  importServers: z.object({ preview: z.int(), names: z.array(z.string()) }),
  /** Writes the list, with rules and patterns and without secrets, for `previewImport` with `list`. */
  exportServers: z.object({ file: z.string().min(1) }),
  answerProposal: z.object({ job: z.string(), accepted: z.boolean(), note: z.string().max(2000) }),
};

export interface FleetAnswers {
  previewImport: ImportPreview;
  importServers: { serverIds: string[] };
  exportServers: { count: number };
}
