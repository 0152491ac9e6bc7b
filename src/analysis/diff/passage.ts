import type { Delta } from './delta';
import type { Sides } from './types';
import { sortedSet } from '../../model/collections';
import type { Lake } from '../estate';
import type { EffectiveTag, GovernedTable } from '../evaluate/types';
import { resourceKey } from '../origin';

/** The values that each tag key has. */
export type TagValues = ReadonlyArray<readonly [key: string, values: readonly string[]]>;

/** How one column's tags change during the deploy. */
export interface Passage extends Sides<TagValues> {
  /** Every value that each key has at some time. */
  readonly during: TagValues;
  /** The provider resource that makes all of the changes, if one does. It revokes before them and grants after them. */
  readonly orderedBy?: string;
  /** The column does not exist before the deploy. */
  readonly isNew: boolean;
  /** One of its tags is removed for a while. */
  readonly lapses: boolean;
}

/** CloudFormation edits a tag association by removing all of its tags and then adding the new ones. */
export function replacedAssociations({ left, arrived, before, after }: Delta): Set<string> {
  const associations = (declared: Lake['statements']): Set<string> => new Set(
    declared.filter(({ statement, origin }) => origin.how === 'native' && statement.kind === 'assignment').map(({ origin }) => resourceKey(origin)));
  const edited = associations([...left, ...arrived]);
  if (edited.size === 0) return edited;
  const [earlier, later] = [before, after].map((lake) => associations(lake.statements));
  return new Set([...edited].filter((resource) => earlier.has(resource) && later.has(resource)));
}

/** Undefined when the column's tags stay as they are throughout. */
export function passageOf(tables: Sides<GovernedTable>, column: string, replaced: ReadonlySet<string>): Passage | undefined {
  const [before, after] = [tables.before.tagsOf(column), tables.after.tagsOf(column)];
  const isNew = tables.after.known === 'defined'
    && (tables.before.known === 'other' || (tables.before.columnsKnown && !tables.before.columns.includes(column)));
  const isReplaced = (tag: EffectiveTag | undefined): boolean => tag !== undefined && replaced.has(resourceKey(tag.origin));
  const changers = new Set<string | undefined>();
  let lapses = false;

  const during = sortedSet([...before.keys(), ...after.keys()]).map((key) => {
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
  const [was, is] = [before, after].map((tags) => [...tags].map(([key, { value }]) => [key, [value]] as const));
  return { before: was, during, after: is, orderedBy: changers.size === 1 ? [...changers][0] : undefined, isNew, lapses };
}

function depthOf(tag: EffectiveTag | undefined): number {
  return tag ? ['database', 'table', 'column'].indexOf(tag.level) : -1;
}

function inherited(tag: EffectiveTag): EffectiveTag[] {
  return tag.overrides ? [tag.overrides, ...inherited(tag.overrides)] : [];
}
