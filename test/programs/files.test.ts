import { execFileSync } from 'node:child_process';
import { mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, inspectArchive } from '../../main/engine/features/files/transfer/archive.ts';
import { readDetails } from '../../main/engine/features/files/server/listing.ts';
import { replaceText } from '../../main/engine/features/files/text/replace.ts';
import { shellFunctions, statCommands } from '../../main/engine/features/files/server/shell-functions.ts';
import { readSnapshot, sha256 } from '../../main/engine/features/files/server/snapshot.ts';
import { decodeFile, decodeStart, encodeFile } from '../../main/engine/features/files/text/encoding.ts';
import type { Facts } from '../../main/engine/platform/hosts/host.ts';
import { quote } from '../../main/engine/platform/shell/quote.ts';
import { maskFile, maskText, PlaceholderWatch } from '../../main/engine/platform/output/index.ts';
import { scratchFolder } from '../support/scratch.ts';

const quick = { seed: 7, numRuns: 200 };
const facts: Facts = {
  uid: 0,
  home: '/',
  system: '',
  programs: new Set(['sha256sum']),
  statStyle: 'gnu',
  hostKey: '',
};
const mask = (text: string) => maskFile(text, [], Buffer.from('key'));
const textFrom = (pieces: string[], minLength = 0) =>
  fc.string({ unit: fc.constantFrom(...pieces), minLength });
const name = textFrom(['a', 'S', ' ', '*', '\n', '\r', '\\', "'", '-', 'é', '\u2028', '1'], 1);

test('the snapshot and the listing read any name, as the real programs print it', () => {
  const top = scratchFolder();
  const property = fc.property(
    fc.uniqueArray(name, { minLength: 3, maxLength: 3 }),
    name,
    (names, target) => {
      const folder = mkdtempSync(join(top, 'f'));
      const paths = names.map((one) => join(folder, one));
      const [file = '', link = '', absent = ''] = paths;
      writeFileSync(file, target, { mode: 0o600 });
      symlinkSync(target, link);
      const run = (script: string) => execFileSync('sh', { input: script, env: { PATH: process.env.PATH } });
      const snapshot = readSnapshot(
        paths,
        run(`${shellFunctions(facts)}snapshot ${paths.map(quote).join(' ')}`),
      );
      expect([file, link, absent].map((path) => snapshot.stateOf(path))).toMatchObject([
        { kind: 'file', mode: 0o600, sha256: sha256(Buffer.from(target)) },
        { kind: 'link', target },
        { kind: 'missing' },
      ]);
      const listed = readDetails(
        run(`${statCommands(facts).details} ${quote(file)} ${quote(link)}`).toString(),
      );
      expect(listed.map((entry) => [entry.name, entry.kind])).toEqual([
        [file, 'file'],
        [link, 'link'],
      ]);
    },
  );
  fc.assert(property, { ...quick, numRuns: 30 });
});

test('an archive gives back the names and targets that were packed, however long', async () => {
  const long = fc.tuple(name, fc.integer({ min: 1, max: 40 })).map(([one, times]) => one.repeat(times));
  const property = fc.asyncProperty(long, long, async (name, target) => {
    const found: unknown[] = [];
    const passing = inspectArchive(pack([{ kind: 'link', name, target, mode: 0o777, mtimeMs: 0 }]), {
      done: (member) => found.push([member.name, member.entry.linkpath]),
    });
    await Array.fromAsync(passing);
    expect(found).toEqual([[name, target]]);
  });
  await fc.assert(property, quick);
});

test('whatever is taken for text encodes to the same bytes', () => {
  const marks = fc.constantFrom('', 'efbbbf', 'fffe', 'feff');
  const property = fc.property(
    marks,
    fc.uint8Array(),
    fc.constantFrom('utf-8', 'shift_jis', 'windows-1251'),
    (mark, rest, encoding) => {
      const bytes = Buffer.concat([Buffer.from(mark, 'hex'), rest]);
      const file = decodeFile(bytes, encoding);
      fc.pre(file !== undefined);
      expect(encodeFile(file)).toEqual(bytes);
    },
  );
  fc.assert(property, quick);
});

test('the start of a file drops a cut character, and nothing else', () => {
  expect(decodeStart(Buffer.from('ab€').subarray(0, 4), 'utf-8')?.text).toBe('ab');
  expect(decodeStart(Buffer.from('caf\xe9\n', 'latin1'), 'utf-8')?.text).toBe('café\n');
});

test('a replacement changes its match and nothing else', () => {
  const around = textFrom(['a', ' ', '\n', '\r\n', '\ufeff', 'é', '[masked:x]']);
  const property = fc.property(
    around,
    around,
    textFrom(['b', '$&', '$1', '\\']),
    (before, after, newText) => {
      const { text } = replaceText(`${before}<>${after}`, { oldText: '<>', newText, all: false }, mask);
      expect(text).toBe(before + newText + after);
    },
  );
  fc.assert(property, quick);
});

test('lines that are put in another order keep their secrets, which the diff never holds', () => {
  const secrets = fc.uniqueArray(fc.stringMatching(/^Z[a-z]{6}\d{6}$/), { minLength: 2, maxLength: 5 });
  const property = fc.property(secrets, fc.constantFrom('\n', '\r\n'), (values, end) => {
    const lines = values.map((value) => `password = ${value}`);
    const oldText = mask(lines.join('\n')).text;
    const newText = oldText.split('\n').reverse().join('\n');
    const edited = replaceText(lines.join(end), { oldText, newText, all: false }, mask);
    expect(edited).toMatchObject({ text: lines.toReversed().join(end), exposes: false, dropsSecret: false });
    expect(values.filter((value) => (edited.maskedBefore + edited.maskedAfter).includes(value))).toEqual([]);
  });
  fc.assert(property, quick);
});

test('a placeholder in a file is found however the file is cut, also in UTF-16', () => {
  const filler = fc.nat(600).map((length) => '[m '.repeat(length).slice(0, length));
  const encoding = fc.constantFrom('utf8' as const, 'utf16le' as const);
  const middle = fc.constantFrom('[masked:password:1f3a9c07]', '[masked:]');
  const size = fc.integer({ min: 1, max: 700 });
  const property = fc.property(
    filler,
    middle,
    filler,
    encoding,
    size,
    (before, word, after, spelling, step) => {
      const bytes = Buffer.from(before + word + after, spelling);
      const watch = new PlaceholderWatch();
      for (let at = 0; at < bytes.length; at += step) watch.push(bytes.subarray(at, at + step));
      expect(watch.found).toBe(word === '[masked:]' ? undefined : word);
    },
  );
  fc.assert(property, quick);
});

test('a secret that is added to a list, or changed in it, is masked from then on', () => {
  const known = [{ name: 'one', value: 'walnut' }];
  expect(maskText('walnut almond pecan', known)).toBe('[masked:one] almond pecan');
  known.push({ name: 'two', value: 'almond' });
  expect(maskText('walnut almond pecan', known)).toBe('[masked:one] [masked:two] pecan');
  known[1]!.value = 'pecan';
  expect(maskText('walnut almond pecan', known)).toBe('[masked:one] almond [masked:two]');
});
