import * as fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { checkPattern, isKnownEncoding, maskText } from '../../../main/engine/platform/output/index.ts';
import { ended, numbered, running, suggestedCall } from './outputs.ts';
import { known, stored } from './samples.ts';

const auto = { mode: 'auto' } as const;
const never = new AbortController().signal;
const refusal = (code: string) => expect.objectContaining({ code });

describe('short output', () => {
  it.each(['', 'x', 'a\n\n  b \n', 'same\n'.repeat(50), '\ufeff\ufffd\t😀'])(
    'is given whole and exact: %j',
    async (text) => {
      expect(await ended(text).read(auto)).toEqual({ body: text, cursor: text.length, headers: {} });
    },
  );

  it('has stderr after stdout, whichever came first', async () => {
    const { output, print } = running();
    print('why\n', 'stderr');
    print('out');
    expect((await output.read(auto)).body).toBe('out\n--- stderr ---\nwhy\n');
    expect(output.excerpt()).toBe('out\n--- stderr ---\nwhy\n');
  });

  it('is cleaned, except in raw', async () => {
    const text = '\x1b[32mok\x1b[0m\r\n10%\r100%\nab\bc\x1b]0;title\x07\0\n';
    expect((await ended(text).read(auto)).body).toBe('ok\n100%\nac␀\n');
    expect((await ended(text).read({ mode: 'raw' })).body).toBe(text);
  });

  it.each(['auto', 'full', 'preview', 'summary', 'minimal', 'raw'] as const)(
    'is masked in %s',
    async (mode) => {
      const { body } = await ended(`a ${stored}\n`, { known }).read({ mode });
      expect(body).toBe(mode === 'minimal' ? '' : 'a [masked:password]\n');
    },
  );
});

describe('decoding', () => {
  it.each([
    ['utf-8', '€ 😀'],
    ['GB18030', '服务器 😀'],
    ['cp1251', 'Сервер'],
  ])('reads %s that arrives a byte at a time', async (encoding, text) => {
    const { output } = running({ encoding });
    for (const byte of iconv.encode(text, encoding)) {
      output.write('stdout', Uint8Array.of(byte));
      await output.read(auto);
    }
    expect(await output.read(auto)).toMatchObject({ body: text, headers: {} });
  });

  it('states how much was not UTF-8, a character cut short at the end included', async () => {
    const { output } = running();
    output.write('stdout', Buffer.from('caf\xe9 \xe2\x82', 'latin1'));
    output.end();
    const { body, headers } = await output.read(auto);
    expect(headers.undecodable).toBe(2);
    expect(body).toContain('caf\ufffd \ufffd\n[2 byte sequences not valid in utf-8');
  });

  it('knows only encodings that a shell can use', () => {
    expect(
      ['UTF-8', 'latin1', 'Shift_JIS', 'utf16le', 'base64', 'hex', 'klingon', '', 'constructor'].filter(
        isKnownEncoding,
      ),
    ).toEqual(['UTF-8', 'latin1', 'Shift_JIS']);
    expect(() => running({ encoding: 'klingon' })).toThrow(refusal('invalid_arguments'));
  });
});

describe('a running job', () => {
  it.each(['x', 'Continue? [y/N] ', 'Enter password: '])('shows the unfinished line %j', async (prompt) => {
    const { output, print } = running({ known });
    print(prompt);
    expect((await output.read(auto)).body).toBe(prompt);
  });

  it('holds back the beginning of a secret, and says so', async () => {
    const { output, print } = running({ known });
    print(`it is ${stored.slice(0, 6)}`);
    const first = await output.read(auto);
    expect(first).toMatchObject({ body: 'it is ', headers: { held_back: expect.any(String) } });
    print(`${stored.slice(6)}!`);
    expect((await output.read({ ...auto, since: first.cursor })).body).toBe('[masked:password]!');
  });

  it('masks a secret that it learns of later', async () => {
    const { output, print } = running();
    output.addSecret({ name: 'sudo', value: stored });
    print(`${stored}\n`);
    expect((await output.read(auto)).body).toBe('[masked:sudo]\n');
  });

  it('sends the window masked, cleaned text before it ends', async () => {
    let live = '';
    const { print } = running({ known, onText: (text) => (live += text) });
    print(`\x1b[1m${stored}\x1b[0m\n10%`);
    await expect.poll(() => live).toBe('[masked:password]\n10%');
    print('\r20%');
    await expect.poll(() => live).toBe('[masked:password]\n10%\n20%');
  });

  it('gives cursor reads that add up to each stream', async () => {
    const text = fc.constantFrom(
      'a',
      '\n',
      'é😀',
      ' ',
      stored,
      'tr0',
      'DB_PASSWORD=',
      'long line '.repeat(3000),
      'row\n'.repeat(9000),
    );
    const steps = fc.array(fc.tuple(fc.constantFrom('stdout', 'stderr'), text, fc.boolean()), {
      maxLength: 14,
    });
    await fc.assert(
      fc.asyncProperty(steps, async (writes) => {
        const { output, print } = running({ known });
        const written = { stdout: '', stderr: '' };
        const read = { stdout: '', stderr: '' };
        let since = 0;
        const readOn = async () => {
          const { body, cursor, headers } = await output.read({ mode: 'raw', since });
          // A marker or a note starts on a new line, so the cursor tells whether the newline before it is output.
          const [stdout, stderr = ''] = body.replace(/\[[\d,]+ more char.*\n$/, '').split('--- stderr ---\n');
          expect(stdout.length + stderr.length - (cursor - since)).toBeLessThanOrEqual(2);
          read.stdout += stdout;
          read.stderr += stderr;
          since = cursor;
          if (headers.more) await readOn();
        };
        for (const [stream, part, thenRead] of writes) {
          print(part, stream);
          written[stream] += part;
          if (thenRead) await readOn();
        }
        output.end();
        await readOn();
        const masked = { stdout: maskText(written.stdout, known), stderr: maskText(written.stderr, known) };
        expect(since).toBe(masked.stdout.length + masked.stderr.length);
        for (const stream of ['stdout', 'stderr'] as const)
          expect(read[stream].replaceAll('\n', '') === masked[stream].replaceAll('\n', '')).toBe(true);
      }),
      { seed: 7, numRuns: 60 },
    );
  });
});

describe('pages and ranges', () => {
  const text = numbered(20_000);

  it.each([
    [undefined, text],
    [
      '100-9000',
      text
        .split(/(?<=\n)/)
        .slice(99, 9000)
        .join(''),
    ],
  ])('leads from page to page through lines %s', async (lines, expected) => {
    const output = ended(text);
    let page = await output.read({ mode: 'full', lines });
    let all = '';
    for (; page.headers.more; page = await output.read(suggestedCall(page.body))) {
      expect(page.body.length).toBeLessThan(40_200);
      all += page.body.replace(/\[.*\]\n$/, '');
    }
    expect(all + page.body === expected).toBe(true);
  });

  it('does not cut a page inside a character', async () => {
    const { body } = await ended(`a${'😀'.repeat(30_000)}`).read({ mode: 'full' });
    expect(body).not.toContain('\ufffd');
  });

  it.each([
    ['1', [1]],
    ['12000-12002', [12_000, 12_001, 12_002]],
    ['19999-', [19_999, 20_000]],
    ['-2', [19_999, 20_000]],
    ['20000-30000', [20_000]],
  ])('reads lines %s', async (lines, numbers) => {
    const { body, headers } = await ended(text).read({ ...auto, lines });
    expect(body).toBe(numbers.map((number) => `step ${number} went well\n`).join(''));
    expect(headers.lines).toBe(20_000);
  });

  it('gives nothing for the last lines of no output', async () => {
    expect((await ended('').read({ ...auto, lines: '-50' })).body).toBe('');
  });

  it.each(['', '0', '9-3', 'ten', '-', '-0', '1 2', '4'])('refuses lines %j of three', async (lines) => {
    await expect(ended('a\nb\nc\n').read({ ...auto, lines })).rejects.toEqual(refusal('invalid_arguments'));
  });

  it('refuses a cursor past the end', async () => {
    await expect(ended('a').read({ ...auto, since: 2 })).rejects.toEqual(refusal('invalid_arguments'));
  });
});

describe('searching', () => {
  it('lists matches with their context, as grep does', async () => {
    const { body, headers } = await ended(numbered(50_000)).read({
      ...auto,
      pattern: '^step (7|40000) ',
      context: 1,
    });
    expect(body.replaceAll(' went well', '')).toBe(
      '6-step 6\n7:step 7\n8-step 8\n--\n39999-step 39999\n40000:step 40000\n40001-step 40001\n',
    );
    expect(headers.matches).toBe(2);
  });

  it('leads through more matches than fit, each once', async () => {
    const output = ended(numbered(9000));
    let page = await output.read({ ...auto, pattern: '[05] went' });
    expect(page.headers.matches).toBe(1800);
    let all = page.body;
    while (page.headers.more) all += (page = await output.read(suggestedCall(page.body))).body;
    expect(all.match(/^\d+(?=:)/gm)?.map(Number)).toEqual(Array.from({ length: 1800 }, (_, n) => 5 * n + 5));
  });

  it('shows the part of a long line that matched', async () => {
    const { body } = await ended(`${'a'.repeat(65_533)}needle${'b'.repeat(200_000)}`).read({
      ...auto,
      pattern: 'needle',
    });
    expect(body).toMatch(/^1:…a+needleb+…\n\[Long lines/);
  });

  it('cannot find a secret', async () => {
    expect((await ended(`${stored}\n`, { known }).read({ ...auto, pattern: 'tr0ub' })).headers.matches).toBe(
      0,
    );
  });

  it('does not stall on a pattern that backtracks elsewhere', async () => {
    expect(await ended(`${'a'.repeat(5000)}!\n`).matches('(a+)+$', 0)).toBe(false);
  });

  it('refuses patterns that are invalid or too large', () => {
    expect(() => checkPattern('(')).toThrow(refusal('invalid_arguments'));
    expect(() => checkPattern('a'.repeat(1001))).toThrow(refusal('limit_exceeded'));
    expect(() => checkPattern('.{1000}'.repeat(20))).toThrow(refusal('limit_exceeded'));
  });
});

describe('waiting for a pattern', () => {
  it('finds it in earlier output, but not before the cursor', async () => {
    const output = ended('ready\nlater\n');
    expect(await output.until(['gone', 'ready'], 0, never)).toBe('ready');
    expect(await output.until(['ready'], 6, never)).toBeUndefined();
    expect([await output.matches('^later$', 6), await output.matches('ready', 6)]).toEqual([true, false]);
  });

  it('finds it in an unfinished line that comes in parts, with colour and stderr between', async () => {
    const { output, print } = running();
    const waiting = output.until(['Continue\\? $'], 0, never);
    print('Cont\x1b[1m');
    await output.read(auto);
    print('noise\n', 'stderr');
    print('inue? ');
    expect(await waiting).toBe('Continue\\? $');
  });

  it('finds a prompt whose last letter also begins a secret', async () => {
    const { output, print } = running({ known });
    print('start');
    expect(await output.until(['start'], 0, never)).toBe('start');
  });

  it('gives up when the job ends or the signal aborts', async () => {
    const { output } = running();
    const stop = new AbortController();
    const [aborted, outlived] = [output.until(['x'], 0, stop.signal), output.until(['x'], 0, never)];
    stop.abort();
    expect(await aborted).toBeUndefined();
    output.end();
    expect(await outlived).toBeUndefined();
  });
});

describe('comparing two jobs', () => {
  it('gives a unified diff from the other job to this one', async () => {
    const { body, headers } = await ended('a\nB\nc\n', { job: 'j2' }).compareTo(ended('a\nb\nc\n'));
    expect(body).toBe('--- j1\n+++ j2\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n');
    expect(headers).toMatchObject({ identical: 'no', added: 1, removed: 1 });
  });

  it('calls outputs identical only if it compared all of them', async () => {
    expect((await ended('a\n').compareTo(ended('a\n'))).headers.identical).toBe('yes');
    const long = numbered(150_000);
    expect((await ended(`${long}x`).compareTo(ended(`${long}y`))).headers.identical).toBe('unknown');
  });

  it('stays bounded when everything differs', async () => {
    const { body } = await ended(numbered(3000)).compareTo(ended(numbered(3000, (n) => `other ${n}`)));
    expect(body).toContain('-other 1\n+step 1 went well\n[Over 1,000 lines differ');
  }, 20_000);
});
