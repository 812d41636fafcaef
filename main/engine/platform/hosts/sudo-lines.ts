/** The shell text that replaces a shell with another account's. */
import type { RootBy, RootProgram } from '../../../contract/settings.ts';
import { quote } from '../shell/quote.ts';
import type { Facts } from './host.ts';

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const CLEAN = `env -i PATH=${SYSTEM_PATH} \${LANG:+"LANG=$LANG"}`;

export interface Switch {
  /** `root` is for a shell that is root's already, and takes any program that the server has. */
  by: RootProgram | 'root';
  name: string;
  uid: number;
  /** Fail rather than ask for a password. */
  passwordless: boolean;
  onTerminal: boolean;
}

/** su is never taken unasked: it needs a password that the owner may not have. */
export function rootProgramOf(chosen: RootBy, { programs }: Facts): RootProgram {
  if (chosen !== 'auto') return chosen;
  return programs.has('doas') && !programs.has('sudo') ? 'doas' : 'sudo';
}

/** Prints `MARK!UID` as the new account, which then reads scripts. */
function newShell({ by, onTerminal }: Switch, mark: string): string {
  // What sudo does by itself. git trusts the repositories of SUDO_UID, and the guard tells by it who logged in.
  const likeSudo = `umask go-w; export SUDO_UID=$1 USER="$(id -un)"; export LOGNAME="$USER" \${2:+"LANG=$2"}; `;
  // Away from the terminal, no command can wait at it, or be hung up on when it closes.
  const leave = '! command -v setsid >/dev/null || { setsid sh; exit; }; ';
  return `${by === 'doas' || by === 'su' ? likeSudo : ''}unset LC_ALL; echo "${mark}!$(id -u)"; ${onTerminal ? leave : ''}exec sh`;
}

function starts(to: Switch, mark: string): Record<string, string> {
  const name = quote(to.name);
  const shell = `-c ${quote(newShell(to, mark))}`;
  const login = 'sh "$(id -u)" "${LANG-}"';
  // -k ignores and leaves no cached login, so the assistant's own `sudo` gains nothing from this one.
  const sudo = `env LC_ALL=C sudo -k -H ${to.passwordless ? '-n' : `-S -p '${mark}?'`} -u ${name} -- sh ${shell}`;
  switch (to.by) {
    case 'sudo':
      return { sudo };
    case 'doas':
      return { doas: `env LC_ALL=C doas ${to.onTerminal ? '' : '-n '}-u ${name} sh ${shell} ${login}` };
    case 'su': {
      // Root's login shell, which may be fish, gets only words that every shell reads alike.
      const start = `exec <&3 >&4 2>&5 3<&- 4>&- 5>&-; set -- $GH_UID; unset GH_START GH_UID; ${newShell(to, mark)}`;
      const command = quote(`exec sh -c 'eval "$GH_START"' ${mark}`);
      return { su: `${CLEAN} LC_ALL=C GH_UID="$(id -u)" GH_START=${quote(start)} su root -c ${command}` };
    }
    case 'root':
      // Root's own variables are not handed to a lesser account.
      return {
        runuser: `${CLEAN} runuser -u ${name} -- sh ${shell}`,
        sudo,
        su: `${CLEAN} su -s /bin/sh ${name} ${shell}`,
      };
  }
}

/**
 * Prints `MARK=PID` first, and `MARK-` if the program is missing. On a terminal, which also gets `MARK>` just
 * before the program starts, the data's streams are expected as 3, 4 and 5.
 */
export function switchLine(to: Switch, mark: string): string {
  // su asks on its standard streams, and must be the system's own. sudo and doas find the terminal by themselves.
  const [prepare, data] =
    to.by === 'su'
      ? [`PATH=${SYSTEM_PATH}; `, ' >&4']
      : [to.onTerminal ? 'exec <&3 >&4 2>&5 3<&- 4>&- 5>&-; ' : '', ''];
  const attempts = Object.entries(starts(to, mark)).map(
    ([program, start]) => `command -v ${program} >/dev/null && exec ${start}`,
  );
  const begin = to.onTerminal ? `echo '${mark}>'; ` : '';
  return `{ ${begin}${prepare}echo "${mark}=$$"${data}; ${attempts.join('; ')}; echo ${mark}-${data}; exit; }\n`;
}
