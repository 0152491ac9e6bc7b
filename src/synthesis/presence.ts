import { Stack } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import type { Account } from './account';
import type { Declaration } from './declaration';
import { stageOf } from './environment';
import { Registry } from './registry';
import { targetKey } from '../model/targets';

/**
 * The provider keeps a withdrawn tag on a database or table that has left the stack, since removing it could open data.
 * So where tags are in use, each one that the Stage still has says so, unless an assignment does.
 */
export function declarePresence(account: Account, stage: IConstruct): Declaration[] {
  const { named, usesTags } = Registry.of(stage);
  if (account.lake.native || !usesTags.has(account.environment)) return [];

  const covered = new Set(account.entriesOf('assignment').map(({ statement }) => targetKey(statement.target)));
  const declared = [...account.glue.databases, ...account.glue.tables]
    .filter(({ isLink }) => !isLink).map(({ resource, target }) => ({ origin: resource, target }));
  const declarations: Declaration[] = [];
  for (const { origin, target } of [...declared, ...named.get(account.environment) ?? []]) {
    const spelled = account.spellTarget(target);
    if (stageOf(origin) !== stage || !account.owns(spelled) || covered.has(targetKey(spelled))) continue;
    covered.add(targetKey(spelled));
    declarations.push({ origin, statement: { kind: 'presence', target }, homes: [Stack.of(origin)] });
  }
  return declarations;
}
