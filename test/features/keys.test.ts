import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  KeyProblem,
  loadPrivateKey,
  publicKeyOf,
} from '../../main/engine/platform/transport/ssh2/keys/index.ts';
import { fields, uint32 } from '../../main/engine/platform/transport/ssh2/keys/wire.ts';
import { armour } from '../../main/engine/platform/transport/ssh2/keys/text.ts';
import { authorise, logIn } from '../support/key-login.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer, type TestServer } from '../support/sshd.ts';

const folder = scratchFolder();
const PHRASE = 'grüne Tür 7';
const read = (name: string) => readFileSync(join(folder, name));
const run = (command: string, ...more: string[]) => {
  const [program, ...words] = command.split(' ');
  return execFileSync(program, [...words, ...more], {
    cwd: folder,
    stdio: 'pipe',
    env: { PATH: process.env.PATH, HOME: folder },
  });
};
const blobOf = (name: string) => Buffer.from(read(`${name}.pub`).toString().split(' ')[1], 'base64');
const kindOf = (bytes: Buffer | string, phrase?: string) =>
  loadPrivateKey(Buffer.from(bytes), phrase).then(
    () => 'loaded',
    (error) => (error instanceof KeyProblem ? error.kind : error),
  );

function resave(name: string, options: string, phrase: string) {
  copyFileSync(join(folder, name), join(folder, 'copy'));
  run(`ssh-keygen -p -f copy ${options} -N`, phrase);
  return read('copy');
}
function putty(name: string, parameters: string, phrase: string | Buffer) {
  writeFileSync(join(folder, 'phrase'), phrase);
  run(`puttygen ${name} -P --new-passphrase phrase --ppk-param ${parameters} -o copy.ppk`);
  return read('copy.ppk');
}
const FORMATS = {
  OpenSSH: (name, phrase) => resave(name, '-a 1', phrase),
  PEM: (name, phrase) => resave(name, '-m PEM', phrase),
  'PKCS#8': (name, phrase) => resave(name, '-m PKCS8', phrase),
  'PuTTY 2': (name, phrase) => putty(name, 'version=2', phrase),
  'PuTTY 3': (name, phrase) => putty(name, 'version=3,passes=1', phrase),
};
const TYPES = {
  rsa: 'rsa -b 2048',
  p256: 'ecdsa -b 256',
  p384: 'ecdsa -b 384',
  p521: 'ecdsa -b 521',
  ed25519: 'ed25519',
};

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
  for (const [name, type] of Object.entries(TYPES)) {
    run(`ssh-keygen -q -t ${type} -C ann -f ${name} -N`, '');
    authorise(server, read(`${name}.pub`).toString());
  }
});
afterAll(() => server.stop());

async function expectLogin(bytes: Buffer, phrase?: string) {
  const key = await loadPrivateKey(bytes, phrase);
  await expect(logIn(server, [{ type: 'publickey', username: server.user, key }])).resolves.toBeUndefined();
}

describe.each(Object.entries(FORMATS))('a key in the %s format', (format, save) => {
  // ssh-keygen writes Ed25519 only in its own format.
  const names = Object.keys(TYPES).filter((name) => name !== 'ed25519' || !/PEM|PKCS/.test(format));

  test.each(names)('of type %s logs in, and tells a missing passphrase from a wrong one', async (name) => {
    const locked = save(name, PHRASE);
    await expectLogin(locked, PHRASE);
    expect((await loadPrivateKey(save(name, ''), 'not needed')).getPublicSSH()).toEqual(blobOf(name));
    expect(await kindOf(locked)).toBe('needs_passphrase');
    expect(await kindOf(locked, '')).toBe('needs_passphrase');
    expect(await kindOf(locked, 'wrong')).toBe('wrong_passphrase');
    expect(publicKeyOf(locked)).toEqual(/PEM|PKCS/.test(format) ? undefined : blobOf(name));
  });

  test('loads however it was saved or pasted', async () => {
    const text = save('p256', PHRASE).toString();
    const forms = [
      text.replaceAll('\n', '\r\n'),
      `\ufeff${text}`,
      Buffer.from(`\ufeff${text}`, 'utf16le'),
      Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
      `\n\n${text.replace(/^/gm, ' \t').replaceAll('\n', '  \n\n')}`,
      `Here is the key:\n${text}Regards`,
      ...(format.startsWith('PuTTY') ? [] : [text.replaceAll('\n', ' ')]),
    ];
    for (const form of forms) {
      expect((await loadPrivateKey(Buffer.from(form), PHRASE)).getPublicSSH()).toEqual(blobOf('p256'));
    }
  });

  test('that is cut short is called damaged', async () => {
    const text = save('rsa', PHRASE);
    await expect(loadPrivateKey(text.subarray(0, -200), undefined)).rejects.toThrow('damaged or cut short');
  });

  test('with a changed character never fails in another way than with a KeyProblem', async () => {
    const texts = names.map((name) => save(name, '').toString());
    const property = fc.asyncProperty(fc.constantFrom(...texts), fc.nat(), async (text, number) => {
      const at = number % text.length;
      expect(await kindOf(`${text.slice(0, at)}B${text.slice(at + 1)}`)).toBeTypeOf('string');
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });
});

test('an Ed25519 key from OpenSSL logs in, with and without a passphrase', async () => {
  run('openssl genpkey -algorithm ed25519 -out ed.pem');
  const point = run('openssl pkey -in ed.pem -pubout -outform DER').subarray(-32);
  authorise(server, `ssh-ed25519 ${fields('ssh-ed25519', point).toString('base64')}`);
  await expectLogin(read('ed.pem'));
  await expectLogin(run('openssl pkcs8 -topk8 -in ed.pem -passout', `pass:${PHRASE}`), PHRASE);
});

test('other ways to lock a key load too', async () => {
  const keys = [
    putty('ed25519', 'kdf=argon2i,passes=2', PHRASE),
    putty('ed25519', 'kdf=argon2d,passes=2,parallelism=2', PHRASE),
    putty('ed25519', 'version=2', Buffer.from(PHRASE, 'latin1')),
    resave('ed25519', '-a 1 -Z aes256-gcm@openssh.com', PHRASE),
    resave('ed25519', '-a 1 -Z aes256-cbc', PHRASE),
  ];
  resave('rsa', '-m PEM', '');
  keys.push(run('openssl rsa -in copy -traditional -des3 -passout', `pass:${PHRASE}`));
  for (const key of keys) expect(await kindOf(key, PHRASE)).toBe('loaded');
});

test('a lock that cannot be opened here is not blamed on the passphrase', async () => {
  const costly = putty('ed25519', 'passes=1', PHRASE).toString().replace('Passes: 1', 'Passes: 99999');
  const keys = [costly, resave('ed25519', '-a 1 -Z chacha20-poly1305@openssh.com', PHRASE)];
  resave('rsa', '-m PEM', '');
  keys.push(run('openssl pkcs8 -topk8 -scrypt -in copy -passout', `pass:${PHRASE}`));
  keys.push(run('openssl rsa -in copy -traditional -camellia128 -passout', `pass:${PHRASE}`));
  for (const key of keys) expect(await kindOf(key, PHRASE)).toBe('unsupported');
});

test('DSA, Ed448 and other curves are unsupported', async () => {
  run('puttygen -q -t ed448 --new-passphrase /dev/null -o ed448.ppk');
  run('puttygen -q -t dsa -b 512 --new-passphrase /dev/null -O private-openssh -o dsa.pem');
  const keys = [
    read('ed448.ppk'),
    read('dsa.pem'),
    run('openssl pkey -in dsa.pem'),
    run('openssl genpkey -algorithm ed448'),
    run('openssl ecparam -name secp256k1 -genkey'),
  ];
  for (const key of keys) expect(await kindOf(key)).toBe('unsupported');
});

test('a public key is named as such, and gives its blob', async () => {
  for (const bytes of [read('rsa.pub'), run('puttygen rsa -O public'), run('ssh-keygen -e -f rsa.pub')]) {
    expect(await kindOf(bytes)).toBe('public_key');
    expect(publicKeyOf(bytes)).toEqual(blobOf('rsa'));
  }
  expect(await kindOf(run('ssh-keygen -e -m PKCS8 -f rsa.pub'))).toBe('public_key');
});

test('a certificate and a hardware key are named as such', async () => {
  run('ssh-keygen -q -s rsa -I ann ed25519.pub');
  expect(await kindOf(read('ed25519-cert.pub'))).toBe('certificate');
  const blob = fields('sk-ssh-ed25519@openssh.com', Buffer.alloc(32), 'ssh:');
  const body = [
    Buffer.from('openssh-key-v1\0'),
    fields('none', 'none', ''),
    uint32(1),
    fields(blob, 'handle'),
  ];
  expect(await kindOf(armour('OPENSSH PRIVATE KEY', Buffer.concat(body)))).toBe('hardware_key');
  expect(await kindOf(`sk-ssh-ed25519@openssh.com ${blob.toString('base64')}`)).toBe('hardware_key');
});

test('anything else is not a key', async () => {
  for (const bytes of [
    Buffer.alloc(0),
    Buffer.from('hunter2'),
    Buffer.alloc(99, 0xff),
    Buffer.alloc(2 ** 20),
  ]) {
    expect(await kindOf(bytes)).toBe('not_a_key');
    expect(publicKeyOf(bytes)).toBeUndefined();
  }
});
