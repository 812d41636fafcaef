import { messageOf } from '../../contract/refusal.ts';
import { query } from '../hosts/capture.ts';
import type { Host } from '../hosts/host.ts';
import type { Outcome } from './job.ts';

/**
 * `end_tree TOKEN PID` ends a job's processes and prints those that survive.
 *
 * SSH's own signal request misses children, so the job's processes are found instead: by the token in
 * their environment, by the pipe that they print to, by descent, and by session. All are frozen first, so that none forks away. Shells
 * are killed outright, since one that traps TERM would go on to its next command; the others get a
 * second to tidy up. An SSH daemon that the job started is spared: ending it could lock the owner out.
 * A session that the daemon itself leads, as with Dropbear, holds other jobs too, and so does not count.
 */
export const END_TREE = String.raw`
members() {
  {
    if [ -r /proc/self/stat ]; then
      grep -lF "GATEHOUSE_JOB=$token" /proc/[0-9]*/environ | sed 's|/proc/\([0-9]*\)/.*|seed \1|'
      [ ! -p "/proc/$root/fd/1" ] || for one in /proc/[0-9]*; do
        [ ! "$one/fd/1" -ef "/proc/$root/fd/1" ] || echo "seed ${'$'}{one#/proc/}"
      done
      cat /proc/[0-9]*/stat | sed 's/^\([0-9]*\) (\(.*\)) \(.\) \([0-9]*\) [0-9]* \([0-9]*\) .*/proc \1 \4 \5 \3 \2/'
    else
      ps -A -o pid= -o ppid= -o pgid= -o state= -o comm= | sed 's/^/proc /'
    fi
  } 2>/dev/null | awk -v known="$known" -v root="$root" -v self="$self" '
    $1 == "seed" { member[$2] = 1 }
    $1 == "proc" { parent[$2] = $3; session[$2] = $4; state[$2] = $5; name[$2] = $6; sub(/.*\//, "", name[$2]) }
    END {
      if (NR == 0) { print "0:no-process-list"; exit }
      daemon = "^(sshd|sshd-session|sshd-auth|dropbear)$"
      for (i = split(known, list, " "); i > 0; i--) member[list[i] + 0] = 1
      home = (root in parent) && session[root] > 1 && session[root] != session[self] ? session[root] : -1
      if (home in name && name[home] ~ daemon) home = -1
      do {
        more = 0
        for (p in parent) {
          if (name[p] ~ daemon) delete member[p]
          else if (!(p in member) && (parent[p] in member || session[p] in member || session[p] == home))
            more = member[p] = 1
        }
      } while (more)
      for (p in member) if (p in parent && state[p] !~ /^[ZX]/) {
        gsub(/[^A-Za-z0-9_.-]/, "_", name[p]); print p ":" name[p]
      }
    }' | sort
}
signal_all() { for one in $found; do [ "${'$'}{one%%:*}" = 0 ] || kill -s "$1" "${'$'}{one%%:*}"; done 2>/dev/null; }
look_again() { known="$root $(echo $found)"; found=$(members); }
wait_for_end() {
  for try in 1 2 3 4 5 6 7 8; do
    look_again; [ -n "$found" ] || return
    [ -z "$1" ] || signal_all "$1"
    sleep 0.1 2>/dev/null || sleep 1
  done
}
end_tree() {
  token=$1 root=$2 found=
  self=$(exec sh -c 'echo $PPID')
  command -v awk >/dev/null || { echo 0:no-awk; return; }
  for try in 1 2 3 4 5; do
    before=$found; look_again; signal_all STOP
    [ "$found" != "$before" ] || break
  done
  for one in $found; do case $one in *:sh|*:bash|*:dash|*:ash) kill -s KILL "${'$'}{one%%:*}" ;; esac; done 2>/dev/null
  signal_all TERM; signal_all CONT
  wait_for_end; wait_for_end KILL; look_again
  echo $found
}
`;

const ENDING_MS = 40_000;

export interface Ending {
  status: 'cancelled' | 'timed_out';
  /** "The owner stopped it." */
  why: string;
}

/** Claims no more than the server confirmed. */
export function outcomeOfEnding({ status, why }: Ending, survivors: string): Outcome {
  if (!survivors) return { status, headers: { note: `${why} All its processes have ended.` } };
  return { status: 'outcome_unknown', headers: { note: `${why} These could not be ended: ${survivors}` } };
}

/** `script` runs with `end_tree` defined, and prints the survivors. Throws if that could not be done. */
export async function endOrThrow(
  host: Host,
  sudo: boolean,
  script: string,
  ending: Ending,
): Promise<Outcome> {
  const access = { sudo, reserve: true, signal: AbortSignal.timeout(ENDING_MS) };
  const { stdout, code, stderr } = await query(host, access, END_TREE + script);
  if (code !== 0) throw new Error(stderr);
  return outcomeOfEnding(ending, stdout.toString().trim());
}

/** The same for a job that is given up if its server cannot be reached. */
export function endOnServer(host: Host, sudo: boolean, script: string, ending: Ending): Promise<Outcome> {
  return endOrThrow(host, sudo, script, ending).catch((error: unknown) => {
    const note = `${ending.why} Its end could not be confirmed, so it may still run. ${messageOf(error)}`;
    return { status: 'outcome_unknown', headers: { note } };
  });
}
