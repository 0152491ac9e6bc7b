import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { CfnResource, FileAssetPackaging, Stack, Stage } from 'aws-cdk-lib';
import { addAsset } from './assets';
import { digest, governanceScope, resourcesOf } from './environment';
import type { PlannedGuard } from './guard';
import { isSameInEveryStack } from './handover';
import { listMayBeMissing } from './may-be-missing';
import { recordOrigins, restorerOf } from './output';
import type { Emitted, MergedEntries, SynthesisOutput } from './output';
import { replaceTokens } from './placeholders';
import { MAIN_STEP } from './placement';
import type { StatementBatch } from './placement';
import { fail } from './problems';
import { ProviderFunction } from './provider-function';
import type { ProviderRights } from './provider-rights';
import { distinctBy, hasText, keyOf, mapStrings, sortedBy, sortedSet } from '../model/collections';
import type { Statement } from '../model/statements';
import { optInsByTagIn, permissionSetsIn } from '../model/statements/kept';
import { restrictedTableOf } from '../model/statements/open-tables';
import { GUARD_TYPE, PROPERTIES_VERSION, RESOURCE_TYPE, toStored } from '../model/statements/properties';
import type { ProviderProperties, StatementsAsset } from '../model/statements/properties';
import { estimateFirstDeploySeconds, MAX_DEPLOY_SECONDS } from '../model/statements/workload';

/** Changing this context value makes the provider apply every statement again. */
const REASSERT_CONTEXT = 'cdk-lake-governance:reassert';

/** An update's event holds the old and the new properties, and Lambda takes 256 kB. */
const MOST_INLINE_BYTES = 100_000;

const MOST_ELSEWHERE_BYTES = 10_000;

/** What a token may grow to at deploy, as an ARN does. */
const RESOLVED_TOKEN_BYTES = 130;

export function emitManaged(
  batch: StatementBatch,
  groups: readonly MergedEntries[],
  elsewhere: readonly Statement[],
  output: SynthesisOutput,
  rights: ProviderRights,
): Emitted {
  const { stack, account } = batch;
  const seconds = estimateFirstDeploySeconds(groups.map(({ statement }) => statement));
  if (seconds > MAX_DEPLOY_SECONDS) {
    fail(
      stack,
      `its ${groups.length} Lake Formation statements would take about ${Math.ceil(seconds / 60)} minutes to deploy, and a custom resource ` +
        `has ${MAX_DEPLOY_SECONDS / 60}. Spread them over ${Math.ceil(seconds / MAX_DEPLOY_SECONDS)} or more stacks, such as one for each domain.`,
    );
  }

  const restore = restorerOf(batch);
  const statements = groups.map(({ statement }) => statement);
  const reassert = stack.node.tryGetContext(REASSERT_CONTEXT);
  const openTables = openTablesOf(batch, statements);
  const mayBeMissing = listMayBeMissing(account, statements);
  const isFollowed = permissionSetsIn(statements).length + optInsByTagIn(statements).length > 0;
  const properties: ProviderProperties = {
    Version: PROPERTIES_VERSION,
    Catalog: restore(account.id),
    ...pack(batch, statements, restore, MOST_INLINE_BYTES),
    Reassert: reassert === undefined ? undefined : String(reassert),
    Natives: batch.step === MAIN_STEP ? nativeResourcesOf(stack) : undefined,
    OpenTables: openTables && restore(openTables),
    MayBeMissing: mayBeMissing && restore(mayBeMissing),
    Followed: isFollowed ? 'true' : undefined,
    Elsewhere: elsewhere.length > 0 ? pack(batch, elsewhere, restore, MOST_ELSEWHERE_BYTES) : undefined,
  };
  const resource = addResource(batch, batch.step, RESOURCE_TYPE, properties, output, rights);
  rights.addStatements(batch, resource);
  recordOrigins(
    resource,
    groups.map(({ entries }) => entries),
  );
  return [{ resource, entries: batch.entries }];
}

export function emitGuard(guard: PlannedGuard, output: SynthesisOutput, rights: ProviderRights): Emitted {
  const { stack, account, restrictions } = guard;
  const restore = (text: string): string => account.placeholders.restore(text);
  const main = governanceScope(stack).node.tryFindChild(MAIN_STEP) as CfnResource | undefined;
  const properties: ProviderProperties = {
    Version: PROPERTIES_VERSION,
    Catalog: restore(account.id),
    ...pack(guard, sortedBy(distinctBy(restrictions, keyOf), keyOf), restore, MOST_INLINE_BYTES),
    Until: main?.logicalId,
  };
  return [{ resource: addResource(guard, 'Guard', GUARD_TYPE, properties, output, rights), entries: [] }];
}

type Place = Pick<StatementBatch, 'stack' | 'account'>;

function addResource(
  { stack, account }: Place,
  id: string,
  type: string,
  properties: ProviderProperties,
  output: SynthesisOutput,
  rights: ProviderRights,
): CfnResource {
  const provider = ProviderFunction.of(stack, account.lake);
  const resource = new CfnResource(governanceScope(stack), id, {
    type,
    properties: { ServiceToken: provider.resource.attrArn, ...properties },
  });
  output.wait(output.keep(resource), provider.permission);
  rights.addFunction(account.lake, provider);
  if (properties.Asset ?? properties.Elsewhere?.Asset) rights.addAsset(account, resource);
  return resource;
}

/** The statements inline, or in an asset if they are too long. */
function pack(
  { stack, account }: Place,
  statements: readonly Statement[],
  restore: (text: string) => string,
  mostBytes: number,
): Pick<ProviderProperties, 'Statements' | 'Asset'> {
  const stored = statements.map((statement) => toStored(statement, account.id));
  if (isLongerThan(mostBytes, stored, restore)) return { Asset: writeAsset(stack, stored, restore) };
  return { Statements: mapStrings(stored.map(inReadingOrder), restore) };
}

/** Of the tables that a batch restricts, those that the user leaves open, or that another batch enforces or opts in. */
function openTablesOf({ account, entries }: StatementBatch, statements: readonly Statement[]): string[] | undefined {
  const restricted = statements.flatMap((statement) => restrictedTableOf(statement) ?? []);
  if (restricted.length === 0) return undefined;
  if (account.lake.hybrid) return ['*'];
  const own = new Set(entries);
  const databases = new Set(restricted.map(({ database }) => database));
  const names = [...account.canonicalize(account.lake.openTables ?? [])];
  for (const entry of [...account.entriesOf('enforcement'), ...account.entriesOf('optIn')]) {
    const { target } = entry.statement;
    if (own.has(entry) || !('database' in target) || !databases.has(target.database)) continue;
    const name = `${target.database}.${'table' in target ? target.table : '*'}`;
    if (isSameInEveryStack(name)) names.push(name);
  }
  return sortedSet(names);
}

/** For whoever reads the template or its diff. */
function inReadingOrder(stored: object): object {
  const { kind, principal, catalog, database, table, target, ...rest } = stored as Record<string, object | undefined>;
  return { kind, principal, catalog, database, table, target: target && inReadingOrder(target), ...rest };
}

/** Whether a list takes more than so many bytes of JSON once it is deployed. */
function isLongerThan(mostBytes: number, list: readonly unknown[], restore: (text: string) => string): boolean {
  const resolved = 'x'.repeat(RESOLVED_TOKEN_BYTES);
  const sized = (text: string): string => (text.includes('${') ? replaceTokens(restore(text), () => resolved) : text);
  // The opening bracket, and a comma or the closing one after each item.
  let bytes = 1;
  for (const item of list) {
    bytes += Buffer.byteLength(JSON.stringify(mapStrings(item, sized))) + 1;
    if (bytes > mostBytes) return true;
  }
  return false;
}

function writeAsset(stack: Stack, stored: unknown[], restore: (text: string) => string): StatementsAsset {
  const values = new Map<string, string>();
  const valueName = (text: string): string => {
    const name = `v${digest(text)}`;
    values.set(name, restore(text));
    return `\${${name}}`;
  };
  const literal = (text: string): string => text.replaceAll('$', valueName);
  // A placeholder at a time, so that one parameter in a thousand names is one value.
  const canonicalize = (text: string): string => {
    if (restore(text) === text) return literal(text);
    if (!text.includes('${')) return valueName(text);
    return text
      .split(/(\$\{[^}]*\})/)
      .map((part) => (restore(part) === part ? literal(part) : valueName(part)))
      .join('');
  };
  const lineOf = (statement: unknown): string => {
    const isLiteral = !hasText(statement, (text) => text.includes('$') || restore(text) !== text);
    return JSON.stringify(isLiteral ? statement : mapStrings(statement, canonicalize));
  };
  const content = `[\n${stored.map(lineOf).join(',\n')}\n]\n`;
  const Values = Object.fromEntries([...values].sort());
  if (JSON.stringify(Object.keys(Values)).length + values.size * RESOLVED_TOKEN_BYTES > MOST_INLINE_BYTES) {
    fail(
      stack,
      `its Lake Formation statements hold ${values.size} different values that are not known before deploy, more than a custom resource's ` +
        'request can carry. Give the roles and databases fixed names and pass them as text, or spread the statements over several stacks.',
    );
  }

  const stage = Stage.of(stack)!;
  const hash = createHash('sha256').update(content).digest('hex');
  const file = path.join(stage.assetOutdir, `asset.${hash}.json`);
  fs.writeFileSync(file, content);
  const fileName = path.relative(stage.outdir, file).replaceAll(path.sep, '/');
  const { bucketName, objectKey } = addAsset(stack, {
    fileName,
    sourceHash: hash,
    packaging: FileAssetPackaging.FILE,
  });
  return { Bucket: bucketName, Key: objectKey, Values };
}

function nativeResourcesOf(stack: Stack): string[] | undefined {
  const ids = resourcesOf(stack)
    .filter(({ cfnResourceType }) => cfnResourceType.startsWith('AWS::LakeFormation::'))
    .map(({ logicalId }) => stack.resolve(logicalId) as string);
  return ids.length > 0 ? ids.sort() : undefined;
}
