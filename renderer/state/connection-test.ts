/** The last test of each server's connection. The form, the tab and the host-key card all start one. */
import { create } from 'zustand';
import type { TestReport } from '../../main/contract/servers.ts';
import { messageOf } from '../../main/contract/refusal.ts';
import { change, useEngine } from './engine.ts';
import { jumpHostsOf } from './jump-hosts.ts';
import { currentRoute, showServer } from './navigation.ts';

type ConnectionTest = TestReport | 'testing' | null;

const useTests = create<Record<string, ConnectionTest>>(() => ({}));

export const useConnectionTest = (serverId: string) => useTests((tests) => tests[serverId] ?? null);

export function setConnectionTest(serverId: string, test: ConnectionTest): void {
  useTests.setState({ [serverId]: test });
}

let testedLast: string | null = null;

async function recordTest(serverId: string, test: Promise<TestReport>): Promise<TestReport> {
  setConnectionTest(serverId, 'testing');
  const report = await test.catch((error: unknown) => ({
    ok: false,
    message: messageOf(error),
    failed: null,
    failedAt: null,
    found: null,
  }));
  setConnectionTest(serverId, report);
  return report;
}

export function testConnection(serverId: string): Promise<TestReport> {
  testedLast = serverId;
  return recordTest(serverId, change('testConnection', { serverId }));
}

/** The server that the owner is trying to reach through this jump host: the one in view, or the one tested last. */
function serverBehindJumpHost(hopId: string): string | undefined {
  const servers = useEngine.getState().state?.servers ?? [];
  const route = currentRoute();
  const inView = servers.find(({ id }) => route?.page === 'server' && id === route.serverId);
  if (inView && jumpHostsOf(inView, servers).some(({ id }) => id === hopId)) return inView.id;
  const last = servers.find(({ id }) => id === testedLast);
  const report = last && useTests.getState()[last.id];
  return report !== 'testing' && report?.failedAt === hopId ? last?.id : undefined;
}

/** Shows the tab that tells how the login then went. Trusting a jump host leads on to the server behind it. */
export async function trustHostKey(serverId: string, fingerprint: string): Promise<void> {
  const behind = serverBehindJumpHost(serverId);
  showServer(behind ?? serverId);
  if (behind !== undefined) setConnectionTest(behind, 'testing');
  const report = await recordTest(serverId, change('trustHostKey', { serverId, fingerprint }));
  if (behind === undefined) return;
  // A jump host needs no shell. After a refused login, though, another try would count against the account.
  if (report.ok || report.failed === 'shell' || report.failed === 'files') await testConnection(behind);
  else setConnectionTest(behind, { ...report, failedAt: report.failedAt ?? serverId });
}
