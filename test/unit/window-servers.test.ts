import { describe, expect, test } from 'vitest';
import type { ImportRow } from '../../main/contract/servers.ts';
import { serverForm } from '../../main/contract/settings.ts';
import { firstChoice } from '../../renderer/features/import/selection.ts';
import { checkDraft, draftOf, type Draft } from '../../renderer/features/server-form/draft.ts';
import { rowsOf } from '../../renderer/features/shell/server-rows.ts';

const blank = { ...draftOf(null), name: 'shop', address: 'example.com', user: 'deploy' };
const check = (part: Partial<Draft>) => checkDraft({ ...blank, ...part }, null);

describe('the server form', () => {
  test.each([
    ['ssh -p 2222 root@host', { address: 'host', port: 2222, user: 'root' }],
    ['[::1]:2200', { address: '::1', port: 2200, user: 'deploy' }],
    ['ssh -i ~/k host', { address: 'host', login: 'key', keyFile: '~/k' }],
  ])('spreads %s over its fields on saving', (address, form) => {
    expect(check({ address }).request?.form).toMatchObject(form);
  });

  test.each([
    'me@laptop:~$ ping host',
    'me@laptop:~$ scp -P 22 file deploy@host:/srv/a b',
    'mosh -p 22 host',
  ])('refuses %s rather than guess at its server', (address) =>
    expect(check({ address }).errors).toHaveProperty('address'),
  );

  test.each([
    [
      { address: '', user: 'root@host' },
      { address: 'host', user: 'root' },
    ],
    [
      { address: 'Host', user: 'root@host:2200' },
      { address: 'host', user: 'root', port: 2200 },
    ],
    [
      { address: 'host', user: 'ann@corp.test' },
      { address: 'host', user: 'ann@corp.test' },
    ],
    [{ keyFile: ' "C:\\My keys\\id" ' }, { keyFile: 'C:\\My keys\\id' }],
    [{ keyFile: "'/my keys/id'" }, { keyFile: '/my keys/id' }],
  ])('understands %j', (typed, form) => {
    expect(check(typed).request?.form).toMatchObject(form);
  });

  test('takes the jump host of a line from the list, and asks for one that is not there', () => {
    const listed = [{ id: 'g', name: 'Gate', address: 'gate.test', port: 22, user: 'ann' }];
    const through = (hop: string) => checkDraft({ ...blank, address: `ssh -J ${hop} host` }, null, listed);
    for (const hop of ['gate', 'ann@gate.test']) expect(through(hop).request?.form.jump).toBe('g');
    for (const hop of ['other', 'bob@gate.test', 'gate.test:2200'])
      expect(through(hop).errors).toHaveProperty('jump');
  });

  test('splits tags at commas and spaces, and keeps one of each', () => {
    expect(check({ tags: ' web,live  Web, ' }).request?.form.tags).toEqual(['web', 'live']);
  });

  test('sends only the chosen route, and refuses one that is left empty', () => {
    const both = { jump: 'a', proxyCommand: 'nc %h %p' };
    expect(check({ ...both, route: 'jump' }).request?.form).toMatchObject({ jump: 'a', proxyCommand: '' });
    expect(check({ ...both, route: 'proxy' }).request?.form).toMatchObject({ ...both, jump: null });
    expect(check({ route: 'jump' }).errors).toHaveProperty('jump');
    expect(check({ route: 'proxy', proxyCommand: ' ' }).errors).toHaveProperty('proxyCommand');
  });

  test('sends only the secrets of the chosen way to log in', () => {
    const typed = { password: 'a', passwordWithKey: 'b', passphrase: 'c', pastedKey: 'd' };
    const sent = (login: Draft['login']) => ({ ...check({ ...typed, login }).request, form: undefined });
    expect(sent('pasted_key')).toEqual({ serverId: null, password: 'b', passphrase: 'c', pastedKey: 'd' });
    expect(sent('agent')).toEqual({ serverId: null, password: 'b', passphrase: 'c' });
    expect(sent('password')).toEqual({ serverId: null, password: 'a' });
  });
});

const formOf = (name: string, part = {}) => serverForm.parse({ ...blank, port: 22, tags: [], name, ...part });

describe('the list of servers', () => {
  const servers = [
    formOf('web10', { tags: ['Web', 'live'] }),
    formOf('web2', { tags: ['web'], description: 'The Café' }),
    formOf('db', { tags: ['webhooks'] }),
    formOf('attic'),
  ].map((form) => ({ ...form, id: form.name }));
  const listed = (view: object) =>
    rowsOf(servers, { search: '', grouped: true, folded: [], ...view })
      .map((row) => (row.group ? `[${row.group.key}]` : row.server.name))
      .join(' ');

  test('groups by tag whatever its case, with the untagged last', () => {
    expect(listed({ folded: ['live'] })).toBe('[live] [web] web2 web10 [webhooks] db [] attic');
  });

  test('finds every word, also in a folded group, and takes tag: exactly', () => {
    expect(listed({ search: 'CAFÉ example', folded: ['web'] })).toBe('[web] web2');
    expect(listed({ search: 'tag:web', grouped: false })).toBe('web2 web10');
  });
});

test('a file from elsewhere starts without the rows that lead through a proxy command', () => {
  const row = (name: string, via: string | null, proxyCommand = ''): ImportRow => {
    return { name, via, form: formOf(name, { proxyCommand }), state: 'new', notes: [] };
  };
  const rows = [row('gate', null, 'tunnel %h'), row('inner', 'Gate'), row('plain', null)];
  expect([...firstChoice(rows, false)].map(({ name }) => name)).toEqual(['plain']);
  expect([...firstChoice(rows, true)]).toEqual(rows);
});
