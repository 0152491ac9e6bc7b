import { addToGroup } from '../../model/collections';
import type { GovernedTable } from '../evaluate/types';

/**
 * Tables over the same files that differ only in columns that no statement names. Each reader treats all such columns
 * alike, so a few of the tables show as much of another as all do:
 *
 * - for each of the other's columns, one that has it, and one that lacks it and so may have it under another name;
 * - one with a column that the other lacks, which may be any of the other's.
 */
export class StandInTables {
  private readonly byColumn = new Map<string, GovernedTable[]>();

  /** `isNamed` says which columns the statements name. */
  constructor(
    private readonly tables: readonly GovernedTable[],
    private readonly isNamed: (column: string) => boolean,
  ) {
    for (const table of tables.length > 1 ? tables : []) {
      for (const column of table.columns) addToGroup(this.byColumn, column, table);
    }
  }

  public showing(other: GovernedTable): readonly GovernedTable[] {
    if (this.tables.length === 1) return this.tables;
    const columns = new Set(other.columns);
    const isExtra = (column: string): boolean => !columns.has(column) && !this.isNamed(column);
    const chosen = [this.tables[0], this.tables.find((table) => table.columns.some(isExtra))];
    for (const column of columns) {
      const having = this.byColumn.get(column) ?? [];
      // Both lists are in one order, so they part at the first table that lacks it.
      const lacking =
        having.length < this.tables.length ? this.tables.find((table, i) => table !== having[i]) : undefined;
      chosen.push(having[0], lacking);
    }
    return [...new Set(chosen)].filter((table) => table !== undefined);
  }
}
