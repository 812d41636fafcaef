/** A detached job on the server: a folder with its output, its process id and, at the end, its exit code. */
import { limits } from '../../../contract/limits.ts';
import type { Facts } from '../../platform/hosts/host.ts';
import { PRIVATE_FOLDER } from '../../platform/shell/private-folder.ts';
import { defineCommand, inFolder, type Command } from '../../core/processes/command-script.ts';
import { END_TREE, LEFT_BEHIND } from '../../core/processes/tree.ts';

/** Two streams of four segments, each of which may overshoot by less than its own size. */
const SEGMENT_BYTES = limits.detachedOutputBytes / 16;

const locate = (token: string) => `${PRIVATE_FOLDER}
job=$private/jobs/${token}
# What tells a process from a later one with the same id: the boot, and its start time.
birth() { cat /proc/sys/kernel/random/boot_id | tr -d '\\n'; sed 's/.*) //' "/proc/$1/stat" | cut -d ' ' -f 20; } 2>/dev/null
# The runner's process id, unless it has ended.
runner() {
  [ ! -e "$job/drained" ] && read -r pid born <"$job/pid" && [ "$born" = "$(birth "$pid")" ] && kill -0 "$pid" && echo "$pid"
} 2>/dev/null
`;

/**
 * Writes a stream to segments that are named by their offset, and keeps the first and the last three.
 * dd, unlike head, writes what it reads at once. If the folder goes or the disk fills, the stream is
 * still drained, so that the job is not harmed.
 */
const KEEP = `keep() {
  umask 077; stream=$job/$1 at=0 size=0; set --
  while dd bs=65536 count=32 >>"$stream.$at"; do
    was=$size; size=$(($(wc -c <"$stream.$at")))
    [ "$size" -gt "$was" ] || return
    [ "$size" -ge ${SEGMENT_BYTES} ] || continue
    at=$((at + size)) size=0; set -- "$@" "$at"
    [ $# -le 3 ] || { rm -f "$stream.$1"; shift; }
  done
  touch "$job/cut"; cat >/dev/null
}
`;

const watchTime = (token: string, seconds: number) => `${END_TREE}
( trap '' HUP; umask 077; until=$(($(date +%s) + ${Math.ceil(seconds)}))
  while [ -d "$job" ] && [ ! -s "$job/code" ]; do
    sleep 1
    [ "$(date +%s)" -ge "$until" ] && [ ! -s "$job/code" ] && : >"$job/ending" || continue
    end_tree ${token} "$(runner)" >"$job/ending"; mv "$job/ending" "$job/timed_out"; break
  done ) </dev/null >/dev/null 2>&1 &`;

/**
 * The process id and the exit code are written over files that have their room already, so that a disk
 * that is full refuses the start, and one that fills up later loses neither.
 */
const RESERVE = `reserve() (
  umask 077
  for file in pid code; do printf '%99s\\n' | cat >"$job/$file.new" || { rm -rf "$job"; exit 1; }; done
)
fill_in() { echo "$2" 1<>"$job/$1.new" && mv "$job/$1.new" "$job/$1"; }
`;

/** The job is a subshell, so neither its script nor its secrets are ever written to the server's disk. */
export function startScript(command: Command, facts: Facts, token: string, timeoutSeconds?: number): string {
  const start = `if make_private jobs ${token} ${limits.backupDays} && reserve; then
( trap '' HUP; export GATEHOUSE_JOB=${token}
  { { gh_command; fill_in code "$? $gh_note"; } 2>&1 >&5 5>&- | keep err; } 5>&1 | keep out
  umask 077; : >"$job/drained" ) </dev/null >/dev/null 2>&1 &
fill_in pid "$! $(birth $!)"
${timeoutSeconds === undefined ? '' : watchTime(token, timeoutSeconds)}
else gh_note=no_room; fi`;
  return locate(token) + KEEP + RESERVE + defineCommand(command, facts, token) + inFolder(command, start);
}

/** Prints the state on a line, then on each stream the offset of a piece on a line, and that piece. */
export function pollScript(token: string, offsets: { stdout: number; stderr: number }): string {
  return `${locate(token)}
alive=$(runner)
if [ ! -d "$job" ]; then echo vanished
elif [ -e "$job/ending" ]; then echo running
elif [ -e "$job/timed_out" ]; then echo "timed_out $(cat "$job/timed_out")"
elif [ -s "$job/code" ] && [ -e "$job/drained" ]; then echo "drained $(head -n 1 "$job/code")"
elif [ -s "$job/code" ]; then echo "exited $(head -n 1 "$job/code")"
elif [ -n "$alive" ]; then echo running
else echo vanished; fi
piece() {
  for at in $(ls "$job" 2>/dev/null | sed -n "s/^$1\\.//p" | sort -n); do
    size=$(wc -c 2>/dev/null <"$job/$1.$at") && [ $((at + size)) -gt "$2" ] || continue
    from=$((at > $2 ? at : $2)); echo "$from"
    tail -c "+$((from - at + 1))" "$job/$1.$at" 2>/dev/null; return
  done
  echo "$2"
}
piece out ${offsets.stdout}; piece err ${offsets.stderr} >&2`;
}

export const removeScript = (token: string) => `${locate(token)}rm -rf "$job"`;

/** Prints `cut` if output was lost, and what the job left in the background. */
export const closeScript = (token: string) =>
  `${locate(token)}${LEFT_BEHIND}[ ! -e "$job/cut" ] || echo cut; left_behind ${token}; rm -rf "$job"`;

export const findPidScript = (token: string) => `${locate(token)}runner`;
