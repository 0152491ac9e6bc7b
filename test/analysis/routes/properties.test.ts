import fc from 'fast-check';
import { allow, BUCKET, bucketPolicy, deny, evaluated, glueTable, granted, iamRole, selects, trusts } from './clinic';
import type { Resources } from './clinic';
import type { Evaluator, GovernedTable } from '../../../src/analysis/evaluate/types';
import { describeRoute } from '../../../src/analysis/explain/route-wording';
import { AlikeRoutes } from '../../../src/analysis/listing/alike-routes';
import { routesOf } from '../../../src/analysis/routes/routes';
import type { Route } from '../../../src/analysis/routes/types';
import { groupBy } from '../../../src/model/collections';
import { OWNER, RECIPIENT, role } from '../../support/lake-sets/build';

/* More roles than are judged one by one, so that the lists of candidates and their representatives take part. */
const ROLES = Array.from({ length: 22 }, (_, i) => `r${i}`);
const TABLES = ['t0', 't1', 't2', 't3'];
const FOLDERS = ['a', 'a', 'a/inner', 'b', 'c', 'd'];

function randomLake(seed: number): Resources[] {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 2000 });
  const pick = <T>(choices: readonly T[]) => choices[numbers.pop()! % choices.length];
  const statement = () =>
    pick([
      allow('sts:AssumeRole', role(pick(ROLES))),
      allow('sts:AssumeRole', role(pick(ROLES)), { Condition: { IpAddress: { 'aws:SourceIp': '10.0.0.0/8' } } }),
      allow('sts:AssumeRole', role(pick(['*', 'r1*']))),
      allow(['iam:PassRole', 'glue:CreateJob']),
      allow('s3:GetObject', `${BUCKET}/${pick(FOLDERS)}/*`),
      deny('s3:*', `${BUCKET}/${pick(FOLDERS)}/*`),
      allow('glue:CreateTable'),
      allow(pick(['lakeformation:*', 'iam:PutRolePolicy', 'logs:*', 'logs:*']), pick(['*', role('r2')])),
    ]);
  const trust = () =>
    pick([
      { AWS: OWNER },
      { AWS: OWNER },
      { AWS: OWNER },
      { AWS: OWNER },
      { AWS: OWNER },
      { AWS: RECIPIENT },
      { AWS: role(pick(ROLES)) },
      { Service: 'glue.amazonaws.com' },
    ]);
  const creator = pick(ROLES);
  return [
    ...ROLES.map((name) => iamRole(name, pick([[], [], [statement()], [statement(), statement()]]), trusts(trust()))),
    ...TABLES.map((name) => glueTable(name, pick(FOLDERS), ['x', 'y'])),
    ...TABLES.slice(2).flatMap((name) => [1, 2].map(() => selects(pick(ROLES), name, pick([undefined, ['x']])))),
    granted('All', pick(ROLES), ['SELECT'], { Table: { CatalogId: OWNER, DatabaseName: 'clinic', TableWildcard: {} } }),
    granted('Creates', creator, ['CREATE_TABLE'], { Database: { CatalogId: OWNER, Name: 'clinic' } }),
    granted('Uses', creator, ['DATA_LOCATION_ACCESS'], {
      DataLocation: { CatalogId: OWNER, ResourceArn: `${BUCKET}/b` },
    }),
    bucketPolicy({ ...allow('s3:GetObject', `${BUCKET}/${pick(FOLDERS)}/*`), Principal: { AWS: role(pick(ROLES)) } }),
  ];
}

/** Who gets at which column, and whether by giving itself access. */
const reached = (routes: readonly Route[], principal?: string) =>
  new Set(
    routes.flatMap((route) =>
      [...route.columns.keys()].map(
        (column) => `${principal ?? route.principal} ${column} ${route.step.kind === 'selfGrant'}`,
      ),
    ),
  );

/** Asks about every role that each principal can become, one by one. */
function naive(evaluator: Evaluator, table: GovernedTable) {
  const routes = routesOf(evaluator);
  const direct = (principal: string) => routes.of(principal, table).filter(({ chain }) => chain.length === 0);
  return new Set(
    [...ROLES.map((name) => role(name)), RECIPIENT].flatMap((principal) => {
      const roles = [...routes.rolesOf(principal).keys()];
      const byGrant = roles.flatMap((one) => [...evaluator.access(one, table).columns.keys()]);
      return [
        ...reached([principal, ...roles].flatMap(direct), principal),
        ...byGrant.map((column) => `${principal} ${column} false`),
      ];
    }),
  );
}

describe.each(Array.from({ length: 12 }, (_, seed) => seed))('random lake %i', (seed) => {
  const [listing, asking] = [1, 2].map(() => evaluated(...randomLake(seed)));

  test("the list of a table's routes has what asking about each role finds", () => {
    for (const table of listing.tables()) {
      const expected = naive(asking, asking.table(table));
      expect(reached(routesOf(listing).to(table))).toEqual(expected);
    }
  });

  test('those who can become a role are those that have it among their roles', () => {
    const routes = routesOf(listing);
    for (const target of ROLES.map((name) => role(name))) {
      const callers = [...listing.principals(), RECIPIENT].filter((one) => routesOf(asking).rolesOf(one).has(target));
      expect([...routes.callersOf(target).keys()].sort()).toEqual(callers.sort());
    }
  });

  test('each table that a principal has a route to is in its reach', () => {
    for (const principal of [...ROLES.map((name) => role(name)), RECIPIENT]) {
      const reach = routesOf(listing).tablesInReachOf([principal]) ?? listing.tables();
      const withRoutes = asking.tables().filter((table) => routesOf(asking).of(principal, table).length > 0);
      expect(reach.map(({ table }) => table)).toEqual(expect.arrayContaining(withRoutes.map(({ table }) => table)));
    }
  });

  test('sharing routes between tables gives what judging each gives', () => {
    const alike = new AlikeRoutes(listing);
    const inWords = (evaluator: Evaluator, routes: Route[]) =>
      routes.map((route) => [route.principal, route.table.table, [...route.columns], describeRoute(evaluator, route)]);
    for (const table of listing.tables()) {
      const shared = [...alike.to(table).values()].flat();
      expect(inWords(listing, shared)).toEqual(inWords(asking, routesOf(asking).to(asking.table(table))));
    }
  });

  test('tables of one class have the same routes', () => {
    const routes = routesOf(listing);
    for (const [first, ...rest] of groupBy(
      listing.tables(),
      (table) => `${routes.classOf(table)} ${table.columns}`,
    ).values()) {
      for (const table of rest) expect(reached(routes.to(table))).toEqual(reached(routes.to(first)));
    }
  });
});
