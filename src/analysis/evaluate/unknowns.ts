import type { PrincipalProfile } from './directory';
import { distinctBy, groupBy, keyOf } from '../../model/collections';
import { IAM_ALLOWED_PRINCIPALS, isWholeAccount } from '../../model/principals';
import type { Unknown } from '../lake-set';

/** Finds what the readers could not resolve by the database and table that it may touch. */
export class Unknowns {
  /** By database, and then by table. Undefined stands for any. */
  private readonly byPlace = new Map<string | undefined, Map<string | undefined, Unknown[]>>();

  constructor(unknown: readonly Unknown[]) {
    for (const [database, inDatabase] of groupBy(unknown, (one) => one.database)) {
      this.byPlace.set(
        database,
        groupBy(inDatabase, (one) => one.table),
      );
    }
  }

  /** Those in the given accounts that may touch a table or, without one, the database itself. */
  public on(accounts: () => readonly string[], database: string, table?: string): Unknown[] {
    if (this.byPlace.size === 0) return [];
    let found: Unknown[] = [];
    for (const byTable of [this.byPlace.get(undefined), this.byPlace.get(database)]) {
      if (!byTable) continue;
      found = found.concat(byTable.get(undefined) ?? []);
      if (table !== undefined) found = found.concat(byTable.get(table) ?? []);
    }
    const involved = found.length > 0 ? accounts() : [];
    return found.filter(({ account }) => account === undefined || involved.includes(account));
  }
}

/** Whether something unknown about one principal, or about any, bears on this one. */
export function touches({ principal }: Unknown, member: PrincipalProfile): boolean {
  return (
    principal === undefined ||
    principal === IAM_ALLOWED_PRINCIPALS ||
    member.grantees.includes(principal) ||
    member.accounts.includes(principal) ||
    (principal.startsWith('arn:') && isWholeAccount(principal))
  );
}

export function distinctUnknowns(unknown: readonly Unknown[]): Unknown[] {
  return distinctBy(unknown, unknownKey);
}

export function unknownKey({ reason, origin, principal }: Unknown): string {
  return keyOf(reason, origin, principal);
}
