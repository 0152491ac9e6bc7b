import type { LakeSnapshot } from './format';
import { mapStrings } from '../../model/collections';
import { normalize } from '../../model/merge';
import { fold } from '../../model/names';
import { PERMISSION_SET_PREFIX } from '../../model/principals';
import type { Estate, Lake } from '../estate';

const PLACEHOLDER = /\$\{([^}]*)\}/g;
const PERMISSION_SET_ROLE = /:role\/aws-reserved\/sso\.amazonaws\.com\/(?:[^/]+\/)?AWSReservedSSO_(.+)_[0-9a-f]{16}$/;

/** The templates, with what they leave to the deploy filled in from the stacks that are deployed already. */
export function withDeployedValues(templates: Estate, live: readonly LakeSnapshot[]): Estate {
  const everywhere = unambiguousValues(live);
  const fillers = new Map(live.map((lake) => [lake, filler(lake, everywhere)]));
  const fillerOf = (account?: string, region?: string): Fill => {
    const lake = live.find((candidate) => candidate.account === account && (region === undefined || candidate.region === region));
    return lake ? fillers.get(lake)! : filler(undefined, everywhere);
  };
  return {
    lakes: templates.lakes.map((lake) => fillLake(lake, fillerOf(lake.account, lake.region))),
    unknown: templates.unknown.map((unknown) => foldNames(mapStrings(unknown, fillerOf(unknown.account)))),
  };
}

type Fill = (text: string) => string;

function valuesOf(lake: LakeSnapshot): [string, string][] {
  return lake.resources.flatMap(({ stack, logicalId, ref, arn }): [string, string][] => (
    arn ? [[`${stack}/${logicalId}`, ref], [`${stack}/${logicalId}.Arn`, arn]] : [[`${stack}/${logicalId}`, ref]]));
}

/** For a reference to a stack of another account or Region. Stacks of one name in two of them stay open. */
function unambiguousValues(live: readonly LakeSnapshot[]): Map<string, string | undefined> {
  const values = new Map<string, string | undefined>();
  for (const [name, value] of live.flatMap(valuesOf)) values.set(name, values.has(name) ? undefined : value);
  return values;
}

function filler(lake: LakeSnapshot | undefined, everywhere: ReadonlyMap<string, string | undefined>): Fill {
  const own = new Map(lake && valuesOf(lake));
  const permissionSets = new Map<string, string>();
  for (const { principal } of lake?.identities ?? []) {
    const name = PERMISSION_SET_ROLE.exec(principal)?.[1];
    if (name) permissionSets.set(PERMISSION_SET_PREFIX + name, principal);
  }
  const value = (placeholder: string, name: string): string => own.get(name) ?? everywhere.get(name) ?? placeholder;
  return (text) => (text.includes('${') ? text.replace(PLACEHOLDER, value) : permissionSets.get(text) ?? text);
}

function fillLake(lake: Lake, fill: Fill): Lake {
  return {
    ...lake,
    statements: lake.statements.map(({ statement, origin }) => ({ statement: normalize(mapStrings(statement, fill)), origin })),
    databases: lake.databases.map((database) => foldNames(mapStrings(database, fill))),
    tables: lake.tables.map((table) => foldNames(mapStrings(table, fill))),
    identities: lake.identities.map((identity) => (
      { ...identity, principal: fill(identity.principal), policies: mapStrings(identity.policies, fill) })),
  };
}

function foldNames<T extends { database?: string; table?: string }>(named: T): T {
  return { ...named, ...named.database && { database: fold(named.database) }, ...named.table && { table: fold(named.table) } };
}
