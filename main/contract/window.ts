/** The protocol between the window and the engine. The engine validates every request. */
import { z } from 'zod';
import { assistantRequests, type AssistantAnswers } from './assistants.ts';
import { fleetRequests, type FleetAnswers, type TestReport } from './fleet.ts';
import { historyRequests, type HistoryAnswers } from './history.ts';
import { recipeRequests, type RecipeAnswers } from './recipes.ts';
import { taskRequests, type TaskDetail, type TaskView, type TimelineEntry } from './tasks.ts';
import { level, ownerPatterns, preferences, secretName, serverForm, timeLimitMinutes } from './settings.ts';
import { terminalRequests, type TerminalAnswers, type TerminalEvent } from './terminals.ts';
import type { AppState, CallDetail, CallView, Card, ChangeView, PathView } from './views.ts';

const none = z.object({});
const ofServer = z.object({ serverId: z.string() });
const ofJob = z.object({ job: z.string() });
const secret = z.string().max(16_384);
const rules = z.string().max(20_000, 'Rules have at most 20,000 characters.');
const remotePath = ofServer.extend({ path: z.string().min(1), sudo: z.boolean() });

export const ownerRequests = {
  state: none,
  ...fleetRequests,
  /** Adds a server when `serverId` is null. A secret that is left out stays; an empty one is removed. */
  saveServer: z.object({
    serverId: z.string().nullable(),
    form: serverForm,
    password: secret.optional(),
    passphrase: secret.optional(),
    sudoPassword: secret.optional(),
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
  approve: ofJob,
  deny: ofJob.extend({ note: z.string().max(2000) }),
  /** A null value declines. */
  answerPrompt: z.object({ id: z.int(), value: secret.nullable(), remember: z.boolean() }),
  stopJob: ofJob,
  /** Turns every switch off, ends every job, and answers once they have ended or could not be reached. */
  stopEverything: none,
  /** Takes an ended call off `AppState.leftovers`, and leaves its processes alone. */
  dismissLeftover: ofJob,
  /** Newest first. Calls that named no known server are listed under every server. */
  listCalls: ofServer.extend({ before: z.string().nullable(), limit: z.int().min(1).max(500) }),
  readCall: ofJob,
  readRules: none,
  saveGeneralRules: z.object({ text: rules }),
  saveServerRules: ofServer.extend({ rules, patterns: ownerPatterns }),
  /** Judges a command without running it, by the patterns given, which need not be saved yet. */
  tryCommand: ofServer.extend({ command: z.string().max(100_000), patterns: ownerPatterns }),
  /** A null value removes the secret. */
  setNamedSecret: ofServer.extend({ name: secretName, value: secret.min(1).nullable() }),
  setLocalFolders: z.object({ folders: z.array(z.string().min(1)).max(100) }),
  /** Opens the system's file dialog. */
  pickPath: z.object({ kind: z.enum(['file', 'folder', 'save']), suggestedName: z.string().optional() }),
  /** A folder's entries or a file's text. `~` is the home folder. Works whether or not the switch is on. */
  openPath: remotePath,
  /** Writes a local file to `path`, as a change that can be undone. Progress shows in `running`. */
  upload: remotePath.extend({ localPath: z.string().min(1) }),
  /** A folder arrives as one tar file. */
  download: remotePath.extend({ localPath: z.string().min(1) }),
  listChanges: ofServer.extend({ before: z.string().nullable(), limit: z.int().min(1).max(200) }),
  undoChange: z.object({ change: z.string() }),
  savePreferences: preferences,
  ...terminalRequests,
  ...taskRequests,
  ...historyRequests,
  ...recipeRequests,
  ...assistantRequests,
};

export type OwnerMethod = keyof typeof ownerRequests;
export type OwnerParams<Method extends OwnerMethod> = z.infer<(typeof ownerRequests)[Method]>;

export interface Report {
  ok: boolean;
  message: string;
}

interface Answers extends FleetAnswers, TerminalAnswers, HistoryAnswers, RecipeAnswers, AssistantAnswers {
  state: AppState;
  saveServer: { serverId: string };
  countServerWork: { undoable: number; detached: number };
  listRemovedServers: { id: string; name: string; lastCallAt: number }[];
  testConnection: TestReport;
  trustHostKey: TestReport;
  stopJob: Report;
  stopEverything: Report;
  listCalls: CallView[];
  readCall: CallDetail;
  readRules: { text: string; defaultText: string };
  tryCommand: {
    verdict: 'inspect' | 'ask' | 'tripwire' | 'never';
    why: string;
    effects: string[];
    /** What would happen at this server's level. */
    outcome: string;
  };
  pickPath: string | null;
  openPath: PathView;
  upload: Report;
  download: Report;
  listChanges: ChangeView[];
  undoChange: Report;
  listTasks: TaskView[];
  readTask: TaskDetail;
  listTimeline: TimelineEntry[];
  previewRollBack: { card: Card; changes: string[] };
  rollBackTask: Report;
  previewRecipeRun: Card;
}
export type OwnerAnswer<Method extends OwnerMethod> = Method extends keyof Answers ? Answers[Method] : null;

export type OwnerEvent =
  | { event: 'state'; state: AppState }
  /** A call began or changed. While it runs, sent again as its output grows, a few times a second. */
  | { event: 'call'; call: CallView }
  | { event: 'changes'; serverId: string }
  /** A task began, or its status or notes changed. Its calls come as `call` events. */
  | { event: 'task'; task: string }
  | { event: 'recipes' }
  /** Entries were removed from the history: every list of calls and tasks is out of date. */
  | { event: 'history' }
  | TerminalEvent;

/** The one port that the preload script gives the page, as `window.gatehouse`. A failure's message is for the owner. */
export interface OwnerPort {
  request<Method extends OwnerMethod>(
    method: Method,
    params: OwnerParams<Method>,
  ): Promise<OwnerAnswer<Method>>;
  /** Returns the way to unsubscribe. */
  subscribe(listener: (event: OwnerEvent) => void): () => void;
}
