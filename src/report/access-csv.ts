import { columnLabel } from './names';
import { answerOf, ANSWERS, notableRoutes, otherRights } from './read-check';
import type { Answer } from './read-check';
import { isMember, membersOf } from './reader-groups';
import type { ReaderGroup } from './reader-groups';
import { mayBeOpen } from './report';
import type { Report } from './report';
import { routeInWords } from './route-words';
import { listOf, rights } from './words';
import { whoKey } from '../analysis/evaluate/directory';
import { ALL_ROWS } from '../analysis/evaluate/rows';
import type { Access, GovernedTable, Who } from '../analysis/evaluate/types';
import { surelyHasNeeds } from '../analysis/explain/obstacles';
import { isSureRead, ReadJudgement } from '../analysis/explain/verdict';
import { columnsByRows, describeRows } from '../analysis/explain/wording';
import type { Cells, Route } from '../analysis/routes/types';
import { distinctBy, getOrCreate, groupBy, keyOf } from '../model/collections';
import { csvCells, csvLine } from '../model/escaping';
import { oncePer } from '../model/memo';
import { capitalized } from '../model/text';

export const ACCESS_HEADER = [
  'Who',
  'Kind',
  'Their account',
  'Table',
  'Owner account',
  'Region',
  'Can read',
  'Columns',
  'Rows',
  'Other rights',
  'Notes',
  'AWS identifier',
];

/** A set of rows and its columns, as the cells of a line. */
interface CellsText {
  readonly firstColumn?: string;
  readonly isAllRows: boolean;
  readonly text: string;
}

const columnsKey = oncePer(({ columns }: GovernedTable) => keyOf(columns));

/** Writes who reads what. A large lake has a million lines, so the cells that lines share are made once. */
export class AccessCsv {
  private readonly people = new Map<string, { before: string; after: string }>();

  private readonly tableText = oncePer((table: GovernedTable) => {
    const { names } = this.report;
    return csvCells([names.table(table), names.owner(table), table.region]);
  });

  private readonly cellsText = oncePer((columns: Cells['columns']): CellsText[] => {
    if (columns.size === 0) return [{ isAllRows: false, text: ',' }];
    return columnsByRows(columns).map(([rows, some]) => ({
      firstColumn: some[0],
      isAllRows: rows === ALL_ROWS,
      text: csvCells([some.map(columnLabel).join(', '), capitalized(describeRows(rows))]),
    }));
  });

  /** Tables of one class share their routes. */
  private readonly routeText = oncePer((route: Route): { answer: Answer; middle: string }[] => {
    const others = rights(route.permissions.filter((one) => one !== 'SELECT' && one !== 'DESCRIBE'));
    const note = [`${capitalized(routeInWords(this.report.names, route))}.`, ...ifs(route)].join(' ');
    const rest = csvCells([capitalized(listOf(others)), note]);
    return this.cellsText(route.columns).map(({ firstColumn, isAllRows, text }) => {
      const sure = isAllRows ? 'yes' : 'some';
      const answer = isSureRead(route) ? sure : 'may';
      return { answer: firstColumn === undefined ? 'no' : answer, middle: `${text},${rest}` };
    });
  });

  constructor(private readonly report: Report) {}

  /** The lines of all of a table's readers. */
  public linesOfTable(table: GovernedTable): string {
    const { evaluator, groups } = this.report;
    const routes = this.report.notableRoutesLike(table);
    const byPrincipal = groupBy(routes, ({ principal }) => principal);
    const found = groups.of(table);
    let lines = found.map((group) => this.linesOfGroup(group, byPrincipal)).join('');
    for (const route of distinctBy(routes, whoKey)) {
      if (found.some((group) => isMember(group, route))) continue;
      lines += this.linesOfOutsider(evaluator.access(route, table), byPrincipal.get(route.principal)!);
    }
    return lines + this.unlistedReaderLines(table);
  }

  /** A line for each set of rows that someone reads of a table by its own rules, and the same for each other route. */
  public lines(access: Access): string {
    const judgement = new ReadJudgement(this.report.evaluator, access);
    const routes = notableRoutes(judgement);
    const unknown = judgement.unknown().map(({ reason }) => reason);
    let lines = '';
    if (routes.length === 0 || unknown.length > 0 || access.permissions.some((one) => one !== 'DESCRIBE')) {
      const rest = csvCells([capitalized(listOf(otherRights(access))), [...unknown, ...ifs(judgement)].join(' ')]);
      for (const cells of this.cellsText(access.columns)) {
        lines += this.line(access, answerByRules(judgement, cells), `${cells.text},${rest}`);
      }
    }
    return lines + this.routeLines(access, routes);
  }

  /** So that an export which may lack readers never passes for a whole one. */
  public unlistedReaderLines(table: GovernedTable): string {
    const line = (why: string): string => `Anyone else,,,${this.tableText(table)},${ANSWERS.unknown},,,,${why},\n`;
    let lines = '';
    if (this.report.isUnresolved(table)) lines += line('The report could not see every rule for this table.');
    if (mayBeOpen(table)) lines += line('The table may be unprotected.');
    return lines;
  }

  /** What a person's page says of it beyond the tables that it lists. */
  public noteLine(who: Who, answer: Answer, note: string): string {
    const { before, after } = this.personText(who);
    return `${before},Other data,,,${ANSWERS[answer]},,,,${csvCells([note])},${after}`;
  }

  /** Most members have nothing in their way, so their lines differ only in the name. The others are judged in full. */
  private linesOfGroup(group: ReaderGroup, routesByPrincipal: ReadonlyMap<string, readonly Route[]>): string {
    const { evaluator } = this.report;
    const { access } = group;
    const { table, credentials } = access;
    const isPlain = access.unknown.length === 0 && access.columns.size > 0 && table.view === undefined;
    const rest = csvCells([capitalized(listOf(otherRights(access))), '']);
    const middles = this.cellsText(access.columns).map(({ isAllRows, text }) =>
      this.middleText(table, isAllRows ? 'yes' : 'some', `${text},${rest}`),
    );
    let lines = '';
    for (const { principal, condition } of membersOf(group)) {
      const reader = { principal, condition, table, credentials };
      const routes = routesByPrincipal.get(principal) ?? [];
      if (isPlain && surelyHasNeeds(evaluator, reader) && routes.every((route) => this.worksAsItIs(route, table))) {
        for (const middle of middles) lines += this.around(reader, middle);
        lines += this.routeLines(reader, routes);
      } else {
        lines += this.lines(evaluator.access(reader, table));
      }
    }
    return lines;
  }

  /** One that holds nothing itself, such as an identity provider, mostly has just the lines of its routes. */
  private linesOfOutsider(access: Access, routes: readonly Route[]): string {
    const { table, via, unknown } = access;
    const isPlain = via.length + unknown.length === 0 && !mayBeOpen(table) && table.view === undefined;
    const allWork = isPlain && routes.every((route) => this.worksAsItIs(route, table));
    return allWork ? this.routeLines(access, routes) : this.lines(access);
  }

  /** Whether a route to a table of the same class is one to this table too, with nothing in its way. */
  private worksAsItIs({ step, condition, unknown }: Route, table: GovernedTable): boolean {
    if (step.kind !== 'grant' || condition !== undefined || unknown.length > 0) return false;
    const { principal, credentials, table: alike } = step.access;
    const hasSameColumns = alike === table || columnsKey(alike) === columnsKey(table);
    return hasSameColumns && surelyHasNeeds(this.report.evaluator, { principal, table, credentials });
  }

  private routeLines(reader: Who & Pick<Access, 'table'>, routes: readonly Route[]): string {
    let lines = '';
    for (const route of routes) {
      for (const { answer, middle } of this.routeText(route)) lines += this.line(reader, answer, middle);
    }
    return lines;
  }

  private line(access: Who & Pick<Access, 'table'>, answer: Answer, rest: string): string {
    return this.around(access, this.middleText(access.table, answer, rest));
  }

  /** All between a person's first cells and its last. */
  private middleText(table: GovernedTable, answer: Answer, rest: string): string {
    return ['', this.tableText(table), ANSWERS[answer], rest, ''].join(',');
  }

  private around(who: Who, middle: string): string {
    const { before, after } = getOrCreate(this.people, whoKey(who), () => this.personText(who));
    return before + middle + after;
  }

  private personText(who: Who): { before: string; after: string } {
    const { names } = this.report;
    const { principal } = who;
    return {
      before: csvCells([names.person(who), names.kind(principal), names.home(principal)]),
      after: csvLine([principal]),
    };
  }
}

/** Each route has a line of its own, so it does not count here. */
function answerByRules(judgement: ReadJudgement, { firstColumn, isAllRows }: CellsText): Answer {
  if (judgement.readsByGrant(firstColumn)) return isAllRows ? 'yes' : 'some';
  if (notableRoutes(judgement).length === 0) return answerOf(judgement, firstColumn);
  if (judgement.unknown().length > 0) return 'unknown';
  if (firstColumn === undefined) return 'no';
  return judgement.obstacles.length > 0 ? 'blocked' : 'may';
}

function ifs({ conditions }: { readonly conditions: readonly string[] }): string[] {
  return conditions.map((condition) => `Only if ${condition}.`);
}
