import * as v from 'valibot';
import type { KindDescription, ProblemSink } from './description';
import { normalize } from './normalize';
import { tagValueKeys } from './tag';
import { chunks, getOrCreate, groupBy, isSameList, keyOf, sortedBy, sortedSet } from '../collections';
import { endOf, parseInstant } from '../expiry';
import { LIMITS } from '../limits';
import { error, warning } from '../problem';
import type { Problem } from '../problem';
import {
  ANY_VALUE,
  containsSelection,
  describeTarget,
  namesIn,
  selectsAllColumns,
  tableOf,
  TARGET,
  targetKey,
  unionOfSelections,
} from '../targets';
import type { ColumnSelection, ColumnsTarget, TagTarget, Target } from '../targets';
import { optionalText, text, texts } from '../validation';

export interface GrantStatement {
  readonly kind: 'grant';
  readonly principal: string;
  readonly target: Target;
  readonly permissions: readonly string[];
  /** A subset of `permissions`. */
  readonly grantable: readonly string[];
  /** A Cedar expression on the principal's attributes. */
  readonly condition?: string;
  /** When it ends, as `formatInstant` writes it. */
  readonly expires?: string;
  readonly reason?: string;
}

const INSTANT = v.pipe(
  text,
  v.check((given) => parseInstant(given) !== undefined, 'a date, or a time with its zone'),
);

/** A part is one permission, and on a tag one value. Its forms differ in their columns and their grant option. */
export const grant: KindDescription<GrantStatement> = {
  fields: {
    principal: text,
    target: TARGET,
    permissions: texts,
    grantable: texts,
    condition: optionalText,
    expires: v.optional(INSTANT),
    reason: optionalText,
  },
  identity,
  describe: ({ permissions, target, principal }) =>
    `the grant of ${permissions.join(', ')} on ${describeTarget(target)} to ${principal}`,

  describeFully({ grantable, condition, expires }, name) {
    const phrases = [name];
    if (grantable.length > 0) phrases.push(`with the grant option on ${grantable.join(', ')}`);
    if (condition) phrases.push(`where ${condition}`);
    if (expires) phrases.push(`until ${expires}`);
    return phrases.join(', ');
  },

  merge,

  split(statement) {
    const { target, permissions, grantable } = statement;
    const isOnePart = permissions.length === 1 && target.kind !== 'tag';
    if (isOnePart && (grantable.length === 0 || isSameList(grantable, permissions))) return [statement];
    const targets = target.kind === 'tag' ? target.values.map((value) => ({ ...target, values: [value] })) : [target];
    return targets.flatMap((one) =>
      permissions.map((permission) => ({
        ...statement,
        target: one,
        permissions: [permission],
        grantable: grantable.includes(permission) ? [permission] : [],
      })),
    );
  },

  partKey: (part) => keyOf(part.kind, ...identity(part), part.permissions[0], tagValuesOf(part)[0]),

  covers(statements, part) {
    const giving = statements.filter((one) => {
      const held = part.grantable.length > 0 ? one.grantable : one.permissions;
      return held.includes(part.permissions[0]) || held.includes('ALL');
    });
    if (part.target.kind !== 'tag') {
      return giving.length > 0 && containsSelection(columnsOf(...giving), columnsOf(part));
    }
    return giving.flatMap(tagValuesOf).some((value) => value === ANY_VALUE || value === tagValuesOf(part)[0]);
  },

  uses({ target }) {
    if (target.kind === 'filter') return [keyOf('filter', targetKey(target))];
    if (target.kind === 'tag') return tagValueKeys([target]);
    if (target.kind !== 'tagPolicy') return [];
    return 'name' in target ? [keyOf('expression', target.name)] : tagValueKeys(target.expression);
  },

  columnsNamed: ({ target }) => (target.kind === 'columns' ? namesIn(target.columns) : []),

  // A column that is to be left out may only have been renamed, so such a grant waits as a whole.
  withoutColumns(part, lacking) {
    if (part.target.kind === 'table') return part;
    if (!isOnColumns(part)) return undefined;
    const { columns } = part.target;
    if ('exclude' in columns) return columns.exclude.some((name) => lacking.includes(name)) ? undefined : part;
    const include = columns.include.filter((name) => !lacking.includes(name));
    return include.length > 0 ? normalize({ ...part, target: { ...part.target, columns: { include } } }) : undefined;
  },

  combine: (claims, found) => unionOfForms(found ? [...claims, found] : claims),

  // Columns that someone has added to our list are theirs. The whole table is not: a listing may show it for a list.
  stillFound(found, actual, claims) {
    const kept = found && coversForm(actual, found) ? found : undefined;
    const added = isOnColumns(actual) ? withoutColumnsOf(actual, claims) : undefined;
    return kept && added ? unionOfForms([kept, added]) : (added ?? kept);
  },

  // A grant that was found is ours from then on, unless it gives more than we ever declared.
  afterWithdrawal: ({ claim, found }) => (found && !coversForm(claim, found) ? found : undefined),
};

/** A principal has one grant on a table, whatever its columns, and one on a tag, whatever its values. */
function identity({ principal, target, condition }: GrantStatement): unknown[] {
  let resource = target;
  if (target.kind === 'columns') resource = tableOf(target);
  if (target.kind === 'tag') resource = { ...target, values: [] };
  return [principal, targetKey(resource), condition];
}

function tagValuesOf({ target }: GrantStatement): readonly string[] {
  return target.kind === 'tag' ? target.values : [];
}

export function isOnColumns(one: GrantStatement | undefined): one is GrantStatement & { target: ColumnsTarget } {
  return one?.target.kind === 'columns';
}

/** The columns that any of the grants has. */
export function columnsOf(...grants: GrantStatement[]): ColumnSelection {
  return grants.map((one) => (isOnColumns(one) ? one.target.columns : { exclude: [] })).reduce(unionOfSelections);
}

/** Whether one form of a part gives all that another does. */
export function coversForm(wide: GrantStatement, narrow: GrantStatement): boolean {
  return wide.grantable.length >= narrow.grantable.length && containsSelection(columnsOf(wide), columnsOf(narrow));
}

/** Undefined where Lake Formation cannot hold the forms together. */
export function unionOfForms(forms: readonly GrantStatement[]): GrantStatement | undefined {
  const widest = forms.find((form) => forms.every((other) => coversForm(form, other)));
  if (widest) return widest;
  const problems: string[] = [];
  const [union] = mergeAlike(forms, ({ id }) => problems.push(id));
  return problems.includes('mixedGrantOption') ? undefined : normalize(union);
}

/** The grant on those of its columns that none of the others has. Undefined when none is left. */
function withoutColumnsOf(
  one: GrantStatement & { target: ColumnsTarget },
  others: readonly GrantStatement[],
): GrantStatement | undefined {
  const invert = (columns: ColumnSelection): ColumnSelection =>
    'include' in columns ? { exclude: columns.include } : { include: columns.exclude };
  const columns = invert(others.map((other) => columnsOf(other)).reduce(unionOfSelections, invert(one.target.columns)));
  if ('include' in columns && columns.include.length === 0) return undefined;
  return normalize({ ...one, target: { ...one.target, columns } });
}

/** Grants with different expiries or reasons stay apart, but must fit together for as long as they are all in force. */
function merge(group: readonly GrantStatement[], report: ProblemSink): GrantStatement[] {
  if (group.every((one) => one.expires === group[0].expires && one.reason === group[0].reason)) {
    return mergeAlike(group, report);
  }
  const byTerms = groupBy(group, ({ expires, reason }) => keyOf(expires, reason));
  const merged = sortedBy(byTerms, ([terms]) => terms).flatMap(([, alike]) => mergeAlike(alike, () => {}));
  if (!group.some(isOnColumns)) return merged;

  const problems = new Map<string, Problem>();
  const ends = [...new Set(group.map(endOf))];
  for (const end of ends) {
    const inForce = group.filter((one) => endOf(one) >= end);
    // A column list has an effect if it has one in the end.
    const isLast = end === Math.max(...ends);
    mergeAlike(inForce, (problem) => (isLast || problem.level === 'error') && problems.set(problem.id, problem));
  }
  problems.forEach((problem) => report(problem));
  // A column list cannot stand beside ALL. With SELECT spelt out, it is a narrower form of that part, and waits.
  const withSelect = (names: readonly string[]): readonly string[] =>
    names.includes('ALL') ? [...names, 'SELECT'] : names;
  return merged.map((one) => ({
    ...one,
    permissions: withSelect(one.permissions),
    grantable: withSelect(one.grantable),
  }));
}

function mergeAlike(group: readonly GrantStatement[], report: ProblemSink): GrantStatement[] {
  if (group[0].target.kind === 'tag') return mergeOnTagValues(group);
  if (group.some(isOnColumns)) return [mergeOnColumns(group, report)];
  return [group.length === 1 ? group[0] : withAllPermissions(group)];
}

/** The first grant, with the permissions of all. */
export function withAllPermissions(group: readonly GrantStatement[]): GrantStatement {
  return {
    ...group[0],
    permissions: sortedSet(group.flatMap((one) => one.permissions)),
    grantable: sortedSet(group.flatMap((one) => one.grantable)),
  };
}

/** Lake Formation keeps one column list for a principal and table, and no right on the whole table beside it. */
function mergeOnColumns(group: readonly GrantStatement[], report: ProblemSink): GrantStatement {
  const partial = group.filter(isOnColumns);
  const whole = group.filter((one) => one.target.kind === 'table');
  const { principal } = group[0];
  const table = tableOf(partial[0].target);
  const columns = columnsOf(...partial);
  const held = sortedSet(whole.flatMap((one) => one.permissions));
  const readsAll = held.includes('SELECT') || held.includes('ALL');
  const passedOn = partial.filter((one) => one.grantable.length > 0);

  const keepsGrantOption =
    passedOn.length === 0 ||
    whole.some((one) => one.grantable.includes('SELECT')) ||
    (!readsAll && containsSelection(columnsOf(...passedOn), columns));
  if (!keepsGrantOption) {
    report(
      error(
        'mixedGrantOption',
        `${principal} gets some columns of ${describeTarget(table)} with the grant option and others without. ` +
          'Lake Formation keeps one column list for a principal and table: give the grant option on all of them or on none.',
      ),
    );
  }
  if (readsAll || selectsAllColumns(columns)) {
    if (group.length > 1) {
      report(
        warning(
          'columnListHasNoEffect',
          `${principal} is granted some columns of ${describeTarget(table)}, ` +
            'and its grants together cover all of them. Grants only add, so no column is hidden. Remove the wider grant to hide them.',
        ),
      );
    }
    return { ...withAllPermissions(readsAll ? whole : group), target: table };
  }
  if (held.length > 0) {
    report(
      error(
        'columnsBesideTable',
        `${principal} gets ${held.join(', ')} on ${describeTarget(table)} and SELECT on only some of its columns. ` +
          'Lake Formation refuses the two together. ' +
          `Grant SELECT on the whole table, or drop ${held.join(', ')}: SELECT on columns already lets it see the table.`,
      ),
    );
  }
  return { ...withAllPermissions(partial), target: { ...table, kind: 'columns', columns } };
}

/** Values that end up with the same permissions share a grant, so that no value is in two. */
function mergeOnTagValues(group: readonly GrantStatement[]): GrantStatement[] {
  const byValue = new Map<string, GrantStatement[]>();
  for (const one of group) {
    for (const value of tagValuesOf(one)) getOrCreate(byValue, value, () => []).push(one);
  }
  const perValue = sortedBy(byValue, ([value]) => value).map(([value, grants]) => ({
    value,
    united: withAllPermissions(grants),
  }));
  // The wildcard is never listed beside named values.
  const alike = groupBy(perValue, ({ value, united }) =>
    keyOf(value === ANY_VALUE, united.permissions, united.grantable),
  );
  return [...alike.values()]
    .flatMap((entries) => chunks(entries, LIMITS.valuesInCall))
    .map((entries) => ({
      ...entries[0].united,
      target: { ...(group[0].target as TagTarget), values: entries.map(({ value }) => value) },
    }));
}

/** AWS does not say how to edit a column list, or to take away only a grant option, so both need a revoke first. */
export function cannotEdit(from: GrantStatement, to: GrantStatement): boolean {
  return !coversForm(to, from) || !containsSelection(columnsOf(from), columnsOf(to));
}

/**
 * Lake Formation refuses SELECT on part of a table beside any other permission on the whole table. This takes parts.
 */
export function conflictsWith(grants: readonly GrantStatement[]): (other: GrantStatement) => boolean {
  const onPart = new Set(grants.flatMap(partialKeys));
  const onWhole = new Set(grants.flatMap(wholeKeys));
  return (other) =>
    partialKeys(other).some((key) => onWhole.has(key)) || wholeKeys(other).some((key) => onPart.has(key));
}

/** For SELECT on columns or through a filter: its table, and all tables of its database. */
function partialKeys({ principal, target, permissions }: GrantStatement): string[] {
  if (target.kind !== 'columns' && !(target.kind === 'filter' && permissions[0] === 'SELECT')) return [];
  return [target.table, undefined].map((table) => keyOf(principal, target.catalog, target.database, table));
}

function wholeKeys({ principal, target, permissions }: GrantStatement): string[] {
  if ((target.kind !== 'table' && target.kind !== 'allTables') || permissions[0] === 'SELECT') return [];
  return [keyOf(principal, target.catalog, target.database, 'table' in target ? target.table : undefined)];
}
