import { ALL_ROWS, rowsOf } from '../../../analysis/evaluate/rows';
import { OTHER } from '../../../analysis/evaluate/types';
import type { Access, Evaluator, GovernedTable, Reason } from '../../../analysis/evaluate/types';
import { oncePer } from '../../../model/memo';
import { shortList } from '../../../model/near-miss';
import { risk } from '../../../model/problem';
import type { Problem } from '../../../model/problem';
import { tableName } from '../../../model/targets';
import type { TableTarget } from '../../../model/targets';
import type { ViewRecord } from '../../../model/targets/view-record';
import type { Account } from '../../../synthesis/account';
import { evaluatorOf } from '../../core/private/granted-access';

export interface DeclaredView {
  readonly view: TableTarget;
  readonly tables: readonly TableTarget[];
  readonly record?: ViewRecord;
}

/** A view does not inherit the tags of its tables' columns, so a grant that was meant for tables may show those. */
export function* checkViewReaders(account: Account, declared: DeclaredView): Iterable<Problem> {
  const evaluator = evaluatorOf(account);
  const readers: [Access, string][] = [];
  for (const reader of accidentalReaders(account, declared.view)) {
    readers.push([reader, 'only because of its database']);
  }
  for (const reader of earlyReaders(account, declared.view)) {
    readers.push([reader, 'from when it is made until it has its own tags']);
  }
  for (const [reader, when] of readers) {
    for (const table of declared.tables) {
      const gained = columnsGained(evaluator.access(reader, table), declared.record);
      if (gained.length === 0) continue;
      yield risk(
        'NoLeakThroughView',
        `${reader.principal} reads the view ${when}, and may see ${shortList(gained)} of ${tableName(table)} there, ` +
          'beyond its grants on that table. Mask that, move the view to a database that it does not read, or say ' +
          "that it may read the view, with the view's grantRead().",
      );
    }
  }
}

/** Those whom the view's own tags shut out. It is made after the stack's grants, and has its database's tags at first. */
function earlyReaders(account: Account, view: TableTarget): Access[] {
  const evaluator = evaluatorOf(account);
  const untagged = readersOf(evaluator)(evaluator.table({ ...view, table: OTHER }));
  return untagged.filter((reader) => evaluator.access(reader, view).columns.size === 0);
}

/** The views of a database all ask about its untagged table. */
const readersOf = oncePer((evaluator: Evaluator) =>
  oncePer((table: GovernedTable) => evaluator.accessTo(table).filter(({ columns }) => columns.size > 0)),
);

/** Those who read it only by a grant on all tables of its database, or by tags that it inherits. */
function accidentalReaders(account: Account, view: TableTarget): Access[] {
  const ownKeys = new Set(account.assignmentsOn(view).map(({ statement }) => statement.key));
  const isDeliberate = ({ grant }: Reason): boolean => {
    if (!grant || 'table' in grant.target) return true;
    const expression = grant.target.kind === 'tagPolicy' ? evaluatorOf(account).expressionOf(grant.target) : [];
    return expression?.some(({ key }) => ownKeys.has(key)) ?? false;
  };
  const isAccidental = ({ via }: Access): boolean => {
    const reading = via.filter(({ columns }) => columns.length > 0);
    return reading.length > 0 && !reading.some(isDeliberate);
  };
  return evaluatorOf(account).accessTo(view).filter(isAccidental);
}

/** Of the columns that the view may show whole, those that a principal does not read whole in the table. */
function columnsGained(access: Access, record: ViewRecord | undefined): string[] {
  const shown = record?.columns
    .filter(({ table, lastCharacters }) => table === tableName(access.table) && lastCharacters === undefined)
    .map(({ column }) => column);
  const { columns, columnsKnown } = access.table;
  return (shown ?? columns.filter((column) => column !== OTHER || !columnsKnown))
    .filter((column) => rowsOf(access, column) !== ALL_ROWS)
    .map((column) => (column === OTHER ? 'any column' : column));
}
