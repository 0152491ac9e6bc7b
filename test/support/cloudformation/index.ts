export { assemblyOf, readAssembly } from './assembly';
export type { Assembly } from './assembly';
export { CloudFormation } from './cloudformation';
export type { Options } from './cloudformation';
