import { awkObjection } from '../awk.ts';
import type { Call, Read, Rule } from '../rule.ts';
import { SED_SCRIPT_OPTIONS, sedObjection } from '../sed.ts';

const afterFirst = (call: Call): Read[] => call.operands.slice(1).map((path) => ({ path }));

function searched(call: Call, isRecursive: boolean): Read[] {
  if (call.has('-l -L -c -q --files-with-matches --files-without-match --count --quiet --files')) return [];
  // An unquoted pattern may expand to a pattern and files.
  const hasPatternOperand =
    !call.has('-e -f --regexp') &&
    !/^[*?]/.test(call.operands[0]?.kind === 'glob' ? call.operands[0].text : '');
  const paths = call.operands.slice(hasPatternOperand ? 1 : 0);
  if (!isRecursive) return paths.map((path) => ({ path }));
  const roots = paths.length > 0 ? paths : [{ text: '.', kind: 'literal' } as const];
  const chosen = call.values('--include -g --glob').filter((name) => !name.startsWith('!'));
  return roots.flatMap((path): Read[] => [
    { path, recursive: true },
    ...chosen.map((name): Read => ({ path: { text: `${path.text}/${name}`, kind: 'glob' } })),
  ]);
}

const SEARCH_OPTIONS = `-acFHiIlnoPqsvwx -A= -B= -C= -m= -e= -f< --color? --count --ignore-case --invert-match
  --line-number --only-matching --word-regexp --fixed-strings --files-with-matches --files-without-match
  --max-count= --context= --after-context= --before-context= --regexp= --line-buffered --no-filename
  --with-filename --text --quiet --no-messages`;
const GREP_OPTIONS = `${SEARCH_OPTIONS} -# -bEGhLzZ --extended-regexp --perl-regexp --binary-files=`;

export const TEXT_RULES: Rule[] = [
  {
    programs: 'cat',
    harmless: true,
    operands: 'files',
    options: '-AbeEnstTv --number',
    matches: ['cat -n a b'],
    refuses: ['cat /dev/watchdog', 'cat .env'],
  },
  {
    programs: 'head tail',
    harmless: true,
    operands: 'files',
    options: '-# -fFqvz -n= -c= -s= --lines= --bytes= --follow? --retry --quiet --verbose --pid=',
    matches: ['head -5 a', 'tail -n +2 -f a'],
    refuses: ['tail /etc/shadow'],
  },
  {
    programs: 'tac rev nl',
    operands: 'files',
    options: '-b= -w=',
    matches: ['nl -ba a'],
    refuses: ['tac .env'],
  },
  {
    programs: 'zcat bzcat xzcat zstdcat',
    operands: 'files',
    options: '-f',
    matches: ['zcat /var/log/*.gz'],
    refuses: ['zstdcat -o out a'],
  },
  {
    programs: 'grep egrep fgrep',
    harmless: true,
    operands: 'files',
    options: `${GREP_OPTIONS} -rR --recursive --include= --exclude= --exclude-dir=`,
    reads: (call) => searched(call, call.has('-r -R --recursive')),
    matches: ['grep -rn listen /etc/nginx', 'grep shadow /etc/group', 'grep -rl x /etc'],
    refuses: ['grep -r x ~/.ssh', 'grep -e x .env', 'grep -r --include=.env x /srv'],
  },
  {
    programs: 'zgrep zegrep xzgrep bzgrep',
    operands: 'files',
    options: GREP_OPTIONS,
    reads: (call) => searched(call, false),
    matches: ['zgrep -i error a.gz'],
    refuses: ['zgrep x .env'],
  },
  {
    programs: 'rg',
    operands: 'files',
    options: `${SEARCH_OPTIONS} -NSuU -g= -t= -T= --glob= --type= --hidden --no-ignore --no-heading --files --max-depth=`,
    reads: (call) => searched(call, true),
    matches: ['rg -n todo /srv/app'],
    refuses: ['rg --pre ./x a', 'rg a *'],
  },
  {
    programs: 'sed',
    operands: 'files',
    options: '-nErsuz -e= --expression= --quiet --silent --regexp-extended',
    objection: sedObjection,
    reads: (call) =>
      call.has(SED_SCRIPT_OPTIONS) ? call.operands.map((path) => ({ path })) : afterFirst(call),
    matches: ["sed -n '1,5p;/a/,/b/{s|x|y|gp}' f", "sed -E 's/[[:space:]]+/ /g' f"],
    refuses: [
      'sed -i p f',
      "sed 's/a/b/w out' f",
      "sed 's/[/]/x/w p/' f",
      "sed 'w x' -e p",
      'sed p *',
      "sed '1r /etc/shadow' f",
    ],
  },
  {
    programs: 'awk gawk mawk',
    operands: 'files',
    optionsFirst: true,
    options: '-F= -v=',
    objection: awkObjection,
    reads: afterFirst,
    matches: ["awk -F: '$3 > 9 {print $1}' f", `awk '{print $1 " -> " $2/3} $4 > 1 {n++}' f`],
    refuses: [
      `awk '{print > "f"}'`,
      `awk '{print /;/ > "f"}'`,
      `awk '{print ";" | "sh"}'`,
      "awk '{system($0)}'",
      'awk 1 /inet/tcp/0/example.com/80',
    ],
  },
  {
    programs: 'jq',
    operands: 'files',
    options: '-acCejMnrRsS --raw-output --compact-output --slurp --sort-keys --tab --indent=',
    objection: ({ operands: [filter] }) =>
      filter?.kind === 'glob' || /(?<![.\w])(env|import|include)\b|\$\s*ENV/.test(filter?.text ?? '')
        ? 'The jq filter is unquoted or may read beyond its input.'
        : undefined,
    reads: afterFirst,
    matches: ['jq -r .env.name a.json'],
    refuses: ['jq -n env', 'jq . config.json'],
  },
  {
    programs: 'sort',
    operands: 'files',
    options: `-bcdfghiMnrsuVz -k= -t= --key= --field-separator= --reverse --unique --numeric-sort --human-numeric-sort --version-sort`,
    matches: ['sort -t: -k3,3n f'],
    refuses: ['sort -o f f', 'sort --out=f', 'sort *', 'sort -T /srv f'],
  },
  {
    programs: 'uniq',
    operands: 'files',
    maxOperands: 1,
    optionsFirst: true,
    options: '-cdDiu -f= -s= -w= --count --repeated --unique',
    matches: ['uniq -c f'],
    refuses: ['uniq a b', 'uniq ./*.log', 'uniq a -c'],
  },
  {
    programs: 'cut',
    operands: 'files',
    options: '-s -b= -c= -d= -f= --delimiter= --fields= --complement --output-delimiter=',
    matches: ['cut -d: -f1 f'],
    refuses: ['cut -d: -f2 /etc/shadow'],
  },
  {
    programs: 'tr',
    operands: 'names',
    options: '-cds',
    maxOperands: 2,
    matches: ['tr -d x'],
    refuses: ['tr a b < .env'],
  },
  {
    programs: 'column paste',
    operands: 'files',
    options: '-tx -d= -s?',
    matches: ['column -t -s, f'],
    refuses: ['paste -s .env'],
  },
  {
    programs: 'comm',
    operands: 'files',
    options: '-123',
    matches: ['comm -12 a b'],
    refuses: ['comm a .env'],
  },
  {
    programs: 'fold fmt',
    operands: 'files',
    options: '-s -w=',
    matches: ['fold -w 80 f'],
    refuses: ['fold .env'],
  },
  {
    programs: 'numfmt',
    operands: 'names',
    options: '--to= --from= --field= --suffix= --header?',
    matches: ['numfmt --to=iec 4096'],
    refuses: ['numfmt *'],
  },
  {
    programs: 'strings od hexdump',
    operands: 'files',
    options: '-abcCx -n= -N= -A= -t= -j= -s=',
    objection: ({ operands }) =>
      operands.some((word) => word.text.startsWith('@'))
        ? 'An argument that starts with @ names a file of options.'
        : undefined,
    matches: ['od -An -tx1 f', 'hexdump -C f'],
    refuses: ['strings /proc/1/environ', 'strings @options'],
  },
  {
    programs: 'xxd',
    operands: 'files',
    maxOperands: 1,
    optionsFirst: true,
    wordOptions: true,
    options: '-p -u -l= -s= -c= -g=',
    matches: ['xxd -l 64 f'],
    refuses: ['xxd a b', 'xxd -r a', 'xxd a -p'],
  },
  {
    programs: 'base64',
    operands: 'files',
    maxOperands: 1,
    options: '-d -w= --decode',
    matches: ['base64 -d f'],
    refuses: ['base64 -o out f'],
  },
  {
    programs: 'seq sleep',
    operands: /^\d+(\.\d+)?[sm]?$/,
    maxOperands: 3,
    matches: ['sleep 1'],
    refuses: ['sleep x'],
  },
  { programs: 'true false', matches: ['true'], refuses: ['true > f'] },
];
