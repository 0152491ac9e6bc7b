export { combine } from './combine';
export type { SourceStack } from './combine';
export type { LiveLake } from './format';
export { readLiveSource, snapshotSchemas, soleEnvironment } from './read';
