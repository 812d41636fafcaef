import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { maskFile, maskText } from '../../../main/engine/platform/output/index.ts';
import { ordinary, secrets } from './samples.ts';
import { places } from './secret-places.ts';

const runs = { seed: 11, numRuns: Number(process.env.PROPERTY_RUNS ?? 400) };
const marked = (text: string) => maskText(text, []).replace(/\[masked:[\w-]+\]/g, '§');

describe('masking removes only the secret', () => {
  it.each(['Tulip-77', 'k9Xw2mQp7Lz4Rt8v', 's3cret!pw'])(
    '%s goes from every place, and nothing else',
    (secret) => {
      expect(places.map((place) => marked(place.replaceAll('§', secret)))).toEqual(places);
    },
  );

  it.each(['p@ss', '@start', 'end@', 'a@@b', 'p@ss/w0rd', 'p@ss,w@rd', '123#a@b', "it's@9", 'me@x.org@1'])(
    "an address's password %s goes whole",
    (secret) => {
      for (const host of ['db', 'db:5432/shop', 'db.example.org/shop', '10.0.0.1'])
        expect(marked(`url postgres://shop:${secret}@${host} a@b`)).toBe(`url postgres://shop:§@${host} a@b`);
    },
  );

  it('leaves any mix of lines without a secret unchanged', async () => {
    const texts = fc.array(fc.constantFrom(...ordinary), { maxLength: 8 });
    const prefixes = fc.constantFrom('', '  ', '12:', '13-', 'conf/a.txt:7:', '+');
    await fc.assert(
      fc.property(texts, prefixes, fc.constantFrom('\n', '\r\n'), (lines, prefix, ending) => {
        const text = lines.join('\n').replace(/^/gm, prefix).replaceAll('\n', ending);
        expect(maskText(text, [])).toBe(text);
      }),
      runs,
    );
  });

  const indents = fc.constantFrom(0, 2);
  const harmless = fc.oneof(
    fc.constantFrom(null, true, false, 0, 120, -1.5, '', 'disk_full'),
    fc.constantFrom(...ordinary.filter((text) => !/["\n]/.test(text))),
  );
  const plainName = fc.constantFrom('error', 'id', 'user', 'has_password', 'password_file', 'locked', 'note');
  const secretName = fc.constantFrom('password', 'access_token', 'apiKey', 'client_secret', 'DB_PASS');
  const secretValue = fc.oneof(
    fc.string().map((text) => `Zq7${text}`),
    fc.integer({ min: 100_000, max: 1e9 }),
  );
  const field = fc.oneof(
    fc.tuple(plainName, harmless).map(([name, value]) => ({ name, value, isSecret: false })),
    fc
      .tuple(secretName, fc.constantFrom(null, true, false, '', [], [1], { id: 1 }))
      .map(([name, value]) => ({ name, value, isSecret: false })),
    fc.tuple(secretName, secretValue).map(([name, value]) => ({ name, value, isSecret: true })),
  );

  it('keeps JSON parsing, with every other value unchanged', async () => {
    const objects = fc.array(fc.uniqueArray(field, { selector: ({ name }) => name }), { maxLength: 3 });
    await fc.assert(
      fc.property(objects, indents, (rows, indent) => {
        const build = (hidden?: unknown) =>
          rows.map((row) =>
            Object.fromEntries(row.map((one) => [one.name, (one.isSecret && hidden) || one.value])),
          );
        const text = JSON.stringify(build(), null, indent);
        expect(JSON.parse(marked(text))).toEqual(build('§'));
        const file = maskFile(text, [], Buffer.from('key'));
        expect(() => JSON.parse(file.text) as unknown).not.toThrow();
        expect(file.restore(file.text)).toBe(text);
        expect(file.exposes(file.text)).toBe(false);
      }),
      runs,
    );
  });

  it('stays inside a JSON string that holds any text, or any beginning of one', async () => {
    const texts = fc.constantFrom(...secrets.map(({ text }) => text), ...ordinary);
    await fc.assert(
      fc.property(texts, fc.nat(120), indents, (text, length, indent) => {
        const record = { before: 'a@b.org', log: text.slice(0, length), after: "it's 1", code: 7 };
        const masked: unknown = JSON.parse(maskText(JSON.stringify(record, null, indent), []));
        expect(masked).toEqual({ ...record, log: expect.any(String) as unknown });
      }),
      { ...runs, numRuns: runs.numRuns * 5 },
    );
  });
});
