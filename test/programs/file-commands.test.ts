/**
 * Generated commands are predicted, kept, really run and undone on scratch trees.
 * FUZZ_SEED and FUZZ_SCALE give other cases, and more. FUZZ_KINDS=tar,mv picks the first step of each.
 * FUZZ_REPORT=1 prints the commands that were unknown.
 */
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { runs } from '../support/fuzzing.ts';
import { generateSteps, KINDS, scriptOf } from '../support/generated-commands.ts';
import { generateTree, ORDINARY_ID, Random, writeTree, type Entry } from '../support/generated-trees.ts';
import { LOCAL_SHELLS, localRunner, type LocalShell } from '../support/local-runner.ts';
import { predictRunAndUndo } from '../support/predict-run-undo.ts';
import { scratchFolder } from '../support/scratch.ts';

const { seed, numRuns } = runs(KINDS.length);
const KNOWN_SHARE = 0.8;
/** Under each shell. Some commands fail or find nothing to do. */
const UNDONE_SHARE = 0.5;
/** Debian's build lacks these. */
const NOT_IN_BUSYBOX = /\b(install|rsync|zstd|xz -0|gzip -r)\b/;
const IS_ROOT = process.getuid?.() === 0;

const scratch = scratchFolder();
fs.chmodSync(scratch, 0o755);

/** Sets of packed files, each made from a tree of its own with the same few names as the others. */
const archives: Entry[][] = [];
beforeAll(() => {
  for (let index = 0; index < 5; index++) {
    const folder = join(scratch, `archives-${index}`);
    // Odd names make a zip file unknown, and with BusyBox a tar file too. Only the first set has them.
    const entries = generateTree(new Random(`${seed} archive ${index}`), 'packed').filter(
      ({ path, kind, content }) => index === 0 || !/[\n\\ß]/.test(kind === 'file' ? path : path + content),
    );
    writeTree(join(folder, 'tree'), entries, IS_ROOT ? ORDINARY_ID : undefined);
    const script = `tar -cf in.tar -C tree . && gzip <in.tar >in.tgz && (cd tree && zip -qry ../in.zip .)
      echo one | gzip >notes.gz; echo two | bzip2 >a.txt.bz2; echo three | xz -0 >c.log.xz; echo four | zstd >b.txt.zst`;
    execFileSync('sh', ['-ec', script], { cwd: folder });
    const names = fs.readdirSync(folder).filter((name) => name !== 'tree');
    const shared = { kind: 'file', mode: 0o644, isForeign: false, daysOld: 2 } as const;
    archives.push(
      names.map((path) => ({ ...shared, path, content: fs.readFileSync(join(folder, path), 'latin1') })),
    );
  }
});

interface Case {
  shell: LocalShell;
  folder: string;
  entries: Entry[];
  /** Another account than the one that runs the tests. */
  uid: number | undefined;
  steps: string[];
}

function generateCase(shell: LocalShell, index: number): Case {
  const random = new Random(`${seed} ${shell} ${index}`);
  const isMissing = (text: string) => shell === 'busybox' && NOT_IN_BUSYBOX.test(text);
  const kinds = (process.env.FUZZ_KINDS?.split(',') ?? KINDS).filter((kind) => !isMissing(kind));
  const folder = join(scratch, `${shell}-${index}`);
  const entries = generateTree(random, 'tree');
  let steps: string[];
  do steps = generateSteps(random, kinds[index % kinds.length] ?? 'rm', entries, join(folder, 'top/tree'));
  while (steps.some(isMissing));
  const packed = random.pick(archives).filter(({ path }) => steps.some((step) => step.includes(path)));
  const uid = IS_ROOT && random.percent(30) ? ORDINARY_ID : undefined;
  return { shell, folder, entries: [...entries, ...packed], uid, steps };
}

function check({ shell, folder, entries, uid, steps }: Case) {
  const [home, top, cwd] = [join(folder, 'home'), join(folder, 'top'), join(folder, 'top/tree')];
  const owner = IS_ROOT ? (uid ?? 0) : undefined;
  writeTree(home, [], owner);
  writeTree(cwd, entries, owner);
  return predictRunAndUndo(localRunner(shell, { home, uid }), scriptOf(steps), cwd, top);
}

async function attempt(one: Case) {
  try {
    return await check(one);
  } catch (error) {
    return { error: error as Error };
  } finally {
    if (!IS_ROOT) execFileSync('chmod', ['-R', 'u+rwX', one.folder]);
    fs.rmSync(one.folder, { recursive: true });
  }
}

/** Drops steps for as long as the case still fails, and tells how to repeat it. */
async function explain(one: Case, error: Error): Promise<string> {
  for (const step of one.steps.length > 1 ? one.steps : []) {
    const smaller = { ...one, steps: one.steps.filter((other) => other !== step) };
    const outcome = await attempt(smaller);
    if ('error' in outcome) return explain(smaller, outcome.error);
  }
  const { actual, expected } = error as { actual?: object; expected?: object };
  const rows = (value = {}) =>
    Object.entries(value).map((row) => JSON.stringify(Array.isArray(value) ? row[1] : row));
  const only = (first?: object, second?: object) => rows(first).filter((row) => !rows(second).includes(row));
  const tree = one.entries.map(({ path, kind, mode, isForeign, content }) =>
    [path, kind.includes('link') ? `(${kind} to ${content})` : mode.toString(8), isForeign ? 'foreign' : '']
      .join(' ')
      .trim(),
  );
  return [
    `${scriptOf(one.steps)}\n  in ${one.folder}, as ${one.uid ?? 'the tester'}: ${error.message.split(': expected')[0]}`,
    ...only(actual, expected).map((row) => `  wrong: ${row}`),
    ...only(expected, actual).map((row) => `  right: ${row}`),
    `  tree: ${JSON.stringify(tree)}`,
  ].join('\n');
}

test(
  `under ${LOCAL_SHELLS.join(', ')}, a command is unknown, or does what was predicted and is undone exactly`,
  { timeout: numRuns * 10_000 },
  async () => {
    const [failures, unknown]: [string[], string[]] = [[], []];
    const tryAll = async (shell: LocalShell) => {
      let undone = 0;
      for (let index = 0; index < numRuns; index++) {
        const one = generateCase(shell, index);
        const outcome = await attempt(one);
        if ('error' in outcome) failures.push(await explain(one, outcome.error));
        else if (outcome.unknown) unknown.push(`${shell}: ${scriptOf(one.steps)}\n  ${outcome.unknown}`);
        else if (outcome.undone > 0) undone++;
      }
      return undone / numRuns;
    };
    const undone = await Promise.all(LOCAL_SHELLS.map(tryAll));
    const known = 1 - unknown.length / (numRuns * LOCAL_SHELLS.length);
    if (process.env.FUZZ_REPORT)
      console.log([...unknown, JSON.stringify({ casesPerShell: numRuns, known, undone })].join('\n'));
    if (failures.length > 0) expect.fail(`With FUZZ_SEED=${seed}:\n${failures.join('\n\n')}`);
    expect(known, 'the share that is known').toBeGreaterThanOrEqual(KNOWN_SHARE);
    expect(Math.min(...undone), 'the share that changed files and was undone').toBeGreaterThanOrEqual(
      UNDONE_SHARE,
    );
  },
);

/** Runs a command on a file `a`, which has the second name `b`, and on a file `c` of another account. */
function checkOne(script: string, uid?: number) {
  const file = { kind: 'file', content: 'port=80\n', mode: 0o666, isForeign: false, daysOld: 1 } as const;
  const entries: Entry[] = [
    { ...file, path: 'a' },
    { ...file, path: 'b', kind: 'hard link', content: 'a' },
    { ...file, path: 'c', isForeign: true },
  ];
  const folder = fs.mkdtempSync(join(scratch, 'one-'));
  fs.chmodSync(folder, 0o755);
  return check({ shell: 'dash', folder, entries, uid, steps: [script] });
}

test('a change through a name that is then removed still reaches the other hard link', async () => {
  expect((await checkOne('chmod 600 a && rm a')).unknown).toContain('other names');
});

test.runIf(IS_ROOT)(
  "an ordinary account is warned where it replaces another's file, not where it writes to it",
  async () => {
    expect((await checkOne('sed -i s/80/81/ c', ORDINARY_ID)).stays.join()).toContain('same owner');
    expect(await checkOne('echo more >> c', ORDINARY_ID)).toMatchObject({ stays: [], undone: 1 });
  },
);
