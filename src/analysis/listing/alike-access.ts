import { getOrCreate, keyOf } from '../../model/collections';
import { numbering, oncePer } from '../../model/memo';
import { parsePrincipal } from '../../model/principals';
import { accountOfCatalog } from '../../model/targets';
import type { Access, BroadGrants, Evaluator, GovernedTable, Holders, Tags } from '../evaluate/types';

/** Judging more readers than this on each table costs more than sharing only among tables with the same policies. */
const MOST_APART = 10;

/** The answers on the first table of a kind. */
interface SharedAccess {
  /** Null for one whom the broad grants give nothing. Absent for one that was named on each table so far. */
  readonly byPrincipal: Map<string, Access | null | undefined>;
}

/**
 * Lists who holds what on many tables, without judging each reader on each.
 *
 * Most readers hold a table only by broad grants, such as those by tag. What these give depends on the table's columns,
 * tags and mode, and not on its name. So such a reader is judged once for all tables that agree in those, and only the
 * principals that a table's own statements name are judged on that table.
 */
export class AlikeAccess {
  private readonly shared = new Map<string, SharedAccess>();
  private readonly idOf = numbering();
  private readonly isPerson = new Map<string, boolean>();

  private readonly tagsId = oncePer((tags: Tags) => ({
    id: this.idOf(keyOf(Array.from(tags, ([key, { value }]) => [key, value]))),
  }));

  /** The one account that makes all of a list's statements. An opt-in may be withdrawn on one table, so it has none. */
  private readonly makerOf = oncePer((list: BroadGrants) => {
    const { account } = list[0].lake;
    const isPlain = list.every(
      ({ statement, lake }) =>
        statement.kind === 'grant' && lake.account === account && this.isOne(statement.principal),
    );
    return { account: isPlain ? account : undefined };
  });

  constructor(private readonly evaluator: Evaluator) {}

  /** What `Evaluator.accessTo` gives, in another order. With `columns`, some who read none of those are left out. */
  public accessTo(table: GovernedTable, columns?: readonly string[]): Access[] {
    const { evaluator } = this;
    const holders = evaluator.holdersOf(table, columns);
    if (!this.canShare(table, holders)) return evaluator.accessTo(table);

    const { apart, rowsClass } = this.rowPoliciesOn(table);
    const named = new Set([...holders.others.map(({ principal }) => principal), ...apart]);
    const judge = (principal: string): Access | null => {
      const access = evaluator.access(principal, table);
      return access.unknown.length > 0 || access.via.some(({ kind }) => kind !== 'admin') ? access : null;
    };
    const { byPrincipal } = getOrCreate(this.shared, this.kindOf(table, holders, rowsClass), () => ({
      byPrincipal: new Map(holders.broadGrants.flat().map(({ statement }) => [statement.principal, undefined])),
    }));
    const found: Access[] = [];
    for (const [principal, known] of byPrincipal) {
      if (named.has(principal)) continue;
      const access = known === undefined ? judge(principal) : known;
      if (known === undefined) byPrincipal.set(principal, access);
      if (access) found.push({ ...access, table });
    }
    return found.concat([...named].flatMap((principal) => judge(principal) ?? []));
  }

  /** A group's grant or a share on one table changes what others hold there, though it does not name them. */
  private canShare(table: GovernedTable, { broadGrants, others }: Holders): boolean {
    const owner = accountOfCatalog(table.catalog);
    return (
      others.every(({ principal }) => this.isOne(principal)) &&
      broadGrants.every((list) => this.makerOf(list).account === owner) &&
      this.evaluator.unresolvedOn(table).length === 0
    );
  }

  private isOne(principal: string): boolean {
    return getOrCreate(this.isPerson, principal, () =>
      [undefined, 'role', 'user', 'permissionSet'].includes(parsePrincipal(principal)?.kind),
    );
  }

  /** A few readers with policies of their own are judged apart. For the others, the table is then as one without any. */
  private rowPoliciesOn(ref: GovernedTable): { apart: readonly string[]; rowsClass: string } {
    const { rowPolicies } = this.evaluator;
    const table = this.evaluator.table(ref);
    const apart = rowPolicies.principalsOn(table);
    const areFew = apart && apart.length <= MOST_APART && apart.every((principal) => this.isOne(principal));
    return areFew ? { apart, rowsClass: '' } : { apart: [], rowsClass: rowPolicies.tableClass(table) };
  }

  private kindOf(table: GovernedTable, { broadGrants }: Holders, rowsClass: string): string {
    const { catalog, region, columns, partitionKeys, tags } = table;
    return keyOf(
      [catalog, region, table.known === 'other', table.columnsKnown, table.link, table.view, table.iamAccess],
      [table.location !== undefined, table.registration?.statement.flags, this.evaluator.table(table).isUnregistered],
      broadGrants.map((list) => this.idOf(list)),
      rowsClass,
      [columns, partitionKeys, this.tagsId(tags).id, columns.map((column) => this.tagsId(table.tagsOf(column)).id)],
    );
  }
}
