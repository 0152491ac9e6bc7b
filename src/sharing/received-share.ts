import { Stack } from 'aws-cdk-lib';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import type { IConstruct } from 'constructs';
import type { DataShare } from './data-share';
import { checkTableShared, describeShared, narrowExpressions } from './private/narrowing';
import { sourceByName, sourceOfShare } from './private/source';
import type { Source } from './private/source';
import { CellFilter } from '../catalog/cell-filter';
import { LakeCatalog } from '../catalog/lake-catalog';
import { linkIn } from '../catalog/private/links';
import { optInsFor } from '../hybrid/private/opt-ins';
import { LakeGrant } from '../lake/lake-grant';
import type { GrantOptions } from '../lake/lake-resource';
import { granteeOf } from '../lake/private/grantee';
import type { Grantee } from '../lake/private/grantee';
import { declareGrants, grantDeclarations, homesOf, readParts } from '../lake/private/grants';
import { toRead } from '../lake/private/iam-actions';
import { keyOf, sortedSet } from '../model/collections';
import { fold } from '../model/names';
import { suggest } from '../model/near-miss';
import { error } from '../model/problem';
import type { Problem } from '../model/problem';
import { checkAgainstCatalog } from '../model/rules';
import { databaseOf, tableOf, targetKey } from '../model/targets';
import type { DatabaseTarget, TableRef, Target } from '../model/targets';
import type { Account } from '../synthesis/account';
import type { Declaration } from '../synthesis/declaration';
import { atSynthesis, requireSettings } from '../synthesis/declare';
import { childOf, digest, mayBeEqual } from '../synthesis/environment';
import { fail } from '../synthesis/problems';

/** Properties of a `ReceivedShare`. Give `share`, or `producerAccount` and `databaseNames`. */
export interface ReceivedShareProps {
  /**
   * The producer's share, if the same app declares it.
   *
   * @default - the share is described by name
   */
  readonly share?: DataShare;

  /**
   * The account that shares. Only its invitations are accepted.
   *
   * @default - the share's
   */
  readonly producerAccount?: string;

  /**
   * The Region of the data.
   *
   * @default - the share's, or else this stack's
   */
  readonly producerRegion?: string;

  /**
   * The producer's databases, to link.
   *
   * @default - the share's
   */
  readonly databaseNames?: string[];

  /**
   * Put before each database's name to name its link. Glue's fine-grained access needs a link without one.
   *
   * @default - a link has its database's name
   */
  readonly linkPrefix?: string;

  /**
   * For data in another Region: a construct of a stack in this account and that Region, where invitations arrive and grants are made.
   *
   * @default - this stack
   */
  readonly dataRegionScope?: IConstruct;

  /**
   * Whether to accept the producer's RAM invitations and wait until the data is visible. A native lake cannot.
   *
   * @default true
   */
  readonly acceptInvitations?: boolean;

  /**
   * Whether the producer's locations are in hybrid mode, so that each reader here needs an opt-in as well.
   *
   * @default - as the share's account is, or else false
   */
  readonly hybrid?: boolean;

  /**
   * Whether the producer's CloudTrail shows which principal of this account read its data.
   *
   * @default false - it shows only the account
   */
  readonly showReadersToProducer?: boolean;
}

/** Narrows a grant of shared data, to one database or table, or by tag. */
export interface SharedReadOptions extends GrantOptions {
  /**
   * The producer's name of one database.
   *
   * @default - all, or with `tableName` the only one
   */
  readonly databaseName?: string;

  /**
   * One table.
   *
   * @default - all that are shared
   */
  readonly tableName?: string;

  /**
   * The columns of that table.
   *
   * @default - all that are shared
   */
  readonly columns?: string[];

  /**
   * A row filter on that table. It applies on top of the producer's.
   *
   * @default - all rows that are shared
   */
  readonly rows?: string;

  /**
   * Some of the values of a shared tag expression.
   *
   * @default - all that are shared
   */
  readonly tags?: Record<string, string[]>;
}

interface Reader {
  readonly grantee: Grantee;
  readonly options: SharedReadOptions;
  readonly targets: readonly Target[];
  readonly table?: TableRef;
  readonly grants: readonly Declaration[];
  readonly before: IConstruct[];
}

/** The consumer's side of a share: accepts the producer's invitations, links its databases, and passes access on to principals here. */
export class ReceivedShare extends Construct {
  private readonly source: Source;
  private readonly readers: Reader[] = [];
  /** In the data's Region. */
  private readonly dataScope: Construct;

  public constructor(scope: Construct, id: string, private readonly props: ReceivedShareProps) {
    super(scope, id);
    const stack = Stack.of(this);
    const { share, producerAccount, producerRegion, databaseNames, dataRegionScope } = props;
    if (share ? producerAccount ?? producerRegion ?? databaseNames : !producerAccount || !databaseNames?.length) {
      fail(this, 'give either share alone, or producerAccount and at least one of databaseNames.');
    }
    this.source = share ? sourceOfShare(this, share) : sourceByName(this, producerAccount!, producerRegion ?? stack.region, databaseNames!);
    if (this.source.producer === stack.account) fail(this, `the producer is this account, ${stack.account}. Use grantRead() on the data itself.`);

    const dataStack = Stack.of(dataRegionScope ?? this);
    if (!mayBeEqual(dataStack.region, this.source.region) || !mayBeEqual(dataStack.account, stack.account)) {
      fail(this, `the data is in ${this.source.region}, and its invitations and grants are there too. Give dataRegionScope a stack of account `
        + `${stack.account} in ${this.source.region}, with a DataLake.`);
    }
    this.dataScope = dataStack === stack ? this : childOf(dataStack, `${id}-${digest(this.node.path)}`);
    if (props.showReadersToProducer) requireSettings(this, { trustedResourceOwners: [this.source.producer] }, dataStack);
    atSynthesis(this, { derive: (_, accountOf) => this.derive(accountOf), check: (account, accountOf) => this.check(account, accountOf) });
  }

  /** The name to query one of the producer's databases by. */
  public linkName(databaseName: string): string {
    return fold(`${this.props.linkPrefix ?? ''}${databaseName}`);
  }

  /** Grants both halves, DESCRIBE on the links and reading the producer's data, with the IAM actions for both. */
  public grantRead(grantee: IGrantable, options: SharedReadOptions = {}): LakeGrant {
    const reader = granteeOf(grantee, this);
    const { targets, table } = this.narrow(options);
    const before: IConstruct[] = [];
    const { dataScope: origin, source } = this;
    // A principal that the producer granted directly needs only the link. The IAM actions go with the link, in the reader's Region.
    const parts = source.directRecipients ? [] : targets.flatMap((target) => readParts(origin, target)).map((part) => ({ ...part, iam: undefined }));
    const scope = origin === this ? options.scope : undefined;
    const grants = declareGrants({ origin, grantee: reader, parts, grantOption: options.grantOption, scope, after: source.after, before });
    this.readers.push({ grantee: reader, options, targets, table, grants, before });
    atSynthesis(this, {});
    return LakeGrant._of([{ origin: this, homes: homesOf(this, reader, options.scope), before }]);
  }

  private narrow({ databaseName, tableName, columns, rows, tags }: SharedReadOptions): Pick<Reader, 'targets' | 'table'> {
    const { targets: shared, producer, directRecipients } = this.source;
    if (directRecipients && (databaseName ?? tableName ?? tags)) fail(this, 'the producer granted this principal directly, which cannot be narrowed here. Narrow the DataShare.');
    if (tableName === undefined && (columns ?? rows)) fail(this, 'columns and rows narrow one table. Give tableName too.');
    if (tags && (databaseName ?? tableName)) fail(this, 'a grant is by tag or by name. Give tags, or databaseName and tableName, not both.');
    if (tags) {
      const expression = Object.entries(tags).map(([key, values]) => ({ key: fold(key), values: values.map(fold) }));
      return { targets: this.props.share ? narrowExpressions(this, shared, expression) : [{ kind: 'tagPolicy', catalog: producer, resourceType: 'TABLE', expression }] };
    }
    if (databaseName === undefined && tableName === undefined) return { targets: shared };

    const names = sortedSet(shared.flatMap((target) => ('database' in target ? target.database : [])));
    const database = databaseName === undefined ? (names.length === 1 ? names[0] : undefined) : fold(databaseName);
    if (database === undefined) fail(this, `table '${tableName}' could be in more than one database. Give databaseName too.`);
    const inDatabase = shared.flatMap((target) => ('database' in target && target.database === database ? target : []));
    if (tableName === undefined) {
      if (inDatabase.length === 0) fail(this, `database '${databaseName}' is not shared by name. ${names.length ? suggest(database, names, 'Databases') : describeShared(shared)}`);
      return { targets: inDatabase };
    }

    const table = tableOf({ catalog: inDatabase[0]?.catalog ?? producer, database, table: fold(tableName) });
    const asShared = inDatabase.filter((target) => 'table' in target && target.table === table.table);
    if (rows !== undefined) return { table, targets: [this.filterOn(table, rows, columns)] };
    return { table, targets: columns ? [{ ...table, kind: 'columns', columns: { include: columns } }] : asShared.length > 0 ? asShared : [table] };
  }

  private filterOn(table: TableRef, rows: string, columns?: string[]): Target {
    const scope = childOf(this.dataScope, `Filter${digest(keyOf(table, rows, columns))}`);
    if (scope.node.children.length === 0) {
      const catalog = LakeCatalog.fromId(scope, 'Catalog', table.catalog);
      new CellFilter(scope, 'Default', { table: catalog.database(table.database).table(table.table), rows, columns });
    }
    return (scope.node.defaultChild as CellFilter)._target;
  }

  private derive(accountOf: (stack: Stack) => Account): Declaration[] {
    const { source, dataScope, props } = this;
    const databases = source.databases(accountOf);
    const invitation: Declaration = {
      origin: this,
      // What was shared with a principal directly is not visible to an admin.
      statement: { kind: 'invitation', producer: source.producer, databases: source.directRecipients ? [] : databases.map(({ catalog, database }) => ({ catalog, database })) },
      homes: [Stack.of(dataScope)],
      pinned: true,
      step: 'Invitations',
      after: source.after,
      before: databases.map((database) => this.linkTo(database)),
    };
    const isHybrid = props.hybrid ?? source.producerAccount(accountOf)?.isHybrid;
    return [
      ...props.acceptInvitations === false ? [] : [invitation],
      ...this.readers.flatMap((reader) => this.databaseGrants(reader, databases, isHybrid ?? false)),
    ];
  }

  private linkTo(target: DatabaseTarget): IConstruct {
    const region = this.dataScope === this ? undefined : this.source.region;
    return linkIn(Stack.of(this), { name: this.linkName(target.database), target, region }, this);
  }

  private databaseGrants(reader: Reader, databases: readonly DatabaseTarget[], isHybrid: boolean): Declaration[] {
    const { grantee, options, targets, grants, before } = reader;
    const { source, dataScope } = this;
    const stack = Stack.of(this);
    const named = new Set(targets.map((target) => ('database' in target ? targetKey(databaseOf(target)) : undefined)));
    const reached = databases.filter((database) => named.has(undefined) || named.has(targetKey(database)));
    const filtered = targets.flatMap((target) => (target.kind === 'filter' ? readParts(dataScope, target)[0].iam! : []));
    const onLinks = reached.map((database) => {
      const target = databaseOf({ catalog: stack.account, database: this.linkName(database.database) });
      return { target, permissions: ['DESCRIBE'], iam: [...toRead({ ...target, region: stack.region }), ...toRead({ ...database, region: source.region }), ...filtered] };
    });
    const onTargets = source.directRecipients ? [] : reached.map((target) => ({ target, permissions: ['DESCRIBE'] }));
    const request = { grantee, grantOption: options.grantOption, after: source.after, before };
    const describes = grantDeclarations({ ...request, origin: dataScope, parts: onTargets, scope: dataScope === this ? options.scope : undefined });
    return [
      ...grantDeclarations({ ...request, origin: this, parts: onLinks, scope: options.scope }),
      ...describes,
      ...isHybrid ? optInsFor([...grants, ...describes], this) : [],
    ];
  }

  private *check(account: Account, accountOf: (stack: Stack) => Account): Iterable<Problem> {
    const { source } = this;
    const databases = source.databases(accountOf);
    if (databases.length === 0) yield error('nothingToLink', 'the share reaches no database that the app knows, so there is nothing to link. List them in its databases.');
    for (const database of databases) {
      const name = account.spell(this.linkName(database.database));
      const link = this.linkTo(database);
      const twin = account.glue.databases.find(({ target, resource }) => target.database === name && account.owns(target) && resource !== link);
      if (twin) yield error('linkName', `the link '${name}' has the name of ${twin.resource.node.path}. Give linkPrefix.`);
    }
    const producer = source.producerAccount(accountOf);
    for (const { grantee, options, targets, table } of this.readers) {
      const principal = account.spell(grantee.principal);
      if (source.directRecipients && !source.directRecipients.includes(principal)) {
        yield error('notShared', `the share is with ${source.directRecipients.join(', ')} alone, so it cannot be passed on to ${principal}. Share with the account instead.`);
      }
      if (table && !databases.some((database) => targetKey(database) === targetKey(databaseOf(table)))) {
        yield error('notShared', `database '${table.database}' is not shared. ${suggest(table.database, databases.map(({ database }) => database), 'Databases')}`);
      } else if (table && producer) {
        yield* checkTableShared(source.targets, producer, table, options.columns);
        const columns = options.columns ? { include: options.columns.map(fold) } : { exclude: [] };
        if (targets[0].kind !== 'table') yield* checkAgainstCatalog({ ...table, kind: 'filter', name: '', rows: options.rows, columns }, producer.glue);
      }
    }
  }
}
