import { statementsOf } from './delta';
import type { Delta } from './delta';
import { passageOf, replacedAssociations } from './passage';
import type { Passage, TagValues } from './passage';
import type { Touched } from './touched';
import type { Hazard, Sides } from './types';
import { getOrCreate, groupBy, keyOf, sortedSet } from '../../model/collections';
import { describeExpression } from '../../model/describe';
import { shortList } from '../../model/near-miss';
import { ofKind } from '../../model/statements';
import { accountOfCatalog, ANY_VALUE } from '../../model/targets';
import type { TagExpression } from '../../model/targets';
import type { Lake, Origin } from '../estate';
import { once } from '../evaluate/memo';
import { ALL_ROWS, rowsOf } from '../evaluate/rows';
import { OTHER } from '../evaluate/types';
import type { Access, Evaluator } from '../evaluate/types';
import { describeWho, tableName } from '../explain/wording';
import { describeOrigin, resourceKey } from '../origin';

/** A grant that reads by tag. */
interface TagGrant {
  readonly principal: string;
  readonly expression: TagExpression;
  readonly origin: Origin;
}

interface Reader extends TagGrant {
  readonly declared: 'before' | 'after' | 'both';
}

interface Exposure {
  readonly reader: Reader;
  readonly cause: string;
  readonly columns: string[];
}

/** Tag grants that match a column only at some moment during the deploy. */
export function midwayAccess(delta: Delta, touched: Touched, evaluators: Sides<Evaluator>): Hazard[] {
  const grants = once(() => ({ before: tagGrants(delta.before), after: tagGrants(delta.after) }));
  const replaced = replacedAssociations(delta);
  const readers = new Map<string, Reader[]>();
  const exposures = new Map<string, Exposure>();

  for (const { ref } of touched.tables.values()) {
    const tables = { before: evaluators.before.table(ref), after: evaluators.after.table(ref) };
    if (ref.table === OTHER || (tables.before.origin && !tables.after.origin)) continue;
    const held = new Map<string, Access[]>();
    for (const column of tables.after.columns) {
      const passage = passageOf(tables, column, replaced);
      if (!passage) continue;
      for (const reader of getOrCreate(readers, keyOf(passage), () => midwayReaders(grants(), passage))) {
        const { principal } = reader;
        const [before, after] = getOrCreate(held, principal, () => [evaluators.before, evaluators.after].map((side) => side.access(principal, ref)));
        if (rowsOf(after, column) === ALL_ROWS || (!passage.isNew && rowsOf(before, column) === ALL_ROWS)) continue;
        const cause = causeOf(reader, passage);
        getOrCreate(exposures, keyOf(reader, cause), () => ({ reader, cause, columns: [] })).columns.push(`${tableName(ref)}.${column}`);
      }
    }
  }
  const alike = groupBy(exposures.values(), ({ reader, cause, columns }) => keyOf(reader.expression, cause, columns));
  return [...alike.values()].map((group) => hazardOf(group, evaluators));
}

/** Grants in a recipient's account are left out: the owner's grant caps them, and is judged itself. */
function tagGrants(lake: Lake): TagGrant[] {
  const saved = new Map(ofKind(statementsOf(lake.statements), 'expression').map(({ name, expression }) => [name, expression]));
  return lake.statements.flatMap(({ statement, origin }) => {
    if (statement.kind !== 'grant' || statement.target.kind !== 'tagPolicy') return [];
    const { principal, target, permissions } = statement;
    const expression = 'name' in target ? saved.get(target.name) : target.expression;
    const reads = target.resourceType === 'TABLE' && (permissions.includes('SELECT') || permissions.includes('ALL'));
    return expression && reads && accountOfCatalog(target.catalog) === lake.account ? { principal, expression, origin } : [];
  });
}

function midwayReaders(grants: Sides<readonly TagGrant[]>, passage: Passage): Reader[] {
  const [before, after] = [grants.before, grants.after].map((side) => new Map(
    side.filter(({ expression }) => canMatch(expression, passage.during)).map((grant) => [keyOf(grant.principal, grant.expression), grant])));
  return [...new Map([...before, ...after])]
    .map(([key, grant]): Reader => ({ ...grant, declared: !after.has(key) ? 'before' : before.has(key) ? 'both' : 'after' }))
    .filter((reader) => meetsOnlyMidway(reader, passage));
}

function canMatch(expression: TagExpression, tags: TagValues): boolean {
  return expression.every((condition) => tags.some(([key, values]) => (
    key === condition.key && values.some((value) => condition.values.includes(value) || condition.values.includes(ANY_VALUE)))));
}

function meetsOnlyMidway({ expression, declared, origin }: Reader, { before, after, orderedBy, isNew }: Passage): boolean {
  const [matchesBefore, matchesAfter] = [canMatch(expression, before), canMatch(expression, after)];
  if ((declared !== 'after' && matchesBefore && !isNew) || (declared !== 'before' && matchesAfter)) return false;
  // A new grant does not reach a new table before its tags do: it waits for them, or is in a stack that does.
  if (declared === 'after' && isNew) return false;
  // A new column is there before the provider runs.
  return declared === 'both' || orderedBy !== resourceKey(origin) || (isNew && matchesBefore);
}

function causeOf({ declared }: Reader, { isNew, lapses }: Passage): string {
  if (isNew) return 'A new table or column has the tags that it inherits until its own are set. Let it inherit a value that nobody reads.';
  if (declared === 'before') return 'The grant is withdrawn, but perhaps only after the tags change. Withdraw it in a deploy of its own first.';
  if (declared === 'after') return 'The grant is new, and may be made before the tags change. Change the tags in a deploy of their own first.';
  return lapses
    ? 'An edited tag association is removed before it is made again, so the inherited value shows meanwhile. '
      + 'Withdraw the grant for this deploy, or use managed deployment.'
    : 'Tags change one at a time, and a mix of old and new values matches. Change one key in each deploy, in an order that no grant matches.';
}

function hazardOf(alike: readonly Exposure[], evaluators: Sides<Evaluator>): Hazard {
  const [{ reader: { expression, origin }, cause, columns }] = alike;
  const names = sortedSet(alike.map(({ reader }) => describeWho(reader.declared === 'before' ? evaluators.before : evaluators.after, reader)));
  const message = `During the deploy, ${shortList(names)} may read ${shortList(columns)} by the grant on ${describeExpression(expression)} `
    + `(${describeOrigin(origin)}). ${cause}`;
  return { kind: 'midwayAccess', opens: true, origin, message };
}
