import { paired, statementsOf } from './delta';
import type { Delta } from './delta';
import { changesDefaults } from './retained-statements';
import type { Sides } from './types';
import { distinctBy, getOrCreate, groupBy, keyOf } from '../../model/collections';
import { isRowRestriction } from '../../model/kinds/row-policy';
import { once } from '../../model/memo';
import { PathIndex } from '../../model/path-index';
import { isWholeAccount, parsePrincipal } from '../../model/principals';
import { ofKind } from '../../model/statements';
import type { Statement } from '../../model/statements';
import type { DatabaseRef, TableRef, TagPolicyTarget, Target } from '../../model/targets';
import { matchesTags } from '../evaluate/tag-policies';
import { OTHER } from '../evaluate/types';
import type { Evaluator, Who } from '../evaluate/types';
import { knowsAllTags } from '../iam';
import type { Identity } from '../lake-set';

/** A database or table on which someone's access may differ. */
export interface Affected<Ref> {
  readonly ref: Ref & { readonly region: string };
  /** Whether all who hold something there are affected, besides `principals`. */
  everyone: boolean;
  readonly principals: Who[];
  /** False while only statements that cannot add access are edited. */
  mayWiden: boolean;
}

interface AffectedBy {
  /** Absent for everyone. */
  readonly who?: readonly Who[];
  readonly mayWiden: boolean;
}

const ANYTHING: AffectedBy = { mayWiden: true };

/** Of more principals than this, it is quicker to compare everyone, in groups. */
const FEW_PRINCIPALS = 10;

/** The databases and tables on which the edits in one Region may change access. Nothing else is evaluated. */
export class AffectedResources {
  readonly tables = new Map<string, Affected<TableRef>>();
  readonly databases = new Map<string, Affected<DatabaseRef>>();
  private readonly wholeDatabases = new Set<string>();
  private readonly sides: readonly Evaluator[];
  /** By policy. */
  private readonly rowRestrictions = once(() => {
    const lakes = this.sides.flatMap((side) => side.lakeSet.lakes).filter((lake) => lake.region === this.region);
    const all = lakes.flatMap((lake) => statementsOf(lake.statements).filter(isRowRestriction));
    return groupBy(
      distinctBy(all, ({ policy, target }) => keyOf(policy, target)),
      ({ policy }) => policy,
    );
  });

  constructor(
    private readonly region: string,
    deltas: readonly Delta[],
    evaluators: Sides<Evaluator>,
  ) {
    this.sides = [evaluators.before, evaluators.after];
    for (const delta of deltas) {
      this.byStatements(statementsOf(delta.removed), delta.after.account, false);
      this.byStatements(statementsOf(delta.added), delta.after.account, true);
      for (const { before, after } of delta.databases) this.wholeDatabase((before ?? after)!, ANYTHING);
      for (const { before, after } of delta.tables) this.table((before ?? after)!, { mayWiden: after !== undefined });
      if (changesDefaults(delta)) this.wholeLake(ANYTHING);
      this.byLocations(delta);
      this.byAttributes(delta);
    }
  }

  private byStatements(statements: readonly Statement[], catalog: string, isAdded: boolean): void {
    const personal = statements.filter((statement) => 'principal' in statement);
    for (const onSameTarget of groupBy(personal, ({ kind, target }) => keyOf(kind, target)).values()) {
      const [{ kind, target }] = onSameTarget;
      const cause = {
        who: onSameTarget.length > FEW_PRINCIPALS ? undefined : onSameTarget,
        mayWiden: isAdded || kind !== 'grant',
      };
      if (kind === 'grant' || kind === 'rowAttachment') this.target(target, cause);
      else this.optInTarget(target, cause);
    }
    for (const statement of statements) this.byStatement(statement, catalog, isAdded);
  }

  private byStatement(statement: Statement, catalog: string, isAdded: boolean): void {
    switch (statement.kind) {
      case 'filter':
        return this.table(statement, ANYTHING);
      case 'rowDefault':
        return this.target(statement.target, ANYTHING);
      case 'rowPolicy':
        for (const { target } of this.rowRestrictions().get(statement.policy) ?? []) this.target(target, ANYTHING);
        return;
      case 'assignment':
      case 'enforcement': {
        const { kind, target } = statement;
        const cause = { mayWiden: kind === 'assignment' || !isAdded };
        return target.kind === 'database' ? this.wholeDatabase(target, cause) : this.table(target, cause);
      }
      case 'expression':
        for (const resourceType of ['DATABASE', 'TABLE'] as const) {
          this.target({ kind: 'tagPolicy', catalog, resourceType, name: statement.name }, ANYTHING);
        }
        return;
      // These are followed in bulk: by their principals, by their paths, or as the lake's defaults.
      case 'grant':
      case 'optIn':
      case 'optOut':
      case 'rowAttachment':
      case 'location':
      case 'settings':
        return;
      // These change nobody's access to a database or table by themselves.
      case 'tag':
      case 'presence':
      case 'invitation':
      case 's3Tables':
      case 'datashare':
      case 'identityCenter':
      case 'defaultDatabase':
        return;
    }
    // A kind that is left out here would make diff report no change.
    statement satisfies never;
  }

  private byLocations({ removed, added, after }: Delta): void {
    const paths = ofKind(statementsOf([...removed, ...added]), 'location').map(({ arn }) => arn);
    if (paths.length === 0) return;
    const tables = new PathIndex(after.tables, (table) => table.location ?? '');
    for (const table of new Set(paths.flatMap((path) => tables.overlapping(path)))) this.table(table, ANYTHING);
  }

  /** A role's tags decide which conditions it meets, in whichever account they are granted, and which rows it reads. */
  private byAttributes(delta: Delta): void {
    const conditional = this.sides
      .flatMap((side) => side.lakeSet.lakes)
      .filter((lake) => lake.region === this.region)
      .flatMap((lake) => statementsOf(lake.statements.filter(({ statement }) => 'condition' in statement)))
      .flatMap((statement) => (statement.kind === 'grant' || statement.kind === 'optIn' ? statement.target : []));
    conditional.push(...[...this.rowRestrictions().values()].flat().map(({ target }) => target));
    if (conditional.length === 0) return;
    const who = paired(delta.before.identities, delta.after.identities, ({ principal }) => principal)
      .filter(({ before, after }) => attributesKey(before) !== attributesKey(after))
      .map(({ before, after }) => ({ principal: (before ?? after)!.principal }));
    for (const target of who.length > 0 ? conditional : []) this.target(target, { who, mayWiden: true });
  }

  private optInTarget(target: Target | undefined, cause: AffectedBy): void {
    if (target === undefined || target.kind === 'catalog') this.wholeLake(cause);
    else if (target.kind === 'database') this.wholeDatabase(target, cause);
    else this.target(target, cause);
  }

  private target(target: Target, cause: AffectedBy): void {
    if (target.kind === 'database') this.database(target, cause);
    if (target.kind === 'tagPolicy' && target.resourceType === 'DATABASE') this.databasesMatching(target, cause);
    for (const side of this.sides) {
      for (const table of side.tablesReachedBy(target, this.region)) this.table(table, cause);
    }
  }

  private databasesMatching(target: TagPolicyTarget, cause: AffectedBy): void {
    for (const side of this.sides) {
      const expression = side.expressionOf(target, this.region) ?? [];
      for (const database of side.databases()) {
        if (database.region === this.region && matchesTags(expression, database.tags)) this.database(database, cause);
      }
    }
  }

  private wholeLake(cause: AffectedBy): void {
    for (const database of this.sides.flatMap((side) => side.databases())) {
      if (database.region === this.region) this.wholeDatabase(database, cause);
    }
  }

  private wholeDatabase({ catalog, database }: DatabaseRef, cause: AffectedBy): void {
    const ref = { catalog, database, region: this.region };
    const key = keyOf(ref, cause);
    if (this.wholeDatabases.has(key)) return;
    this.wholeDatabases.add(key);
    this.database(ref, cause);
    for (const table of [...this.sides.flatMap((side) => side.tables(ref)), { ...ref, table: OTHER }]) {
      this.table(table, cause);
    }
  }

  private database({ catalog, database }: DatabaseRef, cause: AffectedBy): void {
    addTo(this.databases, { catalog, database, region: this.region }, cause);
  }

  private table({ catalog, database, table }: TableRef, cause: AffectedBy): void {
    addTo(this.tables, { catalog, database, table, region: this.region }, cause);
  }
}

function attributesKey(identity: Identity | undefined): string {
  return keyOf([...(identity?.tags ?? [])].sort(), identity && knowsAllTags(identity));
}

function addTo<Ref>(
  resources: Map<string, Affected<Ref>>,
  ref: Affected<Ref>['ref'],
  { who, mayWiden }: AffectedBy,
): void {
  const affected = getOrCreate(resources, Object.values(ref).join('\n'), () => ({
    ref,
    everyone: false,
    principals: [],
    mayWiden: false,
  }));
  affected.mayWiden ||= mayWiden;
  affected.everyone ||= who === undefined || who.some(({ principal }) => isGroup(principal));
  for (const one of who ?? []) affected.principals.push(one);
}

/** What a group holds decides what others do: its members, or those to whom its admins pass it on. */
export function isGroup(principal: string): boolean {
  const kind = parsePrincipal(principal)?.kind;
  return kind === 'allInAccount' || kind === 'iamAllowedPrincipals' || isWholeAccount(principal);
}
