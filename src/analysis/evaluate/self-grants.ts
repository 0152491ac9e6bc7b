import type { ResolvedTable } from './catalog-resolver';
import type { PrincipalDirectory } from './directory';

import { statementsTo } from './statement-index';
import type { CatalogOwner } from './statement-index';
import { matchesTable } from './tag-policies';
import type { Evaluator, SelfGrant } from './types';
import { distinctBy, keyOf, sortedBy } from '../../model/collections';
import { tagsOfRestriction } from '../../model/kinds/row-policy';
import { oncePer } from '../../model/memo';
import { allowsValue } from '../../model/targets';
import type { Origin, Placed } from '../lake-set';

const GRANT_BY_TAG = 'GRANT_WITH_LF_TAG_EXPRESSION';

function gives({ statement: { permissions } }: Placed, permission: string): boolean {
  return permissions.includes(permission) || permissions.includes('ALL');
}

/** Finds who needs nobody's help to get at a table. */
export class SelfGrants {
  private readonly tagAdministration = oncePer((owner: CatalogOwner) =>
    owner.grants.filter(
      ({ statement: { target }, lake }) =>
        lake === owner.lake && (target.kind === 'tag' || target.kind === 'expression'),
    ),
  );

  constructor(
    private readonly directory: PrincipalDirectory,
    private readonly evaluator: Evaluator,
  ) {}

  public on(table: ResolvedTable, only?: string): SelfGrant[] {
    const { owner } = table.entry.database;
    const admins = owner.lake ? this.directory.admins(owner.lake) : new Map<string, Origin>();
    const administrators = (only === undefined ? [...admins.keys()] : [only]).flatMap((principal): SelfGrant[] => {
      const origin = admins.get(principal);
      return origin ? [{ principal, how: 'admin', origin }] : [];
    });
    const stewards = (
      only === undefined ? this.tagAdministration(owner) : statementsTo(this.tagAdministration(owner), [only])
    ).flatMap((grant): SelfGrant[] => {
      const how = this.howBy(grant, table);
      return how ? [{ principal: grant.statement.principal, how, origin: grant.origin }] : [];
    });
    const all = administrators.concat(stewards);
    if (all.length < 2) return all;
    return sortedBy(
      distinctBy(all, (one) => keyOf(one.principal, one.how)),
      (one) => one.principal,
    );
  }

  private howBy(grant: Placed, table: ResolvedTable): SelfGrant['how'] | undefined {
    const { principal, target } = grant.statement;
    const { tagSets } = table;
    const readsBy = this.evaluator
      .grantsTo(principal)
      .flatMap(({ statement: { target: held } }) =>
        held.kind === 'tagPolicy' && held.resourceType === 'TABLE' && held.catalog === target.catalog ? held : [],
      );

    if (target.kind === 'expression') {
      const expression = this.evaluator.expressionOf(
        { ...target, kind: 'tagPolicy', resourceType: 'TABLE' },
        table.region,
      );
      if (gives(grant, GRANT_BY_TAG) && (!expression || matchesTable(expression, table))) return 'tagGrantor';
      const readsByIt = readsBy.some((policy) => 'name' in policy && policy.name === target.name);
      return readsByIt && gives(grant, 'ALTER') && tagSets.some((tags) => tags.size > 0)
        ? 'expressionEditor'
        : undefined;
    }
    if (target.kind !== 'tag') return undefined;
    const values = tagSets.flatMap((tags) => tags.get(target.key)?.value ?? []);
    if (gives(grant, GRANT_BY_TAG) && values.some((value) => allowsValue(target.values, value))) return 'tagGrantor';

    // Assigning a tag takes ASSOCIATE, and every permission on the resource with the grant option.
    const usesKey = readsBy.some(
      (policy) => 'name' in policy || policy.expression.some(({ key }) => key === target.key),
    );
    const owns = (): boolean =>
      ['ALTER', 'CREATE_TABLE', 'DROP'].every((permission) =>
        this.evaluator.databaseAccess(principal, table).grantable.includes(permission),
      );
    const liftsRowPolicy = (): boolean =>
      (this.evaluator.access(principal, table).rowPolicies ?? []).some(({ statement }) =>
        tagsOfRestriction(statement).some(({ key }) => key === target.key),
      );
    return gives(grant, 'ASSOCIATE') && (usesKey || liftsRowPolicy()) && owns() ? 'tagger' : undefined;
  }
}
