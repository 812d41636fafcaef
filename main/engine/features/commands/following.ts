/** Takes a command's job to its end, also one that an earlier run of the app left on the server. */
import type { Grants } from '../../core/access/grants.ts';
import type { Job, Outcome } from '../../core/jobs/job.ts';
import type { Hosts } from '../../platform/hosts/hosts.ts';
import type { Changes } from '../../platform/store/changes.ts';
import type { Secrets } from '../../platform/store/secrets.ts';
import { accountOf, type Servers } from '../../platform/store/servers.ts';
import { followDetached } from './detached.ts';

export interface DetachedDeps {
  servers: Servers;
  secrets: Secrets;
  hosts: Hosts;
  grants: Grants;
  changes: Changes;
}

/** A roll-back leaves a failed command alone, since its undo command could remove what it never made. */
export function noteFailure(
  changes: Changes,
  { record: { change } }: Job,
  { status, exitCode, signal }: Outcome,
): void {
  if (!change || status !== 'done' || (!exitCode && !signal)) return;
  try {
    changes.markFailed(change);
  } catch {
    // The window reports a history that cannot be written. The exit code must still reach the assistant.
  }
}

/** `recovered` is for a job from an earlier run, whose secrets this run may not know. */
export async function followJob(deps: DetachedDeps, job: Job, recovered = false): Promise<Outcome> {
  const { servers, secrets, hosts, grants, changes } = deps;
  const { detached, serverId } = job.record;
  if (!detached || !serverId) throw new Error(`${job.id} is not a detached job`);
  const present = () => {
    const server = servers.find(serverId);
    return server && accountOf(server) === detached.account ? server : undefined;
  };
  const outcome = await followDetached(job, detached, {
    canMask() {
      const server = present();
      const held = (name: string) => server && secrets.get(server, `named/${name}`) !== undefined;
      return !recovered || (!detached.secretsChanged && detached.secrets.every(held));
    },
    opened: (signal) => (present() ? grants.whenOpen(serverId, signal) : Promise.resolve(signal)),
    borrow() {
      const server = present();
      return server && hosts.borrow(server);
    },
  });
  if (recovered) noteFailure(changes, job, outcome);
  return outcome;
}
