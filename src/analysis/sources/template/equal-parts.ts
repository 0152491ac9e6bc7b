import { isSameList } from '../../../model/collections';

/*
 * Generated templates repeat themselves: columns, storage formats, policy statements. This makes equal parts one object,
 * which saves more than half of their memory.
 *
 * The walk goes from the leaves up. So two parts are equal when their fields are the very same, and a part's hash is
 * made of its fields' hashes. A table of fixed size holds the latest part for each hash. One that it has lost is only
 * kept twice.
 */

const TABLE_SIZE = 65_521;

/** What lies deeper is left as it is, so that the walk cannot overflow the stack. */
const DEEPEST = 32;

/** In place of a hash, for a part that is not shared. */
const ALONE = -1;

type Part = Record<string, unknown> | unknown[];

/** They get their size on first use, which most runs never come to. */
const latest: (Part | undefined)[] = [];
const latestTexts: (string | undefined)[] = [];

/** The two sides of a comparison have most files in common. */
const done = new WeakSet<object>();

/** Changes parsed JSON in place. Nothing may change its parts afterwards. */
export function shareEqualParts(whole: unknown): void {
  if (typeof whole !== 'object' || whole === null || done.has(whole)) return;
  done.add(whole);
  latest.length = latestTexts.length = TABLE_SIZE;
  shareWithin(whole as Part, 0);
}

/** Shares the fields of a part, and gives its hash. A function stays alone, since its flaws are reported at its place. */
function shareWithin(part: Part, depth: number): number {
  if (depth > DEEPEST) return ALONE;
  let hash = 0;
  if (Array.isArray(part)) {
    for (let i = 0; i < part.length; i++) hash = combine(hash, share(part, i, depth));
    return hash;
  }
  for (const name in part) {
    hash = combine(hash, share(part, name, depth));
    if (name === 'Ref' || name.startsWith('Fn::')) hash = ALONE;
  }
  return hash;
}

function share(holder: any, key: string | number, depth: number): number {
  const value = holder[key];
  if (typeof value === 'string') {
    const hash = hashOfText(value);
    if (latestTexts[hash] === value) holder[key] = latestTexts[hash];
    else latestTexts[hash] = value;
    return hash;
  }
  if (typeof value !== 'object' || value === null) return 0;
  const hash = shareWithin(value, depth + 1);
  if (hash === ALONE) return hash;
  const earlier = latest[hash];
  if (earlier && hasSameFields(earlier, value)) holder[key] = earlier;
  else latest[hash] = value;
  return hash;
}

function combine(hash: number, next: number): number {
  return hash === ALONE || next === ALONE ? ALONE : (hash * 257 + next + 1) % TABLE_SIZE;
}

/** Names and ARNs differ at their ends. */
function hashOfText(text: string): number {
  let hash = text.length % TABLE_SIZE;
  for (let i = Math.max(0, text.length - 16); i < text.length; i++) hash = combine(hash, text.charCodeAt(i));
  return hash;
}

function hasSameFields(a: Part, b: Part): boolean {
  if (Array.isArray(a) || Array.isArray(b)) {
    return Array.isArray(a) && Array.isArray(b) && isSameList(a, b);
  }
  const names = Object.keys(a);
  let count = 0;
  for (const name in b) if (name !== names[count++] || a[name] !== b[name]) return false;
  return count === names.length;
}
