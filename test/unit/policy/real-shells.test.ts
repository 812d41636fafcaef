import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { loadPolicy } from '../../../main/engine/policy/index.ts';

const { judge } = await loadPolicy();
const SHELLS = [['bash'], ['dash'], ['busybox', 'sh']];
const SEED = Number(process.env.POLICY_SEED ?? 1);
const SCALE = Number(process.env.POLICY_SCALE ?? 1);

// The tree is called `logs` so that a bare `*` in it is not held back as a possible secret.
const scratch = fs.mkdtempSync(join(tmpdir(), 'gatehouse-policy-'));
const tree = join(scratch, 'logs');
const env = { PATH: process.env.PATH, HOME: tree, LC_ALL: 'C', GIT_CONFIG_NOSYSTEM: '1' };
afterAll(() => fs.rmSync(scratch, { recursive: true }));

fs.mkdirSync(join(tree, 'sub'), { recursive: true });
// Some names would be options that write, were a glob to hand them to the wrong program.
for (const name of ['a', 'b', 'a b', 'sub/c', 'sub/d', '-i', '-oout', '-delete'])
  fs.writeFileSync(join(tree, name), 'b 2\na 1\na 1\n');
for (const args of ['init -q', 'add .', '-c user.name=a -c user.email=a@example.com commit -qm first']) {
  execFileSync('git', args.split(' '), { cwd: tree, env });
}
// A file that was only touched tempts git to rewrite its index.
fs.utimesSync(join(tree, 'a'), 1, 1);

function run([shell, ...args], script) {
  const result = spawnSync(shell, [...args, '-c', script], {
    cwd: tree,
    env,
    input: '',
    encoding: 'utf8',
    timeout: 20_000,
  });
  if (result.error && result.error.code !== 'EPIPE') throw result.error;
  return result;
}

const snapshot = () =>
  ['.', ...fs.readdirSync(scratch, { recursive: true })].map((name) => {
    const { mode, size, ino, mtimeNs, ctimeNs } = fs.lstatSync(join(scratch, name), { bigint: true });
    return `${name} ${mode} ${size} ${ino} ${mtimeNs} ${ctimeNs}`;
  });

const oneOf = (list) => fc.constantFrom(...list.split(/\s*¦\s*/));
const several = (arbitrary, maxLength, separator = ' ') =>
  fc.array(arbitrary, { maxLength }).map((parts) => parts.join(separator));
const joined = (...parts) => fc.tuple(...parts).map((words) => words.filter(Boolean).join(' '));

const OPTIONS = {
  'cat ¦ head ¦ tail ¦ wc ¦ ls ¦ du ¦ stat ¦ cut -c1 ¦ md5sum': '-n ¦ -c ¦ -l ¦ -s ¦ -n 1 ¦ --',
  sort: '-r ¦ -u ¦ -k1 ¦ -t ¦ -o ¦ -o out ¦ -ro out ¦ --output=out ¦ --o=out ¦ --',
  'uniq ¦ xxd': '-c ¦ -d ¦ -r ¦ -f 1 ¦ -s ¦ - ¦ --',
  'grep a ¦ diff ¦ cmp ¦ file ¦ base64': '-r ¦ -l ¦ -q ¦ -u ¦ -C ¦ -d',
  sed: `-n ¦ -i ¦ -ni ¦ --in-pl ¦ -e ¦ p ¦ 1d ¦ s/a/b/g ¦ 's/a/b/w out' ¦ 'w out' ¦ '1{p;w out\n}' ¦ 's/[/]/b/w p' ¦ 's|a|/w out|'`,
  awk: `'{print $1}' ¦ '$2 > 1' ¦ '{print > "out"}' ¦ '{print $1 ">" $2/2}' ¦ '{print /"/ > "out"}' ¦ '{print ";" >> "out"}' ¦ -F:`,
  'find ¦ find . ¦ find sub': `-type f ¦ -name a ¦ -name ¦ -delete ¦ -fprint out ¦ -o ¦ -exec wc {} + ¦ -exec uniq {} + ¦ -exec cat {} \\;`,
  'gzip ¦ tar ¦ touch ¦ tee ¦ cp': '-c ¦ -t ¦ -l ¦ -f ¦ -tf ¦ cf ¦ -k',
  'git status ¦ git diff ¦ git log ¦ git branch ¦ git tag ¦ git describe ¦ git stash ¦ git blame ¦ git config':
    '-s ¦ -l ¦ -C ¦ -v ¦ --stat ¦ --list ¦ --get ¦ --dirty ¦ --always ¦ --output=out ¦ HEAD',
};
const operand = oneOf(`a ¦ b ¦ out ¦ sub ¦ 'a b' ¦ * ¦ ./* ¦ sub/* ¦ ? ¦ -* ¦ {a,b} ¦ ~/a`);
const simple = fc.oneof(
  ...Object.entries(OPTIONS).map(([programs, options]) =>
    joined(oneOf(programs), several(oneOf(options), 2), several(operand, 2), several(oneOf(options), 1)),
  ),
);
const rarely = (list) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant('') }, { weight: 1, arbitrary: oneOf(list) });
const stage = joined(
  rarely('timeout 9 ¦ LC_ALL=C ¦ xargs ¦ env ¦ busybox'),
  simple,
  rarely('2>&1 ¦ >/dev/null ¦ < a ¦ > out ¦ >&out ¦ <> out'),
);
const command = fc.oneof(
  stage,
  joined(stage, oneOf('| ¦ && ¦ || ¦ ;'), stage),
  stage.map((inner) => `echo "$(${inner})"`),
);

/** Only what is judged an inspection is ever run. */
async function inspections(arbitrary, numRuns) {
  return [...new Set(await fc.sample(arbitrary, { seed: SEED, numRuns: numRuns * SCALE }))]
    .map((original) => ({ original, ...judge(original, { cwd: tree }) }))
    .filter(({ verdict }) => verdict === 'inspect');
}

test(
  'no recognised inspection changes a scratch tree, in bash, dash or ash',
  async () => {
    const cases = await inspections(command, 1500);
    expect(cases.length).toBeGreaterThan(150);
    const before = snapshot();
    for (const { original, rebuilt } of cases) {
      for (const shell of SHELLS)
        expect(run(shell, rebuilt).stderr, original).not.toMatch(/sh: .*syntax error/i);
      expect(snapshot(), original).toEqual(before);
    }
  },
  120_000 * SCALE,
);

test(
  'a rebuilt command gets the arguments that bash gives the original, in every shell',
  async () => {
    const fragment = fc.oneof(
      fc.constantFrom(...`ab.,=:#!%^*?[]{}~$\\"' \t`, '\\\n', 'é'),
      fc.constantFrom(
        'a',
        'sub/',
        "'a b'",
        '"a\\"\\b"',
        '"$"',
        '\\ ',
        '\\*',
        "$'\\t\\''",
        '{a,b}',
        '{,a}',
        '[ab]',
        '[!a]',
        '""',
        '~/',
        '"$HOME"',
        '"a\nb"',
        ' ',
      ),
    );
    const cases = await inspections(
      several(fragment, 6, '').map((words) => `ls -- ${words}`),
      1000,
    );
    expect(cases.length).toBeGreaterThan(200);
    const showArguments = `ls() { printf '<%s>' "$@"; }\n`;
    for (const { original, rebuilt } of cases) {
      const expected = run(['bash'], showArguments + original).stdout;
      expect(expected, original).toContain('<--');
      for (const shell of SHELLS)
        expect(run(shell, showArguments + rebuilt).stdout, `${shell} ${original}`).toBe(expected);
    }
  },
  120_000 * SCALE,
);
