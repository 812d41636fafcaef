/** What the window shows. Any string here may come from a server or an assistant: render it as text. */
import type { Effect } from './effects.ts';
import type { AllowanceView, Offers, PlanCard } from './plans.ts';
import type { ProposalView, SystemSshUse } from './servers.ts';
import type { RefusalCode } from './refusal.ts';
import type { Status } from './result.ts';
import type { Preferences, Server } from './settings.ts';
import type { SitesState } from './sites.ts';
import type { TerminalView } from './terminals.ts';
import type { TunnelView } from './tunnels.ts';

export type ConnectionState =
  { state: 'idle' | 'connecting' | 'connected' } | { state: 'failed'; code: RefusalCode; message: string };

export interface KeyView {
  type: string;
  /** As OpenSSH prints it: `SHA256:…`. */
  fingerprint: string;
}

/** A host key that awaits the owner's trust. With any `pinned` key, the server's key has changed. */
export interface HostKeyQuestion {
  presented: KeyView;
  pinned: KeyView[];
  /** Why no certificate vouches for it, where one was expected to. */
  note?: string;
}

export interface ServerView extends Server {
  letIn: boolean;
  /** When access ends by itself, in epoch milliseconds. */
  letInUntil: number | null;
  /** When the time limit ended its access, until it is let in again. */
  timeRanOutAt: number | null;
  connection: ConnectionState;
  hostKeyQuestion: HostKeyQuestion | null;
  /** Set when the last login took the system's ssh. */
  systemSsh: SystemSshUse | null;
  /** The last login showed that the account may only transfer files. */
  sftpOnly: boolean;
  /** Which secrets are held for the present address, port and user. Their values never reach the window. */
  held: {
    password: boolean;
    passphrase: boolean;
    pastedKey: boolean;
    sudoPassword: boolean;
    rootPassword: boolean;
    named: string[];
    /** The ids of the databases that have a password. */
    databases: string[];
  };
  /** The machine id that the server reports now, if it is not `machineId`: it was reinstalled or replaced. */
  newMachineId: string | null;
}

export interface Section {
  label: string;
  /** `diff` is unified diff text; `list` has one item a line; `table` is as `tableText` writes it. */
  kind: 'command' | 'diff' | 'list' | 'table' | 'text';
  text: string;
  /** Shown closed until the owner opens it, as for each file of a folder. */
  folded?: boolean | undefined;
  /** The step of a recipe that it belongs to, such as "Step 2, as root". The label begins with that and ": ". */
  step?: string | undefined;
  /** On a waiting card, a long folded list comes without its text. `readApprovalSection` gives that for these. */
  fetch?: { job: string; revision: number; index: number };
}

/** A plan in the owner's words. */
export interface Card {
  /** "Run a command", "Save /etc/motd". */
  title: string;
  /** Whether it runs as root through sudo, wholly or in part. */
  sudo: boolean;
  /** Accounts other than root and the login account that it runs as, wholly or in part. */
  otherUsers?: string[];
  reason: string | null;
  sections: Section[];
  /** "deletes /var/www/old", "restarts nginx". */
  effects: string[];
  warnings: string[];
  /** Whether and how it can be taken back; null when it only reads. `needless`: it is expected to make no difference. */
  undo: { possible: boolean; text: string; partly?: boolean; needless?: boolean } | null;
  /** It is an undo or a roll-back itself, so `undo` is about taking that back. */
  reverses?: boolean | undefined;
  /** Whole sentences on what Gatehouse could not find out. */
  unknown?: string[] | undefined;
  /** Where `effects` come from, if from more than the call's own words. */
  sources?: Source[] | undefined;
  /** It offers "Try it on a copy". */
  canRehearse?: boolean | undefined;
  /** It offers "Keep for undo" or "Free the space now". `bytes` is what keeping would hold on the disk. */
  space?: { bytes: number; freeNow: boolean } | undefined;
  /** It asks for a task's plan. */
  plan?: PlanCard | undefined;
}

/** The command's own targets as read on the server, a run on a throw-away copy, the package manager's simulation, or a count of rows. */
export type Source = 'targets' | 'rehearsal' | 'package_manager' | 'database';

export interface ApprovalView extends Card {
  job: string;
  /** Differs for each card that is shown, also when one job's card is revised or raised again. */
  revision: number;
  /** It is asked a second time, because the command would now do more than was approved. */
  askedAgain?: boolean;
  task: string | null;
  /** What kind of thing waits, in Gatehouse's own words alone: "delete files". */
  gist: string;
  /** Sentences on how it leaves the plan of its task. */
  outside?: string[] | undefined;
  /** It offers "Allow for this task". */
  offers?: Offers | undefined;
  /** Its assistant asks its own user before each change too. */
  clientConfirms: boolean;
  serverId: string;
  serverName: string;
  address: string;
  user: string;
  client: string;
  /** For a call on several servers, all of them; the fields above then name only the first. Otherwise empty. */
  several: { id: string; name: string; address: string; user: string }[];
  expiresAt: number;
}

/** A secret that the app needs from the owner now, such as the sudo password. */
export interface PromptView {
  id: number;
  serverId: string;
  title: string;
  text: string;
  /** For a question that a server asks at login, such as a one-time code, which cannot be remembered. */
  login?: { label: string; visible: boolean; isTouch?: boolean };
  /** Set when a program in this terminal asks. The answer is typed there, and `remember` does not apply. */
  terminalId?: number;
}

export interface CallView {
  /** The call's id, such as j12. Its number grows with time. */
  job: string;
  serverId: string | null;
  serverName: string | null;
  /** The assistant's name, or "You" for what the owner did in the window. */
  client: string;
  tool: string;
  /** The command or path, masked and cut to a few hundred characters. */
  summary: string;
  reason: string | null;
  status: Status | 'refused';
  refusal: RefusalCode | null;
  exitCode: number | null;
  signal: string | null;
  /** It did not do what was asked, whatever its exit code: a retry that never succeeded, or a recipe that stopped. */
  fellShort: boolean;
  /** A watched site worked before it, and not after. */
  brokeSite?: boolean;
  /** The assistant only asked what it would do. */
  dryRun: boolean;
  /** The guard reversed its change, because a fresh login failed. */
  lockedOut: boolean;
  /** What the engine wrote for the owner about its end. `explanationOf` has a sentence for the others. */
  forOwner: string | null;
  approvedBy: 'owner' | 'client' | 'allowance' | null;
  /** The plan or allowance that it ran under, in words. */
  allowedBy: string | null;
  change: string | null;
  task: string | null;
  /** The recipe run or roll-back of which it is a step. */
  parent: string | null;
  /** How its plan was judged: it only looks, it changes something, or it came with a warning. */
  verdict: 'inspect' | 'ask' | 'tripwire' | null;
  startedAt: number;
  /** When it began to run, after any wait for the owner. */
  ranAt: number | null;
  endedAt: number | null;
  /** Bytes of a transfer under way. */
  progress: { done: number; total: number | null } | null;
}

/** A call that has ended for Gatehouse, while processes that it started may still run. */
export interface LeftoverView {
  job: string;
  serverId: string;
  serverName: string;
  summary: string;
  why: string;
}

/** What was seen after a command had run. */
export interface Observed {
  /** Null if it is known to have changed nothing. */
  effects: Effect[] | null;
  undo: 'full' | 'partial' | 'none';
  /** Sentences on what its undo cannot bring back. */
  stays: string[];
  /** The disk space that it gave back, and what the kept files still hold, in words. */
  freed: string | null;
}

export interface CallDetail {
  call: CallView;
  observed: Observed | null;
  /** The whole command or diff, masked. */
  sections: Section[];
  /** What the assistant was told of the outcome, apart from the output. */
  note: string;
  /** Of the server at the time that it ran. */
  hostKey: string | null;
  machineId: string | null;
  /** Whether `keepAsRecipe` can take it. */
  canKeep: boolean;
  /** The head and tail of the output so far. */
  output: string;
}

export interface ChangeView {
  id: string;
  serverId: string;
  client: string;
  /** "Edited /etc/nginx/nginx.conf". */
  title: string;
  reason: string | null;
  at: number;
  /** `put_back`: a check, the guard or a stop reversed it. `unknown`: Gatehouse did not see how it ended. */
  state:
    | 'in_progress'
    | 'undoing'
    | 'applied'
    | 'changed_nothing'
    | 'partly_undone'
    | 'undone'
    | 'put_back'
    | 'unknown';
  /** The guard reversed it, because a fresh login failed. */
  lockedOut?: boolean;
  canUndo: boolean;
  sections: Section[];
}

export interface FileEntry {
  name: string;
  kind: 'file' | 'folder' | 'link' | 'other';
  size: number;
  /** Octal text. */
  mode: string;
  owner: string;
  mtimeMs: number;
  target: string | null;
}

export type PathView =
  | { kind: 'folder'; path: string; entries: FileEntry[]; truncated: boolean }
  /** `text` is null for a binary file. It has no byte order mark, and its lines end in LF. `format` says what the file has. */
  | { kind: 'file'; path: string; entry: FileEntry; text: string | null; truncated: boolean; format: string }
  /** The account that logs in may not read it. */
  | { kind: 'denied'; path: string };

export interface ClientView {
  id: number;
  name: string;
  folder: string;
  /** Whether it is known to ask its own user before a flagged tool runs. */
  confirms: boolean;
}

export interface AppState extends SitesState {
  servers: ServerView[];
  approvals: ApprovalView[];
  allowances: AllowanceView[];
  prompts: PromptView[];
  proposals: ProposalView[];
  defaultServerId: string | null;
  /** Calls that run or await the owner, on any server, let in or not. */
  running: CallView[];
  leftovers: LeftoverView[];
  /** Oldest first. While one is shared, its history is a call of the tool `terminal`. */
  terminals: TerminalView[];
  tunnels: TunnelView[];
  clients: ClientView[];
  /** Why the app itself turned every switch off, such as "the screen was locked", until one is on again. */
  switchedOff: string | null;
  localFolders: string[];
  preferences: Preferences;
  /** Why secrets are kept in memory for this run only; null when the keychain works. */
  keychainProblem: string | null;
  /** Other trouble that the owner must know of, such as settings that cannot be read. */
  problems: string[];
  /** The exact `claude mcp add` line for this installation. */
  connectCommand: string;
}
