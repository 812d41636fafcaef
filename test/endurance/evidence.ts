/** What a run has left behind, read from the server, the process table and the history's own file. */
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import type { CallRecord } from '../../main/engine/platform/store/calls.ts';
import type { Sent } from './client.ts';
import type { Ground } from './ground.ts';
import type { Owner } from './owner.ts';
import type { Deed, State } from './witness.ts';

export type Row = CallRecord & { job: string };

/** Taken between rounds, when nothing runs. */
export interface Gauge {
  calls: number;
  /** Which engine it was. */
  launch: number;
  engineHeap: number;
  engineResident: number;
  engineDescriptors: number;
  bridgeResident: number;
  bridgeDescriptors: number;
  connections: number;
  channels: number;
}

export interface Evidence {
  deeds: (Deed & { last: State })[];
  log: Sent[];
  history: Row[];
  processes: string[];
  temporaryFiles: string[];
  gauges: Gauge[];
  /** Work that did not end. */
  hangs: string[];
}

const descriptorsOf = (pid: number) => readdirSync(`/proc/${pid}/fd`).length;
const statusOf = (path: string, field: string) =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(path, 'utf8'))?.[1]);

export async function gauge(
  { server, relay }: Ground,
  owner: Owner,
  bridge: number,
  calls: number,
): Promise<Gauge> {
  const { heapUsed, external, rss } = await owner.engine.memory();
  // Each open channel is a child of its connection's sshd.
  const { stdout } = await server.run(`ps -o pid= --ppid "$(pgrep -d, -u ${server.uid} sshd)"`);
  return {
    calls,
    launch: owner.launches,
    engineHeap: heapUsed + external,
    engineResident: rss,
    engineDescriptors: descriptorsOf(owner.engine.pid),
    bridgeResident: statusOf(`/proc/${bridge}/status`, 'VmRSS') * 1024,
    bridgeDescriptors: descriptorsOf(bridge),
    connections: relay.open,
    channels: stdout.split('\n').length - 1,
  };
}

export const historyFile = ({ dataFolder }: Ground) => join(dataFolder, 'history.sqlite');

export function historyOf(ground: Ground): Row[] {
  const database = new DatabaseSync(historyFile(ground), { readOnly: true });
  try {
    const rows = database.prepare('SELECT id, record FROM calls ORDER BY id').all();
    return rows.map(({ id, record }) => ({ ...JSON.parse(String(record)), job: `j${id}` }));
  } finally {
    database.close();
  }
}

/** Everything but the server's first process and the listening sshd. */
export const strayProcesses = ({ server }: Ground) =>
  server.processes().filter((line) => !/sshd-init\.sh$|^sshd: .*\[listener\]/.test(line));

const isCopyOfEtc = (path: string) => /^(copies|index|packages|watches)$/.test(basename(path));

export function temporaryFiles({ server, roomy, cramped, privateFolders }: Ground): string[] {
  const inside = (folder: string) =>
    existsSync(server.inside(folder))
      ? readdirSync(server.inside(folder)).map((name) => join(folder, name))
      : [];
  const isUsers = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.uid === server.uid;
  // A backup is meant to stay, if it is a whole one.
  const isBackup = (path: string) =>
    inside(path).some((file) => basename(file) === 'restore.sh') &&
    inside(path).every((file) => !basename(file).startsWith('.'));
  const isKeptSet = (path: string) => existsSync(server.inside(join(path, 'complete')));
  const stays = { backups: isBackup, kept: isKeptSet, system: isCopyOfEtc };
  return [
    ...[roomy, cramped].flatMap(inside).filter((path) => !/^(deed\d+x|shared)$/.test(basename(path))),
    ...inside('/var/tmp'),
    ...inside('/tmp').filter(isUsers),
    ...privateFolders
      .flatMap(inside)
      .flatMap((area) => inside(area).filter((path) => !stays[basename(area)]?.(path))),
  ];
}
