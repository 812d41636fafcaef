/** The shell text that builds the copy, runs a script in it and ends it. Nothing of it touches a disk. */
import { printBytes, quote } from '../../../platform/shell/quote.ts';
import { LIST_CHANGES } from './listing.ts';

/** The capabilities that act on files, and the same as the kernel's mask. */
const CAPABILITIES = '-all,+chown,+dac_override,+fowner,+fsetid,+setgid,+setuid,+setfcap';
export const CAPABILITY_MASK = '00000000800000db';

const MOST_PROCESSES = 512;
const MOST_SOCKETS = 200;
/** For building the copy and listing its changes. */
const SPARE_SECONDS = 20;

/** The first line of a script for the copy. Without it a failed set-up would look like a command without effects. */
export const BEGIN = 'echo began >&3; exec 3>&-';

/** systemd accepts limits that the kernel then does not apply, so they are read back. */
const CHECK_CAPS = `
group=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
at_most() { [ "$(cat "$group/$1")" -le "$2" ]; } 2>/dev/null
capped=
if at_most memory.max $((memory * 1024)) && at_most pids.max ${MOST_PROCESSES}; then capped=yes; fi
if [ "$automatic" ] && [ ! "$capped" ]; then say uncapped; exit; fi
`;

/**
 * Mount N of the server is at real/N, its overlay at view/N and its changes at layers/upper/N. The overlays are
 * joined into one tree at root. A mount without an overlay stays out, since even a read-only bind lets sockets through.
 */
const COPY_MOUNTS = `
mounts=$(findmnt -rn -o TARGET,FSTYPE,VFS-OPTIONS | tac | sort -s -u -k1,1)
[ ! -L /dev/shm ]
mount -t tmpfs -o mode=700,size=256m scratch /dev/shm
cd /dev/shm
(umask 077; cat >script)
mkdir root real view layers
mount -t tmpfs -o "size=$((memory / 4))k,nr_inodes=200k,strictatime" layers layers
mkdir layers/upper layers/work
copy_folder() {
  mkdir real/$n view/$n layers/upper/$n layers/work/$n && mount --bind -o ro "$path" real/$n &&
    chown --reference=real/$n layers/upper/$n && chmod --reference=real/$n layers/upper/$n &&
    mount -t overlay -o "$flags,lowerdir=real/$n,upperdir=layers/upper/$n,workdir=layers/work/$n" \\
      -o metacopy=on,redirect_dir=on,index=on,xino=off copy view/$n
}
copy_file() {
  [ -f "$path" ] && touch real/$n view/$n && mount --bind -o ro "$path" real/$n &&
    cp -p real/$n layers/upper/$n && mount --bind -o "$flags" layers/upper/$n view/$n
}
hide() { [ "$path" != / ] || exit; [ ! -d "root$path" ] || mount -t tmpfs -o ro,size=4k hidden "root$path"; }
n=0
while read -r path type options; do
  printf -v path %b "$path"
  case $path/ in /proc/* | /sys/* | /dev/*) continue ;; esac
  case $type in
    nsfs | proc | sysfs | devtmpfs | devpts | mqueue | cgroup* | bpf | tracefs | rpc_pipefs | fuse.lxcfs) hide; continue ;;
    autofs | nfs* | cifs | smb* | ceph | fuse | fuse.*) hide; say hidden "$path"; continue ;;
  esac
  if [ -L "$path" ] || ! mountpoint -q "$path"; then continue; fi
  n=$((n + 1)) flags=nodev
  for flag in ro noexec nosuid; do case ,$options, in *,$flag,*) flags+=,$flag ;; esac; done
  if if [ -d "$path" ]; then copy_folder; else copy_file; fi && mount --bind view/$n "root$path"
  then say mount "$n $path"
  else rm -rf layers/upper/$n; hide; say hidden "$path"; fi
done <<<"$mounts"
`;

/** The device files are new ones, since a bind would pass a chmod on to the real ones. */
const MAKE_DEVICES = `
mount -t sysfs -o ro,nosuid,nodev,noexec sys root/sys || :
mount -t tmpfs -o mode=755 dev root/dev
mkdir root/dev/{shm,.old,.trace} layers/trace layers/trace/sockets
mkdir -m 1777 layers/shm
for device in 'null c 1 3' 'zero c 1 5' 'full c 1 7' 'random c 1 8' 'urandom c 1 9'; do mknod -m 666 root/dev/$device; done
ln -s /proc/self/fd root/dev/fd
n=0; for name in stdin stdout stderr; do ln -s fd/$((n++)) root/dev/$name; done
mv script root/dev/.script
mount -o remount,ro,bind root/dev
mount --bind layers/shm root/dev/shm
mount --bind layers/trace root/dev/.trace
`;

/**
 * A stand-in is mounted over each service manager, so that a full path finds it too. Each listening socket
 * becomes a link to a second link, whose access time then tells that something followed the first. Without
 * the chroot, a folder that has just become a link could lead `ln` to a real socket.
 */
const TRACE_CALLS = `
install -m 666 /dev/null layers/trace/calls
for name in systemctl service invoke-rc.d rc-service; do
  printf '#!/bin/sh\\necho %s "$*" >>/dev/.trace/calls\\n' $name >layers/$name
  chmod 755 layers/$name
  for path in $(type -aP $name | xargs -r readlink -f | sort -u); do
    case $path in */$name) mount --bind -o ro layers/$name "root$path" || : ;; esac
  done
done
sockets=()
while IFS= read -r path; do
  if [ -S "root$path" ] && chroot root ln -sfT /dev/.trace/sockets/\${#sockets[@]} "$path"; then sockets+=("$path"); fi
done < <(printf %s "$listening" | xargs -r -d '\\n' readlink -e | sort -u)
if [ \${#sockets[@]} -gt 0 ]; then
  ln -s $(printf '/dev/null/%s ' "\${!sockets[@]}") layers/trace/sockets
  touch -h -d @0 layers/trace/sockets/*
fi
`;

/** `nginx -t` binds its ports. The setting belongs to the copy's own network, which has no interface that is up. */
const ALLOW_LOW_PORTS = `
[ "$(readlink /proc/self/ns/net)" = "$real_network" ] || echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start || :
`;

/** Process 1 of an inner namespace, so that all that the script has started ends with it. */
const ENTER = `set -e
mount -n -t proc -o ro,nosuid,nodev,noexec proc root/proc
cd root
pivot_root . dev/.old
umount -n -l /dev/.old
cd "$1" 2>/dev/null || cd /
umask "$2"
ulimit -c 0
[ "$3" ] || ulimit -d "$4" || :
unset LC_ALL
exec setpriv --no-new-privs --bounding-set ${CAPABILITIES} --inh-caps -all setsid sh /dev/.script`;

/**
 * Of the output, only the fact that it held certain error texts leaves the server. The watcher's writes fail once
 * nobody listens, which ends the script early.
 */
const RUN = `
set +e
mkfifo output
{
  ending=$(tail -c 65536 | tr -d '\\0')
  case $ending in *'No space left on device'*) say full ;; esac
  case $ending in *'Operation not permitted'* | *'Read-only file system'*) say denied ;; esac
  case $ending in *'Connection refused'* | *'Network is unreachable'*) say network ;; esac
} <output >hints &
reader=$!
unshare --mount --pid --fork --kill-child bash --norc -c ${quote(ENTER)} - "$folder" "$mask" "$capped" "$memory" \\
  </dev/null >output 2>&1 3>marker &
job=$!
note_if_full() { case " $(stat -f -c '%a %d' layers) " in *' 0 '*) say full ;; esac; }
{
  trap '' PIPE
  SECONDS=0
  while sleep 0.25 && say running; do
    note_if_full
    processes=(/proc/[0-9]*)
    [ \${#processes[@]} -lt ${MOST_PROCESSES} ] || { say crowded; break; }
    [ $SECONDS -le "$seconds" ] || { say timed_out; break; }
  done
  kill -KILL $job
} &
watcher=$!
wait $job
code=$?
kill -KILL $watcher
wait $watcher $reader
[ -s marker ] || exit
say "$(cat marker)"
say exit $code
cat hints
note_if_full
`;

const REPORT_CALLS = `
for n in $(find layers/trace/sockets -maxdepth 1 -type l -newerat @1 -regex '.*/[0-9]+' -printf '%f '); do
  say socket "\${sockets[10#$n]}"
done
{ read -ra names; read -ra counts; } </proc/net/snmp
for n in "\${!names[@]}"; do case \${names[n]}:\${counts[n]} in OutNoRoutes:[1-9]*) say network ;; esac; done
grep -qs '^Ip6OutNoRoutes[[:space:]]*[1-9]' /proc/net/snmp6 && say network
if [ -f layers/trace/calls ] && [ ! -L layers/trace/calls ] && [ -s layers/trace/calls ]; then
  head -c 16384 layers/trace/calls | tr -d '\\0' | sed 's/^/call /' | tr '\\n' '\\0'
  printf '\\0'
  find /etc/init.d/ {/etc,/run,/lib,/usr/lib}/systemd/system/ -mindepth 1 -maxdepth 1 -printf 'unit %f\\0'
fi
`;

/** Process 1 of the outer namespaces. Bash reads it from its input, where the script for the copy follows. */
const SUPERVISOR = `{
set -e
[ $$ = 1 ]
for fd in /proc/self/fd/*; do fd=\${fd##*/}; [ "$fd" -le 2 ] || eval "exec $fd>&-"; done
read -r seconds memory real_network automatic <<<"$GH_LIMITS"
listening=$GH_SOCKETS folder=$PWD mask=$(umask)
unset GH_LIMITS GH_SOCKETS
umask 022
say() { printf '%s %s\\0' "$1" "$2"; }
mount() { command mount -n -i "$@"; }
echo 1000 >/proc/self/oom_score_adj
${CHECK_CAPS}${COPY_MOUNTS}${MAKE_DEVICES}${TRACE_CALLS}${ALLOW_LOW_PORTS}${RUN}${REPORT_CALLS}${LIST_CHANGES}
say end
exit
}
`;

/**
 * A command that runs `script` in a copy and prints the records that report.ts reads. It may take half of the
 * free memory, up to 1 GiB, and a quarter of that for changed files.
 */
export function inSandbox(script: string, seconds: number, automatic: boolean): string {
  return `(
PATH=$PATH:/usr/sbin:/sbin
memory=$(sed -n 's/^MemAvailable: *\\([0-9]*\\).*/\\1/p' /proc/meminfo)
memory=$((memory > 2097152 ? 1048576 : memory / 2))
[ "$memory" -ge 16384 ] || exit
set -- systemd-run --scope --quiet --collect -p "MemoryMax=$memory"K -p MemorySwapMax=0 -p TasksMax=${MOST_PROCESSES}
[ -d /run/systemd/system ] && timeout 5 "$@" true >/dev/null || set --
real_network=$(readlink /proc/self/ns/net) || exit
GH_SOCKETS=$(sed -n 's|^[^/]* 00010000 [^/@]* /|/|p' /proc/net/unix | sort -u | head -n ${MOST_SOCKETS})
export GH_SOCKETS GH_LIMITS="${seconds} $memory $real_network ${automatic ? 'yes' : ''}"
${printBytes(Buffer.from(SUPERVISOR + script))} |
  timeout -s KILL ${seconds + SPARE_SECONDS} "$@" nice unshare --mount --propagation private --net --ipc --uts \\
    --pid --fork --kill-child --mount-proc bash --norc -s
)`;
}
