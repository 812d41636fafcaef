/**
 * Shell functions for Gatehouse's own folder on a server, which holds backups, detached jobs and guards.
 * It is `~/.gatehouse` of the acting account, or a folder in /var/tmp where that home is not its own.
 */
export const PRIVATE_FOLDER = `
if [ -d "$HOME" ] && [ -w "$HOME" ] && [ -O "$HOME" ]; then private=\${HOME%/}/.gatehouse
else private=/var/tmp/gatehouse-$(id -u); fi
# make_private AREA NAME DAYS: makes a folder in the area, and clears out those older than the days.
make_private() (
  umask 077
  [ -d "$private" ] || mkdir -p "$private" || exit
  case $private in /var/tmp/*) [ -L "$private" ] && echo "$private is a link" >&2 && exit 1 ;; esac
  [ -O "$private" ] || { echo "$private belongs to another account" >&2; exit 1; }
  chmod 700 "$private" || exit
  find "$private/$1" -mindepth 1 -maxdepth 1 -mtime "+$3" -exec rm -rf {} + 2>/dev/null
  mkdir -p "$private/$1/$2"
)
`;
