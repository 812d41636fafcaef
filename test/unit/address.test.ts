import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAddress } from '../../main/contract/address.ts';

const root = { address: 'shop.test', user: 'root' };

test.each([
  ['  shop.test\n', { address: 'shop.test' }],
  ['\u200bshop.test\u00a0', { address: 'shop.test' }],
  ['', { address: '' }],
  ['ssh', { address: 'ssh' }],
  ['root@shop.test:2222', { ...root, port: 2222 }],
  ['root@shop.test:/var/www', root],
  ['ann@corp.test@shop.test', { ...root, user: 'ann@corp.test' }],
  ['ssh://root@shop.test:22/', { ...root, port: 22 }],
  ['SFTP://ann%40corp@shop.test/var/www', { ...root, user: 'ann@corp' }],
  ['https://shop.test/', { address: 'shop.test' }],
  ['[::1]:22', { address: '::1', port: 22 }],
  ['ssh://root@[2001:db8::1]:2200', { address: '2001:db8::1', user: 'root', port: 2200 }],
  ['2001:db8::22', { address: '2001:db8::22' }],
  ['root@fe80::1%eth0', { address: 'fe80::1%eth0', user: 'root' }],
  ['ssh -p 2222 -i key -l root shop.test', { ...root, port: 2222, keyFile: 'key' }],
  ['$ ssh -vAp2222 root@shop.test', { ...root, port: 2222 }],
  ['root@shop.test -p 2222', { ...root, port: 2222 }],
  ['ssh root@shop.test \\\n  -p 2222', { ...root, port: 2222 }],
  ['ssh -i "my key.pem" root@shop.test ls -l /', { ...root, keyFile: 'my key.pem' }],
  ['ssh -i “my key.pem” root@shop.test', { ...root, keyFile: 'my key.pem' }],
  ['ssh -i ~/my\\ key root@shop.test', { ...root, keyFile: '~/my key' }],
  ['ssh.exe -i C:\\Users\\ann\\key root@shop.test', { ...root, keyFile: 'C:\\Users\\ann\\key' }],
  ['ssh -L 80:db:80 -o Port=2222 -o "User root" shop.test', { ...root, port: 2222 }],
  ['ssh -l root ann@shop.test', root],
  ['putty -ssh -P 2222 -pw hunter2 root@shop.test', { ...root, port: 2222 }],
  ['sshpass -p hunter2 ssh root@shop.test', root],
  ['root:hunter2@shop.test', root],
  ['`ssh root@shop.test`', root],
  ['me@laptop:~$ ssh-copy-id -p 2222 root@shop.test', { ...root, port: 2222 }],
  ...[
    'me@laptop:~$ ssh -p 2222',
    'me@laptop:/etc/ssh$ sudo /usr/bin/ssh -p 2222',
    '(venv) [me@laptop ssh]$ ssh -p 2222',
    'me@mac ssh % ssh -p 2222',
    '➜  ssh ssh -p 2222',
    'PS C:\\Users\\Ann Lee> ssh -p 2222',
    'C:\\Users\\ann>ssh -p 2222',
    'PS C:\\> ssh `\r\n -p 2222',
    'ssh –p 2222',
    'ssh —p2222',
    'ssh −p 2222 --',
  ].map((start): [string, object] => [`${start} root@shop.test`, { ...root, port: 2222 }]),
])('%j fills the right fields', (typed, fields) => {
  expect(parseAddress(typed)).toStrictEqual(fields);
});

test.each(['shop.test:99999', 'ssh -p 99999 shop.test'])('the bad port of %j stays in sight', (typed) => {
  expect(parseAddress(typed)).toStrictEqual({ address: 'shop.test:99999' });
});

test('a password in a URL is dropped, whatever it holds', () => {
  const awkward = fc.array(fc.constantFrom(...'a1@:/#?%"\' ', ' -p', ' -l ')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.oneof(fc.string(), awkward), fc.constantFrom('', 'ssh '), (password, program) => {
      const typed = `${program}ssh://root:${password}@shop.test:2222/`;
      expect(parseAddress(typed)).toStrictEqual({ ...root, port: 2222 });
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a line that goes through another host says so', () => {
  expect(parseAddress('ssh -J gate root@shop')).toEqual({
    address: 'shop',
    user: 'root',
    route: 'jump',
    jumpHost: 'gate',
  });
  expect(parseAddress('ssh -Jfirst,ann@gate:2200 shop').jumpHost).toBe('ann@gate:2200');
  expect(parseAddress('ssh -o ProxyJump=none shop')).toEqual({ address: 'shop' });
  expect(parseAddress('ssh -o "ProxyCommand nc %h %p" shop').route).toBe('proxy');
});
