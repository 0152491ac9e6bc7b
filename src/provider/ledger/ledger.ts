import { BatchWriteItemCommand } from '@aws-sdk/client-dynamodb';
import type { WriteRequest } from '@aws-sdk/client-dynamodb';
import type { Lock } from './lock';
import type { Aws } from '../../aws/aws';
import { NotReady, retrySecondsForStep } from '../../aws/errors';
import { itemKey, OWNER_PREFIX, readLedger, SHARD_PREFIX, subjectOf, toItem } from '../../aws/ledger/format';
import type { LedgerContents, LedgerEntry, Owner } from '../../aws/ledger/format';
import type { Session } from '../../aws/session';
import { forEachConcurrently, retry } from '../../aws/timing';
import { chunks, getOrCreate, keyOf } from '../../model/collections';
import { partKey } from '../../model/statements';
import type { Statement } from '../../model/statements';
import { CONCURRENCY } from '../../model/statements/workload';

/**
 * A shard takes new parts until their JSON is this long. Compressed, that stays far below DynamoDB's 400 kB, with room
 * for edits.
 */
const SHARD_CHARACTERS = 150_000;
const ITEMS_IN_BATCH = 25;

interface Shard {
  readonly name: string;
  readonly entries: LedgerEntry[];
  characters?: number;
}

/** The ledger in memory. Whoever changes an entry calls `touch`, and `save` writes the shards that were touched. */
export class Ledger {
  static async load(aws: Aws, table: string, lock: Lock): Promise<Ledger> {
    return new Ledger(await readLedger(aws, table), async (requests) => {
      await lock.keep();
      await forEachConcurrently(chunks(requests, ITEMS_IN_BATCH), CONCURRENCY.writes, (batch) =>
        writeBatch(aws, table, batch),
      );
    });
  }

  readonly owners: Map<string, Owner>;
  /** By `partKey`. */
  readonly entries = new Map<string, LedgerEntry>();
  private readonly shards = new Map<string, Shard>();
  private readonly shardOf = new Map<LedgerEntry, Shard>();
  private readonly touched = new Set<Shard>();
  private filling = 0;
  private hasLeftOut = false;

  /** With a `write` that does nothing, a deploy can be planned without the lock. */
  constructor(
    { owners, shards }: LedgerContents,
    private readonly write: (requests: WriteRequest[]) => Promise<void>,
  ) {
    this.owners = new Map(owners.map((owner) => [owner.id, owner]));
    for (const [name, entries] of shards) {
      const shard = { name, entries };
      this.shards.set(name, shard);
      for (const entry of entries) {
        this.entries.set(partKey(subjectOf(entry)!), entry);
        this.shardOf.set(entry, shard);
      }
    }
  }

  /** The part's entry, which is made if there is none. */
  entryFor(key: string, part: Statement): LedgerEntry {
    return getOrCreate(this.entries, key, () => {
      const entry = { claims: {} };
      const shard = this.shardWithRoom();
      shard.entries.push(entry);
      shard.characters! += keyOf(part).length;
      this.shardOf.set(entry, shard);
      return entry;
    });
  }

  touch(entry: LedgerEntry): void {
    this.touched.add(this.shardOf.get(entry)!);
  }

  /** Shards are written one by one, so each entry must make sense whichever of the others were saved. */
  async save(): Promise<void> {
    const requests = [...this.touched].map(({ name, entries }): WriteRequest => {
      const kept = entries.filter((entry) => this.prune(entry));
      this.hasLeftOut ||= kept.length < entries.length;
      return kept.length > 0 ? { PutRequest: { Item: toItem(name, kept) } } : { DeleteRequest: { Key: itemKey(name) } };
    });
    if (requests.length > 0) await this.write(requests);
    this.touched.clear();
  }

  /** Whether loading it again would give the same: all is saved, and no save has left an entry out. */
  get isAsStored(): boolean {
    return this.touched.size === 0 && !this.hasLeftOut;
  }

  async saveOwner(owner: Owner): Promise<void> {
    this.owners.set(owner.id, owner);
    await this.write([{ PutRequest: { Item: toItem(OWNER_PREFIX + owner.id, owner) } }]);
  }

  /** Records each grant that the session is about to give itself, so that a later request can revoke it. */
  trackTemporaryGrants(session: Session, owner: Owner): void {
    session.temporaryGrants = owner.loans ??= [];
    session.beforeTemporaryGrant = () => this.saveOwner(owner);
  }

  /** For an owner that claims nothing any more. */
  async removeOwner({ id }: Owner): Promise<void> {
    this.owners.delete(id);
    for (const entry of this.entries.values()) if (entry.undo?.[id]) this.touch(entry);
    await this.save();
    await this.write([{ DeleteRequest: { Key: itemKey(OWNER_PREFIX + id) } }]);
  }

  /** Drops what can no longer be taken back, and says whether the entry is still worth storing. */
  private prune(entry: LedgerEntry): boolean {
    const valid = Object.entries(entry.undo ?? {}).filter(
      ([id, undo]) => this.owners.get(id)?.deployment === undo.deployment,
    );
    entry.undo = valid.length > 0 ? Object.fromEntries(valid) : undefined;
    const matters =
      Object.keys(entry.claims).length > 0 || entry.undo || entry.pending || (entry.stayed && entry.found);
    return Boolean(matters && subjectOf(entry));
  }

  private shardWithRoom(): Shard {
    for (; ; this.filling++) {
      const name = SHARD_PREFIX + this.filling;
      const shard = getOrCreate(this.shards, name, () => ({ name, entries: [] }));
      shard.characters ??= keyOf(shard.entries.map(subjectOf)).length;
      if (shard.characters < SHARD_CHARACTERS) return shard;
    }
  }
}

function writeBatch(aws: Aws, table: string, batch: WriteRequest[]): Promise<void> {
  let remaining = batch;
  return retry(aws.clock, retrySecondsForStep, async () => {
    const { UnprocessedItems } = await aws.dynamoDb.send(
      new BatchWriteItemCommand({ RequestItems: { [table]: remaining } }),
    );
    remaining = UnprocessedItems?.[table] ?? [];
    if (remaining.length > 0) {
      throw new NotReady(
        `The ledger ${table} is throttled. Check that its billing mode is on-demand, and deploy again.`,
        60,
      );
    }
  });
}
