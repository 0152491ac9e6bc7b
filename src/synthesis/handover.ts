import { Stack } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import type { Account, AccountEntry } from './account';
import { environmentOf, stageOf } from './environment';
import type { Placement, StatementBatch } from './placement';
import { Registry } from './registry';
import { getOrCreate, groupBy, hasText } from '../model/collections';
import { mergeAll } from '../model/statements';
import type { GrantStatement } from '../model/statements';
import { databaseOf, targetKey } from '../model/targets';

/** Whether canonical text, or plain data with such texts, has no deploy-time value but the account, Region and partition. */
export function isSameInEveryStack(value: unknown): boolean {
  return !hasText(value, (text) => text.includes('${') && /\$\{(?!AWS::(AccountId|Region|Partition)\})/.test(text));
}

/**
 * For each stack, the grants that may have moved from it to a stack that can deploy after it. The provider keeps such a
 * grant until that stack has claimed it.
 *
 * Synthesis cannot know where a grant was before, and listing it in every stack would change them all with each edit.
 * So it is listed in the lake's stack, in those of its grantee and its resource, and in those that name its database.
 */
export function listGrantsElsewhere(
  account: Account,
  stage: IConstruct,
  placement: Placement,
): Map<StatementBatch, GrantStatement[]> {
  const listed = new Map<StatementBatch, GrantStatement[]>();
  const { lake, glue } = account;
  if (lake.native) return listed;
  const named = Registry.of(stage).named.get(environmentOf(account.stack)) ?? [];
  const mentions = [
    ...[...glue.databases, ...glue.tables].map(({ resource, target }) => ({ origin: resource, target })),
    ...named.map(({ origin, target }) => ({ origin, target: account.canonicalTarget(target) })),
  ];
  const naming = new Map<string, Set<Stack>>();
  for (const { origin, target } of mentions) {
    getOrCreate(naming, targetKey(databaseOf(target)), () => new Set()).add(Stack.of(origin));
  }

  const known = new Map<Stack, Map<Stack, boolean>>();
  const waitsFor = (later: Stack, earlier: Stack): boolean =>
    getOrCreate(
      getOrCreate(known, later, () => new Map()),
      earlier,
      () => placement.waitsFor(later, earlier),
    );
  const canSay = (stack: Stack, { statement, references, boundTo }: AccountEntry): boolean =>
    isSameInEveryStack(statement) ||
    (!boundTo && references.length > 0 && references.every((unit) => Stack.of(unit) === stack));

  const pairs: { stack: Stack; entry: AccountEntry<GrantStatement> }[] = [];
  for (const entry of account.entriesOf('grant')) {
    const {
      declaration,
      statement: { target },
    } = entry;
    if (stageOf(declaration.candidateStacks[0]) !== stage) continue;
    const now = placement.batchOf(declaration).stack;
    const onDatabase = 'database' in target ? naming.get(targetKey(databaseOf(target))) : undefined;
    const before = new Set([...declaration.candidateStacks, Stack.of(declaration.origin), ...(onDatabase ?? [])]);
    if (!lake.imported) before.add(lake.stack);
    for (const stack of before) {
      const isSibling = stack !== now && stageOf(stack) === stage && environmentOf(stack) === environmentOf(now);
      if (isSibling && !waitsFor(stack, now) && canSay(stack, entry)) pairs.push({ stack, entry });
    }
  }
  for (const [stack, own] of groupBy(pairs, (pair) => pair.stack)) {
    const batch = placement.mainBatchOf(stack, account);
    if (!batch) continue;
    const usable = own.filter(
      ({ entry }) =>
        isSameInEveryStack(entry.statement) || entry.references.every((unit) => placement.tryOrder(batch, unit)),
    );
    listed.set(batch, mergeAll(usable.map(({ entry }) => entry.statement)));
  }
  return listed;
}
