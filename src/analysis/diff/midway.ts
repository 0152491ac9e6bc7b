import { statementsOf } from './delta';
import type { Delta } from './delta';
import type { Touched } from './touched';
import type { Hazard, Sides } from './types';
import { getOrCreate, groupBy, keyOf, sortedSet } from '../../model/collections';
import { describeExpression } from '../../model/describe';
import { shortList } from '../../model/near-miss';
import { ofKind } from '../../model/statements';
import type { GrantStatement } from '../../model/statements';
import { ANY_VALUE, matchesExpression } from '../../model/targets';
import type { TagExpression } from '../../model/targets';
import type { Lake, Origin } from '../estate';
import { ALL_ROWS, rowsOf } from '../evaluate/rows';
import { OTHER } from '../evaluate/types';
import type { Access, EffectiveTag, Evaluator, GovernedTable } from '../evaluate/types';
import { describeOrigin, resourceKey } from '../origin';

/** A grant that reads by tag, and the sides that declare it. */
interface Reader {
  readonly grant: GrantStatement;
  readonly expression: TagExpression;
  readonly origin: Origin;
  readonly declared: 'before' | 'after' | 'both';
}

/** How one column's tags change during the deploy. */
interface Passage {
  /** Every value that each key has at some time. */
  readonly values: ReadonlyArray<readonly [key: string, values: readonly string[]]>;
  readonly tags: Sides<ReadonlyArray<readonly [key: string, value: string]>>;
  /** The provider resource that makes all of the changes, if one does. It revokes before them and grants after them. */
  readonly orderedBy?: string;
  readonly isNew: boolean;
  readonly lapses: boolean;
}

interface Exposure {
  readonly reader: Reader;
  readonly cause: string;
  readonly columns: string[];
}

/** Tag grants that match a column only at some moment during the deploy. */
export function midwayAccess(delta: Delta, touched: Touched, evaluators: Sides<Evaluator>): Hazard[] {
  if (![...delta.left, ...delta.arrived].some(({ statement }) => statement.kind === 'assignment') && delta.tables.length === 0) return [];
  const readers = readersOf(delta);
  const replaced = replacedAssociations(delta);
  const matches = new Map<string, Reader[]>();
  const exposures = new Map<string, Exposure>();

  for (const { ref } of touched.tables.values()) {
    const tables = { before: evaluators.before.table(ref), after: evaluators.after.table(ref) };
    if (ref.table === OTHER || (tables.before.origin && !tables.after.origin)) continue;
    const held = new Map<Reader, Access[]>();
    for (const column of tables.after.columns) {
      const passage = passageOf(tables, column, replaced);
      for (const reader of passage ? getOrCreate(matches, keyOf(passage), () => readers.filter((one) => matchesMidway(one, passage))) : []) {
        const [before, after] = getOrCreate(held, reader, () =>
          [evaluators.before.access(reader.grant, ref), evaluators.after.access(reader.grant, ref)]);
        if (rowsOf(after, column) === ALL_ROWS || (!passage!.isNew && rowsOf(before, column) === ALL_ROWS)) continue;
        const cause = causeOf(reader, passage!);
        getOrCreate(exposures, keyOf(reader, cause), () => ({ reader, cause, columns: [] })).columns.push(`${ref.database}.${ref.table}.${column}`);
      }
    }
  }
  return [...groupBy(exposures.values(), ({ reader, cause, columns }) => keyOf(reader.expression, cause, columns)).values()].map((alike) => {
    const [{ reader, cause, columns }] = alike;
    const names = sortedSet(alike.map((exposure) =>
      evaluators[reader.declared === 'before' ? 'before' : 'after'].nameOf(exposure.reader.grant.principal)));
    return {
      kind: 'midwayAccess',
      opens: true,
      origin: reader.origin,
      message: `During the deploy, ${shortList(names)} may read ${shortList(columns)} by the grant on ${describeExpression(reader.expression)} `
        + `(${describeOrigin(reader.origin)}). ${cause}`,
    };
  });
}

/** Grants in a recipient's account are left out: the owner's grant caps them, and is judged itself. */
function readersOf(delta: Delta): Reader[] {
  const [before, after] = [delta.before, delta.after].map(tagReaders);
  return [
    ...[...before].filter(([key]) => !after.has(key)).map(([, reader]) => ({ ...reader, declared: 'before' as const })),
    ...[...after].map(([key, reader]) => ({ ...reader, declared: before.has(key) ? 'both' as const : 'after' as const })),
  ];
}

function tagReaders(lake: Lake): Map<string, Omit<Reader, 'declared'>> {
  const saved = new Map(ofKind(statementsOf(lake.statements), 'expression').map(({ name, expression }) => [name, expression]));
  const readers = new Map<string, Omit<Reader, 'declared'>>();
  for (const { statement: grant, origin } of lake.statements) {
    if (grant.kind !== 'grant' || grant.target.kind !== 'tagPolicy' || grant.target.resourceType !== 'TABLE'
      || grant.target.catalog !== lake.account) continue;
    const expression = 'name' in grant.target ? saved.get(grant.target.name) : grant.target.expression;
    const reads = grant.permissions.includes('SELECT') || grant.permissions.includes('ALL');
    if (expression && reads) readers.set(keyOf(grant.principal, expression), { grant, expression, origin });
  }
  return readers;
}

/** CloudFormation edits a tag association by removing all of its tags and then adding the new ones. */
function replacedAssociations({ left, arrived, before, after }: Delta): Set<string> {
  const associations = (declared: Lake['statements']): Set<string> => new Set(
    declared.filter(({ statement, origin }) => origin.how === 'native' && statement.kind === 'assignment').map(({ origin }) => resourceKey(origin)));
  const edited = associations([...left, ...arrived]);
  if (edited.size === 0) return edited;
  const [earlier, later] = [before, after].map((lake) => associations(lake.statements));
  return new Set([...edited].filter((resource) => earlier.has(resource) && later.has(resource)));
}

/** Undefined when the column's tags stay as they are throughout. */
function passageOf(tables: Sides<GovernedTable>, column: string, replaced: ReadonlySet<string>): Passage | undefined {
  const [before, after] = [tables.before.tagsOf(column), tables.after.tagsOf(column)];
  const isNew = tables.after.known === 'defined'
    && (tables.before.known === 'other' || (tables.before.columnsKnown && !tables.before.columns.includes(column)));
  const isReplaced = (tag: EffectiveTag | undefined): boolean => tag !== undefined && replaced.has(resourceKey(tag.origin));
  const changers = new Set<string | undefined>();
  let lapses = false;

  const values = sortedSet([...before.keys(), ...after.keys()]).map((key) => {
    const [was, is] = [before.get(key), after.get(key)];
    const seen = [was, is];
    if (was?.value !== is?.value || isReplaced(was)) {
      const deepest = (depthOf(was) > depthOf(is) ? was : is)!;
      changers.add(deepest.origin.how === 'managed' ? resourceKey(deepest.origin) : undefined);
      // Only the provider sets overrides before what they override.
      if (is?.origin.how === 'native') seen.push(...inherited(is).filter((tag) => depthOf(tag) >= depthOf(was)));
      for (let tag = was; isReplaced(tag); tag = tag!.overrides) seen.push(tag!.overrides);
      lapses ||= isReplaced(was);
    }
    return [key, sortedSet(seen.flatMap((tag) => tag?.value ?? []))] as const;
  });
  if (changers.size === 0) return undefined;
  const [was, is] = [before, after].map((tags) => [...tags].map(([key, { value }]) => [key, value] as const));
  return { values, tags: { before: was, after: is }, orderedBy: changers.size === 1 ? [...changers][0] : undefined, isNew, lapses };
}

function depthOf(tag: EffectiveTag | undefined): number {
  return tag ? ['database', 'table', 'column'].indexOf(tag.level) : -1;
}

function inherited(tag: EffectiveTag): EffectiveTag[] {
  return tag.overrides ? [tag.overrides, ...inherited(tag.overrides)] : [];
}

function matchesMidway({ expression, declared, origin }: Reader, { values, tags, orderedBy, isNew }: Passage): boolean {
  // A new grant does not reach a new table before its tags do: it waits for them, or is in a stack that does.
  if (declared === 'after' && isNew) return false;
  if (declared !== 'both' && orderedBy === resourceKey(origin)) {
    return declared === 'before' && isNew && matchesExpression(expression, (key) => new Map(tags.before).get(key));
  }
  return expression.every((condition) => values.some(([key, seen]) => (
    key === condition.key && seen.some((value) => condition.values.includes(value) || condition.values.includes(ANY_VALUE)))));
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
