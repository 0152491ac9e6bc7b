/**
 * Makes a function that gives plain objects these fields, worked out together when one is first read. A spread copies
 * them. The objects share their getters, which is several times cheaper than getters in a literal.
 */
export function lazyFields<T extends object>(
  ...names: (keyof T)[]
): <Known extends object>(known: Known, compute: (known: Known) => T) => Known & T {
  const slot = Symbol('lazy fields');
  const descriptors = names.map((name) => {
    function get(this: { [slot]: ((known: object) => T) | T }): unknown {
      const state = this[slot];
      return (typeof state === 'function' ? (this[slot] = state(this)) : state)[name];
    }
    return [name, { enumerable: true, get }] as const;
  });
  return (known, compute) => {
    Object.defineProperty(known, slot, { value: compute, writable: true });
    for (const [name, descriptor] of descriptors) Object.defineProperty(known, name, descriptor);
    return known as typeof known & T;
  };
}
