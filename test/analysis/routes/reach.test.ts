import { allow, BUCKET, bucketPolicy, evaluated, glueTable, iamRole, selects, VISITS } from './clinic';
import type { Resources } from './clinic';
import { routesOf } from '../../../src/analysis/routes/routes';
import { OWNER, REGION, role } from '../../support/lake-sets/build';

const OTHERS = [glueTable('bills', 'bills/', ['sum']), glueTable('scratch', 'aws-glue-scratch/', ['sum'])];
const OVER_BILLS = { ViewDefinition: { SubObjects: [`arn:aws:glue:${REGION}:${OWNER}:table/clinic/bills`] } };
const PLANNER = role('planner');

describe("the tables in a principal's reach", () => {
  const reachOf = (...changes: Resources[]) =>
    routesOf(evaluated(...OTHERS, ...changes))
      .tablesInReachOf([PLANNER])
      ?.map(({ table }) => table)
      .sort();

  test.each<[string, Resources[], string[]]>([
    ['its own grants', [], ['visits']],
    ['files in another bucket', [iamRole('planner', [allow('s3:*', 'arn:aws:s3:::other/*')])], ['visits']],
    [
      'the grants of a role that it can become',
      [iamRole('planner', [allow('sts:AssumeRole', role('doctor'))]), selects('doctor', 'bills')],
      ['bills', 'visits'],
    ],
    ['a table over the same files', [glueTable('copy', 'visits/2031/', ['ward'])], ['copy', 'visits']],
    [
      "a view, whose table's files another table shows",
      [
        glueTable('summary', '', ['sum'], OVER_BILLS),
        selects('planner', 'summary'),
        glueTable('copy', 'bills/', ['sum']),
      ],
      ['bills', 'copy', 'summary', 'visits'],
    ],
    ['a table whose files may lie anywhere', [selects('doctor', 'undefined')], ['undefined', 'visits']],
  ])('are few with %s', (_, changes, tables) => {
    expect(reachOf(...changes)).toEqual(tables);
  });

  test.each<[string, Resources]>([
    ['reads some files of the bucket', iamRole('planner', [allow('s3:GetObject', `${BUCKET}/bills/*`)])],
    [
      "is named in the bucket's policy",
      bucketPolicy({ ...allow('s3:GetObject', `${BUCKET}/bills/*`), Principal: { AWS: PLANNER } }),
    ],
    ["can write the bucket's policy", iamRole('planner', [allow('s3:PutBucketPolicy')])],
    ['can make itself an admin', iamRole('planner', [allow('lakeformation:PutDataLakeSettings')])],
    ['can create a table', iamRole('planner', [allow('glue:CreateTable')])],
    [
      "has a policy of AWS's that finds files by their names",
      iamRole('planner', [], { ManagedPolicyArns: ['arn:aws:iam::aws:policy/service-role/AWSGlueServiceRole'] }),
    ],
  ])('may be any when it %s', (_, change) => {
    expect(reachOf(change)).toBeUndefined();
  });
});

test('two open tables are not of one class when a policy names only one of them', () => {
  const opensTables = [{ Principal: { DataLakePrincipalIdentifier: 'IAM_ALLOWED_PRINCIPALS' }, Permissions: ['ALL'] }];
  const DatabaseInput = { Name: 'clinic', CreateTableDefaultPermissions: opensTables };
  const open = { Database: { Type: 'AWS::Glue::Database', Properties: { CatalogId: OWNER, DatabaseInput } } };
  const tables = ['a', 'b', 'c'].map((name) => glueTable(name, `${name}/`, ['x']));
  const named = ['catalog', 'database/clinic', 'table/clinic/c'].map((name) => `arn:aws:glue:*:${OWNER}:${name}`);
  const Statement = [allow('lakeformation:GetDataAccess'), allow('glue:GetTable', named)];
  const reader = iamRole('reader', [], { Policies: [{ PolicyName: 'own', PolicyDocument: { Statement } }] });
  const routes = routesOf(evaluated(open, ...tables, reader));
  const [a, b, c] = ['a', 'b', 'c'].map((table) => ({ ...VISITS, table }));

  expect([a, c].map((table) => routes.of(role('reader'), table).length)).toEqual([0, 1]);
  expect(routes.classOf(a)).toBe(routes.classOf(b));
  expect(routes.classOf(a)).not.toBe(routes.classOf(c));
});
