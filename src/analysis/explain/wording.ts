import { groupBy } from '../../model/collections';
import { NO_ROWS } from '../../model/kinds/row-policy';
import { oncePer } from '../../model/memo';
import { shortList } from '../../model/near-miss';
import { IAM_ALLOWED_PRINCIPALS, parsePrincipal } from '../../model/principals';
import { isComparable } from '../../model/row-filter/policy-rows';
import type { GrantStatement } from '../../model/statements';
import { accountOfCatalog, describeExpression, describeTarget, isNestedCatalog, tableName } from '../../model/targets';
import { describeCondition } from '../evaluate/conditions';
import { ALL_ROWS } from '../evaluate/rows';
import { OTHER } from '../evaluate/types';
import type { Access, Evaluator, GovernedTable, Reason, Who } from '../evaluate/types';
import { ANYONE } from '../iam';
import type { Declared, Unknown } from '../lake-set';
import { describeOrigin } from '../origin';

/**
 * Names tables as briefly as the lake set allows: with the catalog, or the Region, only where its databases are in
 * several.
 */
export function tableNamer(evaluator: Evaluator): (table: GovernedTable) => string {
  const byName = groupBy(evaluator.databases(), ({ database }) => database);
  return (table) => {
    const others = byName.get(table.database) ?? [];
    const inCatalog = others.some(({ catalog }) => catalog !== table.catalog) && !isNestedCatalog(table.catalog);
    const inRegion = others.some(({ catalog, region }) => catalog === table.catalog && region !== table.region);
    return `${inCatalog ? `${table.catalog}/` : ''}${tableName(table)}${inRegion ? `@${table.region}` : ''}`;
  };
}

/** A principal or group as a person would say it. */
export function describeWho(evaluator: Evaluator, { principal, condition }: Who): string {
  const { kind, account } = parsePrincipal(principal) ?? {};
  const when = condition === undefined ? '' : ` with ${describeCondition(condition)}`;
  if (principal === IAM_ALLOWED_PRINCIPALS) return 'anyone whom IAM allows';
  if (principal === ANYONE) return 'anyone';
  if (kind === 'allInAccount') return `all principals of ${account}${when}`;
  const group = principal.includes(':group/') ? evaluator.identity(principal) : undefined;
  if (group) return `any member of the group ${group.names[0]}`;
  return kind === 'account' ? `account ${account}` : `${evaluator.nameOf(principal)}${when}`;
}

/** `grant on domain=sales (Sales/Tags)`, with its grantee when that is not `principal`. */
export function describeGrant(
  evaluator: Evaluator,
  { statement, origin }: Declared<GrantStatement>,
  principal: string,
): string {
  const to = statement.principal === principal ? '' : ` to ${describeWho(evaluator, statement)}`;
  return `grant${to} on ${whatIsGranted(statement)} (${describeOrigin(origin)})`;
}

/** A listing says this of a grant by tag once for each table. */
const whatIsGranted = oncePer((statement: GrantStatement) => {
  const { target } = statement;
  const inline = target.kind === 'tagPolicy' && target.resourceType === 'TABLE' && 'expression' in target;
  return (inline ? describeExpression(target.expression) : describeTarget(target)) + describeTerms(statement);
});

/** ` until 2031-03-01 for "Audit 12"`, or nothing. */
export function describeTerms({ expires, reason }: GrantStatement): string {
  return (expires ? ` until ${expires}` : '') + (reason ? ` for "${reason}"` : '');
}

/** What decided an answer about `principal`, as a noun phrase. */
export function describeReason(
  evaluator: Evaluator,
  reason: Reason,
  principal = reason.grant?.principal ?? '',
): string {
  const { kind, grant, origin, share } = reason;
  const declared = origin ? ` (${describeOrigin(origin)})` : '';
  if (kind === 'admin') return `an admin's implicit DESCRIBE${declared}`;
  if (kind === 'iam') {
    return grant ? `grant to IAMAllowedPrincipals${declared}` : 'default grant to IAMAllowedPrincipals';
  }
  const own = describeGrant(evaluator, { statement: grant!, origin: origin! }, principal);
  if (kind === 'recipientAdmin') return `admins' right to the ${own}`;
  return share
    ? `${own} under the share from account ${accountOfCatalog(share.statement.target.catalog)}${describeTerms(share.statement)} (${describeOrigin(share.origin)})`
    : own;
}

/** The readable columns that share a row filter, for each filter. */
export function columnsByRows(columns: ReadonlyMap<string, string>): [rows: string, columns: string[]][] {
  return [...groupBy(columns.keys(), (column) => columns.get(column)!)];
}

/** Some of a table's columns: `all columns`, `all columns but email`, or their names. */
export function describeColumnList(columns: readonly string[], table: GovernedTable): string {
  const listed = new Set(columns);
  const left = table.columns.filter((column) => !listed.has(column));
  if (left.length === 0) return 'all columns';
  const named = table.columns.filter((column) => listed.has(column));
  const byExclusion = table.columnsKnown ? named.length > 5 && left.length < named.length : listed.has(OTHER);
  return byExclusion ? `all columns but ${shortList(left)}` : shortList(named);
}

export function describeRows(rows: string): string {
  if (rows === ALL_ROWS) return 'all rows';
  if (rows === NO_ROWS) return 'no rows';
  return `${isComparable(rows) ? '' : 'unknown '}rows where ${rows}`;
}

/** `id, amount (all rows); country (rows where country = 'US')` */
export function describeColumns({ columns, table }: Pick<Access, 'columns' | 'table'>): string {
  return (
    columnsByRows(columns)
      .map(([rows, some]) => `${describeColumnList(some, table)} (${describeRows(rows)})`)
      .join('; ') || 'nothing'
  );
}

export function withOrigin({ reason, origin }: Unknown): string {
  return origin ? `${reason} (${describeOrigin(origin)})` : reason;
}
