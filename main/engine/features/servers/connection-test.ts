import { ownerMessageOf, Refusal } from '../../../contract/refusal.ts';
import { describeSystemSsh, loginStep, type LoginStep, type TestReport } from '../../../contract/servers.ts';
import type { Server } from '../../../contract/settings.ts';
import type { Facts } from '../../platform/hosts/host.ts';
import { rootProgramOf } from '../../platform/hosts/sudo-lines.ts';
import type { ServerDeps } from './deps.ts';

const WITHOUT_POSIX =
  'It has no POSIX shell, so the assistant can run plain commands only, each counted as a change. Inspections, files, sudo, detached jobs and its terminals are not available.';

const SFTP_ONLY =
  'The server allows this account only to transfer files (SFTP). You and the assistant can read, edit and undo files, but cannot run commands.';

/** No password is tried for this, since each test would count towards locking the account. */
function aboutRoot({ rootBy }: Server, facts: Facts): string {
  if (facts.uid === 0) return '';
  const program = rootProgramOf(rootBy, facts);
  if (facts.programs.has(program))
    return program === 'sudo' ? '' : ` Work as root goes through ${program}, which this test did not try.`;
  return rootBy === 'auto' && facts.programs.has('su')
    ? " It has neither sudo nor doas. If you have root's password, choose su under More options for work as root."
    : ` It has no ${program}, so nothing can run as root.`;
}

function stepOf(error: unknown, reached: LoginStep): LoginStep {
  if (!(error instanceof Refusal)) return reached;
  return (
    loginStep.safeParse(error.headers.step).data ?? (error.code.startsWith('host_key') ? 'host key' : reached)
  );
}

export async function testConnection(deps: ServerDeps, serverId: string): Promise<TestReport> {
  const { servers, secrets, grants, hosts } = deps;
  if (secrets.problem) await secrets.load(servers.all);
  const server = servers.get(serverId);
  grants.reconnect(server);
  // It lingers only if it cost a code, which switching on should not cost again.
  const borrowed = hosts.borrow(server, 1);
  const { host } = borrowed;
  const { signal } = new AbortController();
  let found: TestReport['found'] = null;
  try {
    const facts = await host.facts(signal);
    const { system, hostName, machineId, posix, sftpOnly } = facts;
    found = { system, hostName, machineId, posix, ...(sftpOnly && { sftpOnly }) };
    if (posix || sftpOnly) await deps.probeFiles({ host, facts, access: { sudo: false, signal } });
    const use = hosts.systemSsh(server);
    const client = use ? ` with this computer's ${describeSystemSsh(use)}` : '';
    const message = `Connected as ${server.user}${client}. ${posix ? `The server runs ${system}.${aboutRoot(server, facts)}` : sftpOnly ? SFTP_ONLY : WITHOUT_POSIX}`;
    return { ok: true, message, failed: null, failedAt: null, found };
  } catch (error) {
    const jump = error instanceof Refusal ? servers.named(String(error.headers.jump_host ?? '')) : undefined;
    const failed = stepOf(error, found ? 'files' : 'shell');
    return { ok: false, message: ownerMessageOf(error), failed, failedAt: jump?.id ?? null, found };
  } finally {
    borrowed.release();
  }
}
