import { execFileSync, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { loadPolicy } from '../../main/engine/platform/policy/index.ts';

const { judge } = await loadPolicy();
const SHELLS = ['bash', 'dash', 'busybox sh'];
const BATCH = 20;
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

/** Runs each script in a shell of its own. A small shell starts them, at a tenth of what it would cost Node. */
function runEach(shell: string, scripts: string[]) {
  const end = randomUUID();
  const driver = `for script; do : | ${shell} -c "$script"; printf ${end}; printf ${end} >&2; done`;
  const result = spawnSync('dash', ['-c', driver, 'dash', ...scripts], {
    cwd: tree,
    env,
    encoding: 'utf8',
    timeout: 100_000,
    maxBuffer: Infinity,
  });
  if (result.error) throw result.error;
  const [stdout, stderr] = [result.stdout.split(end), result.stderr.split(end)];
  expect([stdout.length, stderr.length]).toEqual([scripts.length + 1, scripts.length + 1]);
  return scripts.map((_, index) => ({ stdout: stdout[index], stderr: stderr[index] }));
}

const inBatches = <Case>(cases: Case[]) =>
  Array.from({ length: Math.ceil(cases.length / BATCH) }, (_, at) =>
    cases.slice(at * BATCH, (at + 1) * BATCH),
  );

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
    for (const batch of inBatches(cases)) {
      for (const shell of SHELLS) {
        const results = runEach(
          shell,
          // The listings of its files run unasked too.
          batch.map(({ rebuilt, inspection }) =>
            [rebuilt, ...inspection.readers.map(({ listing }) => listing)].join('\n'),
          ),
        );
        for (const [index, { original }] of batch.entries())
          expect(results[index].stderr, original).not.toMatch(/sh: .*syntax error/i);
      }
      // A change that a later command takes back still shows in the times.
      expect(snapshot(), batch.map(({ original }) => original).join('\n')).toEqual(before);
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
    for (const batch of inBatches(cases)) {
      const printed = (shell: string, form: 'original' | 'rebuilt') =>
        runEach(
          shell,
          batch.map((one) => showArguments + one[form]),
        ).map(({ stdout }, index) => ({ original: batch[index].original, stdout }));
      const expected = printed('bash', 'original');
      for (const { original, stdout } of expected) expect(stdout, original).toContain('<--');
      for (const shell of SHELLS) expect(printed(shell, 'rebuilt'), shell).toEqual(expected);
    }
  },
  120_000 * SCALE,
);
