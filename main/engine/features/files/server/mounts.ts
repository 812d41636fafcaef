/** A container that mounts a single file holds on to that very file, and never sees one that is renamed into its place. */
import { oneLine } from '../../../../contract/result.ts';
import type { PathStep } from '../path-state.ts';

/** In place of a path: there are containers, but this account cannot see their processes. */
const HIDDEN = 'hidden';

/**
 * `find_mounted` sets `mounted` to the paths that any process has mounted, one a line, as this shell names
 * them. mountinfo gives each mount's device and its path on that device, and ends in `//deleted` a path that
 * has been removed or replaced.
 */
export const FIND_MOUNTED = String.raw`find_mounted() {
  mounted=$({ cat /proc/self/mountinfo; echo; cat /proc/[0-9]*/mountinfo; } | awk '
    NF == 0 { others = 1; next }
    !others { own++; device[own] = $3; root[own] = $4 == "/" ? "" : $4; point[own] = $5 == "/" ? "" : $5; next }
    !seen[$3 " " $4]++ {
      for (at = 1; at <= own; at++) if (device[at] == $3 && index($4 "/", root[at] "/") == 1) {
        path = point[at] substr($4, length(root[at]) + 1)
        gsub(/\\040/, " ", path); gsub(/\\011/, "\t", path); gsub(/\\012/, "\n", path); gsub(/\\134/, "\\", path)
        print path
      }
    }'
    [ -r /proc/1/mountinfo ] || { absent /run/containerd && absent /run/docker.sock && absent /run/podman; } || echo ${HIDDEN})
} 2>/dev/null
is_mounted() {
  [ -n "${'$'}{mounted+known}" ] || find_mounted
  case $nl$mounted$nl in *"$nl$1$nl"*) return ;; esac; return 1
}`;

export const PRINT_MOUNTED = `{ find_mounted; printf '%s\\n' "$mounted"; }`;

/** Tells of the steps that a container will not see. `output` is from `PRINT_MOUNTED`, before the change. */
export function staleMountWarning(steps: PathStep[], output: string): string | undefined {
  const mounted = new Set(output.split('\n'));
  const unseen = steps.filter(
    ({ path, before, after }) =>
      mounted.has(`${path}//deleted`) || (mounted.has(path) && before.kind !== after.kind),
  );
  if (unseen.length > 0) {
    const paths = unseen.slice(0, 5).map(({ path }) => oneLine(path));
    const more = unseen.length > paths.length ? ` and ${unseen.length - paths.length} more` : '';
    return `A container or service has an earlier version of ${paths.join(', ')}${more} mounted. It will not see this change until it is restarted.`;
  }
  return mounted.has(HIDDEN) && steps.some(({ before }) => before.kind === 'file')
    ? "This account cannot see the server's containers. One that mounts a changed file by itself will not see this change until it is restarted."
    : undefined;
}
