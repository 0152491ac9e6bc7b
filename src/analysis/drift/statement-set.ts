import { groupBy } from '../../model/collections';
import { once } from '../../model/memo';
import { withoutTrailingSlash } from '../../model/names';
import { covers, statementKey } from '../../model/statements';
import type { LocationStatement, S3TablesStatement, Statement } from '../../model/statements';

/** A set of statements that answers whether it holds a part, in whichever shape either is written. */
export class StatementSet {
  private readonly bySubject = once(() => groupBy(this.statements, subjectKey));

  constructor(public readonly statements: readonly Statement[]) {}

  /** Those about the same thing: a principal's grants on a table, a resource's value for a tag key. */
  about<S extends Statement>(statement: S): S[] {
    return (this.bySubject().get(subjectKey(statement)) as S[] | undefined) ?? [];
  }

  holds(part: Statement): boolean {
    if (covers(this.about(part), part)) return true;
    if (part.kind === 'rowDefault') return part.policy === undefined && this.about(part).length === 0;
    // An account lists the integration of S3 Tables as a location, which may have kept the role that it had.
    if (part.kind === 's3Tables') {
      const locations = this.about<LocationStatement>({ kind: 'location', arn: part.buckets, flags: [] });
      return locations.some(({ flags }) => !flags.includes('hybrid'));
    }
    if (part.kind !== 'location') return false;
    const integrations = this.about<S3TablesStatement>({ kind: 's3Tables', buckets: '', role: '', flags: [] });
    return integrations.some(({ buckets }) => buckets === part.arn);
  }
}

/** The statement's key, whether or not its location ends in a slash. */
export function subjectKey(statement: Statement): string {
  if (statement.kind === 'location' && statement.arn.endsWith('/')) {
    return statementKey({ ...statement, arn: withoutTrailingSlash(statement.arn) });
  }
  if (statement.kind !== 'grant' || statement.target.kind !== 'location') return statementKey(statement);
  return statementKey({
    ...statement,
    target: { ...statement.target, arn: withoutTrailingSlash(statement.target.arn) },
  });
}
