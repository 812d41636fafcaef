import {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { JobOutput, pruneSpools } from '../../../main/engine/platform/output/index.ts';
import { numbered, running, scratchFolder } from './outputs.ts';
import { known, stored } from './samples.ts';
import { PRIVATE_MODE } from '../../support/portable.ts';

const MiB = 1024 * 1024;
const auto = { mode: 'auto' } as const;
const caps = { headBytes: 200_000, tailCharacters: 200_000 };
const reopen = (spoolPath: string) => JobOutput.reopen({ job: 'j1', spoolPath, command: 'run' });
const log = numbered(100_000, (n) => (n === 50_000 ? 'ERROR in the middle' : `step ${n} went well`));

describe('a flood', () => {
  it.each([
    ['yes', 'stdout', 'y\n', 100],
    ['700 MB on one line', 'stdout', 'ab', 700],
    ['one long line', 'stderr', 'ab', 100],
  ] as const)(
    'of %s on %s keeps its head and true tail within bounds',
    async (_name, stream, unit, megabytes) => {
      let live = 0;
      const { output, print, spoolPath } = running({ known, onText: (text) => (live += text.length) });
      const block = Buffer.from(unit.repeat(MiB / 2));
      const before = process.memoryUsage().rss;
      print('FIRST', stream);
      for (let count = 0; count < megabytes; count++) output.write(stream, block);
      print('LAST', stream);
      output.end();
      expect(process.memoryUsage().rss - before).toBeLessThan(300 * MiB);
      expect(statSync(spoolPath).size).toBeLessThan(64 * MiB);
      expect(live).toBeLessThan(40_000);

      const { body, headers, cursor } = await output.read(auto);
      expect(cursor).toBe(megabytes * MiB + 9);
      expect(body.length).toBeLessThan(16_000);
      expect(headers.left_out).toBeGreaterThan(cursor - 16_000);
      expect(body).toContain(
        `${headers.left_out.toLocaleString('en-US')} of ${cursor.toLocaleString('en-US')} characters left out`,
      );
      for (const text of [body, output.excerpt()]) expect(text).toMatch(/FIRST[^]*left out[^]*LAST/);
      expect(output.excerpt().length).toBeLessThanOrEqual(32_000);
    },
    120_000,
  );
});

describe('output past the cap', () => {
  it('keeps an error from the dropped middle, with its line number, also after a restart', async () => {
    const { output, print, spoolPath } = running({ caps });
    print(log);
    const whileRunning = await output.read(auto);
    expect(whileRunning.body).toContain('49999-step 49999 went well\n50000:ERROR in the middle\n');
    expect(whileRunning.body).toContain('did not fit the spool');
    output.end();
    expect(await reopen(spoolPath)?.read(auto)).toEqual(whileRunning);
    expect(reopen(spoolPath)?.excerpt()).toBe(output.excerpt());
  });

  it('says so when the lines asked for, or searched, were dropped', async () => {
    const { output, print } = running({ caps });
    print(log);
    expect((await output.read({ ...auto, lines: '30000-30010' })).body).toMatch(
      /^\[[\d,]+ characters .* cannot be read\]\n$/,
    );
    expect((await output.read({ ...auto, pattern: 'step 30000 ' })).body).toContain('Not searched');
    expect((await output.read({ ...auto, lines: '99999' })).body).toBe('step 99999 went well\n');
  });

  it("keeps one stream's tail while the other floods", async () => {
    const { output, print } = running({ caps });
    print(`${log}the last word\n`);
    print(log, 'stderr');
    expect((await output.read(auto)).body).toContain('the last word\n--- stderr ---\n');
  });

  it('still wakes a wait for a line that was dropped', async () => {
    const { output, print } = running({ caps });
    const waiting = output.until(['^step 30000 '], 0, new AbortController().signal);
    print(log);
    output.end();
    expect(await waiting).toBe('^step 30000 ');
  });
});

describe('the spool file', () => {
  it('is private and holds no secret', () => {
    const { output, print, spoolPath } = running({ known, spoolPath: join(scratchFolder(), 'new', 'j1') });
    print(`a ${stored}`);
    output.end();
    expect(statSync(spoolPath).mode & 0o777).toBe(PRIVATE_MODE);
    expect(readFileSync(spoolPath, 'utf8')).toContain('a [masked:password]');
  });

  it('can be unwritable: the loss is stated, and the ends and errors are still read', async () => {
    const blocker = join(scratchFolder(), 'file');
    writeFileSync(blocker, '');
    const { output, print } = running({ caps, spoolPath: join(blocker, 'j1') });
    print(log);
    output.end();
    const { body, headers } = await output.read(auto);
    expect(body).toMatch(/^step 1 went[^]*ERROR in the middle[^]*step 100000 went[^]*could not be saved/);
    expect(headers.spool).toBe('not saved');
  });

  it('is read up to the break when a crash cut it short', async () => {
    const { output, print, spoolPath } = running();
    print(log);
    output.end();
    truncateSync(spoolPath, 500_000);
    expect((await reopen(spoolPath)?.read(auto))?.body).toMatch(/^step 1 went[^]*last output may be missing/);
  });

  it('is reported as gone once it was removed', async () => {
    const { output, print, spoolPath } = running();
    print('a\n');
    output.end();
    rmSync(spoolPath);
    expect(reopen(spoolPath)).toBeUndefined();
    await expect(output.read(auto)).rejects.toMatchObject({ code: 'not_found' });
  });
});

describe('pruning', () => {
  it('removes what is too old and the oldest past the total, but never a running job', async () => {
    const folder = scratchFolder();
    for (const [name, days, megabytes] of [
      ['new', 0, 600],
      ['older', 1, 600],
      ['ancient', 8, 0],
      ['running', 9, 0],
    ] as const) {
      const path = join(folder, name);
      const time = Date.now() / 1000 - days * 86_400;
      writeFileSync(path, '');
      truncateSync(path, megabytes * MiB);
      utimesSync(path, time, time);
    }
    await pruneSpools(folder, new Set([join(folder, 'running')]));
    expect(readdirSync(folder).sort()).toEqual(['new', 'running']);
  });

  it('accepts a folder that does not exist yet', async () => {
    const folder = join(scratchFolder(), 'spools');
    await pruneSpools(folder, new Set());
    expect(existsSync(folder)).toBe(false);
  });
});
