/** Why ssh ended before its login was over, told from its log. */
import { Refusal } from '../../../../contract/refusal.ts';
import type { LoginStep } from '../../../../contract/servers.ts';
import type { Server } from '../../../../contract/settings.ts';
import type { Answers } from '../answers.ts';
import { closedDuring } from '../attempt.ts';
import { credentialMissing } from '../credential.ts';
import type { Handshake } from '../handshake.ts';
import { negotiationFailure } from '../negotiation.ts';
import { unreachable } from '../routes.ts';

interface Progress {
  step: LoginStep;
  answers: Answers;
  handshake: Handshake;
  closeReason: string | undefined;
  canAsk: boolean;
}

export function loginFailure(server: Server, log: string, progress: Progress): Refusal {
  const { step, answers } = progress;
  const lines = log.split(/\r?\n/).filter((line) => line !== '' && !line.startsWith('debug'));
  const find = (pattern: RegExp) => lines.map((line) => pattern.exec(line)).findLast(Boolean)?.[1];

  const mismatch = negotiationFailure(server, find(/^Unable to negotiate (.*)/) ?? '', progress.handshake);
  if (mismatch) return mismatch;
  if (find(/(^Host key verification failed|^ssh_dispatch_run_fatal.*signature)/)) {
    const fact = `"${server.name}" did not prove that it holds a trusted host key. No credential was sent.`;
    return new Refusal('host_key_changed', fact);
  }
  const allowed = find(/Permission denied \((.*)\)\.$/)?.split(',');
  if (allowed && !progress.canAsk && answers.mayType) {
    const cause = "On Windows, only the installed Gatehouse can give a password or code to the system's ssh.";
    return credentialMissing(server, cause);
  }
  if (allowed) {
    const triedNothing = answers.offered === 'key' && !allowed.includes('publickey');
    return (triedNothing ? undefined : answers.refusal) ?? answers.noMethodAmong(allowed);
  }
  const refusal = find(/(Too many authentication failures)/) ? answers.refusal : answers.refusalOnClose;
  if (refusal) return refusal;
  const last = lines.at(-1)?.slice(0, 300).replace(/\.$/, '') ?? '';
  const isClosed = /^$|Connection (closed|reset)|Broken pipe|banner exchange/.test(last);
  const cause = isClosed ? closedDuring(step) : `the system's ssh ended, saying: ${last}`;
  return unreachable(server, step, progress.closeReason ?? cause);
}
