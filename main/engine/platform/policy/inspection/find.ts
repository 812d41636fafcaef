import { literal, type Word } from '../shell/words.ts';
import { excerpt, nameSet } from '../wording.ts';
import type { Read } from './rule.ts';

const SWITCHES = nameSet(`( ) ! -not -a -and -o -or -print -print0 -ls -prune -quit -depth -xdev -mount -empty
  -readable -writable -executable -nouser -nogroup -true -false -daystart -follow -noleaf`);
const NAME_TESTS = nameSet('-name -iname -path -ipath -wholename');
const VALUED =
  nameSet(`-maxdepth -mindepth -type -xtype -size -perm -user -group -uid -gid -links -inum -mtime
  -mmin -atime -amin -ctime -cmin -newer -anewer -cnewer -newermt -newerct -newerat -samefile -fstype -lname
  -regex -iregex -regextype -printf`);

export const takesValue = (test: string) => NAME_TESTS.has(test) || VALUED.has(test);

export interface Search {
  /** What a program reads when it is given the results. Undefined when that cannot be told. */
  results: Read[] | undefined;
  /** The commands of `-exec`, without their `{}`. One `steers` if the files that find visits depend on its result. */
  actions: { words: Word[]; end: Word | undefined; steers: boolean }[];
}

/** Reads the arguments of find, or says why they are more than a search. */
export function readSearch(args: Word[]): Search | string {
  let index = /^-[HLP]$/.test(args[0]?.text ?? '') ? 1 : 0;
  const roots: Word[] = [];
  for (let word = args[index]; word && !/^[-(!]/.test(word.text); word = args[++index]) {
    if (word.kind === 'dynamic' || (word.kind === 'glob' && /^[*?[]/.test(word.text))) {
      return `${excerpt(word.text)} could expand to an action of find; start it with ./ instead.`;
    }
    roots.push(word);
  }
  if (roots.length === 0) roots.push(literal('.'));
  const rest = args.slice(index);
  const unquoted = rest.find((word) => word.kind !== 'literal');
  if (unquoted) return `${excerpt(unquoted.text)} could expand to an action of find; put it in quotes.`;

  const results: Read[] = roots.map((path) => ({ path, recursive: true }));
  const actions: Search['actions'] = [];
  let isPlain = true;
  for (let word = rest.shift(); word; word = rest.shift()) {
    const { text } = word;
    if (NAME_TESTS.has(text)) {
      const name = rest.shift()?.text ?? '';
      for (const root of roots) results.push({ path: { text: `${root.text}/${name}`, kind: 'glob' } });
    } else if (VALUED.has(text)) {
      rest.shift();
      isPlain &&= !/printf|regex/.test(text);
    } else if (text === '-exec') {
      const action = rest.splice(0, rest.findIndex((next) => next.text === ';' || next.text === '+') + 1);
      const end = action.pop();
      if (action.pop()?.text !== '{}' || action.some((next) => next.text.includes('{}'))) {
        return 'find -exec is recognised only with {} as the last argument.';
      }
      const steers = end?.text === ';' && rest.some((next) => /^-(quit|prune)$/.test(next.text));
      actions.push({ words: action, end, steers });
    } else if (!SWITCHES.has(text)) return `find with ${excerpt(text)} is not a recognised inspection.`;
  }
  return { results: isPlain ? results : undefined, actions };
}
