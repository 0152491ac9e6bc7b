import { getOrCreate } from './collections';

const MOST_TEXTS = 10_000;

/** Works a value out on first use. */
export function once<T extends object>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}

/** Works a value out once for each object. */
export function oncePer<K extends object, V extends object | string>(compute: (key: K) => V): (key: K) => V {
  const values = new WeakMap<K, V>();
  return (key) => {
    let value = values.get(key);
    if (value === undefined) values.set(key, (value = compute(key)));
    return value;
  };
}

/** Works a value out once for each text. It is for pure functions, and forgets all when it holds many. */
export function oncePerText<V>(compute: (text: string) => V): (text: string) => V {
  const values = new Map<string, { readonly value: V }>();
  return (text) => {
    if (values.size > MOST_TEXTS) values.clear();
    let known = values.get(text);
    if (known === undefined) values.set(text, (known = { value: compute(text) }));
    return known.value;
  };
}

/** Gives each value a small number of its own, so that objects can be part of a key. */
export function numbering(): (value: unknown) => number {
  const ids = new Map<unknown, number>();
  return (value) => getOrCreate(ids, value, () => ids.size);
}
