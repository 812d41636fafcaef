import { formatResult, oneLine } from '../../../contract/result.ts';
import { databaseKindNames, levelNames, type Server } from '../../../contract/settings.ts';
import { isUnfinished, taskStatus } from '../../../contract/tasks.ts';
import { declarationOf, type Arguments } from '../../../contract/tools.ts';
import type { Allowances } from '../../core/access/allowances.ts';
import { knowsOf, seesWhole } from '../../core/access/task-access.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import type { Query, QueryContext } from '../../core/pipeline/tool.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import type { Changes } from '../../platform/store/changes.ts';
import type { Servers } from '../../platform/store/servers.ts';
import type { Tasks } from '../../platform/store/tasks.ts';

const RECENT = 5;
const TASKS = 10;
const FINISHED_TASKS = 3;
/** With more servers let in, their notes would crowd out the rest. */
const SERVERS_WITH_NOTES = 3;

const SFTP_ONLY =
  '  SFTP only: the file tools and undo work; commands, inspections, terminals, sudo, check and guard_s do not';

export interface StatusDeps {
  servers: Servers;
  hosts: Pick<Hosts, 'isSftpOnly'>;
  jobs: Jobs;
  changes: Changes;
  tasks: Tasks;
  allowances: Pick<Allowances, 'listFor'>;
  terminals: { sharedOn(server: Server, kind: 'shell' | 'session'): string[] };
  tunnels: { statusLines(serverId: string): string[] };
  notes: { statusLines(serverId: string, inFull: boolean): Promise<string[]> };
}

type Context = QueryContext & StatusDeps;

const brief = (text: string) => oneLine(text.length > 100 ? `${text.slice(0, 100)}…` : text);
const listed = (title: string, lines: string[]) =>
  lines.length > 0 ? [`  ${title}:`, ...lines.map((line) => `    ${line}`)] : [];

/** Of a server that the assistant is not let into, it learns only the name. */
async function describe(server: Server, context: Context, withNotes: boolean): Promise<string> {
  const { servers, jobs, changes, terminals } = context;
  const access = context.access.to(server.id);
  if (!access) return `${server.name}: not let in`;
  const until =
    access.until === null ? '' : `, for ${Math.ceil((access.until - Date.now()) / 60_000)} more minutes`;
  const lines = [
    `${server.name}: let in, level "${levelNames[access.level]}"${until}`,
    `  account: ${oneLine(server.user)}@${server.address}:${server.port}`,
    ...(context.hosts.isSftpOnly(server) ? [SFTP_ONLY] : []),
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
      .filter(
        (call) =>
          declarationOf(call.tool)?.role === 'job' && !call.parent && !jobs.recordOf(call.job)?.byOwner,
      )
      .map(
        (call) =>
          `${call.job} ${call.status}${call.exitCode === null ? '' : ` (exit ${call.exitCode})`} ${call.tool}: ${brief(call.summary)}`,
      );
  return [
    ...lines,
    ...(await context.notes.statusLines(server.id, withNotes)).map((line) => `  ${line}`),
    ...listed(
      'named secrets, for env, stdin and terminals',
      server.secretNames.map((name) => `\${secret:${name}}`),
    ),
    ...listed(
      "variables of your environment, for a terminal's text",
      server.variableNames.map((name) => `\${env:${name}}`),
    ),
    ...listed(
      'databases, for db_read and db_write',
      server.databases.map(
        ({ name, kind, database, readable }) =>
          `${name}: ${databaseKindNames[kind]}, database ${database}${readable ? '' : '; each read asks the owner'}`,
      ),
    ),
    ...listed('allowed without a card', context.allowances.listFor(context.caller, server.id)),
    ...listed('terminals', terminals.sharedOn(server, 'shell')),
    ...listed('shared tmux and screen windows', terminals.sharedOn(server, 'session')),
    ...listed('tunnels', context.tunnels.statusLines(server.id)),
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

function unfinishedTasks(context: Context): string[] {
  const { tasks, caller } = context;
  const found = tasks.list({ statuses: ['active', 'paused'] }, TASKS + 1, (task) =>
    knowsOf(task, tasks, context),
  );
  const current = tasks.currentOf(caller.id);
  const lines = found.slice(0, TASKS).flatMap((task) => {
    const { id, status, goal } = task;
    const note = seesWhole(task, context.access) ? tasks.lastNote(id) : undefined;
    return [
      `  ${id} ${status}${id === current ? ', your current one' : ''}: ${brief(goal)}`,
      ...(note ? [`    last note: ${brief(note)}`] : []),
    ];
  });
  if (found.length > TASKS) lines.push('  and more: see history_search');
  return lines.length > 0 ? ['unfinished tasks (resume one with task_update, status active):', ...lines] : [];
}

function finishedTasks({ tasks, access }: Context): string[] {
  const statuses = taskStatus.options.filter((status) => !isUnfinished(status));
  const lines = tasks
    .list({ statuses }, FINISHED_TASKS, (task) => task.serverIds.length > 0 && seesWhole(task, access))
    .flatMap(({ id, status, goal, updatedAt }) => {
      const note = tasks.lastNote(id);
      return [
        `  ${id} ${status}, ${new Date(updatedAt).toISOString().slice(0, 10)}: ${brief(goal)}`,
        ...(note ? [`    last note: ${brief(note)}`] : []),
      ];
    });
  return lines.length > 0 ? ['last finished tasks:', ...lines] : [];
}

export const remoteStatus = (deps: StatusDeps): Query => ({
  kind: 'query',
  summary: '',
  async answer(given) {
    const context = { ...deps, ...given };
    const { all } = context.servers;
    const letIn = all.filter((server) => context.access.to(server.id)).length;
    const advice =
      all.length === 0
        ? ["There are no servers yet. The owner can add one in Gatehouse's window."]
        : ['Only the owner can turn on "Let the assistant in", in Gatehouse\'s window.'];
    const body = [
      ...(await Promise.all(all.map((server) => describe(server, context, letIn <= SERVERS_WITH_NOTES)))),
      ...(letIn > 0 ? [...unfinishedTasks(context), ...finishedTasks(context)] : advice),
    ].join('\n');
    const rules = context.access.pendingRules();
    const closing = rules
      ? `\n\n${rules.text}\n\nRead these rules, and call session_rules_accept with rules_id "${rules.id}" before any other tool.`
      : '';
    return formatResult(
      { status: 'done', servers: all.length, let_in: letIn, rules_id: rules?.id },
      body + closing,
    );
  },
});

export const acceptRules = (args: Arguments<'session_rules_accept'>): Query => ({
  kind: 'query',
  summary: args.rules_id,
  answer({ access }) {
    const names = access.acceptRules(args.rules_id.trim());
    return formatResult(
      { status: 'done' },
      `The rules are accepted for: ${names.join(', ')}. Repeat a call that was refused for them. recipe_read lists ready-made checks, such as health-check and disk-usage.`,
    );
  },
});
