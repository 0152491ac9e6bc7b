import { typeOf } from './assembly';
import type { GeneratedStack, GeneratedTable } from './assembly';
import { ACCOUNT } from './large-lake';
import { OTHER_ROLES } from './snapshot';
import { Console } from '../test/support/aws';
import type { FakeAws } from '../test/support/aws';

/** The stacks of the first account, which is the one that the fake service is asked about. */
export function ofFirstAccount(stacks: readonly GeneratedStack[]): GeneratedStack[] {
  return stacks.filter(({ account }) => account === ACCOUNT);
}

/** Gives the fake service the stacks' tables and roles, and none of their statements. */
export function prepareAccount(aws: FakeAws, stacks: readonly GeneratedStack[]): Console {
  const account = new Console(aws).closeDefaults();
  for (const name of OTHER_ROLES) aws.addRole(name);
  for (const { tables, roles } of stacks) {
    for (const { name } of roles) aws.addRole(name);
    for (const table of tables) addTable(account, table);
  }
  return account;
}

export function addTable(account: Console, { database, table, columns, location }: GeneratedTable): void {
  const typed = columns.map((column) => `${column}:${typeOf(column)}`);
  account.addTable(database, table, typed, { location: `s3://${location}` });
}
