/** What all rows share: an SSH server, the slow way to it, a desktop and a scratch folder. */
import { execFile, spawn } from 'node:child_process';
import { chmodSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { firstLine } from '../test/support/child.ts';
import { startDesktop } from '../test/support/desktop.ts';
import { startServer } from '../test/support/sshd.ts';
import type { Lifetime } from './lifetime.ts';
import { processesIn, processorMs } from './usage.ts';

export const ROUND_TRIP_MS = 40;

/** The Node that ran npm. It runs the bridge and the peers alike. */
export const NODE = process.env.npm_node_execpath ?? 'node';

export const run = promisify(execFile);

export interface Link {
  name: string;
  port: number;
}

export type Site = Awaited<ReturnType<typeof openSite>>;

export async function openSite(lifetime: Lifetime) {
  const scratch = mkdtempSync(join(tmpdir(), 'bench-'));
  lifetime.atEnd(() => rm(scratch, { recursive: true, force: true, maxRetries: 5 }));
  chmodSync(scratch, 0o755);
  const server = await startServer({ config: ['MaxStartups 200', 'LogLevel ERROR'] });
  lifetime.atEnd(() => server.stop());
  const desktop = await startDesktop();
  lifetime.atEnd(() => desktop.stop());
  const script = join(import.meta.dirname, 'relay-process.ts');
  const relay = spawn(process.execPath, [script, String(server.port), String(ROUND_TRIP_MS)]);
  lifetime.atEnd(() => relay.kill());
  const loopback: Link = { name: 'loopback', port: server.port };
  const distant: Link = { name: `${ROUND_TRIP_MS} ms`, port: Number(await firstLine(relay, 'The relay')) };

  return {
    server,
    desktop,
    loopback,
    distant,
    /** A fresh folder. With a lifetime, it goes when that ends. */
    folder(within?: Lifetime, parent = scratch) {
      const folder = mkdtempSync(join(parent, 'f-'));
      within?.atEnd(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
      return folder;
    },
    serverMs: () => processorMs(processesIn(server.inside('/proc')), server.inside('/proc')),
    relayMs: () => processorMs(relay.pid === undefined ? [] : [relay.pid]),
  };
}
