import type { LakeSnapshot } from './format';
import { sourceNames } from './stacks';
import type { SourceStack } from './stacks';
import { hasText, mapStrings } from '../../../model/collections';
import { fold } from '../../../model/names';
import { asPermissionSet, PERMISSION_SET_PREFIX } from '../../../model/principals';
import { normalize } from '../../../model/statements';
import type { Identity, LakeSet, Lake } from '../../lake-set';
import { isAwsManaged } from '../../policies';
import type { IamData } from '../../policies';
import { lazyFields } from '../common/lazy';

const PLACEHOLDER = /\$\{([^}]*)\}/g;

/** The templates, with what they leave to the deploy filled in from the stacks that are deployed already. */
export function withDeployedValues(
  templates: LakeSet,
  live: readonly LakeSnapshot[],
  stacks: readonly SourceStack[],
): LakeSet {
  const values = deployedValues(live, stacks);
  const fillers = new Map(live.map((lake) => [lake, filler(lake, values)]));
  const fillerOf = (account?: string, region?: string): Fill => {
    const lake = live.find(
      (candidate) => candidate.account === account && (region === undefined || candidate.region === region),
    );
    return lake ? fillers.get(lake)! : filler(undefined, values);
  };
  return {
    lakes: templates.lakes.map((lake) => fillLake(lake, fillerOf(lake.account, lake.region))),
    unknown: templates.unknown.map((unknown) => foldNames(mapStrings(unknown, fillerOf(unknown.account)))),
  };
}

type Fill = (text: string) => string;

/** Fills in a text as CloudFormation will, as far as the deployed stacks tell. A permission set stays as it is. */
export function deployedValueFiller(live: readonly LakeSnapshot[], stacks: readonly SourceStack[]): Fill {
  return filler(undefined, deployedValues(live, stacks));
}

function deployedValues(live: readonly LakeSnapshot[], stacks: readonly SourceStack[]): Map<string, string> {
  return new Map(live.flatMap((lake) => valuesOf(lake, sourceNames(lake, stacks))));
}

function valuesOf(lake: LakeSnapshot, names: ReadonlyMap<string, string>): [string, string][] {
  return lake.resources
    .filter(({ stack }) => names.has(stack))
    .flatMap(({ stack, logicalId, ref, arn }): [string, string][] => {
      const name = `${names.get(stack)}/${logicalId}`;
      return arn
        ? [
            [name, ref],
            [`${name}.Arn`, arn],
          ]
        : [[name, ref]];
    });
}

function filler(lake: LakeSnapshot | undefined, values: ReadonlyMap<string, string>): Fill {
  const permissionSets = new Map(lake?.identities.map(({ principal }) => [asPermissionSet(principal), principal]));
  const value = (placeholder: string, name: string): string => values.get(name) ?? placeholder;
  return (text) => (text.includes('${') ? text.replace(PLACEHOLDER, value) : (permissionSets.get(text) ?? text));
}

/** Most of a lake set is literal, and is not copied. */
function mayBeOpen(value: unknown): boolean {
  return hasText(value, (text) => text.includes('${') || text.includes(PERMISSION_SET_PREFIX));
}

function fillLake(lake: Lake, fill: Fill): Lake {
  return {
    ...lake,
    providerRole: lake.providerRole && fill(lake.providerRole),
    statements: lake.statements.map((declared) =>
      mayBeOpen(declared.statement)
        ? { ...declared, statement: normalize(mapStrings(declared.statement, fill)) }
        : declared,
    ),
    databases: lake.databases.map((database) => foldNames(mapStrings(database, fill))),
    tables: lake.tables.map((table) =>
      mayBeOpen([table.catalog, table.database, table.table, table.location, table.link])
        ? foldNames(mapStrings(table, fill))
        : table,
    ),
    identities: lake.identities.map((identity) => fillIdentity(identity, fill)),
    workgroups: mapStrings(lake.workgroups, fill),
    iam: lake.iam && fillIam(lake.iam, fill),
  };
}

/** Only some questions are about policies. */
const withPolicies = lazyFields<Pick<Identity, 'identityPolicies' | 'groups' | 'boundary' | 'trustPolicy'>>(
  'identityPolicies',
  'groups',
  'boundary',
  'trustPolicy',
);

function fillIdentity(identity: Identity, fill: Fill): Identity {
  const { principal, names, arn, origin, assignedTo, tags } = identity;
  return withPolicies({ ...mapStrings({ principal, names, arn, origin, assignedTo }, fill), tags }, () => {
    const { identityPolicies, groups, boundary, trustPolicy } = identity;
    // AWS's policies are long, and shared by all who hold them.
    const policies = identityPolicies?.map((policy) => (isAwsManaged(policy) ? policy : mapStrings(policy, fill)));
    return { ...mapStrings({ groups, boundary, trustPolicy }, fill), identityPolicies: policies };
  });
}

function fillIam(iam: IamData, fill: Fill): IamData {
  return {
    ...iam,
    groups: mapStrings(iam.groups, fill),
    managedPolicies: mapStrings(iam.managedPolicies, fill),
    storage: iam.storage.map(({ tags, ...resource }) => ({ ...mapStrings(resource, fill), tags })),
    workloads: mapStrings(iam.workloads, fill),
  };
}

function foldNames<T extends { database?: string; table?: string }>(named: T): T {
  return {
    ...named,
    ...(named.database && { database: fold(named.database) }),
    ...(named.table && { table: fold(named.table) }),
  };
}
