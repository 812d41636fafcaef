/** The guard's shell text: a timer that outlives the session, and making sshd load the settings that are to be tested. */
import { PRIVATE_FOLDER } from '../../platform/shell/private-folder.ts';
import { printBytes } from '../../platform/shell/quote.ts';

const KEPT_DAYS = 7;

/** Files that do nothing until a service loads them. Unlike with sshd, the server cannot say whether it has. */
const NETWORK_FILES =
  `/etc/nftables.conf /etc/nftables.d/* /etc/iptables/* /etc/sysconfig/ip*tables /etc/ufw/*.rules
  /etc/ufw/ufw.conf /etc/firewalld/zones/* /etc/netplan/* /etc/network/interfaces /etc/network/interfaces.d/*
  /etc/systemd/network/* /etc/fail2ban/jail.* /etc/fail2ban/jail.d/* /etc/default/ufw /etc/default/ssh
  /etc/default/dropbear /etc/systemd/system/ssh*.d/*`.replace(/\s+/g, ' ');

const locate = (token: string) => `${PRIVATE_FOLDER}guard=$private/guards/${token}\n`;

/**
 * sshd writes its pid file each time that it loads its settings, so settings that are newer are not in force.
 * Without a listening sshd, as with Dropbear or inetd, there is nothing to load.
 */
const SSHD = String.raw`
sshd_files() (
  cd /etc/ssh; set -- "$config"; listed=
  while [ $# -gt 0 ]; do
    case $1 in /*) file=$1 ;; *) file=/etc/ssh/$1 ;; esac; shift
    case $listed in *" $file "*) continue ;; esac
    [ -f "$file" ] && echo "$file" || continue
    listed="$listed $file "
    set -- "$@" $(sed -n 's/^[[:space:]]*[Ii][Nn][Cc][Ll][Uu][Dd][Ee][[:space:]=]//p' "$file" | tr -d "\"'=\r")
  done
) 2>/dev/null
find_sshd() {
  pid_file=$(sed -n 's/^[[:space:]]*[Pp]id[Ff]ile[[:space:]]*//p' $(sshd_files) </dev/null | head -n 1)
  [ -n "$pid_file" ] || pid_file=/var/run/sshd.pid
  listener=$(cat "$pid_file")
  case $(cat "/proc/$listener/comm" || ps -o comm= -p "$listener") in *sshd*) return ;; esac
  pid_file= listener=$ancestor
  grep -q listener "/proc/$listener/cmdline"
} 2>/dev/null
# newer_than_loaded GNU-FORMAT BSD-FORMAT
newer_than_loaded() (
  export TZ=UTC LC_ALL=C
  { { stat -Lc %y "$pid_file" || stat -Lf %Fm "$pid_file"; } | sed 's/$/ loaded/'
    { stat -Lc "$1" $(sshd_files) || stat -Lf "$2" $(sshd_files); } | sed 's/$/ newer/'
  } | sort | tail -n 1 | grep -q newer
) 2>/dev/null
reload_sshd() (
  PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
  # An sshd that is told to load settings with a fault in them exits.
  sshd -t -f "$config" 2>&1 && kill -HUP "$listener"
)
sums() { cksum "$@" </dev/null; } 2>/dev/null
`;

const FIND_CONFIG = String.raw`config=/etc/ssh/sshd_config ancestor=none above=$$
while [ "$above" -gt 1 ] && title=$(tr '\0' ' ' <"/proc/$above/cmdline"); do
  case $title in *sshd*\[listener\]*|/*sshd\ *) ancestor=$above
    case $title in *\ -f\ /*) config=${'$'}{title#* -f }; config=${'$'}{config%% *} ;; esac
  esac
  above=$(sed -n 's/^PPid:[[:space:]]*//p' "/proc/$above/status")
done 2>/dev/null
`;

/** Removing the folder `pending` is the one atomic step by which either the timer or Gatehouse wins. It needs no free space. */
const timer = (token: string, seconds: number, reverse: string) => `{ ${locate(token)}${SSHD}
trap '' HUP; . "$guard/sshd"; until=$(($(date +%s) + ${seconds})); rmdir "$guard/starting" || exit
while [ "$(date +%s)" -le "$until" ] && [ -d "$guard/pending" ] && [ -d "$guard/waiting" ]; do sleep 1; done
if rmdir "$guard/pending"; then ( ${reverse}
  ); back=$?
  if [ ! -d "$guard/untouched" ]; then find_sshd && reload_sshd && sleep 1 || [ "$back" != 0 ] || back=1; fi
  echo $back >"$guard/reversed"
else rm -rf "$guard"; fi; exit; } </dev/null >/dev/null 2>&1
`;

/**
 * logind can be set to end all of a session's processes at logout, and a lock-out ends the session. So root's timer
 * gets a scope of its own. Where that cannot be had and logind would end it, the note is `dies_with_session`.
 */
export const armScript = (
  token: string,
  seconds: number,
  reverse: string,
) => `${locate(token)}${SSHD}${FIND_CONFIG}
start_timer() {
  ( trap '' HUP; ${printBytes(Buffer.from(timer(token, seconds, reverse)))} | "$@" sh ) </dev/null >/dev/null 2>&1 &
  while [ -d "$guard/starting" ] && kill -0 $!; do sleep 0.05 || sleep 1; done 2>/dev/null
  [ ! -d "$guard/starting" ]
}
ends_sessions() {
  [ -d /run/systemd/system ] && [ "\${SUDO_UID:-$(id -u)}" != 0 ] || return
  said=$(busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager KillUserProcesses) ||
    said=$(cat /etc/systemd/logind.conf /etc/systemd/logind.conf.d/*.conf | grep '^KillUserProcesses' | tail -n 1)
  case $said in *true|*yes|*on|*1) ;; *) return 1 ;; esac
} 2>/dev/null
make_private guards ${token} ${KEPT_DAYS} && ( umask 077; cd "$guard" && mkdir pending waiting starting untouched &&
  { sums $(sshd_files) | cat >sshd.sums; } && { sums ${NETWORK_FILES} | cat >network.sums; } &&
  { find_sshd && [ -n "$pid_file" ] && newer_than_loaded %y %Fm && behind=1
    printf "config='%s' ancestor=%s behind=%s\\n" "$config" "$ancestor" "$behind" | cat >sshd; } ) &&
if [ -d /run/systemd/system ] && [ "$(id -u)" = 0 ] && start_timer systemd-run --scope --quiet; then :
elif ends_sessions; then gh_note=dies_with_session; false
else start_timer; fi || { rm -rf "$guard"; false; }`;

/**
 * Makes sshd load settings that the change has touched. Prints `network` if it touched those files, and a line that
 * starts with `unloaded` if a login would meet sshd's old settings. Other people's edits that were waiting are not
 * Gatehouse's to load: the way back would not reverse them.
 */
export const loadScript = (token: string) => `${locate(token)}${SSHD}. "$guard/sshd"
[ "$(sums ${NETWORK_FILES})" = "$(cat "$guard/network.sums")" ] || echo network
if [ "$(sums $(sshd_files))" != "$(cat "$guard/sshd.sums")" ] && find_sshd &&
  { [ -z "$pid_file" ] || newer_than_loaded %z %Fc || [ "$(sshd_files | wc -l)" -lt "$(wc -l <"$guard/sshd.sums")" ]; }; then
  if [ -n "$behind" ]; then echo unloaded behind
  elif [ "$(id -u)" != 0 ]; then echo unloaded not_root
  elif rmdir "$guard/untouched" && said=$(reload_sshd); then echo reloaded
  else mkdir "$guard/untouched"; echo unloaded invalid $said; fi
fi`;

export const claimScript = (token: string) => `${locate(token)}rmdir "$guard/pending"`;

export const reverseNowScript = (token: string) => `${locate(token)}rmdir "$guard/waiting"`;

/** Prints the exit code of the way back, once that has run. */
export const reversalScript = (token: string) =>
  `${locate(token)}for try in 1 2 3 4 5; do [ -s "$guard/reversed" ] || sleep 1; done
cat "$guard/reversed" && rm -rf "$guard"`;
