import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readSshConfig } from '../../main/engine/platform/hosts/config/index.ts';
import { scratchFolder } from '../support/scratch.ts';

const user = userInfo().username;

async function load(config: string | Buffer, others: Record<string, string> = {}) {
  const home = scratchFolder();
  for (const [name, text] of Object.entries({ config, ...others })) {
    mkdirSync(dirname(join(home, '.ssh', name)), { recursive: true });
    writeFileSync(join(home, '.ssh', name), text, { mode: 0o600 });
  }
  const file = join(home, '.ssh/config');
  const { hosts, notes } = await readSshConfig(file, { home, user });
  return { home, file, hosts, notes, host: Object.fromEntries(hosts.map((host) => [host.alias, host])) };
}

/** What OpenSSH makes of a name. It prints key files unexpanded, and its defaults when none is named. */
function askSsh({ file, home }, ...target: string[]) {
  const env = { PATH: process.env.PATH, HOME: home };
  const output = execFileSync('ssh', ['-G', '-T', '-F', file, ...target], { env, encoding: 'utf8' });
  const all = (name) => [...output.matchAll(new RegExp(`^${name} (.*)`, 'gm'))].map(([, value]) => value);
  return {
    jump: all('proxyjump')[0],
    fields: {
      address: all('hostname')[0],
      port: Number(all('port')[0]),
      user: all('user')[0],
      identityFiles: all('identityfile').filter((path) => !path.startsWith('~/.ssh/id_')),
      identitiesOnly: all('identitiesonly')[0] === 'yes',
      identityAgent: all('identityagent')[0],
      certificateFiles: all('certificatefile'),
      proxyCommand: all('proxycommand')[0],
    },
  };
}

async function expectAsSsh(config: string, others?: Record<string, string>) {
  const loaded = await load(config, others);
  for (const host of loaded.hosts) {
    const { fields, jump } = askSsh(loaded, host.alias);
    expect(host).toMatchObject(fields);
    if (!host.problem) expect(host.jumps.at(-1)?.alias).toBe(jump?.replace(/^.*[,@]|:\d+$/g, ''));
  }
  return loaded;
}

describe('resolves as ssh -G does', () => {
  test.each([
    ['any case, = and quotes', 'HOST a\n hostNAME=A.Test\n Port = 2200\n USER "ann lee" # note\n user bob'],
    ['odd file names', `Host a\n IdentityFile /k/key#2\n IdentityFile '/k/my key'\n IdentityFile /k/a\\ b`],
    ['one character for ?', 'Host a?\n User x\nHost a'],
    ['negation and %h', 'Host * !a\n User x\nHost a\n HostName %h.test'],
    [
      'Match Host',
      'Host a\n HostName b.test\nMatch Host B.*,c !user x\n Port 1\nMatch host c host b*\n User y',
    ],
    ['Match final', 'Host a\n HostName b.test\nHost b.*\n Port 1\nMatch final host b.test\n User y'],
    ['a quoted ProxyCommand', `Host a\n ProxyCommand sh -c "aws --p=%p 'x  y'" %h # z\n ProxyJump b`],
    ['ProxyJump none', 'Host a\n ProxyJump none\nHost *\n ProxyJump b\n ProxyCommand nc %h %p'],
    ['ProxyCommand none', 'Host a\n ProxyCommand none\nHost *\n ProxyJump b'],
    ['an agent', 'Host a\n IdentityAgent "/k/%h %r.sock"\n IdentitiesOnly yes\n CertificateFile /k/c'],
  ])('%s', async (_, config) => {
    expect((await expectAsSsh(config)).hosts).toMatchObject([{ alias: 'a', problem: undefined }]);
  });

  test('Include is sorted, and scoped to its block', async () => {
    const { hosts, notes } = await expectAsSsh(
      'Include conf.d/* ~/.ssh/more\nUser top\nHost c\n Include inner\n Port 3\nHost d',
      {
        'conf.d/20': 'Host a b\n Port 20',
        'conf.d/10': 'Host a\n Port 10',
        'conf.d/.hidden': 'Host h',
        more: 'Host e',
        inner: 'HostName c.test\nHost d never\n Port 4',
      },
    );
    expect(hosts.map(({ alias, port }) => `${alias}:${port}`)).toEqual([
      'a:10',
      'b:20',
      'e:22',
      'c:3',
      'd:22',
    ]);
    expect(notes).toEqual([expect.stringContaining('never is not listed')]);
  });

  test('generated configs', async () => {
    const one = fc.constantFrom;
    const patterns = fc.array(one('a', 'ab', 'B', '*', 'a*', '?', '!a', '!*b', '*.test'), {
      minLength: 1,
      maxLength: 3,
    });
    const criterion = fc.oneof(
      fc
        .tuple(one('host', '!Host', 'originalhost'), patterns)
        .map(([name, list]) => `${name} ${list.join()}`),
      one('user ann', '!user b*', `localuser ${user}`, 'final', 'canonical'),
    );
    const setting = fc
      .tuple(
        one(
          ...['HostName %h.test', 'hostname AB', 'User ann', 'USER "bob"', 'Port 1', 'port 2 # two'],
          ...['IdentityFile /k/1', "identityfile '/k/2 b'", 'IdentitiesOnly yes', 'IdentitiesOnly no'],
          ...['ProxyCommand nc "%h" %p', 'ProxyCommand none', 'ProxyJump none', 'ProxyJump j@gate:9'],
        ),
        one(' ', '=', ' = ', '\t'),
      )
      .map(([line, separator]) => line.replace(' ', separator));
    const line = fc.oneof(
      { weight: 5, arbitrary: setting },
      patterns.map((list) => `Host ${list.join(' ')}`),
      fc.array(criterion, { minLength: 1, maxLength: 2 }).map((list) => `Match ${list.join(' ')}`),
    );
    const text = fc.array(line, { maxLength: 12, size: 'max' }).map((lines) => lines.join('\n'));
    const property = fc.asyncProperty(text, text, text, async (before, inner, after) => {
      const { hosts } = await expectAsSsh(`${before}\nInclude inner\n${after}\nHost a ab B`, { inner });
      expect(hosts).toHaveLength(3);
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });
});

describe('jump hosts', () => {
  test("the first of a list keeps its own route, and a later one's is replaced", async () => {
    const loaded = await expectAsSsh(`
      Host db\n ProxyJump one,ann@two:2202
      Host one\n ProxyJump edge\n IdentityFile /k/one
      Host two\n HostName two.test\n User bob\n ProxyCommand unused\n ForwardAgent yes
      Host edge\n ProxyCommand connect %h
      Match user ann\n IdentityFile /k/ann`);
    expect(loaded.host.db.jumps).toMatchObject([
      askSsh(loaded, 'edge').fields,
      askSsh(loaded, 'one').fields,
      askSsh(loaded, '-l', 'ann', '-p', '2202', '-J', 'one', 'two').fields,
    ]);
    expect(loaded.host.db.unused).toEqual([expect.stringContaining('Jump host two: ForwardAgent')]);
  });

  test('may be a URL, an IPv6 address or hold a token', async () => {
    const { host } = await load('Host a\n User bob\n ProxyJump ssh://ann@j:1,[::1]:2,%r@k');
    expect(host.a.jumps).toMatchObject([
      { address: 'j', user: 'ann', port: 1 },
      { address: '::1', port: 2 },
      { address: 'k', user: 'bob' },
    ]);
  });

  test('a cycle or an endless chain stops only the hosts that it touches', async () => {
    const { host } = await load(
      'Host a\n ProxyJump b\nHost b\n ProxyJump a\nHost c\nHost d d*\n ProxyJump %hx',
    );
    expect(host.a.problem).toContain('a → b → a');
    expect(host.c.problem).toBeUndefined();
    expect(host.d.problem).toContain('more than 10 jump hosts');
  });
});

test('key paths are expanded, and one that cannot be is named', async () => {
  const paths = ['~/.ssh/%h-%r', '%d/k', '${HOME}/k', 'none', '${OTHER}/k'];
  const { host, home } = await load(
    `Host a\n User ann\n${paths.map((path) => `IdentityFile ${path}\n`).join('')}`,
  );
  expect(host.a.identityFiles).toEqual([`${home}/.ssh/a-ann`, `${home}/k`]);
  expect(host.a.unused).toEqual([expect.stringContaining('${OTHER}/k is not used')]);
});

test('Match exec is never run, and the hosts that it may touch say so', async () => {
  const mark = join(scratchFolder(), 'ran');
  const { host } = await load(
    `Match host a exec "touch ${mark}"\n Port 1\nMatch host a !exec x\n Port 2\nHost a b`,
  );
  expect(existsSync(mark)).toBe(false);
  expect(host.a.port).toBe(22);
  expect(host.a.unused[0]).toContain('Match block on line 1');
  expect(host.b.unused).toEqual([]);
});

test('settings that matter and misspelt ones are named, and harmless ones are not', async () => {
  const { host } = await load('Host a\n LocalForward 1 b:2\n HostNme x\n ForwardAgent no\n Compression yes');
  expect(host.a.unused).toEqual([expect.stringContaining('LocalForward'), expect.stringContaining('line 3')]);
});

test.each([
  'Port 70000',
  'Port',
  'User "ann',
  'User ann lee',
  'HostName $(id)',
  'HostName -x',
  'ProxyJump a,,b',
])('the line %j is a problem of its host alone', async (line) => {
  const { host } = await load(`Host bad\n ${line}\nHost good`);
  expect(host.bad.problem).toBeTypeOf('string');
  expect(host.good.problem).toBeUndefined();
});

test('a file that includes itself is read once', async () => {
  const { hosts, notes } = await load('Include config missing\nHost a');
  expect(hosts).toHaveLength(1);
  expect(notes).toEqual([
    expect.stringContaining('includes itself'),
    expect.stringContaining('does not exist'),
  ]);
});

test('a BOM, UTF-16 and CRLF read the same', async () => {
  const text = '\ufeffHost a\r\n User jörg\r\n ProxyCommand nc %h\r\n';
  for (const bytes of [text, Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()]) {
    expect((await load(bytes)).hosts).toMatchObject([{ alias: 'a', user: 'jörg', proxyCommand: 'nc %h' }]);
  }
});

test('500 hosts behind one jump host are all read', async () => {
  const blocks = Array.from(
    { length: 500 },
    (_, index) => `Host h${index}\n Port ${index + 1}\n ProxyJump gate\n`,
  );
  const { hosts } = await load(blocks.join(''));
  expect(hosts).toHaveLength(500);
  expect(hosts[499]).toMatchObject({ port: 500, jumps: [{ alias: 'gate' }] });
});

test('a file that cannot be read is refused with the cause', async () => {
  const home = scratchFolder();
  await expect(readSshConfig(join(home, 'gone'), { home, user })).rejects.toThrow('does not exist');
  await expect(readSshConfig(home, { home, user })).rejects.toThrow('is a folder');
  await expect(load('#'.repeat(3 * 2 ** 20))).rejects.toThrow('larger than 2 MiB');
  await expect(load('Dear Ann,\nhello')).rejects.toThrow('holds no SSH settings');
  await expect(load(`Include ${'x '.repeat(2001)}`, {})).rejects.toThrow('more than 2000 files');
});
