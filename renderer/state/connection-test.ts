/** The last test of each server's connection. The form, the tab and the host-key card all start one. */
import type { TestReport } from '../../main/contract/fleet.ts';
import { messageOf } from '../../main/contract/refusal.ts';
import { cells } from './cell.ts';
import { appState, change } from './engine.ts';
import { place, showServer } from './place.ts';
import { hopsOf } from './route.ts';

export const connectionTest = cells<TestReport | 'testing' | null>(null);

let testedLast: string | null = null;

async function follow(serverId: string, test: Promise<TestReport>): Promise<TestReport> {
  const result = connectionTest(serverId);
  result.set('testing');
  const report = await test.catch((error: unknown) => ({
    ok: false,
    message: messageOf(error),
    failed: null,
    failedAt: null,
    found: null,
  }));
  result.set(report);
  return report;
}

export function testConnection(serverId: string): Promise<TestReport> {
  testedLast = serverId;
  return follow(serverId, change('testConnection', { serverId }));
}

/** The server that the owner is trying to reach through this jump host: the one in view, or the one tested last. */
function serverBehind(hopId: string): string | undefined {
  const servers = appState.get()?.servers ?? [];
  const here = place.get();
  const inView = servers.find(({ id }) => here?.page === 'server' && id === here.serverId);
  if (inView && hopsOf(inView, servers).some(({ id }) => id === hopId)) return inView.id;
  const last = servers.find(({ id }) => id === testedLast);
  const report = last && connectionTest(last.id).get();
  return report !== 'testing' && report?.failedAt === hopId ? last?.id : undefined;
}

/** Shows the tab that tells how the login then went. Trusting a jump host leads on to the server behind it. */
export async function trustHostKey(serverId: string, fingerprint: string): Promise<void> {
  const behind = serverBehind(serverId);
  showServer(behind ?? serverId);
  if (behind !== undefined) connectionTest(behind).set('testing');
  const report = await follow(serverId, change('trustHostKey', { serverId, fingerprint }));
  if (behind === undefined) return;
  // A jump host needs no shell. After a refused login, though, another try would count against the account.
  if (report.ok || report.failed === 'shell' || report.failed === 'files') await testConnection(behind);
  else connectionTest(behind).set({ ...report, failedAt: report.failedAt ?? serverId });
}
