import { Stack } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { environmentOf } from './environment';
import { getOrCreate, keyOf } from '../model/collections';

const inApp = new WeakMap<IConstruct, Map<string, IConstruct>>();

/** Takes a name that an account and Region have once. The result is the construct of the app that took it before, if one did. */
export function rivalFor(origin: IConstruct, name: string): IConstruct | undefined {
  const owners = getOrCreate(inApp, origin.node.root, () => new Map());
  const owner = getOrCreate(owners, keyOf(environmentOf(Stack.of(origin)), name), () => origin);
  return owner === origin ? undefined : owner;
}
