import { describeStatement, descriptionOf, statementKey } from './statements';
import { groupBy, keyOf, sortedBy } from '../collections';
import type { GrantStatement, Statement } from '../kinds';
import type { ProblemSink } from '../kinds/description';
import { normalize } from '../kinds/normalize';
import { error } from '../problem';
import type { Problem } from '../problem';

/** A statement and the positions of the inputs that it stands for. */
export interface Merged<S extends Statement = Statement> {
  readonly statement: S;
  readonly from: readonly number[];
}

export interface MergeProblem extends Problem {
  readonly from: readonly number[];
}

export interface MergeResult {
  readonly merged: Merged[];
  readonly problems: MergeProblem[];
}

/** The fewest normalized statements that say the same as the input, in an order that does not depend on the input's. */
export function mergeStatements(statements: readonly Statement[]): MergeResult {
  const result: MergeResult = { merged: [], problems: [] };
  const normalized = statements.map(normalize);
  const groups = groupBy(normalized.keys(), (i) => statementKey(normalized[i]));
  for (const [, from] of sortedBy(groups, ([key]) => key)) {
    const group = from.map((i) => normalized[i]);
    const { merge = requireAgreement } = descriptionOf(group[0]);
    for (const statement of merge(group, (problem) => result.problems.push({ ...problem, from }))) {
      const own =
        statement.kind === 'grant' && from.length > 1
          ? from.filter((i) => hasSameTerms(normalized[i], statement))
          : from;
      result.merged.push({ statement: normalize(statement), from: own });
    }
  }
  return result;
}

/** The same, for statements that are known not to conflict. */
export function mergeAll<S extends Statement>(statements: readonly S[]): S[] {
  return mergeStatements(statements).merged.map(({ statement }) => statement as S);
}

function hasSameTerms(input: Statement, { expires, reason }: GrantStatement): boolean {
  return input.kind === 'grant' && input.expires === expires && input.reason === reason;
}

function requireAgreement([first, ...others]: readonly Statement[], report: ProblemSink): Statement[] {
  if (others.some((other) => keyOf(other) !== keyOf(first))) {
    const fix = 'Declare it once, or make the two the same.';
    report(error('conflictingDefinitions', `${describeStatement(first)} is declared twice, in different ways. ${fix}`));
  }
  return [first];
}
