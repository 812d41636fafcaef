import { execFileSync, spawnSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeEach, expect, test } from 'vitest';
import {
  fingerprint,
  hostKeyOf,
  readPins,
  writePin,
} from '../../main/engine/platform/transport/host-keys/known-hosts.ts';

const top = mkdtempSync(join(tmpdir(), 'gatehouse-pins-'));
let folder, file;

afterAll(() => {
  rmSync(top, { recursive: true });
});
beforeEach(() => {
  folder = mkdtempSync(join(top, 'case-'));
  file = join(folder, 'known_hosts');
});

const [A, B, EC, RSA] = [['ed25519'], ['ed25519'], ['ecdsa'], ['rsa', '-b', '1024']].map((type, index) => {
  execFileSync('ssh-keygen', ['-q', '-N', '', '-C', '', '-f', join(top, `key${index}`), '-t', ...type]);
  return readFileSync(join(top, `key${index}.pub`), 'utf8').trim();
});
const keyOf = (text) => hostKeyOf(Buffer.from(text.split(' ')[1], 'base64'));
const print = (text) => fingerprint(keyOf(text));
const content = () => readFileSync(file, 'latin1');

function hashed(name) {
  const salt = Buffer.alloc(20, name);
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}

async function ours(address, port = 22) {
  const { keys, revoked } = await readPins(file, address, port);
  return { keys: keys.map(fingerprint), revoked: revoked.map(fingerprint) };
}

function openSsh(address, port = 22) {
  const name = port === 22 ? address : `[${address}]:${port}`;
  const { stdout, error } = spawnSync('ssh-keygen', ['-l', '-F', name, '-f', file], { encoding: 'utf8' });
  if (error) throw error;
  const found = [...stdout.matchAll(/found: line \d+ (\w*)\n.*?(SHA256:\S+)/g)];
  const marked = (marker) => [
    ...new Set(found.filter((match) => match[1] === marker).map((match) => match[2])),
  ];
  return { keys: marked(''), revoked: marked('REVOKED') };
}

test.each([
  ['a plain name', `shop ${A}`, 22, [A]],
  ['several types', `shop ${A}\nshop ${EC} a comment\nshop ${RSA}\nshop ${A}`, 22, [A, EC, RSA]],
  ['another port', `shop ${A}\n[shop]:2222 ${B}\n[shop]:22222 ${EC}`, 2222, [B]],
  ['a hashed name', `${hashed('shop')} ${A}\n${hashed('[shop]:2222')} ${B}`, 2222, [B]],
  ['wildcards and letter case', `db,S?O* ${A}\n*,!shop ${B}\nsho ${EC}\n!db ${RSA}`, 22, [A]],
  ['comments, tabs and CRLF', `# shop ${B}\r\n\r\n \tshop\t${A.replace(' ', '\t')}\r\n`, 22, [A]],
  [
    'broken lines',
    `shop\nshop ${B.slice(0, -8)}\nshop ${B.replace('ssh-ed25519', 'ssh-rsa')}\nshop ${A}`,
    22,
    [A],
  ],
  ['an authority and an unknown marker', `@cert-authority shop ${A}\n@other shop ${B}`, 22, []],
  ['a signature name for RSA', `shop ${RSA.replace('ssh-rsa', 'rsa-sha2-512')}`, 22, [RSA]],
])('%s: read as OpenSSH reads it', async (_, text, port, keys) => {
  writeFileSync(file, text);
  expect(await ours('shop', port)).toEqual({ keys: keys.map(print), revoked: [] });
  expect(await ours('SHOP', port)).toEqual(openSsh('shop', port));
});

test('a revoked key is reported, and cannot be pinned', async () => {
  writeFileSync(file, `@revoked * ${A}\nshop ${B}\n`);
  await expect(writePin(file, 'shop', 22, keyOf(A))).rejects.toThrow('revoked');
  expect(await ours('shop')).toEqual({ keys: [print(B)], revoked: [print(A)] });
});

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-16LE', (text) => Buffer.from(text, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(text, 'utf16le').swap16()],
])(
  '%s with a byte order mark hides no pin, and is rewritten so that OpenSSH can read it',
  async (_, encode) => {
    writeFileSync(file, encode(`\uFEFFshop ${A}\r\n`));
    expect((await ours('shop')).keys).toEqual([print(A)]);
    await writePin(file, 'db', 22, keyOf(B));
    expect(content()).toBe(`shop ${A}\r\ndb ${B}\r\n`);
  },
);

test('a missing file holds no pins, but an unreadable one is an error that names it', async () => {
  expect(await ours('shop')).toEqual({ keys: [], revoked: [] });
  await expect(readPins(folder, 'shop', 22)).rejects.toThrow(
    `Cannot read the host keys in ${folder}: EISDIR`,
  );
  await expect(writePin(folder, 'shop', 22, keyOf(A))).rejects.toThrow('Cannot read');
});

test('a new pin displaces the old keys of that host alone, and other lines keep their bytes', async () => {
  const foreign = `# caf\xe9\r\n\nbroken line\n@cert-authority * ${EC}\n[shop]:2222 ${A}\n`;
  const own = `shop ${RSA}\n${hashed('shop')} ${EC}\n db,Shop\t${A} note\r\ns* ${A}`;
  writeFileSync(file, foreign + own, 'latin1');
  await writePin(file, 'shop', 22, keyOf(B));
  expect(content()).toBe(`${foreign} db\t${A} note\r\ns*,!shop ${A}\r\nshop ${B}\r\n`);
});

test('pins written at once all arrive, in a private file, through a link that stays', async () => {
  writeFileSync(join(folder, 'real'), '');
  symlinkSync('real', file);
  const ports = Array.from({ length: 20 }, (_, index) => 2200 + (index % 10));
  await Promise.all(ports.map((port) => writePin(file, '::1', port, keyOf(A))));
  expect(content()).toBe(
    ports
      .slice(10)
      .map((port) => `[::1]:${port} ${A}\n`)
      .join(''),
  );
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect([readlinkSync(file), readdirSync(folder)]).toEqual(['real', ['known_hosts', 'real']]);
});

test.each(['*', 'a,b', 'a b', `a ${A}\nb`, '!a', '#a', '@revoked', '|1|', ''])(
  'an address that is a pattern, a marker or a second line is not pinned (%#)',
  async (address) => {
    await expect(writePin(file, address, 22, keyOf(A))).rejects.toThrow('no host name');
  },
);

test('a damaged key is refused', async () => {
  expect(() => hostKeyOf(Buffer.from('nonsense'))).toThrow('damaged');
  await expect(writePin(file, 'shop', 22, hostKeyOf(keyOf(A).blob.subarray(0, 30)))).rejects.toThrow(
    'damaged',
  );
});

test("in any file, reading agrees with OpenSSH and pinning changes one host's keys alone", async () => {
  const hosts = [
    ['shop', 22],
    ['shop', 2222],
    ['shop.example', 22],
    ['db', 22],
  ];
  const names = ['shop', '[shop]:2222', 'shop.example', 'db'];
  const pattern = fc.constantFrom(
    ...names,
    'SHOP',
    '*',
    's*p',
    '??',
    '*.example',
    '[*]:2222',
    '!shop',
    '!*.example',
    '',
  );
  const field = fc.oneof(
    {
      weight: 3,
      arbitrary: fc.array(pattern, { minLength: 1, maxLength: 3 }).map((patterns) => patterns.join()),
    },
    fc.constantFrom(...names.map(hashed), '|1|broken'),
  );
  const line = fc.tuple(
    fc.constantFrom('', '', '', '', '\t', '# ', '@revoked ', '@cert-authority '),
    field,
    fc.constantFrom(` ${A}`, `  ${EC}`, `\t${RSA}`, ` ${A.slice(0, -4)}`),
    fc.constantFrom('\n', '\r\n', ' comment\n', '\n\n'),
  );
  const property = fc.asyncProperty(
    fc.array(line, { maxLength: 8 }),
    fc.constantFrom(...hosts),
    async (lines, pinned) => {
      writeFileSync(file, lines.flat().join(''));
      const before = hosts.map((host) => openSsh(...host));
      expect(await Promise.all(hosts.map((host) => ours(...host)))).toEqual(before);
      await writePin(file, ...pinned, keyOf(B));
      const expected = before.map((pins, index) =>
        hosts[index] === pinned ? { ...pins, keys: [print(B)] } : pins,
      );
      expect(hosts.map((host) => openSsh(...host))).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 22, numRuns: 40 });
}, 60_000);
