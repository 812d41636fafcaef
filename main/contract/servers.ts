/** The list of servers, with each one's login, access and rules. */
import { z } from 'zod';
import { none, ofServer, secret, type ToolDeclarations } from './declarations.ts';
import {
  keptMegabytes,
  level,
  ownerPatterns,
  secretName,
  serverForm,
  timeLimitMinutes,
  type ServerForm,
  variableName,
} from './settings.ts';
import { task } from './tool-arguments.ts';

export const loginStep = z.enum(['name', 'port', 'host key', 'login', 'shell', 'files']);
export type LoginStep = z.infer<typeof loginStep>;

/** Each ends a sentence that starts "Gatehouse uses this computer's own ssh, because …". */
export const systemSshReasons = {
  chosen: "that is chosen in the server's form",
  algorithms: 'the server accepts only encryption that the built-in client lacks',
  certificate: 'the key comes with a certificate',
  security_key: 'the key is on a security key',
  host_certificate: 'the server is known by a certificate',
};
export type SystemSshReason = keyof typeof systemSshReasons;

export interface SystemSshUse {
  reason: SystemSshReason;
  /** Of OpenSSH. */
  version: string;
}

export const describeSystemSsh = ({ reason, version }: SystemSshUse) =>
  `own ssh (OpenSSH ${version}), because ${systemSshReasons[reason]}`;

export interface TestReport {
  ok: boolean;
  message: string;
  /** The step that failed. Those before it passed, unless the credential is missing and nothing was tried. */
  failed: LoginStep | null;
  /** The id of the jump host at which it failed, if any. Its key question is raised on that entry. */
  failedAt: string | null;
  /** Known once the login has worked. Without `posix`, only plain commands work, and `message` says so. */
  found: { system: string; hostName: string; machineId: string; posix: boolean; sftpOnly?: true } | null;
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

const rules = z.string().max(20_000, 'Rules have at most 20,000 characters.');

export const serverRequests = {
  /** Adds a server when `serverId` is null. A secret that is left out stays; an empty one is removed. */
  saveServer: z.object({
    serverId: z.string().nullable(),
    form: serverForm,
    password: secret.optional(),
    passphrase: secret.optional(),
    /** The login account's own, for sudo or doas. */
    sudoPassword: secret.optional(),
    /** For su only. */
    rootPassword: secret.optional(),
    /** Refused, with the reason, unless it is a usable key that the passphrase opens. */
    pastedKey: secret.optional(),
  }),
  removeServer: ofServer,
  /** What moving or removing the server would end. */
  countServerWork: ofServer,
  /** Those that the history still has calls of. */
  listRemovedServers: none,
  /** Looks for a keychain again, and stores the secrets that wait for one. */
  retryKeychain: none,
  /** Logs in afresh, unless that would cost a new one-time code. An unknown or changed key also raises the server's `hostKeyQuestion`. */
  testConnection: ofServer,
  /** Pins the key with this fingerprint, then tests the connection again. */
  trustHostKey: ofServer.extend({ fingerprint: z.string() }),
  dismissHostKey: ofServer,
  setLetIn: ofServer.extend({ on: z.boolean() }),
  setAccess: ofServer.extend({ level, timeLimitMinutes }),
  setCommandSettings: ofServer.extend({ keptMegabytes, autoRehearse: z.boolean() }),
  readRules: none,
  saveGeneralRules: z.object({ text: rules }),
  saveServerRules: ofServer.extend({ rules, patterns: ownerPatterns }),
  /** A name may be a whole web address. */
  setSites: ofServer.extend({ names: z.array(z.string().max(2000)) }),
  /** Reads the web server's settings as the account that logs in. */
  findSites: ofServer,
  /** Judges a command without running it, by the patterns given, which need not be saved yet. */
  tryCommand: ofServer.extend({ command: z.string().max(100_000), patterns: ownerPatterns }),
  /** A null value removes the secret. */
  setNamedSecret: ofServer.extend({ name: secretName, value: secret.min(1).nullable() }),
  setVariableNames: ofServer.extend({ names: z.array(variableName) }),
  setLocalFolders: z.object({ folders: z.array(z.string().min(1)).max(100) }),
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

export interface ServerAnswers {
  saveServer: { serverId: string };
  countServerWork: { undoable: number; detached: number };
  listRemovedServers: { id: string; name: string; lastCallAt: number }[];
  testConnection: TestReport;
  trustHostKey: TestReport;
  readRules: { text: string; defaultText: string };
  findSites: { names: string[]; isComplete: boolean };
  tryCommand: {
    verdict: 'inspect' | 'ask' | 'tripwire' | 'never';
    why: string;
    effects: string[];
    /** What would happen at this server's level. */
    outcome: string;
  };
  previewImport: ImportPreview;
  importServers: { serverIds: string[] };
  exportServers: { count: number };
}

export const serverTools = {
  server_propose: {
    title: 'Suggest a server',
    description:
      'Suggest that the owner add, change or remove a server, or make it the default. The owner gets the form filled in, decides and types the secret. It never lets you in. Never put a password or key in it.',
    effect: 'app_state',
    role: 'proposal',
    verb: 'Suggest',
    shownSummary: (summary: string) => summary.replace(/^make_default /, 'as the default: '),
    arguments: z.strictObject({
      action: z.enum(['add', 'update', 'remove', 'make_default']),
      name: z.string().min(1).max(64),
      address: z.string().max(300).optional(),
      port: z.int().min(1).max(65535).optional(),
      user: z.string().max(256).optional(),
      description: z.string().max(500).optional(),
      tags: z.array(z.string().max(40)).max(20).optional(),
      task,
    }),
  },
} as const satisfies ToolDeclarations;
