import { literal, type Word } from '../../shell/words.ts';
import { ALWAYS, type Call, type Read, type Rule, type Selection, type Usage } from '../rule.ts';

const showsNoLine = (call: Call) =>
  call.has('-l -L -c -q --files-with-matches --files-without-match --count --quiet --files');

function operandsOf(call: Call): { paths: Word[]; isPatternGlob: boolean } {
  const pattern = call.has('-e -f --regexp --files') ? undefined : call.operands[0];
  // An unquoted pattern may expand to a pattern and files.
  const isPatternGlob = pattern?.kind === 'glob';
  const isPath = !pattern || (isPatternGlob && /^[*?]/.test(pattern.text));
  return { paths: call.operands.slice(isPath ? 0 : 1), isPatternGlob };
}

/** One file that is named outright is no selection. */
function selectionOf(call: Call, recursive: boolean): Selection | undefined {
  const { paths, isPatternGlob } = operandsOf(call);
  const isWide = recursive || isPatternGlob || paths.length > 1 || paths[0]?.kind === 'glob';
  const isFixed = isPatternGlob || paths.some(({ text }) => text === '-');
  return isWide && !showsNoLine(call) ? { kind: 'search', paths, recursive, isFixed } : undefined;
}

function readsOf(call: Call, recursive: boolean): Read[] {
  const { paths } = operandsOf(call);
  const manner = { unshown: showsNoLine(call), selected: selectionOf(call, recursive) !== undefined };
  if (!recursive) return paths.map((path) => ({ path, ...manner }));
  const chosen = call.values('--include -g --glob').filter((name) => !name.startsWith('!'));
  return (paths.length > 0 ? paths : [literal('.')]).flatMap((path): Read[] => [
    { path, recursive, ...manner },
    ...chosen.map((name): Read => ({ path: { text: `${path.text}/${name}`, kind: 'glob' }, ...manner })),
  ]);
}

const searching = (isRecursive: (call: Call) => boolean): Usage => ({
  reads: (call) => readsOf(call, isRecursive(call)),
  selection: (call) => selectionOf(call, isRecursive(call)),
  keepsLines: (call) => !call.has('-o --only-matching'),
  objection(call) {
    if (!selectionOf(call, isRecursive(call))) return undefined;
    // Either would keep the search from listing its files beforehand.
    if (call.values('-f').some((file) => /^-$|(^|\/)(dev|proc)\//.test(file)))
      return 'A search of several files cannot take its patterns from its input.';
    return call.values('--color').every((when) => /^(never|auto|)$/.test(when))
      ? undefined
      : 'A search of several files is recognised only without forced colours.';
  },
});

const SEARCH_OPTIONS = `-acFHiIlnoPqsvwx -A= -B= -C= -m= -e= -f< --color? --count --ignore-case --invert-match
  --line-number --only-matching --word-regexp --fixed-strings --files-with-matches --files-without-match
  --max-count= --context= --after-context= --before-context= --regexp= --line-buffered --no-filename
  --with-filename --text --quiet --no-messages`;
const GREP_OPTIONS = `${SEARCH_OPTIONS} -# -bEGhLzZ --extended-regexp --perl-regexp --binary-files=`;

export const SEARCH_RULES: Rule[] = [
  {
    programs: 'grep egrep fgrep',
    harmless: true,
    operands: 'files',
    options: `${GREP_OPTIONS} -rR --recursive --include= --exclude= --exclude-dir=`,
    ...searching((call) => call.has('-r -R --recursive')),
    matches: ['grep -rn listen /etc/nginx', 'grep shadow /etc/group', 'grep -rl x /etc'],
    refuses: [
      'grep -r x ~/.ssh',
      'grep -e x .env',
      'grep -r --include=.env x /srv',
      'grep -R x /',
      'grep -rl x /proc',
      'grep -c x /dev/watchdog',
      'grep -rf - /srv',
    ],
  },
  {
    programs: 'zgrep zegrep xzgrep bzgrep',
    operands: 'files',
    options: GREP_OPTIONS,
    ...searching(() => false),
    matches: ['zgrep -i error a.gz'],
    refuses: ['zgrep x .env'],
  },
  {
    programs: 'rg',
    operands: 'files',
    options: `${SEARCH_OPTIONS} -NSuU --color= -g= -t= -T= --glob= --type= --hidden --no-ignore --no-heading --files --max-depth=`,
    ...searching(ALWAYS),
    matches: ['rg -n todo /srv/app'],
    refuses: ['rg --pre ./x a', 'rg a *'],
  },
];
