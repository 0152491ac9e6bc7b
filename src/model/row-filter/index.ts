export { checkRowFilter } from './check';
export { checkFilterColumns, fieldPath } from './columns';
export { implies } from './implies';
export { isAllRows, parseRowFilter } from './parser';
