import type { Cells, Change } from './types';
import { groupBy, keyOf, sortedSet } from '../../model/collections';
import { describeTarget } from '../../model/describe';
import { shortList } from '../../model/near-miss';
import { accountOfCatalog } from '../../model/targets';
import { OTHER } from '../evaluate/types';
import { describeRows, tableName } from '../explain/wording';

/** Principals that gain or lose the same on each of some resources. */
export interface ChangeGroup {
  readonly effect: Change['effect'];
  readonly certain: boolean;
  readonly principals: readonly string[];
  readonly resources: readonly string[];
  readonly what: string;
  readonly why: readonly string[];
}

/** Gains first, and among them those of data, so that a shortened list keeps what matters most. */
export function byImportance(changes: readonly Change[]): Change[] {
  const rank = ({ effect, cells, target }: Change): number => (
    (effect === 'gain' ? 0 : 3) + (cells && !('table' in target && target.table === OTHER) ? 0 : cells ? 1 : 2));
  return [...changes].sort((a, b) => rank(a) - rank(b));
}

export function groupChanges(changes: readonly Change[]): ChangeGroup[] {
  const severalLakes = new Set(changes.map(lakeOf)).size > 1;
  const singles = byImportance(changes).map((change) => ({
    effect: change.effect,
    certain: change.certain,
    principals: [change.name],
    resources: [describeResource(change) + (severalLakes ? ` (${lakeOf(change)})` : '')],
    what: describeChange(change),
    why: change.why,
  }));
  return merged(merged(singles, ({ resources }) => resources), ({ principals }) => principals);
}

function merged(groups: readonly ChangeGroup[], shared: (group: ChangeGroup) => unknown): ChangeGroup[] {
  return [...groupBy(groups, (group) => keyOf(group.effect, group.certain, group.what, shared(group))).values()].map((alike) => ({
    ...alike[0],
    principals: sortedSet(alike.flatMap(({ principals }) => principals)),
    resources: [...new Set(alike.flatMap(({ resources }) => resources))],
    why: [...new Set(alike.flatMap(({ why }) => why))],
  }));
}

function lakeOf({ target, region }: Change): string {
  return `${accountOfCatalog(target.catalog)}, ${region}`;
}

export function describeResource({ target }: Change): string {
  if (target.kind !== 'table') return describeTarget(target);
  return target.table === OTHER ? `any other table of ${describeTarget({ ...target, kind: 'database' })}` : tableName(target);
}

function describeChange({ effect, permissions, grantable, cells }: Change): string {
  // Reading columns says SELECT, and any permission says DESCRIBE.
  const said = [...cells ? ['SELECT'] : [], ...cells || permissions.length > 1 ? ['DESCRIBE'] : []];
  return [
    cells && describeCells(cells, effect),
    permissions.filter((permission) => !said.includes(permission)).join(', '),
    grantable.length > 0 && `the grant option for ${grantable.join(', ')}`,
  ].filter(Boolean).join('; ');
}

/** Up to this many columns are named, even when fewer are left. */
const FEW_COLUMNS = 5;

function describeColumns({ columns, others }: Cells): string {
  const named = columns.filter((column) => column !== OTHER);
  if (others.length === 0) return 'all columns';
  if (columns.includes(OTHER) && named.length > Math.max(FEW_COLUMNS, others.length)) return `all columns but ${shortList(others)}`;
  return [
    named.length > 0 && `column${named.length > 1 ? 's' : ''} ${shortList(named)}`,
    columns.includes(OTHER) && 'any column that the sources do not list, such as one added later',
  ].filter(Boolean).join(' and ');
}

function describeCells(cells: Cells, effect: Change['effect']): string {
  const { rowsBefore, rowsAfter } = cells;
  const which = describeColumns(cells);
  if (rowsBefore === undefined || rowsAfter === undefined) return `${which} (${describeRows((rowsBefore ?? rowsAfter)!)})`;
  return `${effect === 'gain' ? 'more' : 'some'} rows of ${which} (was ${describeRows(rowsBefore)}; now ${describeRows(rowsAfter)})`;
}
