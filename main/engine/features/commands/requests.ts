/** Shows the owner how much the kept files take on a server, and empties them. */
import { EMPTY_KEPT, type KeptShare } from '../../../contract/kept.ts';
import { limits } from '../../../contract/limits.ts';
import { messageOf, Refusal } from '../../../contract/refusal.ts';
import { OWNER, type Server } from '../../../contract/settings.ts';
import { sizeInWords } from '../../../contract/words.ts';
import type { Jobs } from '../../core/jobs/jobs.ts';
import { BROWSING_MS } from '../../core/pipeline/runner.ts';
import type { Handlers } from '../../core/window/handlers.ts';
import { noPosixShell, type Access } from '../../platform/hosts/host.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import { HeldShell, type ScriptRunner } from '../../platform/shell/script-runner.ts';
import { statusOf, type Changes } from '../../platform/store/changes.ts';
import { accountOf, type Servers } from '../../platform/store/servers.ts';
import { emptyKept, keptUsage } from './keeping/index.ts';
import { emptyMirror, mirrorUsage } from './system/index.ts';

export interface KeptDeps {
  servers: Servers;
  hosts: Hosts;
  changes: Changes;
  jobs: Jobs;
}

const NAMED_CHANGES = 5;

const keptChanges = ({ changes }: KeptDeps, server: Server) =>
  changes.withKeptFiles(server.id).filter(({ account }) => account === accountOf(server));

/** Runs `work` as the account that logs in, and through sudo as each other account that has kept files. */
async function forEachShare(
  deps: KeptDeps,
  server: Server,
  access: Access,
  work: (runner: ScriptRunner) => Promise<number>,
): Promise<KeptShare[]> {
  const borrowed = deps.hosts.borrow(server, BROWSING_MS);
  try {
    const facts = await borrowed.host.facts(access.signal);
    if (!facts.posix) throw noPosixShell(facts);
    const others = keptChanges(deps, server).flatMap(({ asRoot, sudo, user }) =>
      asRoot ? 'root' : sudo ? (user ?? 'root') : [],
    );
    const shares: KeptShare[] = [];
    for (const account of new Set([server.user, ...others])) {
      const sudo = account !== server.user;
      const user = sudo && account !== 'root' ? account : undefined;
      const shell = new HeldShell(borrowed.host, facts, { ...access, sudo, user });
      try {
        shares.push({ account, bytes: await work(shell) });
      } catch (error) {
        shares.push({ account, problem: messageOf(error) });
      } finally {
        shell.release();
      }
    }
    return shares;
  } finally {
    borrowed.release();
  }
}

async function empty(deps: KeptDeps, server: Server) {
  const job = deps.jobs.start({ client: OWNER, byOwner: true, tool: EMPTY_KEPT });
  job.update({ serverId: server.id, serverName: server.name });
  const left: string[] = [];
  try {
    const shares = await forEachShare(deps, server, job.access(false), async (runner) => {
      const { hostKey, machineId } = runner.facts;
      job.commit({ intent: { at: Date.now(), hostKey, machineId } });
      const [emptied, ofMirror] = await Promise.all([emptyKept(runner), emptyMirror(runner)]);
      const { removed, freedBytes, inUseBytes, stuckBytes } = emptied;
      if (inUseBytes > 0)
        left.push(
          `${sizeInWords(inUseBytes)} stays for now, because a command or an undo may still be running.`,
        );
      if (stuckBytes > 0) left.push(`${sizeInWords(stuckBytes)} could not be deleted.`);
      deps.changes.markEmptied(server.id, removed);
      return freedBytes + ofMirror;
    });
    const freed = shares.reduce((sum, share) => sum + ('bytes' in share ? share.bytes : 0), 0);
    const problems = shares.flatMap((share) =>
      'problem' in share ? `Those of ${share.account} may still be there. ${share.problem}` : [],
    );
    const ok = problems.length + left.length === 0;
    const message = [`Deleted ${sizeInWords(freed)} of kept files.`, ...left, ...problems].join(' ');
    job.finish({ status: 'done', headers: ok ? {} : { succeeded: 'no' }, forOwner: message });
    return { ok, message };
  } catch (error) {
    job.finish(error instanceof Refusal ? error : new Refusal('ssh_failed', messageOf(error)));
    throw error;
  }
}

export const keptRequests = (deps: KeptDeps) =>
  ({
    listKeptChanges({ serverId }) {
      const undoable = keptChanges(deps, deps.servers.get(serverId)).filter((one) => statusOf(one).canUndo);
      return { count: undoable.length, titles: undoable.slice(0, NAMED_CHANGES).map(({ title }) => title) };
    },
    measureKept({ serverId, mayAsk }) {
      const access = { passwordless: !mayAsk, signal: AbortSignal.timeout(limits.approvalSeconds * 1000) };
      const measure = async (runner: ScriptRunner) => {
        const [{ bytes }, ofMirror] = await Promise.all([keptUsage(runner), mirrorUsage(runner)]);
        return bytes + ofMirror;
      };
      return forEachShare(deps, deps.servers.get(serverId), access, measure);
    },
    emptyKept: ({ serverId }) => empty(deps, deps.servers.get(serverId)),
  }) satisfies Partial<Handlers>;
