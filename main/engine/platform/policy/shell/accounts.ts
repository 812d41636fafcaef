import { nameSet } from '../wording.ts';
import { programName, texts, type Word } from './words.ts';
import { unwrap } from './wrappers.ts';

const USER_OPTION = nameSet('sudo sudoedit doas pkexec run0 runuser');
const SU_VALUED = /^(-[a-z]*[csgGw]|--(command|session-command|shell|group|supp-group))$/;

function userOption(args: string[]): string | undefined {
  for (const [index, arg] of args.entries()) {
    const attached = /^(?:--user=|-[AbEHiknPSs]*u|--user$)(.*)/s.exec(arg)?.[1];
    if (attached !== undefined) return attached || args[index + 1];
  }
  return undefined;
}

/** The account that a command such as `sudo` or `su` switches to, or undefined for any other command. */
export function accountAfter(words: Word[]): string | undefined {
  const program = programName(words[0]);
  if (program !== 'su' && !USER_OPTION.has(program)) return undefined;
  const innerLength = unwrap(words)?.commands[0]?.length ?? 0;
  const args = texts(words.slice(1));
  const operand = args.find((arg, index) => !arg.startsWith('-') && !SU_VALUED.test(args[index - 1] ?? ''));
  const option = program === 'su' ? undefined : userOption(args.slice(0, args.length - innerLength));
  const account = option ?? (program === 'su' || program === 'runuser' ? operand : undefined) ?? 'root';
  return account === '#0' ? 'root' : account;
}
