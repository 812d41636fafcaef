/** Fills a data folder with a made-up history, through the real schema and index. The app must be closed. */
import { mkdirSync } from 'node:fs';
import { CallIndex } from '../../main/engine/platform/store/call-index.ts';
import type { CallRecord, CallTexts, StoredCall } from '../../main/engine/platform/store/calls.ts';
import { inTransaction } from '../../main/engine/platform/store/database.ts';
import { openStore } from '../../main/engine/platform/store/index.ts';

const BATCH = 20_000;
const CALLS_IN_TASK = 20;
const CALLS_BETWEEN_TASKS = 200;
const DAY_MS = 86_400_000;
const SERVICES = ['nginx', 'nginx', 'postgresql', 'redis', 'docker', 'cron', 'php-fpm', 'postfix'];
const RARE = 'quarantined';

/** Arguments for history_search, with text that the answer must hold. They need 1,000 calls or more. */
export const SEED_SEARCHES = [
  { name: 'no words', args: {}, finds: 'verdict' },
  { name: 'a common word', args: { query: 'nginx' }, finds: 'nginx' },
  { name: 'a common word, oldest first', args: { query: 'nginx', reverse: true }, finds: 'nginx' },
  { name: 'a rare word', args: { query: RARE }, finds: RARE },
  { name: 'a rare and a common word', args: { query: `${RARE} service` }, finds: RARE },
  { name: 'a path', args: { query: '/etc/nginx' }, finds: '/etc/nginx' },
  { name: 'a common word in failed calls', args: { query: 'nginx', status: 'failed' }, finds: 'exit 1' },
  { name: 'a common word in one task', args: { query: 'service', task: 'k1' }, finds: 'task k1' },
  { name: 'a later page', args: { query: 'service', offset: 200 }, finds: 'service' },
  { name: 'a word that never occurs', args: { query: 'zeppelin' }, finds: 'Nothing matches' },
];

type Draw = (below: number) => number;
interface Work {
  command: string;
  reason?: string;
  output: string;
  exitCode?: number;
}

const hex = (draw: Draw) => draw(2 ** 30).toString(16);
const address = (draw: Draw) => `192.0.2.${draw(255)}`;

const WORK: ((service: string, draw: Draw) => Work)[] = [
  (service, draw) => ({
    command: `systemctl status ${service}`,
    output: `${service}.service\n   Loaded: loaded (/lib/systemd/system/${service}.service; enabled)\n   Active: active (running)\n Main PID: ${draw(65_000)}\n   Memory: ${draw(900)}M\n`,
  }),
  (service, draw) => ({
    command: `journalctl -u ${service} -n 3`,
    output: ['accepted connection', 'worker started', 'request finished']
      .map((event) => `${service}[${draw(65_000)}]: ${event} from ${address(draw)} in ${draw(900)} ms\n`)
      .join(''),
  }),
  (service, draw) => ({
    command: `ls -l /etc/${service}`,
    output: `-rw-r--r-- 1 root root ${draw(9000)} ${service}.conf\ndrwxr-xr-x 2 root root 4096 conf.d\n`,
  }),
  (_, draw) => ({
    command: 'df -h /',
    output: `Filesystem Size Used Avail Use% Mounted on\n/dev/vda1 80G ${draw(80)}G ${draw(80)}G ${draw(100)}% /\n`,
  }),
  (service, draw) => ({
    command: 'docker ps',
    output: `CONTAINER ID IMAGE STATUS\n${hex(draw)} ${service}:${draw(20)} Up ${draw(60)} days\n`,
  }),
  (service) => ({
    command: `systemctl restart ${service}`,
    reason: `Restart ${service} so that it reads the new configuration`,
    output: '',
  }),
  (_, draw) => ({
    command: 'git -C /srv/shop pull --ff-only',
    reason: 'Deploy the fix for the checkout page',
    output: `Updating ${hex(draw)}..${hex(draw)}\nFast-forward\n ${draw(30)} files changed, ${draw(400)} insertions(+)\n`,
  }),
  (service, draw) => ({
    command: `systemctl reload ${service}`,
    reason: 'Apply the changed limits',
    output: `Job for ${service}.service failed: unknown directive in /etc/${service}/${service}.conf:${draw(200)}\n`,
    exitCode: 1,
  }),
];

function callOf(
  work: Work,
  serverId: string,
  startedAt: number,
  task: number | null,
): [CallRecord, CallTexts] {
  const changes = work.reason !== undefined;
  const record: CallRecord = {
    serverId,
    serverName: 'shop',
    client: 'Claude Code',
    byOwner: false,
    tool: changes ? 'remote_exec' : 'remote_inspect',
    summary: work.command,
    reason: work.reason ?? null,
    status: 'done',
    refusal: null,
    exitCode: work.exitCode ?? 0,
    signal: null,
    approvedBy: changes ? 'owner' : null,
    change: null,
    startedAt,
    endedAt: startedAt + 40,
    intent: { at: startedAt, hostKey: `SHA256:${'k'.repeat(43)}`, machineId: 'a'.repeat(32) },
    task: task === null ? null : `k${task}`,
    parent: null,
    verdict: changes ? 'ask' : 'inspect',
    effects: changes ? [] : null,
    detached: null,
    members: [],
    headers: {},
  };
  const sections = [{ label: 'Command', kind: 'command' as const, text: work.command }];
  return [record, { sections, text: '', output: work.output, step: null }];
}

/** The calls are spread evenly over the last `days`, and are the same each time. A million take about 1.1 GB. */
export function seedHistory(dataFolder: string, count: number, serverIds: string[], days = 90): void {
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  const store = openStore(dataFolder);
  const database = store.history;
  database.exec('PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA cache_size = -100000');
  const index = new CallIndex(database);
  const addCall = database.prepare('INSERT INTO calls VALUES (NULL, ?, ?, 0, ?, ?)');
  const addTexts = database.prepare("INSERT INTO call_texts VALUES (?, ?, '', ?, NULL)");
  const addTask = database.prepare("INSERT INTO tasks VALUES (NULL, ?, 'success', 'Claude Code', ?, ?)");
  const addReach = database.prepare('INSERT OR IGNORE INTO task_servers VALUES (?, ?)');
  const start = Date.now() - days * DAY_MS;
  let state = 1;
  const draw: Draw = (below) =>
    Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * below);
  let task = 0;

  function add(number: number): [StoredCall, CallTexts] {
    const service = SERVICES[draw(SERVICES.length)]!;
    const work = WORK[draw(WORK.length)]!(service, draw);
    if (number === Math.floor(count / 3)) work.output += `${service}.service was ${RARE} by the watchdog\n`;
    const serverId = serverIds[draw(serverIds.length)]!;
    const at = Math.floor(start + (number / count) * days * DAY_MS);
    const place = number % CALLS_BETWEEN_TASKS;
    if (place === 0) task = Number(addTask.run(`Find out why ${service} is slow`, at, at).lastInsertRowid);
    const joined = place < CALLS_IN_TASK ? task : null;
    if (joined !== null) addReach.run(joined, serverId);
    const [record, texts] = callOf(work, serverId, at, joined);
    const row = addCall.run(serverId, at, JSON.stringify(record), joined).lastInsertRowid;
    addTexts.run(row, JSON.stringify(texts.sections), texts.output);
    return [{ id: `j${row}`, record }, texts];
  }

  try {
    for (let done = 0; done < count; done += BATCH) {
      const batch: [StoredCall, CallTexts][] = [];
      inTransaction(database, () => {
        for (let number = done; number < Math.min(count, done + BATCH); number++) batch.push(add(number));
      });
      index.put(batch);
    }
    database.exec('PRAGMA journal_mode = WAL');
  } finally {
    store.close();
  }
}
