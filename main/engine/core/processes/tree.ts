/** Finds and ends a job's processes on the server. */
import { messageOf, Refusal } from '../../../contract/refusal.ts';
import { query } from '../../platform/shell/capture.ts';
import type { Access, Facts, Host } from '../../platform/hosts/host.ts';
import { quote } from '../../platform/shell/quote.ts';
import type { Leftover } from '../../platform/store/calls.ts';
import type { Job, Outcome } from '../jobs/job.ts';

/**
 * `with_processes PROGRAM [AWK OPTIONS]` runs the awk program once it knows every process, and which carry
 * `$token` or print to the pipe of `$root`. `show` prints a process as `ID:START:NAME`: its start time tells it
 * from a later one with the same id.
 */
const PROCESS_LIST = String.raw`
with_processes() {
  program=$1; shift
  {
    if [ -r /proc/self/stat ]; then
      grep -lF "GATEHOUSE_JOB=$token" /proc/[0-9]*/environ | sed 's|/proc/\([0-9]*\)/.*|seed \1|'
      [ ! -p "/proc/$root/fd/1" ] || for one in /proc/[0-9]*; do
        [ ! "$one/fd/1" -ef "/proc/$root/fd/1" ] || echo "seed ${'$'}{one#/proc/}"
      done
      cat /proc/[0-9]*/stat | awk '{
        name = rest = $0; sub(/^[^(]*\(/, "", name); sub(/\) [^)]*$/, "", name); sub(/.*\) /, "", rest)
        split(rest, field, " "); print "proc", $1, field[2], field[4], field[1], field[20], name }'
    else
      ps -A -o pid= -o ppid= -o pgid= -o state= -o comm= | awk '{ $4 = $4 " 0"; print "proc", $0 }'
    fi
  } 2>/dev/null | awk "$@" '
    function is_daemon(p) { return (p in name) && name[p] ~ /^(sshd|sshd-session|sshd-auth|dropbear)$/ }
    function label(p) { return p ":" start[p] ":" name[p] }
    function show(p) { if ((p in parent) && state[p] !~ /^[ZX]/ && !is_daemon(p)) print label(p) }
    $1 == "seed" { member[$2] = 1 }
    $1 == "proc" {
      parent[$2] = $3; session[$2] = $4; state[$2] = $5; start[$2] = $6
      name[$2] = $7; sub(/.*\//, "", name[$2]); gsub(/[^A-Za-z0-9_.-]/, "_", name[$2])
    }
    END { '"$program"' }' | sort
}
`;

/**
 * `end_tree TOKEN PID [PROCESSES]` ends a job's processes and prints those that survive.
 *
 * SSH's own signal request misses children, so the job's processes are found instead: by the token in
 * their environment, by the pipe that they print to, by descent, and by session. All are frozen first, so that none forks away. Shells
 * are killed outright, since one that traps TERM would go on to its next command; the others get a
 * second to tidy up. An SSH daemon that the job started is spared: ending it could lock the owner out.
 * A session that the daemon itself leads, as with Dropbear, holds other jobs too, and so does not count.
 */
export const END_TREE = String.raw`${PROCESS_LIST}
members() {
  with_processes '
    if (NR == 0) { print "0:0:no-process-list"; exit }
    for (i = split(known, list, " "); i > 0; i--) {
      bare = split(list[i], part, ":") == 1; p = part[1]
      if (bare || ((p in parent) && start[p] == part[2] && (start[p] || label(p) == list[i]))) member[p] = 1
    }
    home = (root in parent) && session[root] > 1 && session[root] != session[self] ? session[root] : -1
    if (is_daemon(home)) home = -1
    do {
      more = 0
      for (p in parent) {
        if (is_daemon(p)) delete member[p]
        else if (!(p in member) && (parent[p] in member || session[p] in member || session[p] == home))
          more = member[p] = 1
      }
    } while (more)
    for (p in member) show(p)' -v known="$known" -v root="$root" -v self="$self"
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
find_tree() {
  token=$1 root=$2 found=$3
  self=$(exec sh -c 'echo $PPID')
  if command -v awk >/dev/null; then look_again; else found=0:0:no-awk; false; fi
}
end_tree() {
  find_tree "$@" || { echo $found; return; }
  for try in 1 2 3 4 5; do
    before=$found; signal_all STOP; look_again
    [ "$found" != "$before" ] || break
  done
  for one in $found; do case $one in *:sh|*:bash|*:dash|*:ash) kill -s KILL "${'$'}{one%%:*}" ;; esac; done 2>/dev/null
  signal_all TERM; signal_all CONT
  wait_for_end; wait_for_end KILL; look_again
  echo $found
}
`;

/**
 * `left_behind TOKEN`, in the shell whose command has ended, prints what the command left in the background,
 * with commas between. Such a process has the token, or is an orphan in the shell's session.
 */
export const LEFT_BEHIND = `${PROCESS_LIST}
left_behind() (
  token=$1 root=none IFS=,
  with_processes '
    home = session[self] > 1 && !is_daemon(session[self]) ? session[self] : -1
    for (p in parent) {
      for (q = p; q != home && q != self && (q in parent) && parent[q] != q;) q = parent[q]
      if (p in member || (session[p] == home && q != home && q != self)) show(p)
    }' -v self=$$ | tr '\\n' ,
) 2>/dev/null
`;

/**
 * `$(left_since MARK TOKEN)` gives what `left_behind` does, for a command that began after `$(new_mark)`: the id,
 * start time and session of a new process. Reading every process costs a busy server more than a short command
 * does. Linux hands out ids in rising order, so a look at the few since the mark usually shows that nothing is
 * left. Every process is read if one of those has the token, shares the session or is an orphan, since the token
 * cannot be read while a program starts. So it is after two seconds, when the ids may have come full circle.
 */
export const LEFT_SINCE = String.raw`${LEFT_BEHIND}
this_process() {
  { read -r me </proc/self/stat; } 2>/dev/null && set -- ${'$'}{me%% *} ${'$'}{me##*) } && me="$1 ${'$'}{21} $5"
}
new_mark() { this_process && echo "$me"; }
none_since() {
  token=$2; this_process || return; set -- $1 $me
  [ $# = 6 ] && [ "$4" -gt "$1" ] && [ $(($4 - $1)) -lt 2000 ] && [ $(($5 - $2)) -lt 200 ] || return
  id=$1 files=
  while [ $((id += 1)) -lt "$4" ]; do [ ! -d /proc/$id ] || files="$files /proc/$id/environ /proc/$id/stat"; done
  [ -n "$files" ] || return 0
  grep -qE "GATEHOUSE_JOB=$token|\) . (1|[0-9]+ [0-9]+ $6) " $files
  case $? in 1|2) ;; *) false ;; esac
}
left_since() { none_since "$@" 2>/dev/null || left_behind "$2"; }
`;

const ENDING_MS = 40_000;
const ELEVATES = /\b(sudo|su|doas|pkexec)\b/;

export interface Ending {
  status: 'cancelled' | 'timed_out';
  /** "The owner stopped it." */
  why: string;
}

export const processesIn = (printed: string): string[] => printed.match(/\d+:\d+:[\w.-]*/g) ?? [];
export const idOf = (process: string) => process.split(':')[0] ?? '';
export const nameOf = (process: string) => process.split(':')[2] ?? '';

/** Tells whether a later login has reached the same account on the same machine. */
export const accountIn = ({ uid, hostKey }: Facts) => `${uid}@${hostKey}`;

/** A job's processes, before anything is known of them but the token in their environment. */
export function processesOf(token: string, facts: Facts, { sudo = false, user }: Partial<Access>): Leftover {
  return { kind: 'unseen', token, account: accountIn(facts), sudo, user, shell: '', processes: [] };
}

type Account = Pick<Access, 'sudo' | 'user' | 'passwordless'>;

async function askFor(host: Host, account: Account, script: string): Promise<string[]> {
  const access = { ...account, reserve: true, signal: AbortSignal.timeout(ENDING_MS) };
  const { stdout, code, stderr } = await query(host, access, END_TREE + script);
  if (code !== 0) throw new Error(stderr);
  return processesIn(stdout.toString());
}

/** Which of them run now. Throws if the server cannot say. */
export function findProcesses(host: Host, { token, sudo, user, shell, processes }: Leftover) {
  const known = quote([shell, ...processes].join(' '));
  return askFor(host, { sudo, user }, `find_tree ${token} '' ${known}; echo $found`);
}

export interface Attempt {
  /** The id of the job's own shell, where it is known to be that now. */
  pid?: string | undefined;
  /** What the job runs. If that becomes root by itself, its own account can neither see nor end the children. */
  script?: string;
  /** The owner has asked for this, so sudo may be given a password. */
  mayUsePassword?: boolean;
}

/** Ends them as their own account, and what survives that as root. Returns the survivors, or throws if it cannot try. */
export async function endProcesses(host: Host, job: Leftover, attempt: Attempt): Promise<string[]> {
  const { token, sudo, user } = job;
  const end = (account: Account, known: string[]) =>
    askFor(host, account, `end_tree ${token} ${quote(attempt.pid ?? '')} ${quote(known.join(' '))}`);
  const asRoot = (known: string[]) =>
    end({ sudo: true, passwordless: !attempt.mayUsePassword && !sudo }, known).catch((error: unknown) => {
      if (error instanceof Refusal && error.code === 'sudo_failed') return undefined;
      throw error;
    });
  const isRoot = sudo && user === undefined;
  // Another account's shell has root's sudo as its parent, which suspends itself when that shell is frozen.
  if ((ELEVATES.test(attempt.script ?? '') || user !== undefined) && !isRoot) {
    return (await asRoot(job.processes)) ?? end({ sudo, user }, job.processes);
  }
  const survivors = await end({ sudo, user }, job.processes);
  if (survivors.length === 0 || isRoot) return survivors;
  return (await asRoot(survivors).catch(() => undefined)) ?? survivors;
}

export const survivorsInWords = (survivors: string[]) =>
  survivors.map((process) => `${idOf(process)}:${nameOf(process)}`).join(' ');

/** Claims no more than the server confirmed, and keeps the survivors on the job's record. */
export function outcomeOfEnding(
  job: Job,
  own: Leftover,
  { status, why }: Ending,
  survivors: string[],
): Outcome {
  job.update({ leftover: survivors.length > 0 ? { ...own, kind: 'survived', processes: survivors } : null });
  if (survivors.length === 0) return { status, headers: { note: `${why} All its processes have ended.` } };
  const note = `${why} These could not be ended: ${survivorsInWords(survivors)}`;
  return { status: 'outcome_unknown', headers: { note } };
}

/** Ends a job that is given up if its server cannot be reached. The owner can then try again. */
export async function endJob(
  job: Job,
  host: Host,
  own: Leftover,
  ending: Ending & Attempt,
): Promise<Outcome> {
  try {
    return outcomeOfEnding(job, own, ending, await endProcesses(host, own, ending));
  } catch (error) {
    job.update({ leftover: own });
    const note = `${ending.why} Its end could not be confirmed, so it may still run. ${messageOf(error)}`;
    return { status: 'outcome_unknown', headers: { note } };
  }
}
