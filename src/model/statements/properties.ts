import { hasText, mapStrings } from '../collections';
import type { Statement } from '../kinds';
import type { AssignmentStatement } from '../kinds/assignment';
import type { FilterStatement } from '../kinds/filter';
import type { GrantStatement } from '../kinds/grant';
import type { RowDefaultStatement } from '../kinds/row-policy';

/* The contract between a synthesized stack, the provider and the analysis. Deployed stacks depend on all of it. */

export const PROPERTIES_VERSION = '1';

/** The type of every resource that the provider serves. Each one owns the statements in its properties. */
export const RESOURCE_TYPE = 'Custom::LakeGovernance';

/** The type of the resource that runs before a stack's tables. Its `Statements` are `Restriction`s, and declare nothing. */
export const GUARD_TYPE = 'Custom::LakeGovernanceGuard';

/** A tag or default row policy that a table or column is about to get, or the columns that a grant or filter is about to leave out. */
export type Restriction = (AssignmentStatement | GrantStatement | FilterStatement | RowDefaultStatement) & {
  /** The stack that declares it, if that is not the table's. */
  readonly otherStack?: string;
};

/** Stands in a restriction for a principal that the guard cannot refer to. */
export const ANY_PRINCIPAL = '*';

/** What the `DataLake` exports for the other stacks of its account and Region. */
export const EXPORTS = {
  roleArn: 'cdk-lake-governance:provider-role',
  roleName: 'cdk-lake-governance:provider-role-name',
  ledgerName: 'cdk-lake-governance:ledger',
  logGroupName: 'cdk-lake-governance:log-group',
} as const;

/** The ledger's key attributes, both strings. */
export const LEDGER_KEYS = { partition: 'pk', sort: 'sk' } as const;

/** The provider's environment variable that names the ledger. */
export const LEDGER_VARIABLE = 'LEDGER_TABLE';

/** The provider's environment variable that holds its own stack's id. It serves no other stack. */
export const STACK_VARIABLE = 'STACK_ID';

/**
 * The type of a cloud assembly's metadata entry that says where a resource's statements were declared.
 * Its data maps construct paths to positions in `Statements`, which is 0 for a native resource.
 */
export const ORIGINS_METADATA = 'cdk-lake-governance:origins';

export interface StatementsAsset {
  readonly Bucket: string;
  /** Ends in `<hash>.json`. The cloud assembly holds the file as `asset.<hash>.json`. */
  readonly Key: string;
  /** The file's strings say `${name}` for each of these. They have no other dollar sign: that is a value too. */
  readonly Values: Readonly<Record<string, string>>;
}

export interface ProviderProperties {
  readonly Version: string;
  /** The stack's account: the catalog of every name that gives none. */
  readonly Catalog: string;
  /** Either this or `Asset`, whose file holds the same list, normalized. */
  readonly Statements?: readonly unknown[];
  readonly Asset?: StatementsAsset;
  /** When this gets a new value, every statement is applied again, whatever the ledger says. */
  readonly Reassert?: string;
  /**
   * The stack's AWS::LakeFormation resources. Never read: it makes CloudFormation call the provider in a deploy that
   * drops one.
   */
  readonly Natives?: readonly string[];
  /**
   * The tables that may be restricted although they are open to IAM, as `listsTable` reads them.
   * A new list has every restriction checked. Absent without restrictions.
   */
  readonly OpenTables?: readonly string[];
  /** The databases and tables that another tool makes, as `listsTable` reads them. Their absence fails no deploy. */
  readonly MayBeMissing?: readonly string[];
  /**
   * Set where statements name a permission set or opt in by tag. Never read: it makes CloudFormation call the provider
   * in an upgrade from 0.1.0, which did not record those for the keeper.
   */
  readonly Followed?: 'true';
  /** Grants of the app's other stacks. One that has moved there from this stack stays until they have it. */
  readonly Elsewhere?: Pick<ProviderProperties, 'Statements' | 'Asset'>;
  /** Of a guard: the logical id of the resource that applies the restrictions. */
  readonly Until?: string;
}

/** A normalized statement as it is stored: without the `catalog` fields that only repeat the stack's account. */
export function toStored(statement: Statement, catalog: string): object {
  const stored = (named: object): object => {
    const { catalog: own, ...rest } = named as { catalog?: string };
    return own === catalog ? rest : named;
  };
  if ('target' in statement && statement.target) return { ...statement, target: stored(statement.target) };
  return statement.kind === 'filter' ? stored(statement) : statement;
}

/** Changes what it is given. Only `arn` sorts before `catalog`, so a normalized statement comes back normalized. */
function fromStored(stored: unknown, catalog: string): Statement {
  const statement = stored as { kind: string; target?: { arn?: string; catalog?: string } };
  const { target } = statement;
  if (target) statement.target = target.arn ? { arn: target.arn, catalog, ...target } : { catalog, ...target };
  return (statement.kind === 'filter' ? { catalog, ...statement } : statement) as Statement;
}

/**
 * The statements of resolved properties.
 *
 * @param assetFile the parsed file that `Asset` names, which is used up
 * @param finish is applied to each statement that may not be normalized, which one of an asset is unless it has a
 * deploy-time value
 */
export function readStatements(
  properties: ProviderProperties,
  assetFile?: unknown,
  finish = (read: Statement): Statement => read,
): Statement[] {
  if (properties.Version !== PROPERTIES_VERSION) {
    throw new Error(
      `the properties have format version ${properties.Version}, and this release reads version ${PROPERTIES_VERSION}. ` +
        'Upgrade cdk-lake-governance.',
    );
  }
  const { Asset, Catalog } = properties;
  const stored = Asset ? assetFile : properties.Statements;
  if (!Array.isArray(stored)) throw new Error('the properties hold no list of statements. Synthesize the stack again.');
  if (!Asset) return stored.map((statement) => finish(fromStored({ ...statement }, Catalog)));
  const hasValues = Object.keys(Asset.Values ?? {}).length > 0;
  const fill = (text: string): string => text.replace(/\$\{(\w+)\}/g, (_, name) => Asset.Values[name]);
  // Most statements have no value to fill in, and looking costs far less than a copy.
  return stored.map((statement) =>
    hasValues && hasText(statement, hasDollar)
      ? finish(fromStored(mapStrings(statement, fill), Catalog))
      : fromStored(statement, Catalog),
  );
}

function hasDollar(text: string): boolean {
  return text.includes('$');
}
