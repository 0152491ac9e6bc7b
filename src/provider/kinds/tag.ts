import { CreateLFTagCommand, DeleteLFTagCommand, UpdateLFTagCommand } from '@aws-sdk/client-lakeformation';
import { chunks, groupBy, keyOf } from '../../model/collections';
import { LIMITS } from '../../model/limits';
import { shortList } from '../../model/near-miss';
import type { Statement, TagStatement } from '../../model/statements';
import type { TagExpression } from '../../model/targets';
import { CONCURRENCY } from '../../model/workload';
import type { Kind, Situation, Step } from '../kind';
import { ALREADY_EXISTS, NOT_FOUND, NotYet, unless } from '../service/errors';
import type { Session } from '../service/session';
import { getTagValues, search } from '../service/tags';
import { eachAtOnce } from '../service/timing';

export async function addTagValues({ aws }: Session, key: string, values: readonly string[]): Promise<void> {
  const existing = await getTagValues(aws, key);
  const batches = chunks(values.filter((value) => !existing?.includes(value)), LIMITS.valuesInCall);
  if (!existing && !await unless(aws.lakeFormation.send(new CreateLFTagCommand({ TagKey: key, TagValues: batches.shift() })), ALREADY_EXISTS)) {
    throw new NotYet(`LF-Tag '${key}' exists but cannot be read. Check that the provider's role is a data lake admin.`, 60);
  }
  for (const TagValuesToAdd of batches) await aws.lakeFormation.send(new UpdateLFTagCommand({ TagKey: key, TagValuesToAdd }));
}

/** Keeps the values that are in use: deleting one would strip it from its resources, which would then inherit another. */
export async function removeTagValues(session: Session, key: string, values: readonly string[]): Promise<void> {
  const { lakeFormation } = session.aws;
  const existing = await getTagValues(session.aws, key) ?? [];
  const unused: string[] = [];
  for (const batch of chunks(values.filter((value) => existing.includes(value)), LIMITS.valuesInCall)) {
    unused.push(...await unassigned(session, key, batch));
  }
  const kept = values.filter((value) => existing.includes(value) && !unused.includes(value));
  if (kept.length > 0) session.log(`Keeping values of LF-Tag '${key}' that resources still carry: ${shortList(kept)}`);
  if (unused.length > 0 && unused.length === existing.length) {
    await unless(lakeFormation.send(new DeleteLFTagCommand({ TagKey: key })), NOT_FOUND);
    return;
  }
  for (const TagValuesToDelete of chunks(unused, LIMITS.valuesInCall)) {
    await lakeFormation.send(new UpdateLFTagCommand({ TagKey: key, TagValuesToDelete }));
  }
}

/** Halves the list until each part is wholly unused or is one value. */
async function unassigned(session: Session, key: string, values: readonly string[]): Promise<string[]> {
  const isOnAny = async (type: 'DATABASE' | 'TABLE'): Promise<boolean> => !(await search(session.aws, session.account, type, [{ key, values }]).next()).done;
  if (!await isOnAny('DATABASE') && !await isOnAny('TABLE')) return [...values];
  const unused = [];
  if (values.length > 1) for (const half of chunks(values, Math.ceil(values.length / 2))) unused.push(...await unassigned(session, key, half));
  return unused;
}

function valuesNamedBy(statement: Statement): TagExpression {
  if (statement.kind === 'assignment') return [{ key: statement.key, values: [statement.value] }];
  if (statement.kind === 'expression') return statement.expression;
  if (statement.kind !== 'grant') return [];
  const { target } = statement;
  return target.kind === 'tag' ? [target] : 'expression' in target ? target.expression : [];
}

function valuesInUse({ claimed, left }: Situation): Set<string> {
  return new Set([...claimed, ...left].flatMap(valuesNamedBy).flatMap(({ key, values }) => values.map((value) => keyOf(key, value))));
}

function stepsByKey(atoms: readonly TagStatement[], base: Pick<Step, 'phase' | 'verb'>, write: typeof addTagValues): Step[] {
  return [...groupBy(atoms, ({ key }) => key)].map(([key, group]) => ({
    ...base,
    statement: group[0],
    run: (session) => write(session, key, group.map(({ values }) => values[0])),
  }));
}

export const tags: Kind<TagStatement> = {
  split: (statements) => statements.flatMap((tag) => tag.values.map((value) => ({ ...tag, values: [value] }))),
  key: ({ kind, key, values }) => keyOf(kind, key, values),

  observe: (probes, { aws }) => eachAtOnce(groupBy(probes, ({ atom }) => atom.key), CONCURRENCY.reads, async ([key, group]) => {
    const existing = new Set(await getTagValues(aws, key));
    for (const probe of group) probe.report(existing.has(probe.atom.values[0]) ? probe.atom : undefined);
  }),

  plan(changes, situation) {
    const added = changes.flatMap(({ from, to }) => (from ? [] : to ?? []));
    const withdrawn = changes.flatMap(({ from, to }) => (to ? [] : from ?? []));
    const inUse = withdrawn.length > 0 ? valuesInUse(situation) : new Set();
    const removed = withdrawn.filter(({ key, values }) => !inUse.has(keyOf(key, values[0])));
    return [
      ...stepsByKey(added, { phase: 'addValues', verb: 'apply' }, addTagValues),
      ...stepsByKey(removed, { phase: 'removeValues', verb: 'remove' }, removeTagValues),
    ];
  },
};
