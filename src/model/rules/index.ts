export { checkAccount } from './account';
export { checkAgainstCatalog } from './catalog';
export type { KnownCatalog } from './catalog';
export { checkStatement } from './statement';
