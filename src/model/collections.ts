/** A map key made of parts that may hold any character. */
export function keyOf(...parts: readonly unknown[]): string {
  return JSON.stringify(parts);
}

export function sortedSet<T extends string>(values: Iterable<T>): T[] {
  if (Array.isArray(values) && values.every((value, i) => i === 0 || values[i - 1] < value)) return values.slice();
  return [...new Set(values)].sort();
}

/** Sorts by code unit, so that the order is the same in every locale. */
export function sortedBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return Array.from(items, (item) => ({ item, by: key(item) }))
    .sort((a, b) => (a.by < b.by ? -1 : Number(a.by > b.by)))
    .map(({ item }) => item);
}

/** One item for each key: the last that has it, in the place of the first. */
export function distinctBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  const byKey = new Map<string, T>();
  for (const item of items) byKey.set(key(item), item);
  return [...byKey.values()];
}

export function groupBy<T, K>(items: Iterable<T>, key: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) addToGroup(groups, key(item), item);
  return groups;
}

export function addToGroup<K, T>(groups: Map<K, T[]>, key: K, item: T): void {
  const group = groups.get(key);
  const grown = group ? appended(group, item) : [item];
  if (grown !== group) groups.set(key, grown);
}

/** The list with one more item. A short one is copied, since a push would reserve room for seventeen. */
export function appended<T>(list: T[], item: T): T[] {
  if (list.length < 4) return list.concat([item]);
  list.push(item);
  return list;
}

export function getOrCreate<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  create: () => NoInfer<V>,
): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

export function isSameList<T>(a: readonly T[], b: readonly T[]): boolean {
  return a === b || (a.length === b.length && a.every((item, i) => item === b[i]));
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

/** A copy of plain data with every string value replaced. */
export function mapStrings<T>(value: T, replace: (text: string) => string): T {
  if (typeof value === 'string') return replace(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, replace)) as T;
  if (typeof value !== 'object' || value === null) return value;
  const copy: Record<string, unknown> = {};
  for (const field of Object.keys(value)) {
    const item = (value as Record<string, unknown>)[field];
    if (item !== undefined) copy[field] = mapStrings(item, replace);
  }
  return copy as T;
}

/** Whether any string value of plain data passes a test. */
export function hasText(value: unknown, test: (text: string) => boolean): boolean {
  if (typeof value !== 'object') return typeof value === 'string' && test(value);
  if (Array.isArray(value)) return value.some((item) => hasText(item, test));
  for (const field in value) if (hasText((value as Record<string, unknown>)[field], test)) return true;
  return false;
}

export function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
