import * as fc from 'fast-check';
import { scan } from 'libpg-query';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../main/contract/refusal.ts';
import { hasMoreRows } from '../../main/engine/core/plans/decide.ts';
import { maskerFor, withoutValues } from '../../main/engine/features/databases/masks.ts';
import { withValues } from '../../main/engine/features/databases/recipe-step.ts';
import {
  isSecretColumn,
  kindOfSql,
  quoteName,
  quoteText,
  shapeOf,
  statementOf,
  tokenise,
} from '../../main/engine/platform/sql/index.ts';
import { runs } from '../support/fuzzing.ts';

const kinds = fc.constantFrom('mysql', 'postgres');
const PIECES = [
  "'",
  '"',
  '`',
  '\\',
  '--',
  '-- ',
  '#',
  '/*',
  '*/',
  '$$',
  '$a$',
  ';',
  '\n',
  ' ',
  'E',
  'é',
  '(',
  ')',
  ',',
  '.',
];
const WORDS =
  'update delete insert into from set where values select with as join on using limit create index drop table t 1 ='.split(
    ' ',
  );
const awkward = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(''));

test('any text, once quoted, is one token', () => {
  const property = fc.property(kinds, awkward, (kind, text) => {
    const tokens = tokenise(`SELECT ${quoteText(text, kind)}, ${quoteName(text, kind)} FROM t`, kind);
    expect(tokens.map(({ type }) => type)).toEqual(['word', 'string', 'symbol', 'name', 'word', 'word']);
    expect(tokens[3]?.value).toBe(text);
  });
  fc.assert(property, runs(500));
});

test("a recipe's value is one string to PostgreSQL's own scanner", async () => {
  const property = fc.asyncProperty(awkward, async (value) => {
    const { tokens } = await scan(withValues('SELECT 1 WHERE a={{V}}', { V: value }, 'postgres'));
    expect(tokens.slice(5).map(({ tokenName }) => tokenName)).toEqual(['SCONST']);
  });
  await fc.assert(property, runs(200));
  expect(() => withValues("SELECT '%{{V}}%'", { V: 'x' }, 'mysql')).toThrow('outside quotes');
  expect(() => withValues('SELECT E{{V}}', { V: '\\' }, 'postgres')).toThrow('stand alone');
  expect(withValues('SELECT 1 LIMIT {{V}}', { V: '5' }, 'mysql')).toBe('SELECT 1 LIMIT 5');
});

test('any run of words gives a shape or a refusal, and no other error', () => {
  const words = fc.array(fc.constantFrom(...WORDS, '(', ')', ',', '.'), { maxLength: 12 });
  const property = fc.property(kinds, fc.constantFrom(...WORDS), words, (kind, first, rest) => {
    try {
      expect(shapeOf(statementOf([first, ...rest].join(' '), kind)).verb).toBeTypeOf('string');
    } catch (error) {
      expect(error).toBeInstanceOf(Refusal);
    }
  });
  fc.assert(property, runs(2000));
});

test.each([
  ['mysql', '(SELECT 1) UNION (SELECT 2);', 'read'],
  ['mysql', 'with t as (select 1) select * from t', 'read'],
  ['mysql', '# note\r\nDesc t', 'read'],
  ['mysql', 'WITH t AS (SELECT 1) DELETE FROM u', 'write'],
  ['mysql', 'SELECT 1; SELECT 2', 'other'],
  ['mysql', 'SELECT 1\\G', 'other'],
  ['postgres', 'WITH t AS MATERIALIZED (UPDATE u SET a = 1 RETURNING *) SELECT 1', 'write'],
  ['postgres', 'SELECT /* a /* b */ ; */ $x$;$x$', 'read'],
  ['postgres', "SELECT '\\'; DROP TABLE t; --'", 'other'],
] as const)('in %s, %s is a %s', (kind, sql, expected) => {
  expect(kindOfSql(sql, kind)).toBe(expected);
});

test.each([
  ['UPDATE (a JOIN b ON a.id = b.id) SET a.x = 1', { verb: 'other' }],
  ['REPLACE INTO a VALUES (1)', { verb: 'other' }],
  [
    'DELETE a, b FROM o a, o b WHERE a.x = b.y',
    { from: 'o a, o b', sources: [{ alias: 'a' }, { alias: 'b' }] },
  ],
  ['DELETE FROM a USING a JOIN b USING (id)', { from: 'a JOIN b USING (id)', sources: [{ name: 'a' }] }],
  [
    "UPDATE IGNORE `d`.`T` SET `where` = ' limit ' ORDER BY a LIMIT 2",
    { where: '', order: 'a', limit: '2', sources: [{ schema: 'd', name: 'T' }] },
  ],
  ['ALTER TABLE t ADD INDEX i (a, b), ALGORITHM=INPLACE', { verb: 'index', name: 'i' }],
  ['ALTER TABLE t ADD INDEX i (a), DROP COLUMN b', { verb: 'other' }],
])('the shape of %s', (sql, shape) => {
  expect(shapeOf(statementOf(sql, 'mysql'))).toMatchObject(shape);
});

test('more rows in any table, or more deleted ones, outgrow an approval', () => {
  const rows = (action, table, count) => ({
    kind: 'rows' as const,
    action,
    database: 'shop',
    table,
    rows: count,
  });
  const approved = [rows('upsert', 'a', 3)];
  expect(hasMoreRows([rows('insert', 'a', 1), rows('update', 'a', 2)], approved)).toBe(false);
  for (const more of [rows('insert', 'a', 4), rows('delete', 'a', 1), rows('update', 'b', 1)])
    expect(hasMoreRows([more], approved)).toBe(true);
});

describe('masks', () => {
  const masker = (sql: string, masksPersonal = false) =>
    maskerFor(statementOf(sql, 'mysql'), { masksPersonal }, (text) => text);

  test('columns are told by their names', () => {
    for (const name of [
      'user_pass',
      'passwordHash',
      'API_KEY',
      'remember_token',
      'user_activation_key',
      'cc_number',
    ])
      expect(isSecretColumn(name), name).toBe(true);
    for (const name of ['meta_key', 'COLUMN_KEY', 'Key', 'password_changed_at', 'passengers'])
      expect(isSecretColumn(name), name).toBe(false);
  });

  test.each([
    "SELECT concat(user_pass, '') FROM u",
    "SELECT trim(BOTH 'x' FROM u.user_pass) FROM u",
    'SELECT (SELECT user_pass FROM u) AS x',
    'SELECT x FROM (SELECT user_pass x FROM u) t',
    'SELECT id FROM o UNION SELECT user_pass FROM u',
    'WITH t AS (SELECT user_pass AS x FROM u) SELECT * FROM t',
    'SELECT CASE WHEN 1 THEN user_pass END FROM u',
  ])('%s would slip past them', (sql) => {
    expect(() => masker(sql).requireMaskable()).toThrow('user_pass');
  });

  test.each([
    'SELECT DISTINCT u.user_pass, length(user_pass), user_pass IS NULL FROM u ORDER BY user_pass',
    'SELECT * FROM (SELECT id, user_pass FROM u) t JOIN token ON token.id = t.id',
    "SELECT id FROM o WHERE id IN (SELECT id FROM u WHERE lower(user_pass) = '')",
    "SELECT user_pass <> '', sum(CASE WHEN user_pass LIKE '$P$%' THEN 1 END) FROM u",
  ])('%s can be masked', (sql) => {
    expect(() => masker(sql).requireMaskable()).not.toThrow();
  });

  test('a table of settings is masked by the name in each row', () => {
    const rows = [
      ['siteurl', 'https://shop.example'],
      ['smtp_password', 'tea'],
      ['_billing_phone', '555'],
      ['mail', 'a:2:{s:4:"pass";s:4:"t";a";s:2:"to";s:13:"a@example.com";}'],
    ];
    const mask = masker('SELECT * FROM o', true).rowOf(['option_name', 'option_value']);
    expect(rows.map((row) => mask(row)[1])).toEqual([
      'https://shop.example',
      '[masked:secret]',
      '[masked:personal]',
      'a:2:{s:4:"pass";s:4:"[masked:secret]";s:2:"to";s:13:"[masked:personal]";}',
    ]);
  });

  test.each([
    ["SELECT value FROM c WHERE path = 'payment/api_key'", 'value', 'tea', '#'],
    ["SELECT value AS v FROM c WHERE path = 'payment/api_key'", 'v', 'tea', '#'],
    [
      'SELECT option_name n, LEFT(option_value, 99), length(option_value) FROM o',
      'n left length',
      'api_key tea 3',
      'api_key # 3',
    ],
    ['SELECT o.*, trim(value) v FROM o', 'id name value v', '1 api_key tea tea', '1 api_key # #'],
    ["SELECT name, value FROM o WHERE name IN ('home', 'api_key')", 'name value', 'home tea', 'home tea'],
    [
      "SELECT post_name, meta_value FROM p, m WHERE meta_key = 'api_key'",
      'post_name meta_value',
      'cup tea',
      'cup #',
    ],
    [
      "SELECT a.value x, b.value y FROM m a, m b WHERE a.name = 'api_key' AND b.name = 'price'",
      'x y',
      'tea 5',
      '# 5',
    ],
    [
      "SELECT max(IF(name = 'api_key', value, 0)) x, max(IF(name = 'price', value, 0)) y FROM m",
      'x y',
      'tea 5',
      '# 5',
    ],
    ['SELECT * FROM authtoken_token', 'key user_id', 'tea 5', '# 5'],
    ['SELECT * FROM cache', 'key payload', 'tea 5', 'tea 5'],
  ])('%s shows no secret, and all else', (sql, columns, row, shown) => {
    const masked = masker(sql).rowOf(columns.split(' '))(row.split(' '));
    expect(masked.join(' ').replaceAll('[masked:secret]', '#')).toBe(shown);
  });

  test('a title leaves out a password that the owner has typed', () => {
    expect(masker("UPDATE u SET user_pass = MD5('tea') WHERE login = 'ann'").title()).toBe(
      "UPDATE u SET user_pass = MD5('…') WHERE login = 'ann'",
    );
    expect(masker("UPDATE o SET status = 'paid'").title()).toContain('paid');
  });

  test("an error does not quote a secret column's value", () => {
    expect(masker('SELECT 1 FROM u WHERE user_pass = 1').error("Wrong for 'u': ''tea'", true)).toBe(
      "Wrong for 'u': [masked:value]",
    );
    expect(masker('SELECT value + 1 FROM settings').error('No number: "tea"', true)).not.toContain('tea');
  });
});

test.each([
  [
    `invalid input syntax for type integer: "hunter2"`,
    'invalid input syntax for type integer: [masked:value]',
  ],
  [`Duplicate entry 'it's "secret"' for key 'name'`, 'Duplicate entry [masked:value]'],
  ['deadlock detected', 'deadlock detected'],
])('the error of an undo shows no value: %s', (message, shown) => {
  expect(withoutValues(message, () => false)).toBe(shown);
});
