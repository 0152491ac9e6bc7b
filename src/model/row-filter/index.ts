export { checkRowFilter } from './check';
export { checkFilterColumns, fieldPath } from './columns';
export { baseType, structFields } from './fields';
export { implies } from './implies';
export { isAllRows, parseRowFilter } from './parser';
