import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  cleanText,
  holdsPlaceholder,
  maskFile,
  maskText,
} from '../../../main/engine/platform/output/index.ts';
import { formsOf } from '../../../main/engine/platform/output/mask/known.ts';
import { StreamMasker } from '../../../main/engine/platform/output/mask/stream.ts';
import { keyLines, known, noise, ordinary, privateKey, secrets, stored } from './samples.ts';

const runs = { seed: 7, numRuns: Number(process.env.PROPERTY_RUNS ?? 400) };
const key = Buffer.from('a key for tests');
const sample = fc.oneof(
  fc.constantFrom(...secrets),
  fc.constantFrom(...ordinary).map((text) => ({ text, secret: '' })),
);
const documents = fc.array(sample, { minLength: 1, maxLength: 5 });
const joined = (samples: { text: string }[]) => samples.map(({ text }) => text).join('\n');

/** Asks for the unfinished line after every chunk, as an eager reader would. */
function streamed(text: string, sizes: number[]): string {
  const masker = new StreamMasker(formsOf(known));
  let result = '';
  for (let at = 0, turn = 0; at < text.length; turn++) {
    const size = sizes[turn % sizes.length];
    result += masker.push(text.slice(at, at + size)) + masker.release();
    at += size;
  }
  return result + masker.end();
}

describe('masking a text', () => {
  it('hides the secret in every sample', () => {
    expect(secrets.filter(({ text, secret }) => maskText(text, known).includes(secret))).toEqual([]);
  });

  it('leaves ordinary output alone', () => {
    expect(ordinary.map((text) => maskText(text, known))).toEqual(ordinary);
  });

  it.each([
    ['PGPASSWORD=abc123 psql -h db', 'PGPASSWORD=[masked:password] psql -h db'],
    ['{"password":"abc123","port":1}', '{"password":"[masked:password]","port":1}'],
    ['password: two words # why', 'password: [masked:password] # why'],
    ['mysql://shop:abc123@db/shop', 'mysql://shop:[masked:password]@db/shop'],
    ['/x?token=abc123def&page=2', '/x?token=[masked:token]&page=2'],
  ])('keeps what stands around the secret in %s', (text, masked) => {
    expect(maskText(text, [])).toBe(masked);
  });

  it('hides every line of a private key and nothing after it', () => {
    const lines = maskText(`${privateKey}done`, []).split('\n');
    expect(lines.slice(1, -2)).toEqual(keyLines.map(() => '[masked:private-key]'));
    expect(lines.at(-1)).toBe('done');
  });

  it('hides a dictionary word everywhere, and a very short secret where it is a word', () => {
    expect(maskText('root chroot', [{ name: 'password', value: 'root' }])).toBe(
      '[masked:password] ch[masked:password]',
    );
    expect(maskText('pi ping', [{ name: 'password', value: 'pi' }])).toBe('[masked:password] ping');
  });

  it('hides each line of a named secret, under its name, and ignores an empty one', () => {
    const named = [
      { name: 'LICENCE', value: 'first-part\r\nsecond-part\n' },
      { name: 'EMPTY', value: '' },
    ];
    expect(maskText('first-part\nsecond-part\n', named)).toBe('[masked:LICENCE]\n[masked:LICENCE]\n');
  });

  it('does not mask inside a placeholder when the password is "password"', () => {
    const weak = [{ name: 'password', value: 'password' }];
    expect(maskText(maskText('a password', weak), weak)).toBe('a [masked:password]');
  });

  it('hides a secret that only cleaning would put together, or that cleaning would erase', () => {
    const [start, rest] = [stored.slice(0, 5), stored.slice(5)];
    for (const text of [`${start}X\b${rest}`, `${start}\x1b]8;;link\x07${rest}`, stored + '\b'.repeat(20)]) {
      expect(maskText(text, known)).not.toContain(start);
      expect(cleanText(maskText(text, known))).not.toContain(rest);
    }
  });

  it('gets through text that is built to make a pattern backtrack', () => {
    const units = [
      'password',
      'password=',
      'token=$a',
      'key.',
      'password: a ',
      'password "',
      '<password>',
      '://a:',
      'mysql ',
      'key=',
      'htpasswd -b a ',
      'docker login ',
      "PDO('a'",
      'PDO((',
      'user a on >',
      'echo ',
      '://a:@a.',
      '1-pass-',
      'a.b/c-token ',
      'password:\n ',
      '{"token=\\',
      'eyJ-',
      '\x1b]',
      'a\b',
      '-----BEGIN PRIVATE KEY-----',
      ' ',
    ];
    for (const unit of units) {
      const text = `${unit.repeat(300_000 / unit.length)}\n${stored}`;
      expect(maskText(text, known)).not.toContain(stored);
    }
  }, 30_000);

  it('is idempotent', async () => {
    await fc.assert(
      fc.property(documents, (samples) => {
        const masked = maskText(joined(samples), known);
        expect(maskText(masked, known)).toBe(masked);
      }),
      runs,
    );
  });
});

describe('masking a stream', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 8 });

  it('gives the one-shot result for every sample, a character at a time', () => {
    const texts = [...secrets.map(({ text }) => text), ...ordinary];
    expect(texts.map((text) => streamed(text, [1]))).toEqual(texts.map((text) => maskText(text, known)));
  });

  it('gives the one-shot result and no secret, for any chunking and any colour codes', async () => {
    const colours = fc.array(fc.tuple(fc.nat(), fc.constantFrom('\x1b[1;31m', '\x1b[m\x1b[K', '\x1b(B')), {
      maxLength: 12,
    });
    await fc.assert(
      fc.property(documents, sizes, colours, (samples, chunks, codes) => {
        const plain = joined(samples.filter(({ text }) => !text.includes('\x1b')));
        const characters = [...plain];
        for (const [at, code] of codes)
          characters[at % (plain.length + 1)] = code + (characters[at % (plain.length + 1)] ?? '');
        const coloured = characters.join('');
        const result = streamed(coloured, chunks);
        expect(result).toBe(maskText(coloured, known));
        expect(cleanText(result)).toBe(cleanText(maskText(plain, known)));
        for (const { secret } of samples) if (secret) expect(cleanText(result)).not.toContain(secret);
      }),
      runs,
    );
  });

  it('finds secrets wherever they lie in a very long line', () => {
    const text = Array.from(
      { length: 9000 },
      (_, n) => `${'.'.repeat(n % 97)} ${stored} "token":"${noise('t', 20)}",`,
    ).join('');
    expect(streamed(text, [65_536]) === maskText(text, known)).toBe(true);
  });

  it('hides the whole of a value that is longer than its buffer', () => {
    expect(streamed(`a token="${'Ab1'.repeat(500_000)}" b`, [65_536])).toBe('a token="[masked:token]" b');
  });
});

describe('masking a file', () => {
  it('restores to the same text and keeps the line count', async () => {
    const texts = fc.array(
      fc.oneof(
        sample.map(({ text }) => text),
        fc.string(),
        fc.constantFrom('\n', '\r\n', '[masked:token]'),
      ),
    );
    await fc.assert(
      fc.property(texts, (parts) => {
        const text = parts.join('');
        const file = maskFile(text, known, key);
        expect(file.restore(file.text)).toBe(text);
        expect(file.text.split('\n').length).toBe(text.split('\n').length);
        expect(file.exposes(file.text)).toBe(false);
      }),
      runs,
    );
  });

  it('lets a setting be edited next to a secret', () => {
    const file = maskFile('PORT=1\nDB_PASSWORD=abc123\n', [], key);
    expect(file.text).toMatch(/^PORT=1\nDB_PASSWORD=\[masked:password:[0-9a-f]{8}\]\n$/);
    expect(file.count).toBe(1);
    expect(file.restore(file.text.replace('PORT=1', 'PORT=2'))).toBe('PORT=2\nDB_PASSWORD=abc123\n');
  });

  it('names a secret differently under another key', () => {
    expect(maskFile('DB_PASSWORD=abc123', [], key).text).not.toBe(
      maskFile('DB_PASSWORD=abc123', [], Buffer.from('other')).text,
    );
  });

  it('refuses a placeholder from another file or from output', () => {
    const file = maskFile('DB_PASSWORD=abc123', [], key);
    for (const foreign of [maskFile('DB_PASSWORD=other1', [], key).text, '[masked:password]']) {
      expect(holdsPlaceholder(foreign)).toBe(true);
      expect(() => file.restore(foreign)).toThrow(expect.objectContaining({ code: 'invalid_arguments' }));
    }
    expect(holdsPlaceholder('the unit is [masked]')).toBe(false);
  });

  it('tells when an edit moves a secret to where it would be shown', () => {
    const file = maskFile('DB_PASSWORD=abc123\n', [], key);
    expect(file.exposes(file.text.replace('DB_PASSWORD', 'NOTE'))).toBe(true);
    expect(file.exposes(`# moved\n${file.text.replace('DB_', 'MYSQL_')}`)).toBe(false);
  });
});
