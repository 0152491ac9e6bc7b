import { cellsIn, isEmpty } from './cells';
import { filesOf } from './files';
import type { GrantSteps, GrantStepTo } from './grants';
import { allPermits, onlyIf } from './permits';
import { StandInTables } from './stand-in-tables';
import type { Candidates, Cells, Permit, StepFinder, StepTo } from './types';
import { getOrCreate, groupBy, isSameList, keyOf } from '../../model/collections';
import { once, oncePer } from '../../model/memo';
import { hasPlaceholder } from '../../model/names';
import { shortList } from '../../model/near-miss';
import { PathIndex } from '../../model/path-index';
import { tableName } from '../../model/targets';
import type { ViewRecord } from '../../model/targets/view-record';
import { namedColumnsOf } from '../evaluate/columns';
import { ALL_ROWS, anyOfRows, rowsOf, standIns } from '../evaluate/rows';
import { OTHER } from '../evaluate/types';
import type { Evaluator, GovernedTable, Who } from '../evaluate/types';
import type { Table } from '../lake-set';

/** Cells that are reached, on one more condition or on none. */
type Shown = readonly [cells: Cells, condition?: string];

/** Reading the same cells under another name: through a table over the same files, or a Data Catalog view. */
export class OtherTableSteps implements StepFinder {
  /** The definitions are indexed, since a question about one table should not have to work out all the others. */
  private readonly byPath = once(
    () => new PathIndex(this.definitions(), ({ definition }) => definition.location ?? ''),
  );
  private readonly views = once(() => {
    const views = new Map<GovernedTable, GovernedTable[]>();
    for (const { definition, region } of this.definitions()) {
      for (const base of definition.viewOf?.tables ?? []) {
        getOrCreate(views, this.evaluator.table({ ...base, region }), () => []).push(this.table(definition, region));
      }
    }
    return views;
  });

  /** The views that may select from any table of their catalog, since the sources do not say from which. */
  private readonly openViews = once(() =>
    this.definitions()
      .filter(({ definition, region }) => definition.view === 'catalog' && !this.knowsTablesOf(definition, region))
      .map(({ definition, region }) => this.table(definition, region)),
  );

  private readonly viewsByPath = once(() => new PathIndex(this.views(), ([base]) => filesOf(base)?.path ?? ''));

  private readonly tablesIn = oncePer((list: readonly { definition: Table; region: string }[]) =>
    list.map(({ definition, region }) => this.table(definition, region)).filter(filesOf),
  );

  /** The tables at one path, by who holds what on them, and by which of the columns that statements name they have. */
  private readonly unlikeTablesIn = oncePer((tables: readonly GovernedTable[]) => {
    const classes = groupBy(tables, (table) => this.readersClassOf(table));
    return [...classes].flatMap(([id, alike]) => {
      const named = new Set(namedColumnsOf(this.evaluator.table(alike[0]).entry));
      const isNamed = (column: string): boolean => named.has(column) || named.has(column.split('.')[0]);
      const groups = groupBy(alike, ({ columns }) => keyOf(columns.filter(isNamed)));
      return Array.from(groups.values(), (members) => ({
        id,
        mayHide: named.size > 0,
        group: new StandInTables(members, isNamed),
      }));
    });
  });

  /** Whoever reads a table with the same grants reads as much of this one, unless those grants may hide a column. */
  public readonly unlikeTablesShowing = oncePer((table: GovernedTable) => {
    const groups = this.sameFiles(table).flatMap(this.unlikeTablesIn);
    const own = groups.length > 0 && this.readersClassOf(table);
    const others = groups.flatMap(({ id, mayHide, group }) => {
      if (id !== own) return group.showing(table);
      return mayHide ? group.showing(table).filter(({ columns }) => !isSameList(columns, table.columns)) : [];
    });
    return [...others, ...this.viewsOver(table)];
  });

  constructor(
    private readonly evaluator: Evaluator,
    private readonly grants: GrantSteps,
  ) {}

  public tablesShowing(table: GovernedTable): GovernedTable[] {
    return [...this.sameFiles(table).flat(), ...this.viewsOver(table)].filter((other) => other !== table);
  }

  /** The tables under views that are this one, or lie over its files. A view may show other columns of each. */
  public basesOver(table: GovernedTable): GovernedTable[] {
    if (this.views().size === 0) return [];
    const overSameFiles = this.viewsByPath().overlapping(filesOf(table)?.path ?? '');
    return [...(this.views().has(table) ? [table] : []), ...overSameFiles.map(([base]) => base)];
  }

  public candidates(table: GovernedTable): Candidates[] {
    return this.unlikeTablesShowing(table).flatMap((other) => this.grants.readers(other));
  }

  public steps(who: Who, table: GovernedTable): StepTo[] {
    return this.unlikeTablesShowing(table).flatMap((other) =>
      this.grants.steps(who, other).flatMap((granted) => this.through(granted, table)),
    );
  }

  public holdersBehind(principal: string): string[] {
    return [principal];
  }

  private readersClassOf(table: GovernedTable): string {
    return keyOf(this.evaluator.grantClassOf(table), this.grants.iamClassOf(table));
  }

  private through({ step, cells: read }: GrantStepTo, table: GovernedTable): StepTo[] {
    const { access } = step;
    const other = access.table;
    const permits: Permit[] = [step];
    if (!other.view) {
      // Without Lake Formation's credentials it needs the files themselves, which is another step.
      if (access.credentials === 'own') return [];
      if (access.credentials === undefined) permits.push(onlyIf(`the path of ${tableName(other)} is registered`));
    }
    const kind = other.view ? 'view' : 'otherTable';
    return (other.view ? this.shownByView(read, table) : shownByTable(read, table))
      .filter(([cells]) => !isEmpty(cells))
      .map(([cells, condition]) => {
        const permit = allPermits(...permits, ...(condition === undefined ? [] : [onlyIf(condition)]));
        return { step: { ...permit, kind, access }, cells };
      });
  }

  private shownByView(read: Cells, table: GovernedTable): Shown[] {
    const { tables = [], sql, record } = this.evaluator.table(read.table).entry.definition?.viewOf ?? {};
    if (this.openViews().includes(read.table) && !this.views().get(table)?.includes(read.table)) {
      return shownByUnknownView(read, table);
    }
    if (!record) return shownByUnknownView(read, table, sql);
    const recorded = tables.flatMap((ref): Shown[] => {
      const base = this.evaluator.table({ ...ref, region: table.region });
      const shown = shownByRecord(read, base, record);
      if (base === table) return shown;
      const isOverSameFiles = this.sameFiles(table).some((list) => list.includes(base));
      return isOverSameFiles ? shown.flatMap(([cells]) => shownByTable(cells, table)) : [];
    });
    if (sql !== undefined) return recorded;
    const others = cellsIn(table, (column) =>
      recorded.some(([cells]) => rowsOf(cells, column)) ? undefined : ALL_ROWS,
    );
    return [...recorded, [others, `someone has altered the SQL of ${tableName(read.table)}, which Glue does not show`]];
  }

  /** The views over the table itself, and over any other on its files. */
  private viewsOver(table: GovernedTable): Iterable<GovernedTable> {
    if (this.views().size + this.openViews().length === 0) return [];
    const overSameFiles = this.viewsByPath().overlapping(filesOf(table)?.path ?? '');
    const open = this.openViews().filter(
      ({ catalog, region }) => !table.view && catalog === table.catalog && region === table.region,
    );
    return new Set([...(this.views().get(table) ?? []), ...overSameFiles.flatMap(([, views]) => views), ...open]);
  }

  /** A name that is known only at deploy will do if it is that of a table which the sources define. */
  private knowsTablesOf({ viewOf }: Table, region: string): boolean {
    if (!viewOf || viewOf.hasUnknownTables || viewOf.tables.length === 0) return false;
    return viewOf.tables.every(
      (base) => !hasPlaceholder(tableName(base)) || this.evaluator.table({ ...base, region }).entry.definition,
    );
  }

  /** With the table itself, unless it is alone at its path. */
  private sameFiles(table: GovernedTable): GovernedTable[][] {
    const { definition } = this.evaluator.table(table).entry;
    return this.byPath()
      .overlappingLists(filesOf(table)?.path ?? '')
      .filter((list) => list.length > 1 || list[0].definition !== definition)
      .map(this.tablesIn);
  }

  private definitions(): { definition: Table; region: string }[] {
    return this.evaluator.lakeSet.lakes.flatMap(({ tables, region }) =>
      tables.map((definition) => ({ definition, region })),
    );
  }

  private table({ catalog, database, table }: Table, region: string): GovernedTable {
    return this.evaluator.table({ catalog, database, table, region });
  }
}

/**
 * A column of the same name is the same column. One that only the other table has may be any that only this one has:
 * CSV, for one, is read by position.
 */
function shownByTable(read: Cells, table: GovernedTable): Shown[] {
  const other = read.table;
  const has = (one: GovernedTable, column: string): boolean => column !== OTHER && standIns(one, column)[0] !== OTHER;
  const unmatched = [...read.columns].filter(
    ([column]) => !has(table, column) && !other.partitionKeys.includes(column),
  );
  const rows = unmatched.length > 0 ? anyOfRows(unmatched.map(([, filter]) => filter)) : undefined;
  return [
    [cellsIn(table, (column) => (has(other, column) ? rowsOf(read, column) : undefined))],
    [
      cellsIn(table, (column) => (has(other, column) ? undefined : rows)),
      `${tableName(other)} reads it under a name of its own`,
    ],
  ];
}

/**
 * Without a record of what the view shows, it may show any column. It is sure to show one that it has too, if its SQL
 * is known and makes no column of that name itself.
 */
function shownByUnknownView({ table: view, columns }: Cells, table: GovernedTable, sql?: string): Shown[] {
  const aliases = new Set(
    Array.from((sql ?? '').toLowerCase().matchAll(/(?:\bas\s+|[)']\s*)["`]?(\w+)/g), ([, name]) => name),
  );
  const isShown = (column: string): boolean =>
    sql !== undefined && column !== OTHER && columns.has(column) && !aliases.has(column);
  const mayBeShown = (column: string): boolean => (column === OTHER ? !table.columnsKnown : !isShown(column));
  return [
    [cellsIn(table, (column) => (isShown(column) ? ALL_ROWS : undefined))],
    [
      cellsIn(table, (column) => (mayBeShown(column) ? ALL_ROWS : undefined)),
      `the query of ${tableName(view)} shows it`,
    ],
  ];
}

/** What a view shows whole of one of its tables, to whoever reads these cells of the view. */
function shownByRecord(read: Cells, base: GovernedTable, { columns, isGenerated }: ViewRecord): Shown[] {
  const names = columns
    .filter(({ table, lastCharacters }) => table === tableName(base) && lastCharacters === undefined)
    .map(({ column }) => column)
    .filter((column) => !isGenerated || rowsOf(read, column) !== undefined);
  const shown = new Set(names.flatMap((column) => standIns(base, column)));
  // Where the table's columns are not known, OTHER stands for these and for those that the view hides.
  const unnamed = base.columnsKnown ? [] : names.filter((column) => standIns(base, column).includes(OTHER));
  return [
    [cellsIn(base, (column) => (column !== OTHER && shown.has(column) ? ALL_ROWS : undefined))],
    [
      cellsIn(base, (column) => (column === OTHER && unnamed.length > 0 ? ALL_ROWS : undefined)),
      `the column is one of ${shortList(unnamed)}`,
    ],
  ];
}
