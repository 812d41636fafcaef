import { describe, expect, it } from 'vitest';
import { ended, numbered, running, suggestedCall } from './outputs.ts';
import { noise } from './samples.ts';

const auto = { mode: 'auto' } as const;
const letters = (n: number) => noise(String(n), 24).replace(/\d/g, 'q');

describe('long output in auto', () => {
  it('has the head, the true tail, and the one error of 200,000 lines with its context', async () => {
    const output = ended(
      numbered(200_000, (n) => (n === 123_456 ? '\x1b[31mERROR\x1b[0m disk on fire' : `step ${n} went well`)),
    );
    const { body, headers } = await output.read(auto);
    expect(body.length).toBeLessThanOrEqual(16_000);
    expect(body).toMatch(/^step 1 went well\n/);
    expect(body).toContain(
      '123455-step 123455 went well\n123456:ERROR disk on fire\n123457-step 123457 went well\n',
    );
    expect(body).toContain('step 200000 went well\n');
    expect(headers).toMatchObject({ lines: 200_000, error_lines: 1 });
    const hole = suggestedCall(body, '[Lines');
    const first = Number.parseInt(hole.lines ?? '');
    expect(body).toContain(`step ${first - 1} went well\n[Lines`);
    expect((await output.read(hole)).body).toMatch(new RegExp(`^step ${first} `));
  });

  it('counts similar errors together, so that a rare one is not crowded out', async () => {
    const { body } = await ended(
      numbered(30_000, (n) =>
        n === 15_001 ? 'FATAL: out of cheese' : n % 2 ? 'fine' : `error: request ${n} timed out`,
      ),
    ).read(auto);
    expect(body).toContain('15001:FATAL: out of cheese');
    expect(body).toContain('[15,000 lines like this in lines 2-30000]');
    expect(body.length).toBeLessThanOrEqual(16_000);
  });

  it('says how to find errors that do not fit', async () => {
    const output = ended(numbered(3000, (n) => `error: ${letters(n)}`));
    const { body } = await output.read(auto);
    expect(body.length).toBeLessThanOrEqual(16_000);
    expect((await output.read(suggestedCall(body, '[Not all'))).headers.matches).toBe(3000);
  });

  it.each([
    'TypeError: x is not a function',
    'E: Unable to locate package',
    'npm ERR! code 1',
    'cp: cannot stat a',
    '{"level":"error"}',
    'production.ERROR: boom',
    'app[1]: segfault at 0',
    'java.io.IOException: closed',
  ])('takes %j for an error', async (line) => {
    expect((await ended(`${numbered(2000)}${line}\n${numbered(2000)}`).read(auto)).body).toContain(
      `2001:${line}`,
    );
  });

  it('does not take names and zero counts for errors', async () => {
    const harmless =
      'Setting up libgpg-error0\n/var/log/error.log\n0 failed, 0 errors\n{"error":null}\nfailed=0\n';
    expect((await ended(harmless + numbered(2000)).read(auto)).headers.error_lines).toBeUndefined();
  });

  it('folds repeats and progress, and keeps what lies between', async () => {
    const progress = numbered(100, (n) => `[${'='.repeat(n).padEnd(100)}] ${n}%`);
    const { body } = await ended(`${'waiting\n'.repeat(5000)}connected\n${progress}done\n`).read(auto);
    expect(body).toContain('waiting\n[lines 1-5000: this line 5,000 times]\nwaiting\nconnected\n');
    expect(body).toMatch(/100 steps of progress.*\n\[=+\] 100%\ndone\n/);
  });

  it('gives output whole that is short once cleaned', async () => {
    const { body, headers } = await ended(`start\n${numbered(9000).replaceAll('\n', '\r')}\nend\n`).read(
      auto,
    );
    expect(body).toBe('start\nstep 9000 went well\nend\n');
    expect(headers.left_out).toBeUndefined();
  });

  it('keeps a short stderr whole beside a long stdout', async () => {
    const { output, print } = running();
    print(numbered(9000));
    print('a remark\n', 'stderr');
    print(numbered(9000));
    expect((await output.read(auto)).body).toContain('step 9000 went well\n--- stderr ---\na remark\n');
  });

  it('covers only what is new when given a cursor', async () => {
    const { output, print } = running();
    print('ERROR old\n');
    const since = output.cursor;
    print(numbered(9000));
    const { body } = await output.read({ ...auto, since });
    expect(body).not.toContain('old');
    expect(suggestedCall(body, 'Read in pages')).toMatchObject({ mode: 'full', since });
  });
});

describe('the brief modes', () => {
  it('preview has the first and last ten lines', async () => {
    const { body } = await ended(numbered(100, String)).read({ mode: 'preview' });
    expect(body).toContain(
      `${numbered(10, String)}[Lines 11-90 left out: job_read {"job":"j1","lines":"11-90"}]\n${numbered(10, (n) => String(90 + n))}`,
    );
  });

  it('summary has the errors and the last lines', async () => {
    const { body } = await ended(`${numbered(50)}error: boom\n${numbered(50)}`).read({ mode: 'summary' });
    expect(body).toContain('51:error: boom');
    expect(body.match(/went well/g)).toHaveLength(5);
  });
});

describe('summaries', () => {
  it.each([
    [
      'sudo apt-get -y install x',
      `0 upgraded, 900 newly installed.\n${numbered(900, (n) => `Setting up lib${n}:amd64 (1.0) ...`)}`,
      ['Outcome: 0 upgraded, 900 newly', 'Installed, 900 in all: lib1, '],
    ],
    [
      'cd /srv && ls -la',
      numbered(900, (n) => `-rw-r--r-- 1 shop shop ${n} Jan  1 10:00 f${n}.log`),
      ['files (900)', 'Bytes, 405,450 in all: f900.log (900)'],
    ],
    [
      'find /srv -type f',
      numbered(2000, (n) => `/srv/${n % 4 ? 'a' : 'b'}/${n}.php`),
      ['/srv/a (1,500), /srv/b (500)', '.php (2,000)'],
    ],
    [
      'grep -rn x .',
      numbered(2000, (n) => `./${n % 4 ? 'a' : 'b'}.js:${n}:x`),
      ['./a.js (1,500), ./b.js (500)'],
    ],
    [
      'git status',
      `On branch main\nChanges not staged for commit:\n${numbered(900, (n) => `\tmodified:   src/${n}.ts`)}Untracked files:\n\tnew.txt\n`,
      ['Branch: main', 'modified (900), untracked'],
    ],
    [
      'git status -s',
      numbered(2000, (n) => `${n % 4 ? ' M' : '??'} src/${n}.ts`),
      ['modified (1,500), untracked (500)'],
    ],
    [
      'git -C /srv log',
      numbered(
        300,
        (n) =>
          `commit ${String(n).padEnd(40, 'a')}\nAuthor: Ada <a@example.org>\n\n    deadbee is not a commit\n`,
      ),
      ['Commits, 300 in all', 'Ada (300)'],
    ],
    [
      'git diff --stat',
      `${numbered(900, (n) => ` src/${n}.ts | ${n} ++--`)} 900 files changed\n`,
      ['src/900.ts (900)', 'Outcome: 900 files changed'],
    ],
  ])('are given for %s', async (command, text, expected) => {
    const { body } = await ended(text, { command }).read(auto);
    for (const part of expected)
      expect(body.slice(0, body.indexOf('[End of the summary]') + 1)).toContain(part);
  });

  it('are left out when the output is not what the command suggests', async () => {
    expect((await ended(numbered(2000), { command: 'ps aux | grep step' }).read(auto)).body).not.toContain(
      'Summary',
    );
  });
});
