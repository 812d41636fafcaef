# Process 1 of a test server. It runs in fresh mount, PID, UTS and IPC namespaces, and takes FOLDER,
# HIDE, BUSYBOX, OPENSSH and USERLAND from its environment.
set -eu
[ $$ = 1 ] || { echo 'This script must be process 1 of a namespace of its own.' >&2; exit 1; }

# Whatever root changes on the server lands in memory and goes when the server stops.
mount -t tmpfs -o mode=755 run /run
[ -z "$OPENSSH" ] || { mkdir /run/openssh && mount --bind -o ro "$OPENSSH" /run/openssh; }
for top in etc usr var opt srv; do
  [ -d "/$top" ] || continue
  mkdir -p "/run/layers/$top/upper" "/run/layers/$top/work"
  mount -t overlay -o "lowerdir=/$top,upperdir=/run/layers/$top/upper,workdir=/run/layers/$top/work" overlay "/$top"
done
mount -t tmpfs -o mode=700 root /root
mount -t tmpfs -o mode=755 home /home
mkdir /run/sshd
[ -z "$OPENSSH" ] || mkdir -p /var/empty
echo testserver > /proc/sys/kernel/hostname

rm -rf /etc/sudoers.d/* /etc/profile.d/* /etc/ssh/ssh_host_* /etc/ssh/sshd_config /etc/dropbear/*
cp -R --remove-destination "$FOLDER/files/etc/." /etc
cp -R "$FOLDER/files/root/." /root
chmod 600 /etc/shadow
chmod 440 /etc/sudoers
ln -s "$FOLDER/sshd_config" /etc/ssh/sshd_config
mount -t tmpfs -o mode=755 local /usr/local

# A test's own scripts keep GNU's programs, in /run/gnu.
if [ -n "$USERLAND" ]; then
  mkdir /run/gnu
  (cd /usr/bin && cp -p $(ls "$USERLAND") /run/gnu)
  PATH=/run/gnu:$PATH
  cp -P --remove-destination "$USERLAND"/* /usr/bin
fi

if [ -n "$BUSYBOX" ]; then
  mkdir /run/bin /run/sbin
  cp -p /usr/bin/busybox /usr/bin/sudo /usr/bin/doas /run/bin
  cp -p /usr/sbin/sshd /usr/sbin/dropbear /run/sbin
  mount --bind /run/sbin /usr/sbin
  mount --bind /run/bin /usr/bin
  /usr/bin/busybox --install -s /usr/bin
  hash -r
fi

[ ! -f "$FOLDER/files/su" ] || { cp "$FOLDER/files/su" /usr/bin/su.new; chmod 4755 /usr/bin/su.new; mv /usr/bin/su.new /usr/bin/su; }
[ -f "$FOLDER/files/etc/doas.conf" ] || HIDE="$HIDE doas"

hidden=()
for name in $HIDE; do
  hidden+=("/usr/bin/$name" "/usr/sbin/$name" "/usr/lib/$name" "/usr/lib/openssh/$name")
done
rm -f "${hidden[@]}"

echo ready
# Bash reaps orphans while it waits here. Stdin ends when the test process does, however it ends, and
# the kernel then kills everything in the namespace.
read -r _ || true
