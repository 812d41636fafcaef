/** A login keeps the groups that it began with, so a change of groups needs a new login. */
import type { FramedShell } from '../../shell/framed-shell.ts';
import type { Facts, Shell } from '../host.ts';
import { StaleLogin } from '../no-shell.ts';
import { quote } from '../../shell/quote.ts';

type Groups = NonNullable<Facts['groups']>;

/** A shell condition. */
export const groupsAreCurrent = ({ account, ids }: Groups) =>
  `case $(id -G ${quote(account)} 2>/dev/null) in ''|${quote(ids)}) ;; *) false; esac`;

/** The check travels with the shell's first script, so it costs no round trip. */
export function withCurrentGroups(
  first: FramedShell,
  groups: Groups,
  afterNewLogin: () => Promise<FramedShell>,
): Shell {
  let shell = first;
  let checked = false;
  return {
    async run(script) {
      if (checked) return shell.run(script);
      checked = true;
      try {
        return await shell.run(script, groupsAreCurrent(groups));
      } catch (error) {
        if (!(error instanceof StaleLogin)) throw error;
        shell = await afterNewLogin();
        return shell.run(script);
      }
    },
    release: () => shell.release(),
  };
}
