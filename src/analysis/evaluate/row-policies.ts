import type { ResolvedTable } from './catalog-resolver';
import { describeCondition, fixedAttributes, satisfies } from './conditions';
import { isUnlistedGroup } from './directory';
import type { PrincipalDirectory } from './directory';
import type { Reasons } from './reasons';
import { ALL_ROWS, anyOfRows, isInside } from './rows';
import { liveFirst } from './statement-index';
import type { CatalogOwner, StatementIndex } from './statement-index';
import { isInCatalog, matchesTags } from './tag-policies';
import type { TagPolicies } from './tag-policies';
import type { AppliedPolicy, Reason, Who } from './types';
import { distinctBy, getOrCreate, groupBy, keyOf, sortedSet } from '../../model/collections';
import { NO_ROWS } from '../../model/kinds/row-policy';
import { once, oncePer } from '../../model/memo';
import { hasPlaceholder } from '../../model/names';
import { isWholeAccount } from '../../model/principals';
import { rowsForReader } from '../../model/row-filter/policy-rows';
import { attributesIn } from '../../model/row-filter/policy-text';
import { describeStatement, statementKey } from '../../model/statements';
import type { RowAttachmentStatement, RowPolicyStatement, RowRestriction } from '../../model/statements';
import { tableName, targetKey } from '../../model/targets';
import { knowsAllTags } from '../iam';
import type { Declared, Unknown } from '../lake-set';

/** The default and the attachments that one table or one expression has. */
interface TargetPolicies {
  readonly target: RowRestriction['target'];
  readonly byDefault?: Declared<RowRestriction>;
  readonly byPrincipal: ReadonlyMap<string, Declared<RowAttachmentStatement>[]>;
  /** For accounts, organizations and groups of people, whose members no source lists. */
  readonly forGroups: readonly Declared<RowAttachmentStatement>[];
  /** Equal where the same policies are attached in the same way. */
  readonly id: number;
}

interface OwnerPolicies {
  readonly definitions: ReadonlyMap<string, RowPolicyStatement>;
  /** Those that any of them names. */
  readonly columns: readonly string[];
  readonly byTarget: ReadonlyMap<string, TargetPolicies>;
  readonly byTag: readonly TargetPolicies[];
}

/** What reaches one table. */
interface TablePolicies {
  readonly targets: readonly TargetPolicies[];
  readonly unknown: readonly Unknown[];
  readonly likeness: string;
}

const NONE: TablePolicies = { targets: [], unknown: [], likeness: '' };

/**
 * Applies row policies to what grants give, as the developer guide says:
 *
 * - A reader gets the rows of the table's default and of each policy that is attached for it. With none, it gets all.
 * - The rows of a cell filter that it is granted are added to those.
 * - A policy gives no rows on a table that lacks one of its columns, or while it is invalid.
 */
export class RowPolicies {
  private readonly ids = new Map<string, number>();
  private readonly filled = new Map<string, string>();
  private readonly ofOwner = oncePer((owner: CatalogOwner) => this.indexOwner(owner));
  private readonly reachingTable = oncePer((table: ResolvedTable) => this.reaching(table));
  private readonly all = once(() => {
    const owners = this.index.owners.map(this.ofOwner);
    const lists = owners.flatMap(({ byTarget }) => [...byTarget.values()].flatMap((one) => [...one.byPrincipal]));
    const definitions = owners.flatMap((owner) => [...owner.definitions.values()]);
    return {
      isEmpty: owners.every(({ byTarget }) => byTarget.size === 0),
      byPrincipal: groupBy(lists, ([principal]) => principal),
      usesArn: definitions.some(({ rows }) => attributesIn(rows).includes('aws.PrincipalArn')),
    };
  });

  constructor(
    private readonly index: StatementIndex,
    private readonly tagPolicies: TagPolicies,
    private readonly directory: PrincipalDirectory,
  ) {}

  /** What is attached to a table, for anyone. */
  public on(table: ResolvedTable): Declared<RowRestriction>[] {
    return this.ofTable(table).targets.flatMap(({ byDefault, byPrincipal }) => [
      ...(byDefault ? [byDefault] : []),
      ...[...byPrincipal.values()].flat(),
    ]);
  }

  /** Those that a table's policies are attached for. Undefined if they may bear on anyone, as a default does. */
  public principalsOn(table: ResolvedTable): string[] | undefined {
    const { targets, unknown } = this.ofTable(table);
    const isForAnyone = targets.some(({ byDefault, forGroups }) => byDefault || forGroups.length > 0);
    if (isForAnyone || unknown.length > 0) return undefined;
    return targets.flatMap(({ byPrincipal }) => [...byPrincipal.keys()]);
  }

  public definition(table: ResolvedTable, policy: string | undefined): RowPolicyStatement | undefined {
    return this.ofOwner(table.entry.database.owner).definitions.get(policy ?? '');
  }

  /** Whether a principal's IAM tags decide which policies it gets on a table, or which rows those give. */
  public turnOnTagsOf(principal: string, table: ResolvedTable): boolean {
    const { grantees } = this.directory.profileOf(principal);
    const attached = this.ofTable(table).targets.flatMap(({ byDefault, byPrincipal }) => [
      ...(byDefault ? [byDefault] : []),
      ...grantees.flatMap((grantee) => byPrincipal.get(grantee) ?? []),
    ]);
    return attached.some(({ statement }) => {
      if (statement.kind === 'rowAttachment' && statement.condition !== undefined) return true;
      const rows = this.definition(table, statement.policy)?.rows;
      return rows !== undefined && attributesIn(rows).some((name) => name.startsWith('iam.'));
    });
  }

  /** Equal for two tables on which the policies do the same. Empty without any. */
  public tableClass(table: ResolvedTable): string {
    return this.ofTable(table).likeness;
  }

  /** Equal for two principals whom the policies treat alike. */
  public principalClass(principal: string): string {
    const { isEmpty, byPrincipal, usesArn } = this.all();
    if (isEmpty) return '';
    const own = (byPrincipal.get(principal) ?? []).flatMap(([, list]) => list);
    const identity = this.directory.identity(principal);
    const { kind, accounts } = this.directory.profileOf(principal);
    return keyOf(
      own.map(({ statement }) => ({ ...statement, principal: undefined })),
      [kind, accounts, identity && [knowsAllTags(identity), ...identity.tags], usesArn && principal],
    );
  }

  public narrow(who: Who, table: ResolvedTable, reasons: Reasons): Reasons {
    if (reasons.decidedBy === 'grants') return this.narrowGrants(who, table, reasons);
    if (this.ofTable(table) === NONE) return reasons;
    return { ...reasons, dormant: this.narrowGrants(who, table, { ...reasons, via: reasons.dormant }).via };
  }

  private ofTable(table: ResolvedTable): TablePolicies {
    return this.ofOwner(table.entry.database.owner).byTarget.size === 0 ? NONE : this.reachingTable(table);
  }

  private narrowGrants(who: Who, table: ResolvedTable, reasons: Reasons): Reasons {
    const { targets, unknown: aboutTable } = this.ofTable(table);
    const reads = (reason: Reason): boolean => reason.kind !== 'iam' && reason.columns.length > 0;
    if (targets.length + aboutTable.length === 0 || !reasons.via.some(reads)) return reasons;

    const unknown = [...reasons.unknown, ...aboutTable];
    const attached = targets.flatMap((target) => this.attachedFor(who, target, unknown));
    const rowPolicies = attached.map((declared) => this.apply(declared, who, table, unknown));
    if (rowPolicies.length === 0) return { ...reasons, unknown };
    const allowed = rowPolicies.map(({ rows }) => rows).filter((rows) => rows !== NO_ROWS);

    const unfiltered = new Set(reasons.via.flatMap(({ rows, columns }) => (rows === ALL_ROWS ? columns : [])));
    const via = reasons.via.map((reason): Reason => {
      if (!reads(reason)) return reason;
      if (reason.rows !== ALL_ROWS) {
        const columns = table.allColumns.filter((column) => unfiltered.has(column) || reason.columns.includes(column));
        return { ...reason, columns, rows: anyOfRows([reason.rows, ...allowed]) };
      }
      if (reason.grant?.target.kind === 'filter' && !allowed.includes(ALL_ROWS)) {
        const why = `AWS does not say whether a row policy narrows the filter '${reason.grant.target.name}', which has all rows.`;
        unknown.push({ reason: why, origin: reason.origin, principal: who.principal });
      }
      return allowed.length > 0 ? { ...reason, rows: anyOfRows(allowed) } : { ...reason, rows: NO_ROWS, columns: [] };
    });
    return { ...reasons, via, unknown, rowPolicies };
  }

  /** Those that surely apply. Those that may apply are added to `unknown`. */
  private attachedFor(who: Who, policies: TargetPolicies, unknown: Unknown[]): Declared<RowRestriction>[] {
    const { principal } = who;
    const attached: Declared<RowRestriction>[] = policies.byDefault ? [policies.byDefault] : [];
    const addUnknown = ({ statement, origin }: Declared<RowAttachmentStatement>, doubt: string): unknown =>
      unknown.push({
        reason: `Whether ${principal} ${doubt}, for row policy '${statement.policy}', is not known.`,
        origin,
        principal,
      });
    const { grantees } = this.directory.profileOf(principal);
    for (const attachment of grantees.flatMap((grantee) => policies.byPrincipal.get(grantee) ?? [])) {
      const { condition } = attachment.statement;
      const applies = this.meets(who, condition);
      if (applies) attached.push(attachment);
      if (applies === undefined) addUnknown(attachment, `satisfies ${describeCondition(condition!)}`);
    }
    for (const attachment of policies.forGroups) {
      const group = attachment.statement.principal;
      if (this.mayBeIn(principal, group)) addUnknown(attachment, `counts as ${group}`);
    }
    return attached;
  }

  /** Principals that are granted under one condition may meet another too. */
  private meets(who: Who, condition: string | undefined): boolean | undefined {
    if (who.condition === undefined || condition === undefined || condition === who.condition) {
      return this.directory.meets(who, condition);
    }
    return satisfies(condition, fixedAttributes(who.condition));
  }

  private mayBeIn(principal: string, group: string): boolean {
    if (principal === group) return false;
    const { kind, accounts } = this.directory.profileOf(principal);
    const groupKind = this.directory.profileOf(group).kind;
    if (groupKind === 'account') return accounts.includes(group);
    if (!isWholeAccount(group)) return groupKind === kind && principal.includes(':user/');
    const isOwner = ({ byTarget }: OwnerPolicies): boolean => byTarget.size > 0;
    return !this.index.owners.some((owner) => accounts.includes(owner.account) && isOwner(this.ofOwner(owner)));
  }

  private apply(declared: Declared<RowRestriction>, who: Who, table: ResolvedTable, unknown: Unknown[]): AppliedPolicy {
    const policy = this.definition(table, declared.statement.policy);
    if (!policy) {
      const reason = `The sources do not define ${describeStatement(declared.statement)}.`;
      unknown.push({ reason, origin: declared.origin, principal: who.principal });
      return { ...declared, rows: ALL_ROWS };
    }
    if (policy.invalid) return { ...declared, rows: NO_ROWS, fault: `it is invalid (${policy.invalid})` };
    const missing = policy.columns.find(({ column }) => !mayHaveColumn(table, column));
    if (missing) return { ...declared, rows: NO_ROWS, fault: `the table has no column ${missing.column}` };
    const rows = getOrCreate(this.filled, keyOf(who.principal, policy.rows), () =>
      rowsForReader(policy.rows, (name) => this.attributeOf(who.principal, name)),
    );
    return { ...declared, rows };
  }

  /** A session's tag overrides its role's, so a role that may be assumed with tags has no known value. */
  private attributeOf(principal: string, name: string): string | null | undefined {
    const { kind, accounts, isIam } = this.directory.profileOf(principal);
    const identity = this.directory.identity(principal);
    let value: string | null | undefined;
    if (name === 'aws.PrincipalAccount' && isIam && accounts.length === 1) value = accounts[0];
    if (name === 'aws.PrincipalArn' && (kind === 'role' || kind === 'user')) value = principal;
    if (name.startsWith('iam.') && identity && knowsAllTags(identity)) {
      value = this.directory.attribute(principal, name.slice('iam.'.length));
    }
    return value && hasPlaceholder(value) ? undefined : value;
  }

  private reaching(table: ResolvedTable): TablePolicies {
    const { owner } = table.entry.database;
    const { byTarget, byTag } = this.ofOwner(owner);
    if (table.link || table.view) return NONE;
    const named = byTarget.get(targetKey({ ...table, kind: 'table' }));
    const targets = named ? [named] : [];
    const doubts: string[] = [];
    for (const policies of byTag) {
      const { target } = policies;
      if (target.kind !== 'tagPolicy' || !isInCatalog(table, target.catalog)) continue;
      const expression = this.tagPolicies.expressionOf(target, owner);
      const matches = expression !== undefined && matchesTags(expression, table.tags);
      if (matches) targets.push(policies);
      if (!expression) {
        doubts.push('A row policy is attached by a saved expression that the sources do not define.');
      } else if (table.tagSets.some((tags) => matchesTags(expression, tags) !== matches)) {
        doubts.push(`Only some columns of ${tableName(table)} match the tags by which a row policy is attached.`);
      }
    }
    if (new Set(targets.flatMap(({ byDefault }) => byDefault?.statement.policy ?? [])).size > 1) {
      doubts.push(`${tableName(table)} has several default row policies, and AWS does not say which one holds.`);
    }
    if (targets.length + doubts.length === 0) return NONE;
    const unknown = doubts.map((reason) => ({ reason, database: table.database, table: table.table }));
    const lacking = this.ofOwner(owner).columns.filter((column) => !mayHaveColumn(table, column));
    return {
      targets,
      unknown,
      likeness: keyOf(
        targets.map(({ id }) => id),
        doubts,
        lacking,
      ),
    };
  }

  private indexOwner({ lake }: CatalogOwner): OwnerPolicies {
    const { rowPolicies = [], rowRestrictions = [] } = lake ? this.index.accountStatements(lake) : {};
    const definitions = new Map(liveFirst(rowPolicies).map(({ statement }) => [statement.policy, statement]));
    const inForce = distinctBy(liveFirst(rowRestrictions), ({ statement }) => statementKey(statement));
    const attached = inForce.filter(({ statement }) => statement.policy !== undefined);
    const byTarget = new Map<string, TargetPolicies>();
    for (const [key, all] of groupBy(attached, ({ statement }) => targetKey(statement.target))) {
      const own = all.filter((one): one is Declared<RowAttachmentStatement> => one.statement.kind === 'rowAttachment');
      const content = all.map(({ statement, origin }) => keyOf({ ...statement, target: undefined }, origin.path));
      byTarget.set(key, {
        target: all[0].statement.target,
        byDefault: all.find(({ statement }) => statement.kind === 'rowDefault'),
        byPrincipal: groupBy(own, ({ statement }) => statement.principal),
        forGroups: own.filter(
          ({ statement: { principal } }) => isWholeAccount(principal) || isUnlistedGroup(principal),
        ),
        id: getOrCreate(this.ids, keyOf(content.sort()), () => this.ids.size),
      });
    }
    const columns = sortedSet([...definitions.values()].flatMap((one) => one.columns.map(({ column }) => column)));
    return {
      definitions,
      columns,
      byTarget,
      byTag: [...byTarget.values()].filter(({ target }) => target.kind === 'tagPolicy'),
    };
  }
}

function mayHaveColumn({ columns, columnsKnown }: ResolvedTable, column: string): boolean {
  const [name] = column.split('.');
  return !columnsKnown || hasPlaceholder(column) || columns.some((one) => isInside(one, name) || hasPlaceholder(one));
}
