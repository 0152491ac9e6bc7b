import { getOrCreate } from './collections';

/** Works a value out on first use. */
export function once<T extends object>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}

/** Works a value out once for each object. */
export function oncePer<K extends object, V extends object>(compute: (key: K) => V): (key: K) => V {
  const values = new WeakMap<K, V>();
  return (key) => getOrCreate(values, key, () => compute(key));
}
