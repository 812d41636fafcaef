import type { ToolName } from '../../contract/tools.ts';
import { remoteExec, remoteInspect } from './commands.ts';
import { remoteEdit } from './edit.ts';
import { historySearch } from './history-search.ts';
import { jobCancel, jobRead } from './job-tools.ts';
import { remoteLoad } from './load.ts';
import { serverPropose } from './propose.ts';
import { remoteRead } from './read.ts';
import { recipeRun } from './recipe-run.ts';
import { recipeRead, recipeSave } from './recipe-tools.ts';
import { remoteUndo } from './roll-back.ts';
import { remoteSave } from './save.ts';
import { remoteStatus, sessionRulesAccept } from './session.ts';
import { taskUpdate } from './task-update.ts';
import { terminalClose } from './terminal-close.ts';
import { terminalOpen } from './terminal-open.ts';
import { terminalRead } from './terminal-read.ts';
import { terminalSend } from './terminal-send.ts';
import type { Tool } from './tool.ts';

export const implementations: Record<ToolName, Tool> = {
  session_rules_accept: sessionRulesAccept,
  remote_status: remoteStatus,
  remote_inspect: remoteInspect,
  remote_exec: remoteExec,
  job_read: jobRead,
  job_cancel: jobCancel,
  remote_read: remoteRead,
  remote_load: remoteLoad,
  remote_save: remoteSave,
  remote_edit: remoteEdit,
  remote_undo: remoteUndo,
  server_propose: serverPropose,
  terminal_open: terminalOpen,
  terminal_send: terminalSend,
  terminal_read: terminalRead,
  terminal_close: terminalClose,
  task_update: taskUpdate,
  history_search: historySearch,
  recipe_read: recipeRead,
  recipe_save: recipeSave,
  recipe_run: recipeRun,
};
