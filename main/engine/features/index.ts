import type { ToolName } from '../../contract/tools.ts';
import { remoteExec, remoteInspect } from './commands/tools.ts';
import { remoteEdit } from './files/edit.ts';
import { historySearch } from './history/search-tool.ts';
import { jobCancel, jobRead } from './jobs/tools.ts';
import { remoteLoad } from './files/load.ts';
import { serverPropose } from './servers/propose.ts';
import { remoteRead } from './files/read.ts';
import { recipeRun } from './recipes/run-tool.ts';
import { recipeRead, recipeSave } from './recipes/tools.ts';
import { remoteUndo } from './undo/roll-back.ts';
import { remoteSave } from './files/save.ts';
import { remoteStatus, sessionRulesAccept } from './assistants/status-tool.ts';
import { taskUpdate } from './tasks/update-tool.ts';
import { terminalClose } from './terminals/close-tool.ts';
import { terminalOpen } from './terminals/open-tool.ts';
import { terminalRead } from './terminals/read-tool.ts';
import { terminalSend } from './terminals/send-tool.ts';
import type { Tool } from '../core/pipeline/tool.ts';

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
