import { ana, lake } from './ask';
import type { Access } from '../../../src/analysis/evaluate/types';
import { explain } from '../../../src/analysis/explain/explain';
import { AlikeAccess } from '../../../src/analysis/listing/alike-access';
import { grantsOfListing } from '../../../src/analysis/sources/snapshot/list-permissions';
import { compare } from '../../../src/analysis/verify/compare';
import { rowsForReader } from '../../../src/model/row-filter/policy-rows';
import { lookupTables } from '../../../src/model/row-filter/policy-text';
import {
  assign,
  attach,
  filter,
  grant,
  hasAttribute,
  identity,
  lakeOf,
  live,
  on,
  OWNER,
  RECIPIENT,
  ref,
  role,
  rowPolicy,
  share,
  table,
} from '../../support/lake-sets/build';

const orders = on.table('sales.orders');
const everyone = `${OWNER}:IAMPrincipals`;
const base = [
  table('sales.orders', ['region', 'email']),
  rowPolicy('none', 'FALSE'),
  rowPolicy('us', "region = 'US'", 'region'),
  rowPolicy('eu', "region = 'EU'", 'region'),
  rowPolicy('own', 'region = ${context.iam.region}', 'region'),
];
const reads = grant(ana, orders);
const both = (rows: string) => ({ region: rows, email: rows });
const EU_OR_US = "(region = 'EU') OR (region = 'US')";

describe("the developer guide's outcomes", () => {
  test.each([
    ['a default of FALSE gives no rows', [reads, attach('none', orders)], {}],
    ['an own policy adds to that', [reads, attach('none', orders), attach('us', orders, ana)], both("region = 'US'")],
    ['a default and an own policy add up', [reads, attach('eu', orders), attach('us', orders, ana)], both(EU_OR_US)],
    ['two own policies add up', [reads, attach('eu', orders, ana), attach('us', orders, ana)], both(EU_OR_US)],
    ["another's policy changes nothing", [reads, attach('us', orders, role('bo'))], both('TRUE')],
    ['a policy grants nothing', [attach('us', orders, ana)], {}],
    [
      "a cell filter's rows are added",
      [filter('sales.orders', 'f', "region = 'EU'"), grant(ana, on.filter('sales.orders', 'f')), attach('us', orders)],
      both(EU_OR_US),
    ],
    [
      'a column grant applies on top',
      [grant(ana, on.columns('sales.orders', { include: ['email'] })), attach('us', orders, ana)],
      { email: "region = 'US'" },
    ],
    [
      'a table inherits the policy of its tag',
      [reads, assign('sales', { scope: 'regional' }), attach('us', on.tags({ scope: 'regional' }), ana)],
      both("region = 'US'"),
    ],
    ['a table without the tag has all rows', [reads, attach('us', on.tags({ scope: 'regional' }))], both('TRUE')],
    [
      'a table that lacks the column gives no rows',
      [reads, rowPolicy('p', "team = 'a'", 'team'), assign('sales', { s: 'x' }), attach('p', on.tags({ s: 'x' }))],
      {},
    ],
    [
      'an invalid policy is FALSE',
      [reads, { ...rowPolicy('p', 'TRUE'), invalid: 'REFERENCED_LOOKUP_TABLE_DELETED' }, attach('p', orders)],
      {},
    ],
    [
      'an attachment holds where its condition does',
      [reads, identity(ana, [], { team: 'hr' }), attach('us', orders, everyone, hasAttribute('team', 'hr'))],
      both("region = 'US'"),
    ],
    [
      'and is ignored where it does not',
      [reads, identity(ana, [], { team: 'it' }), attach('us', orders, everyone, hasAttribute('team', 'hr'))],
      both('TRUE'),
    ],
    [
      'an attribute is filled in',
      [reads, identity(ana, [], { region: 'EU' }), attach('own', orders)],
      both("region = 'EU'"),
    ],
    ['a missing attribute matches no row', [reads, identity(ana), attach('own', orders)], {}],
  ])('%s', (_, contents, expected) => {
    const { cells, access } = lake(base, contents);
    expect(cells('sales.orders')).toEqual(expected);
    expect(access('sales.orders').unknown).toEqual([]);
  });

  test('writes are not restricted', () => {
    const { permissions } = lake(base, grant(ana, orders, ['INSERT', 'SELECT']), attach('none', orders));
    expect(permissions('sales.orders')).toEqual(['DESCRIBE', 'INSERT']);
  });
});

test('no policy narrows a table that is open to IAM', () => {
  const { cells, access } = lake(base, reads, grant('IAM_ALLOWED_PRINCIPALS', orders, ['ALL']), attach('none', orders));
  expect(access('sales.orders').dormant).toMatchObject([{ rows: 'FALSE' }]);
  expect(cells('sales.orders')).toEqual(both('TRUE'));
});

test('whoever can retag a table out of its policy can give itself the other rows', () => {
  const { evaluator } = lake(
    base,
    reads,
    assign('sales', { scope: 'regional' }),
    attach('us', on.tags({ scope: 'regional' })),
    grant(ana, { kind: 'tag', catalog: OWNER, key: 'scope', values: ['global'] }, ['ASSOCIATE']),
    share(ana, on.database('sales'), ['ALL']),
  );
  expect(evaluator.selfGrants(orders)).toMatchObject([{ principal: ana, how: 'tagger' }]);
});

test('a right on a policy is a gap in a snapshot, unless an admin holds it or it only describes', () => {
  const listed = Object.entries({ admin: 'ALTER', bo: 'DESCRIBE', ana: 'ALTER' }).map(([name, permission]) => ({
    Principal: { DataLakePrincipalIdentifier: role(name) },
    Resource: { RLSPolicy: { Name: 'us' } } as object,
    Permissions: [permission],
  }));
  expect(grantsOfListing(listed, OWNER, [role('admin')]).gaps).toMatchObject([{ principal: ana, database: undefined }]);
});

test('the default holds for a reader in another account', () => {
  const bo = role('bo', RECIPIENT);
  const { cells } = lake(base, share(RECIPIENT, orders), attach('us', orders), lakeOf(RECIPIENT, grant(bo, orders)));
  expect(cells('sales.orders', bo)).toEqual(both("region = 'US'"));
});

test('a template that says "no default" ends the one that the account has', () => {
  const { cells } = lake(base, reads, { kind: 'rowDefault', target: orders }, live(attach('none', orders)));
  expect(cells('sales.orders')).toEqual(both('TRUE'));
});

test("a role that reads as one of the account's principals is listed for its own rows", () => {
  const { readers } = lake(base, grant(everyone, orders), attach('none', orders), attach('us', orders, ana));
  expect(readers('sales.orders')).toEqual([ana]);
});

test('a session tag may override the tag of a role, so that is not filled in', () => {
  const trustPolicy = {
    origin: identity(ana).origin!,
    statements: [{ effect: 'Allow', actions: ['sts:AssumeRole', 'sts:TagSession'], principals: ['*'] }],
  } as never;
  const { cells } = lake(base, reads, identity(ana, [], { region: 'EU' }, { trustPolicy }), attach('own', orders));
  expect(cells('sales.orders')).toEqual(both('region = ${context.iam.region}'));
});

test.each([
  ['a policy that is not defined', [reads, attach('other', orders)], /do not define/],
  ["the guide's own form of a condition", [reads, attach('us', orders, everyone, "tag:team = 'HR'")], /satisfies/],
  [
    'two defaults',
    [reads, assign('sales', { s: 'x' }), attach('us', on.tags({ s: 'x' })), attach('eu', orders)],
    /several/,
  ],
  [
    'tags that only some columns have',
    [reads, assign('sales.orders.email', { s: 'x' }), attach('us', on.tags({ s: 'x' }))],
    /Only some columns/,
  ],
  [
    'a filter of all rows',
    [filter('sales.orders', 'f'), grant(ana, on.filter('sales.orders', 'f')), attach('us', orders)],
    /narrows the filter/,
  ],
])('%s is unknown', (_, contents, reason) => {
  expect(lake(base, contents).access('sales.orders').unknown).toMatchObject([
    { reason: expect.stringMatching(reason) },
  ]);
});

test.each([
  ['FALSE', 'agreed'],
  ["region = 'US'", 'disagreed'],
])('for a reader without rows, verify calls an answer of %s %s', (rows, outcome) => {
  const { evaluator } = lake(base, reads, attach('none', orders));
  const decision = { permissions: ['SELECT'], rows, rowsByColumn: new Map(), via: [] };
  expect(compare(evaluator, { principal: ana, table: evaluator.table(orders) }, { decision }).outcome).toBe(outcome);
});

describe('explain', () => {
  const textOf = (...contents: Parameters<typeof lake>) =>
    explain(lake(base, { kind: 'enforcement', target: orders }, ...contents).evaluator, ana, ref('sales.orders')).text;

  test('blames the policy, and not a missing grant', () => {
    const text = textOf(reads, attach('none', orders));
    expect(text).toMatch(/cannot read[^]*default row policy 'none'.*gives no rows[^]*Fix: attach a row policy/);
    expect(text).not.toContain('No grant');
  });

  test('says why a reader has all rows', () => {
    expect(textOf(reads, attach('us', orders, role('bo')))).toContain('none is the default, and none is attached');
  });

  test('calls the rows of a lookup unknown', () => {
    const lookup = rowPolicy('p', 'region IN (SELECT e.region FROM auth.map e)', 'region');
    expect(textOf(reads, lookup, attach('p', orders))).toContain('unknown rows where region IN (SELECT');
  });
});

test.each([
  ["${context.iam.team} = 'audit' OR a = ${context.iam.a}", 'TRUE'],
  ["${context.iam.team} = 'hr' OR a = ${context.iam.a}", "a = 'it''s'"],
  ["${context.iam.team} LIKE 'au%' AND ${context.iam.a} = a", "a = 'it''s'"],
  ["a IN (${context.iam.none}, 'global')", "a = 'global'"],
  ["a NOT IN (${context.iam.none}, 'global')", 'FALSE'],
  ['NOT (a = ${context.iam.none})', 'FALSE'],
  ['a = ${context.iam.open} -- why', 'a = ${context.iam.open}'],
  ["a = '${context.iam.team}' /* text */", "a = '${context.iam.team}'"],
  ['UPPER(a) = ${context.iam.team}', "UPPER(a) = 'audit'"],
  ['false', 'FALSE'],
])('%s becomes %s', (rows, expected) => {
  const values = new Map(Object.entries({ 'iam.team': 'audit', 'iam.a': "it's", 'iam.none': null }));
  expect(rowsForReader(rows, (name) => values.get(name))).toBe(expected);
});

test('the lookup tables are those that a subquery reads', () => {
  const rows = `EXTRACT(YEAR FROM a.since) > 1 AND EXISTS (SELECT 1 FROM "111122223333"."My Db".acl x JOIN b.c y ON x.id = y.id)`;
  expect(lookupTables(rows)).toEqual([
    { database: 'my db', table: 'acl' },
    { database: 'b', table: 'c' },
  ]);
});

test.each([
  ['one reader', attach('us', on.table('sales.b'), ana)],
  ['one who does not read', attach('us', on.table('sales.b'), role('cy'))],
  ['all readers', attach('us', on.table('sales.b'), everyone)],
  ['the table', attach('us', on.table('sales.b'))],
])('a listing of alike tables shows a policy for %s on the one table that has it', (_, attachment) => {
  const tables = ['a', 'b', 'c'].map((name) => table(`sales.${name}`, ['region', 'email']));
  const readers = [ana, role('bo')].map((reader) => grant(reader, on.allTables('sales')));
  const { evaluator } = lake(...base, ...tables, ...readers, attachment);
  const alike = new AlikeAccess(evaluator);
  const rowsOf = (held: readonly Access[]) =>
    new Map(held.map(({ principal, columns }) => [principal, columns.get('email')]));
  for (const one of evaluator.tables()) {
    expect(rowsOf(alike.accessTo(one))).toEqual(rowsOf(evaluator.accessTo(one)));
    expect(alike.accessTo(one)).toHaveLength(2);
  }
});
