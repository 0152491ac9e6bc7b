import type { RuleContext } from './rule';
import type { StatementKind, StatementOf } from '../../model/statements';
import { OTHER } from '../evaluate/types';
import type { Access, GovernedTable } from '../evaluate/types';
import type { Placed } from '../lake-set';
import type { Resource } from '../sources';

export function declaredOfKind<K extends StatementKind>({ lakeSet }: RuleContext, kind: K): Placed<StatementOf<K>>[] {
  return lakeSet.lakes.flatMap((lake) =>
    lake.statements
      .filter(({ statement }) => statement.kind === kind)
      .map(({ statement, origin }) => ({ statement, origin, lake }) as Placed<StatementOf<K>>),
  );
}

export function resourcesOfType({ lakeSet }: RuleContext, ...types: string[]): Resource[] {
  return lakeSet.resources.filter(({ type }) => types.includes(type));
}

/** What a grant's principal holds on each table that the grant reaches and the sources name. */
export function accessThrough({ evaluator }: RuleContext, { statement, lake }: Placed): Access[] {
  return evaluator
    .tablesReachedBy(statement.target, lake.region)
    .filter(({ table }) => table !== OTHER)
    .map((table) => evaluator.access(statement, table));
}

export function isHybrid({ registration }: GovernedTable): boolean {
  return registration?.statement.flags.includes('hybrid') ?? false;
}
