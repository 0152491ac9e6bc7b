import type { ResolvedTable } from './catalog-resolver';
import type { Covers } from './opt-ins';
import { expandPermissions, grantReason, isSuperUser, permissionsOn, reachOf, unknownExpression } from './reach';
import { statementsTo } from './statement-index';
import type { DatabaseEntry, CatalogOwner, GrantScope } from './statement-index';

import { isInCatalog, matchesTable, matchesTags } from './tag-policies';
import type { TagPolicies } from './tag-policies';
import type { GovernedDatabase, IamAccess, Reason } from './types';
import { DATABASE_PERMISSIONS, LINK_PERMISSIONS } from '../../model/permissions';
import type { Placed, Unknown } from '../lake-set';
import type { GrantEffect } from './reach';

/** A table or a database, as far as deciding who holds what on it goes. */
export interface Securable {
  readonly owner: CatalogOwner;
  /** Where the grants that may reach it are filed. */
  readonly scopes: readonly GrantScope[];
  readonly iamAccess: IamAccess;
  readonly enforced: boolean;
  readonly mayBeOpen?: Unknown;
  /** What ALL gives on it. */
  readonly everything: Pick<Reason, 'permissions' | 'columns'>;
  readonly covers: Covers;
  reach(grant: Placed): GrantEffect;
}

/** The grants to these principals that may reach it. */
export function grantsOn(on: Securable, principals: readonly string[]): Placed[] {
  let found: Placed[] = [];
  for (const { grants } of on.scopes) {
    if (grants.length === 0) continue;
    const own = statementsTo(grants, principals);
    found = found.length === 0 ? own : found.concat(own);
  }
  return found;
}

export function tableSecurable(table: ResolvedTable, policies: TagPolicies): Securable {
  const { entry } = table;
  const { owner } = entry.database;
  return {
    owner,
    scopes: [entry, entry.database, owner],
    iamAccess: table.iamAccess,
    enforced: entry.enforced || entry.database.enforced,
    mayBeOpen: table.mayBeOpen,
    everything: { permissions: expandPermissions(['ALL'], permissionsOn(table)), columns: table.allColumns },
    reach: (grant) => reachOf(grant, table, policies),
    covers: (target) => {
      if (target.kind === 'table' || target.kind === 'allTables') return true;
      // AWS does not say whether an opt-in on a database or catalog takes in its tables.
      if (target.kind === 'database') return undefined;
      if (target.kind === 'catalog') return isInCatalog(table, target.catalog) ? undefined : false;
      // A tag opt-in is made table by table at deploy, so a table added later has none.
      if (target.resourceType !== 'TABLE' || table.known === 'other' || !isInCatalog(table, target.catalog)) {
        return false;
      }
      const expression = policies.expressionOf(target, owner);
      return expression && matchesTable(expression, table);
    },
  };
}

export function databaseSecurable(database: GovernedDatabase, entry: DatabaseEntry, policies: TagPolicies): Securable {
  const { owner } = entry;
  const possible = database.link ? LINK_PERMISSIONS : DATABASE_PERMISSIONS;
  const covers: Covers = (target) => {
    if (target.kind !== 'tagPolicy') return target.kind === 'database';
    if (target.resourceType !== 'DATABASE' || !isInCatalog(database, target.catalog)) return false;
    const expression = policies.expressionOf(target, owner);
    return expression?.length ? matchesTags(expression, database.tags) : undefined;
  };
  return {
    owner,
    scopes: [entry, owner],
    iamAccess: database.iamAccess,
    enforced: entry.enforced,
    everything: { permissions: expandPermissions(['ALL'], possible), columns: [] },
    covers,
    reach: (grant) => {
      const { target, permissions, grantable } = grant.statement;
      if (isSuperUser(grant, database)) return grantReason(grant, possible, ['ALL'], ['ALL']);
      const reaches = (target.kind === 'database' || target.kind === 'tagPolicy') && covers(target);
      if (reaches === undefined && target.kind === 'tagPolicy') return unknownExpression(grant, target);
      return reaches ? grantReason(grant, possible, permissions, grantable) : undefined;
    },
  };
}
