import type { Comparison } from './content';
import { widens } from '../../analysis/diff/diff';
import { byImportance } from '../../analysis/diff/summary';
import type { AccessDiff } from '../../analysis/diff/types';

/** One retag can change what every principal reads of every table. */
const MOST_CHANGES = 20_000;

export function comparisonOf(diff: AccessDiff, sources: readonly string[]): Comparison {
  const gains = diff.changes.filter(({ effect }) => effect === 'gain').length;
  const changes = byImportance(diff.changes).slice(0, MOST_CHANGES);
  return { ...diff, changes, sources, gains, losses: diff.changes.length - gains, widens: widens(diff) };
}
