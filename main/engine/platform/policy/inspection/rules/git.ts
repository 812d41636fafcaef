import { literal } from '../../shell/words.ts';
import { ALWAYS, NAMES, type Call, type Read, type Rule, type Selection, type Usage } from '../rule.ts';

/** Without these, `status` and `diff` rewrite the index, often leaving it owned by root. */
const READ_ONLY = `GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1 GIT_CONFIG_PARAMETERS="'diff.autorefreshindex=false' 'core.fsmonitor='"`;

const DIFF_OPTIONS = `-bpsw -U? -M? --patch --no-patch --stat? --shortstat --numstat --name-only --name-status --summary
  --color? --no-color --no-ext-diff --unified? --diff-filter= --word-diff? --ignore-all-space`;
const LOG_OPTIONS = `${DIFF_OPTIONS} -# -i -n= -S= -G= --max-count= --oneline --graph --all --decorate? --no-decorate
  --format? --pretty? --date= --since= --until= --after= --before= --author= --grep= --merges --no-merges
  --first-parent --reverse --follow --abbrev-commit --left-right`;

/** An operand may be `revision:path`. */
const shown = ({ operands }: Call): Read[] =>
  operands
    .flatMap((path) => [path, literal(path.text.slice(path.text.indexOf(':') + 1))])
    .map((path) => ({ path, elsewhere: true }));

const PATCH_OPTIONS = '-p -U --patch --unified --word-diff';
const SUMMARY_OPTIONS = '-s --no-patch --stat --shortstat --numstat --name-only --name-status --summary';

const patchIf = (printsPatch: boolean): Selection | undefined =>
  printsPatch ? { kind: 'patch' } : undefined;
const patchUnlessSummary = (call: Call) => patchIf(call.has(PATCH_OPTIONS) || !call.has(SUMMARY_OPTIONS));

/** `%G` placeholders start gpg. */
const HISTORY: Usage = {
  options: LOG_OPTIONS,
  operands: 'files',
  reads: shown,
  values: { '--format --pretty': /^(?!.*%G)/s },
};

const refListing = (options: string): Usage => ({
  options: `${options} -l --list --sort= --format= --contains= --merged? --no-merged? --points-at=`,
  operands: 'names',
  objection: (call) =>
    call.operands.length === 0 || call.has('--list') || (call.has('-l') && !options.includes('--all'))
      ? undefined
      : 'Given a name, git creates that branch or tag.',
});

/** With the index left alone, these would count a file that was only touched as changed. */
function staleListing(call: Call): string | undefined {
  const comparesCommits =
    call.has('--cached --staged') ||
    call.operands.some(({ text }) => /\w\.\.\.?\w/.test(text)) ||
    call.operands.filter(({ text }) => /^(HEAD[~^\d]*|[\da-f]{7,40}|origin\/.+)$/.test(text)).length === 2;
  return call.has('--name-only --name-status') && !comparesCommits
    ? 'To list changed files, git diff has to rewrite the index; use git status or git diff --stat.'
    : undefined;
}

export const GIT_RULES: Rule[] = [
  {
    programs: 'git',
    environment: READ_ONLY,
    leadingOptions: true,
    isSampled: ALWAYS,
    options: '-C= --no-pager --no-optional-locks',
    subcommands: {
      status: {
        options: '-bs -u? --short --branch --porcelain? --ignored? --untracked-files?',
        operands: 'names',
      },
      log: { ...HISTORY, selection: (call) => patchIf(call.has(PATCH_OPTIONS)) },
      show: {
        ...HISTORY,
        // `revision:path` prints one file, whose name is checked.
        selection: (call) =>
          call.operands.length > 0 && call.operands.every(({ text }) => /^[^:]*:[^/]/.test(text))
            ? undefined
            : patchUnlessSummary(call),
      },
      diff: {
        options: `${DIFF_OPTIONS} --cached --staged --check`,
        operands: 'files',
        objection: staleListing,
        selection: patchUnlessSummary,
        // Outside a repository, git diff compares any two folders.
        reads: (call) => [
          ...shown(call),
          ...call.operands
            .filter(({ text }) => /^[/~]/.test(text))
            .map((path) => ({ path, recursive: true })),
        ],
      },
      blame: {
        options: '-ew -L= --date=',
        operands: 'files',
        keepsLines: ALWAYS,
        // A word of its own, since Git cannot be given a masked copy in the operand's place.
        reads: ({ operands }) => operands.map((path) => ({ path: { ...path } })),
      },
      shortlog: { options: '-ens --all --since=', operands: 'names' },
      branch: refListing('-arv --all --remotes --verbose --show-current'),
      tag: refListing('-n?'),
      remote: { options: '-v --verbose', subcommands: { '.': {}, 'get-url': NAMES } },
      'stash worktree': { subcommands: { list: {} } },
      reflog: { options: '-# -n= --date=', subcommands: { '.': {}, show: NAMES } },
      describe: { options: '--tags --always --long --all --abbrev?', operands: 'names' },
      'rev-parse': {
        options: '--short? --abbrev-ref? --verify --show-toplevel --git-dir --is-inside-work-tree',
        operands: 'names',
      },
      'rev-list': { options: '-n= --count --left-right --all --max-count=', operands: 'names' },
      'ls-files': { options: '-cdmos --modified --others --deleted --exclude-standard', operands: 'names' },
      'ls-tree': { options: '-lr --name-only', operands: 'names' },
      'merge-base show-ref check-ignore count-objects': { options: '-vH', operands: 'names' },
      config: {
        options: '-l --list --get --get-all --global --local --show-origin',
        needs: '-l --list --get --get-all',
        operands: 'names',
        maxOperands: 1,
        optionsFirst: true,
      },
    },
    matches: [
      'git -C /srv log -3 --format=%h',
      'git branch -vv',
      'git config --get user.name',
      'git diff --name-only HEAD~1 HEAD',
    ],
    refuses: [
      'git branch a',
      'git branch -l a',
      'git branch -C a',
      'git tag a',
      'git stash',
      'git show HEAD:.env',
      'git log --output=f',
      'git describe --dirty',
      'git -c a=b log',
      'git diff --name-only',
    ],
  },
];
