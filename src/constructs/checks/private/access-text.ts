import { OTHER } from '../../../analysis/evaluate/types';
import type {
  Access,
  DatabaseAccess,
  Evaluator,
  GovernedDatabase,
  GovernedTable,
  Who,
} from '../../../analysis/evaluate/types';
import { columnsByRows } from '../../../analysis/explain/wording';
import type { Origin } from '../../../analysis/lake-set';
import { AlikeAccess } from '../../../analysis/listing/alike-access';
import { addsTo } from '../../../analysis/routes/cells';
import { routesOf } from '../../../analysis/routes/routes';
import type { Cells, LastStep, Route } from '../../../analysis/routes/types';
import type { SourcedLakeSet } from '../../../analysis/sources';
import { providerRoles } from '../../../analysis/sources/resources';
import { getOrCreate, keyOf, sortedSet } from '../../../model/collections';
import { oncePer } from '../../../model/memo';

/*
 * Users keep this text in snapshot tests, so its form never changes. That is why it has
 * wording of its own, and names principals by their construct's path or their ARN.
 */

/** A longer list is written once, and later tables and databases that have the same refer to it. */
const MOST_ENTRIES_REPEATED = 25;

const WAYS: Record<LastStep['kind'], string> = {
  grant: 'by a grant',
  openTable: 'by IAM',
  files: 'by the files',
  accessGrant: 'by S3 Access Grants',
  otherTable: 'by another table',
  view: 'by a view',
  queryResults: 'by query results',
  selfGrant: 'by giving itself access',
};

/** What stands under the name of a table or database. */
interface Body {
  readonly lines: string;
  readonly entries: number;
}

export function accessText(
  lakeSet: SourcedLakeSet,
  evaluator: Evaluator,
  isOurs: (origin: Origin | undefined) => boolean,
): string {
  const providers = providerRoles(lakeSet);
  const paths = new Map(
    lakeSet.resources
      .filter(({ type }) => type === 'AWS::IAM::Role' || type === 'AWS::IAM::User')
      .map((resource) => [resource.attribute('Arn'), resource.origin.path?.replace(/\/Resource$/, '')]),
  );
  const nameOf = ({ principal, condition }: Who): string =>
    ((principal.startsWith('${') && paths.get(principal)) || principal) +
    (condition === undefined ? '' : ` when ${condition}`);
  const routes = routesOf(evaluator);
  const alike = new AlikeAccess(evaluator);

  const grantEntries = (
    resource: GovernedDatabase | GovernedTable,
    held: readonly (Access | DatabaseAccess)[],
  ): string[] =>
    held
      .filter(({ principal }) => !providers.includes(principal))
      .filter(
        ({ via, unknown }) => isOurs(resource.origin) || [...via, ...unknown].some(({ origin }) => isOurs(origin)),
      )
      .map((access) => `  ${nameOf(access)}: ${rightsOf(access)}${'columns' in access ? cellsOf(access) : ''}`);

  const routeEntries = (table: GovernedTable): string[] =>
    routes
      .to(table)
      .filter(
        (route) => (isOurs(table.origin) || route.origins.some(isOurs)) && !routes.isAdministrator(route.principal),
      )
      .filter((route) => addsTo([evaluator.access(route, table)], route))
      .map((route) => `  ${nameOf(route)}: ${wayOf(route)}${cellsOf(route)}`);

  const text: string[] = [];
  const bodies = new Map<string, Body>();
  const firstWith = new Map<string, string>();
  const add = (name: string, { catalog, region }: GovernedDatabase | GovernedTable, { lines, entries }: Body): void => {
    if (entries === 0) return;
    const title = `${name} (${catalog}, ${region})`;
    const first = entries > MOST_ENTRIES_REPEATED ? getOrCreate(firstWith, lines, () => title) : title;
    text.push(`${title}\n${first === title ? lines : `  as ${first}`}\n`);
  };
  for (const database of evaluator.databases()) {
    add(
      `database ${database.database}`,
      database,
      bodyOf(grantEntries(database, evaluator.accessToDatabase(database))),
    );
    for (const table of evaluator.everyTableIn(database)) {
      const likeness = keyOf(routes.classOf(table), table.columns, isOurs(table.origin));
      const entries = (): string[] => [...grantEntries(table, alike.accessTo(table)), ...new Set(routeEntries(table))];
      add(
        `table ${table.database}.${table.table}`,
        table,
        getOrCreate(bodies, likeness, () => bodyOf(entries())),
      );
    }
  }
  return text.join('');
}

function bodyOf(entries: string[]): Body {
  return { lines: entries.sort().join('\n'), entries: entries.length };
}

function wayOf({ chain, step, conditions, unknown, permissions }: Route): string {
  const way = chain.length > 0 && step.kind !== 'selfGrant' ? 'as another role' : WAYS[step.kind];
  if (unknown.length > 0) return `unknown, ${way}`;
  return `${permissions.join(', ')}, ${conditions.length > 0 ? 'possibly ' : ''}${way}`;
}

function rightsOf({ permissions, grantable, unknown }: Access | DatabaseAccess): string {
  const held = permissions.map((permission) =>
    grantable.includes(permission) ? `${permission} (grantable)` : permission,
  );
  return [...held, ...(unknown.length > 0 ? ['unknown'] : [])].join(', ');
}

/** Most readers of a table share their columns. */
const cellTexts = oncePer((_: Cells['columns']) => new Map<string | undefined, string>());

/** A line for each set of rows, each after a line break. */
function cellsOf({ columns, newColumns }: Cells): string {
  return getOrCreate(cellTexts(columns), newColumns, () => {
    const readable = new Map([...columns, ...(newColumns === undefined ? [] : [[OTHER, newColumns] as const])]);
    return columnsByRows(readable)
      .map(([rows, some]) => `\n    reads ${sortedSet(some).join(', ')}${rows === 'TRUE' ? '' : ` where ${rows}`}`)
      .sort()
      .join('');
  });
}
