import { Refusal, withAdvice } from '../../../../contract/refusal.ts';
import type { Remote } from '../../../platform/hosts/host.ts';
import type { Captured } from '../../../platform/shell/capture.ts';

/** Turns a server's error output about a file into a refusal that says what can be done. */
export function fileError({ access, facts }: Remote, what: string, stderr: string): Refusal {
  const cause = stderr
    .split('\n')
    // BusyBox remarks on a backup's owner, which does not matter.
    .filter((line) => !line.includes("can't preserve"))
    .slice(0, 5)
    .join('; ')
    .replace(/\/\.gatehouse-[0-9a-f]+(\/new|-next)?/g, '/…');
  // The error of a full disk names only Gatehouse's own temporary files.
  if (/No space left|quota exceeded/i.test(stderr))
    return new Refusal(
      'file_failed',
      `${what}: the disk is full, or the quota is used up. Free some space first.`,
    );
  // The mv of uutils says just this, whatever kept it from copying to another disk.
  if (/^mv: (cannot move '\.\/.*\/\.gatehouse-[0-9a-f]+-next\/.*': )?Permission denied$/m.test(stderr))
    return new Refusal(
      'file_failed',
      `${what}: either the disk is full, or this account may not write there. The server does not say which.`,
    );
  const needsRoot = /Permission denied|not permitted/i.test(stderr) && !access.sudo && !facts.sftpOnly;
  const fact = `${what}${cause ? `: ${cause}` : ''}.`;
  return new Refusal('file_failed', needsRoot ? withAdvice(fact, 'Set sudo: true to do it as root.') : fact);
}

export const changedMeanwhile = (path: string) =>
  new Refusal('conflict', {
    owner: `${path} changed on the server in the meantime. Nothing was written. Look at it before you try again.`,
    assistant: `${path} changed on the server while this call waited. Nothing was written. Read it again, and make your change to that version.`,
  });

export const uploadFailed = (remote: Remote, stderr: string) =>
  fileError(remote, 'Nothing was changed. The upload failed', stderr);

/** The output of a script that is part of an upload. Throws unless the script succeeded. */
export function requireUploaded(remote: Remote, { code, stdout, stderr }: Captured): Buffer {
  if (code !== 0) throw uploadFailed(remote, stderr);
  return stdout;
}
