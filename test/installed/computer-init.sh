# Process 1 of the owner's computer, in fresh mount and PID namespaces. It takes FOLDER, CHECKOUT and
# WITHOUT_NODE from its environment.
set -eu
[ $$ = 1 ] || { echo 'This script must be process 1 of a namespace of its own.' >&2; exit 1; }

# The system is this machine's, but what dpkg, npm and useradd change lands in memory.
mount -t tmpfs -o mode=755 layers "$FOLDER/layers"
for top in etc usr var opt; do
  layer="$FOLDER/layers/$top"
  mkdir -p "$layer/upper" "$layer/work"
  mount -t overlay -o "lowerdir=/$top,upperdir=$layer/upper,workdir=$layer/work" overlay "/$top"
done
# Nothing that is installed may lean on the checkout.
mount -t tmpfs -o ro checkout "$CHECKOUT"
if [ -n "$WITHOUT_NODE" ]; then
  for node in $(type -ap node); do mount --bind /dev/null "$node"; done
fi
useradd --no-log-init --create-home --home-dir "$FOLDER/home" --shell /bin/sh gatehouse-owner

echo ready
# Stdin ends when the test process does, however it ends, and the kernel then kills all in the namespace.
read -r _ || true
