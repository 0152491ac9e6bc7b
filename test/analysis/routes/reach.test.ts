import { allow, BUCKET, bucketPolicy, deny, evaluated, glueTable, iamRole, selects, VISITS } from './clinic';
import type { Resources } from './clinic';
import { routesOf } from '../../../src/analysis/routes/routes';
import { formatViewRecord, VIEW_RECORD_PARAMETER } from '../../../src/model/targets/view-record';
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

describe('two tables with the same grants and columns', () => {
  const tables = ['a', 'b'].map((name) => glueTable(name, `${name}/`, ['x']));
  const [a, b] = ['a', 'b'].map((table) => ({ ...VISITS, table }));
  const readersOf = (...changes: Resources[]) => {
    const routes = routesOf(evaluated(...tables, ...changes));
    const reads = [a, b].map((table) => routes.to(table).some(({ principal }) => principal === role('reader')));
    return { reads, isOneClass: routes.classOf(a) === routes.classOf(b) };
  };
  const readsAll = allow('s3:GetObject', `${BUCKET}/*`);

  test('are of one class where the policies are about the whole bucket', () => {
    expect(readersOf(iamRole('reader', [readsAll]))).toEqual({ reads: [true, true], isOneClass: true });
  });

  test.each<[string, Resources[]]>([
    ['an allow', [iamRole('reader', [allow('s3:GetObject', `${BUCKET}/b/*`)])]],
    ['an allow with a wildcard for the bucket', [iamRole('reader', [allow('s3:GetObject', 'arn:aws:s3:::*/b/*')])]],
    ['a denial', [iamRole('reader', [readsAll, deny('s3:*', `${BUCKET}/a/*`)])]],
    [
      "the bucket's denial",
      [iamRole('reader', [readsAll]), bucketPolicy({ ...deny('s3:*', `${BUCKET}/a/*`), Principal: '*' })],
    ],
  ])('are told apart by %s on one path', (_, changes) => {
    const direct = routesOf(evaluated(...tables, ...changes));
    const { reads, isOneClass } = readersOf(...changes);
    expect(reads).toEqual([a, b].map((table) => direct.of(role('reader'), table).length > 0));
    expect({ readsSecond: reads[1], isOneClass }).toEqual({ readsSecond: true, isOneClass: false });
  });

  test('are told apart by a view over both that shows one', () => {
    const sql = 'SELECT b.x FROM a, b';
    const record = formatViewRecord({ columns: [{ table: 'clinic.b', column: 'x' }], isGenerated: false }, [sql]);
    const view = glueTable('joined', '', ['x'], {
      Parameters: { [VIEW_RECORD_PARAMETER]: record },
      ViewDefinition: {
        SubObjects: ['a', 'b'].map((name) => `arn:aws:glue:${REGION}:${OWNER}:table/clinic/${name}`),
        Representations: [{ Dialect: 'ATHENA', ViewOriginalText: sql }],
      },
    });
    expect(readersOf(view, selects('reader', 'joined'))).toEqual({ reads: [false, true], isOneClass: false });
  });

  test('are told apart by an S3 Access Grant that may reach one, and surely reaches the other', () => {
    const Grantee = { GranteeType: 'IAM', GranteeIdentifier: role('reader') };
    const location = { LocationScope: 's3://', IamRoleArn: role('vendor') };
    const grant = { AccessGrantsLocationId: { Ref: 'Location' }, Permission: 'READ', Grantee };
    const fromOffice = { Condition: { IpAddress: { 'aws:SourceIp': '10.0.0.0/8' } } };
    const routes = routesOf(
      evaluated(
        ...tables,
        iamRole('reader', [allow('s3:GetDataAccess')]),
        iamRole('vendor', [allow('s3:GetObject', `${BUCKET}/b/*`), allow('s3:GetObject', `${BUCKET}/*`, fromOffice)]),
        { Location: { Type: 'AWS::S3::AccessGrantsLocation', Properties: location } },
        { Grant: { Type: 'AWS::S3::AccessGrant', Properties: grant } },
      ),
    );
    expect([a, b].map((table) => routes.of(role('reader'), table)[0].conditions.length)).toEqual([1, 0]);
    expect(routes.classOf(a)).not.toBe(routes.classOf(b));
  });
});
