/** Takes `sudo`, `doas` and `su -c` out of an inspection's text, so that the whole of it runs as with the `sudo` or `user` argument. */
import { programName, texts, type Word } from '../shell/words.ts';
import { excerpt, nameSet } from '../wording.ts';
import { NotInspection } from './spell.ts';

const SUDO =
  /^(?:\/usr\/bin\/)?sudo (?:-[nH]+ )*(?:(?:-[nH]*u ?|--user[= ])(\w[\w.@-]{0,63}) )?(?:-[nH]+ )*(?!-)/;
const DOAS = /^(?:\/usr\/bin\/)?doas (?:-n )?(?:-n?u ?(\w[\w.@-]{0,63}) )?(?:-n )?(?!-)/;
/** `su -` is left out, as `sudo -i` is: it starts in another folder, with the account's start-up files. */
const SU =
  /^(?:(?:\/usr)?\/bin\/)?su (?:-s \/bin\/(?:ba)?sh )?(?:(\w[\w.@-]{0,63}) )?(?:-s \/bin\/(?:ba)?sh )?$/;
/** These answer for the account that runs them. */
const PERSONAL =
  nameSet(`id whoami groups crontab ulimit umask printenv git pm2 npm pip pip3 podman kubectl mysql
  mariadb mysqladmin mariadb-admin`);
const ABOUT_ACCOUNT = /^(test|\[) (! )?-[rwx] |^(systemctl|journalctl) .*--user\b/;
const NAMES_ACCOUNT = /^~(\/|$)|\$\{?(HOME|USER|LOGNAME)\b/;
const IMPERSONAL = nameSet('cd echo printf true false sleep');
const TWO_CALLS = 'It passes as one call for each account.';

function afterPrefix(sources: string[]) {
  const line = sources.join(' ');
  const [prefix, account] = SUDO.exec(line) ?? DOAS.exec(line) ?? [];
  return prefix === undefined
    ? undefined
    : { account, words: sources.slice(prefix.trim().split(' ').length) };
}

/** The account's name may come before `-c SCRIPT` or after it. */
function afterSu(sources: string[]) {
  const at = sources.indexOf('-c');
  const script = sources[at + 1];
  const match = at > 0 && SU.exec(`${sources.toSpliced(at, 2).join(' ')} `);
  return match && script !== undefined ? { account: match[1], words: ['sh', '-c', script] } : undefined;
}

export class WrittenSudo {
  #program = '';
  account: string | undefined;
  readonly #plain: Word[][] = [];
  #personalWord: Word | undefined;

  /** The words of a command after its `sudo`, `doas` or `su`, or undefined if it has none. */
  strip(sources: string[]): string[] | undefined {
    const found = afterPrefix(sources) ?? afterSu(sources);
    if (!found) return undefined;
    const { account = 'root', words } = found;
    this.#program = sources[0]?.replace(/.*\//, '') ?? '';
    if ((this.account ??= account) !== account)
      throw new NotInspection('The command acts as more than one account.', TWO_CALLS);
    return words;
  }

  see(words: Word[], isUnderSudo: boolean, isPiped: boolean): void {
    this.#personalWord ??= words.find(({ text }) => NAMES_ACCOUNT.test(text));
    if (!isUnderSudo && !isPiped && !IMPERSONAL.has(programName(words[0]))) this.#plain.push(words);
  }

  /** Refuses what would get another answer as that account. Gives what the result should say. */
  settle(accountOfCall: string | undefined): string | undefined {
    const { account } = this;
    if (account === undefined || account === accountOfCall) return undefined;
    if (this.#personalWord) {
      throw new NotInspection(
        `With ${this.#program}, ${excerpt(this.#personalWord.text)} would be that of ${account}.`,
        'It passes with the path or the name written out.',
      );
    }
    const differs = this.#plain.find(
      (words) =>
        account !== 'root' ||
        PERSONAL.has(programName(words[0])) ||
        ABOUT_ACCOUNT.test(texts(words).join(' ')),
    );
    if (differs) {
      const name = excerpt(programName(differs[0]));
      throw new NotInspection(
        `An inspection runs as one account, and ${name} has no ${this.#program}.`,
        TWO_CALLS,
      );
    }
    return this.#plain.length > 0
      ? `All of the command ran as root, also its parts without ${this.#program}.`
      : undefined;
  }
}
