import { formatResult, oneLine } from '../../../contract/result.ts';
import { levelNames, type Server } from '../../../contract/settings.ts';
import { tools } from '../../../contract/tools.ts';
import { knowsOf } from '../../core/access/task-access.ts';
import { describeTerminal } from '../terminals/access.ts';
import { tool, type Answering } from '../../core/pipeline/tool.ts';

const RECENT = 5;
const TASKS = 10;
const JOB_TOOLS = new Set([
  'remote_inspect',
  'remote_exec',
  'remote_load',
  'remote_save',
  'remote_edit',
  'remote_undo',
  'recipe_run',
  'terminal_open',
  'terminal_send',
]);

const brief = (text: string) => oneLine(text.length > 100 ? `${text.slice(0, 100)}…` : text);
const listed = (title: string, lines: string[]) =>
  lines.length > 0 ? [`  ${title}:`, ...lines.map((line) => `    ${line}`)] : [];

/** Of a server that the assistant is not let into, it learns only the name. */
function describe(server: Server, answering: Answering): string {
  const { standing, servers, jobs, changes, terminals } = answering;
  const access = standing.accessTo(server);
  if (!access) return `${server.name}: not let in`;
  const until =
    access.until === null ? '' : `, for ${Math.ceil((access.until - Date.now()) / 60_000)} more minutes`;
  const lines = [
    `${server.name}: let in, level "${levelNames[access.level]}"${until}`,
    `  account: ${oneLine(server.user)}@${server.address}:${server.port}`,
    ...(servers.defaultId === server.id ? ['  the default server'] : []),
    ...(server.description ? [`  description: ${oneLine(server.description)}`] : []),
    ...(server.tags.length > 0 ? [`  tags: ${server.tags.join(', ')}`] : []),
    `  rules: ${access.rulesAccepted ? 'accepted' : 'not accepted yet'}`,
  ];
  if (!access.rulesAccepted) return lines.join('\n');
  const open = jobs.open.map((job) => job.view).filter((call) => call.serverId === server.id);
  const ended = jobs
    .list(server.id, null, 100)
    .filter((call) => call.endedAt !== null && call.status !== 'refused');
  const jobLines = (calls: typeof open) =>
    calls
      .filter((call) => JOB_TOOLS.has(call.tool) && !call.parent && !jobs.recordOf(call.job)?.byOwner)
      .map(
        (call) =>
          `${call.job} ${call.status}${call.exitCode === null ? '' : ` (exit ${call.exitCode})`} ${call.tool}: ${brief(call.summary)}`,
      );
  const shared = (kind: 'shell' | 'session') =>
    terminals
      .sharedOn(server)
      .filter(({ surface }) => surface.kind === kind)
      .map((terminal) => oneLine(describeTerminal(answering, terminal)));
  return [
    ...lines,
    ...listed(
      'named secrets, for env, stdin and terminals',
      server.secretNames.map((name) => `\${secret:${name}}`),
    ),
    ...listed('terminals', shared('shell')),
    ...listed('shared tmux and screen windows', shared('session')),
    ...listed('open jobs', jobLines(open)),
    ...listed('recent jobs', jobLines(ended).slice(0, RECENT)),
    ...listed(
      'recent changes',
      changes
        .list(server.id, null, RECENT)
        .map((change) => `${change.id} ${change.underWay ?? change.state}: ${brief(change.title)}`),
    ),
  ].join('\n');
}

function unfinishedTasks(answering: Answering): string[] {
  const { tasks, caller } = answering;
  const found = tasks.list({ statuses: ['active', 'paused'] }, TASKS + 1, (task) => knowsOf(task, answering));
  const current = tasks.currentOf(caller.id);
  const lines = found
    .slice(0, TASKS)
    .map(
      ({ id, status, goal }) =>
        `  ${id} ${status}${id === current ? ', your current one' : ''}: ${brief(goal)}`,
    );
  if (found.length > TASKS) lines.push('  and more: see history_search');
  return lines.length > 0 ? ['unfinished tasks (resume one with task_update, status active):', ...lines] : [];
}

export const remoteStatus = tool(tools.remote_status, () => ({
  summary: '',
  answer(answering) {
    const { all } = answering.servers;
    const letIn = all.filter((server) => answering.standing.accessTo(server)).length;
    const advice =
      all.length === 0
        ? ["There are no servers yet. The owner can add one in Gatehouse's window."]
        : ['Only the owner can turn on "Let the assistant in", in Gatehouse\'s window.'];
    const body = [
      ...all.map((server) => describe(server, answering)),
      ...(letIn > 0 ? unfinishedTasks(answering) : advice),
    ].join('\n');
    const rules = answering.standing.pendingRules();
    const closing = rules
      ? `\n\n${rules.text}\n\nRead these rules, and call session_rules_accept with rules_id "${rules.id}" before any other tool.`
      : '';
    return formatResult(
      { status: 'done', servers: all.length, let_in: letIn, rules_id: rules?.id },
      body + closing,
    );
  },
}));

export const sessionRulesAccept = tool(tools.session_rules_accept, (args) => ({
  summary: args.rules_id,
  answer({ standing }) {
    const names = standing.acceptRules(args.rules_id.trim());
    return formatResult(
      { status: 'done' },
      `The rules are accepted for: ${names.join(', ')}. Repeat a call that was refused for them. recipe_read lists ready-made checks, such as health-check and disk-usage.`,
    );
  },
}));
