/** A crontab is read and written through the program `crontab`, which also tells cron of a change. */
import { quote } from '../../../platform/shell/quote.ts';
import type { ScriptRunner } from '../../../platform/shell/script-runner.ts';
import type { PathChange } from '../forecast.ts';
import { isCrontab, type ToKeep } from './format.ts';
import { fromHex } from './shell.ts';

export const accountOf = (path: string) => path.slice('crontab:'.length);
export const isAccountName = (name: string) => /^\w[\w.@$-]*$/.test(name);

export const crontabAccounts = ({ changes, alsoKeep }: Omit<ToKeep, 'onlyUnlinks'>) => [
  ...new Set([...changes.map(({ path }) => path), ...alsoKeep].filter(isCrontab).map(accountOf)),
];

/** `save_crontab USER FILE` leaves no file where there is no crontab. `show_crontab` and `show_file` print one list. */
export const crontabFunctions = (runner: ScriptRunner) => `
crontab_of() {
  ${runner.isRoot ? 'crontab -u "$@"' : '[ "$1" = "$(id -un)" ] || fail "Only root can reach the crontab of $1."; shift; crontab "$@"'}
}
has_crontab() {
  said=$(crontab_of "$1" -l 2>&1 >/dev/null) && return
  case $said in *'no crontab'* | *'No such file'* | *unknown* | *'not found'*) return 1 ;; esac
  fail "$said"
}
save_crontab() { if has_crontab "$1"; then crontab_of "$1" -l >"$2" || exit; else rm -f "$2"; fi; }
show_crontab() { say --; if has_crontab "$1"; then crontab_of "$1" -l | hex; else say none; fi; }
show_file() { say --; if [ -e "$1" ]; then hex <"$1"; else say none; fi; }
`;

/** `folder` is shell text. */
export const crontabFile = (folder: string, account: string, when: 'before' | 'after') =>
  `${folder}/crontabs/${quote(`${account}.${when}`)}`;

/** A character for each byte. Undefined where the account has no crontab. */
export type Crontab = string | undefined;

export const parseCrontab = (lines: string[] = []): Crontab =>
  lines[0] === 'none' ? undefined : fromHex(lines).toString('latin1');

export function crontabChange(account: string, from: Crontab, to: Crontab): PathChange[] {
  if (from === to) return [];
  const action = from === undefined ? 'create' : to === undefined ? 'delete' : 'edit';
  return [{ path: `crontab:${account}`, action, type: 'file', bytes: from?.length ?? 0 }];
}
