import fc from 'fast-check';
import {
  allow,
  BUCKET,
  bucketPolicy,
  deny,
  encrypted,
  evaluated,
  glueTable,
  granted,
  iamRole,
  selects,
  trusts,
  VISITS,
} from './clinic';
import type { Resources } from './clinic';
import { evaluate } from '../../../src/analysis/evaluate/evaluator';
import { routesOf } from '../../../src/analysis/routes/routes';
import { readLakeSet } from '../../../src/analysis/sources';
import { formatViewRecord, VIEW_RECORD_PARAMETER } from '../../../src/model/targets/view-record';
import { OWNER, REGION, role } from '../../support/lake-sets/build';
import { liveLake } from '../sources/snapshot/lakes';

const READER = role('reader');
const [a, b] = ['a', 'b'].map((table) => ({ ...VISITS, table }));

/** It selects from two tables, and shows a column of the second. */
function viewShowingSecond(...names: string[]) {
  const sql = `SELECT x FROM ${names}`;
  const record = formatViewRecord({ columns: [{ table: `clinic.${names[1]}`, column: 'x' }], isGenerated: false }, [
    sql,
  ]);
  const view = glueTable('joined', '', ['x'], {
    Parameters: { [VIEW_RECORD_PARAMETER]: record },
    ViewDefinition: {
      SubObjects: names.map((name) => `arn:aws:glue:${REGION}:${OWNER}:table/clinic/${name}`),
      Representations: [{ Dialect: 'ATHENA', ViewOriginalText: sql }],
    },
  });
  return [view, selects('reader', 'joined')];
}

describe('two tables with the same grants and columns', () => {
  const tables = ['a', 'b'].map((name) => glueTable(name, `${name}/`, ['x']));
  const readersOf = (...changes: Resources[]) => {
    const routes = routesOf(evaluated(...tables, ...changes));
    const reads = [a, b].map((table) => routes.to(table).some(({ principal }) => principal === READER));
    return { reads, isOneClass: routes.classOf(a) === routes.classOf(b) };
  };
  const readsAll = allow('s3:GetObject', `${BUCKET}/*`);
  const withoutKey = { Condition: { StringNotEquals: { 's3:x-amz-server-side-encryption': 'aws:kms' } } };

  test('are of one class where the policies are about the whole bucket', () => {
    expect(readersOf(iamRole('reader', [readsAll]))).toEqual({ reads: [true, true], isOneClass: true });
  });

  test.each<[string, Resources[]]>([
    ['an allow', [iamRole('reader', [allow('s3:GetObject', `${BUCKET}/b/*`)])]],
    ['a denial', [iamRole('reader', [readsAll, deny('s3:*', `${BUCKET}/a/*`)])]],
    [
      "the bucket's denial",
      [iamRole('reader', [readsAll]), bucketPolicy({ ...deny('s3:*', `${BUCKET}/a/*`), Principal: '*' })],
    ],
    [
      'a right to replicate',
      [
        iamRole(
          'reader',
          [allow('s3:GetObjectVersionForReplication', `${BUCKET}/b/*`)],
          trusts({ Service: 's3.amazonaws.com' }),
        ),
      ],
    ],
    [
      'a key that one must have',
      [
        iamRole('reader', [readsAll]),
        encrypted({ ...allow('kms:*'), Principal: { AWS: OWNER } }),
        bucketPolicy({ ...deny('s3:PutObject', `${BUCKET}/a/*`, withoutKey), Principal: '*' }),
      ],
    ],
    ['a view over both', viewShowingSecond('a', 'b')],
    [
      'a view over two others on their files',
      [glueTable('c', 'a/', ['x']), glueTable('d', 'b/', ['x']), ...viewShowingSecond('c', 'd')],
    ],
  ])('are told apart by %s', (_, changes) => {
    expect(readersOf(...changes)).toEqual({ reads: [false, true], isOneClass: false });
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

  test("are told apart by a live group's policy, where a user may join that group", () => {
    const user = `arn:aws:iam::${OWNER}:user/joiner`;
    const policies = (statement: object) => [{ name: 'own', document: { Statement: [statement] } }];
    const live = liveLake([], {
      managedPolicies: [],
      buckets: [],
      databases: [{ catalog: OWNER, database: 'clinic' }],
      tables: [a, b].map((table) => ({ ...table, location: `${BUCKET}/${table.table}` })),
      identities: [{ principal: user, policies: policies(allow('iam:AddUserToGroup')) }],
      groups: [
        { arn: `arn:aws:iam::${OWNER}:group/empty`, policies: policies(allow('s3:GetObject', `${BUCKET}/b/*`)) },
      ],
    });
    const routes = routesOf(evaluate(readLakeSet([{ kind: 'recorded', file: live.file, read: () => [live] }])));
    expect([a, b].map((table) => routes.of(user, table).length)).toEqual([0, 1]);
    expect(routes.classOf(a)).not.toBe(routes.classOf(b));
  });
});

describe('tables over the same files, with the same grants and other columns', () => {
  const columnsRead = (table: typeof a, ...changes: Resources[]) =>
    routesOf(evaluated(...changes))
      .of(READER, table)
      .flatMap(({ columns, conditions }) =>
        [...columns.keys()].map((name) => name + (conditions.length > 0 ? '?' : '')),
      );

  test.each([
    ['wide', 'narrow'],
    ['narrow', 'wide'],
  ])('each show their own columns, with %s before %s', (...names) => {
    const others = names.flatMap((name) => [
      glueTable(name, 'same/', name === 'wide' ? ['id', 'email'] : ['id']),
      selects('reader', name),
    ]);
    expect(columnsRead(a, glueTable('a', 'same/', ['id', 'email']), ...others)).toContain('email');
  });

  test('a few of them show all that each would alone', () => {
    const columns = fc.subarray(['id', 'email', 'city', 'total', 'note'], { minLength: 1 });
    const selection = fc.constantFrom(
      {},
      { ColumnNames: ['id'] },
      { ColumnNames: ['id', 'total'] },
      { ColumnWildcard: { ExcludedColumnNames: ['email'] } },
    );
    const showAsMuch = (own: string[], others: string[][], selected: object) => {
      const table = glueTable('a', 'same/', own);
      const readable = others.map((names, i) => {
        const ref = { CatalogId: OWNER, DatabaseName: 'clinic', Name: `t${i}` };
        const on = Object.keys(selected).length > 0 ? { TableWithColumns: { ...ref, ...selected } } : { Table: ref };
        return { ...glueTable(`t${i}`, 'same/', names), ...granted(`Reads${i}`, 'reader', ['SELECT'], on) };
      });
      const surest = (read: string[]) =>
        new Set(read.filter((name) => !name.endsWith('?') || !read.includes(name.slice(0, -1))));
      const alone = readable.flatMap((other) => columnsRead(a, table, other));
      expect(surest(columnsRead(a, table, ...readable))).toEqual(surest(alone));
    };
    const lakes = fc.property(columns, fc.array(columns, { minLength: 2, maxLength: 7 }), selection, showAsMuch);
    fc.assert(lakes, { seed: 1, numRuns: 80 });
  });

  test('may show a hidden column under another name', () => {
    const allButEmail = (Name: string) =>
      granted(`Reads${Name}`, 'reader', ['SELECT'], {
        TableWithColumns: {
          CatalogId: OWNER,
          DatabaseName: 'clinic',
          Name,
          ColumnWildcard: { ExcludedColumnNames: ['email'] },
        },
      });
    const both = [glueTable('a', 'same/', ['id', 'email']), glueTable('b', 'same/', ['id', 'mail'])];
    expect(columnsRead(a, ...both, allButEmail('a'), allButEmail('b'))).toContain('email?');
  });
});

test('a tag that a table inherits anyway leaves it in its class', () => {
  const tagged = (id: string, Resource: object): Resources => ({
    [id]: {
      Type: 'AWS::LakeFormation::TagAssociation',
      Properties: { Resource, LFTags: [{ CatalogId: OWNER, TagKey: 'level', TagValues: ['high'] }] },
    },
  });
  const evaluator = evaluated(
    ...['a', 'b'].map((name) => glueTable(name, `${name}/`, ['x'])),
    tagged('OnDatabase', { Database: { CatalogId: OWNER, Name: 'clinic' } }),
    tagged('OnTable', { Table: { CatalogId: OWNER, DatabaseName: 'clinic', Name: 'b' } }),
  );
  expect(evaluator.table(b).tags.get('level')?.level).toBe('table');
  expect(evaluator.grantClassOf(a)).toBe(evaluator.grantClassOf(b));
});
