import * as fs from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import type { Arguments, Options } from './options';
import { timeOption } from './time';
import type { TimeOptions } from '../../analysis/expiry';
import { InputError } from '../../analysis/input-error';
import { readLakeSet } from '../../analysis/sources';
import { sharingEqualFiles } from '../../analysis/sources/common/documents';
import { loadSources } from '../../analysis/sources/files';
import type { Source, SourcedLakeSet } from '../../analysis/sources/source';
import type { ReadOptions } from '../../analysis/sources/template/source';
import type { TerraformSource } from '../../analysis/sources/terraform';
import type * as yaml from '../../analysis/sources/yaml';
import { suggest } from '../../model/near-miss';
import { isAccountId } from '../../model/principals';

export const DEFAULT_SOURCE = 'cdk.out';

/** The options of every command that reads sources. */
export const SOURCE_OPTIONS: Options = {
  account: { value: 'ID', help: 'The account of templates that name none' },
  region: { value: 'NAME', help: 'The Region of templates that name none' },
  parameter: { value: 'KEY=VALUE', repeatable: true, help: 'A template parameter; STACK:KEY=VALUE for one stack' },
};

/** The same, for a command that can answer for another time. */
export const DATED_SOURCE_OPTIONS: Options = {
  at: { value: 'DATE', help: 'Answer for that date or time, without the grants that have expired by then' },
  ...SOURCE_OPTIONS,
};

/** Reads the sources together. With none, it reads cdk.out. */
export function readSources(args: Arguments, paths: readonly string[] = args.positionals): SourcedLakeSet {
  return readLoaded(args, load(paths));
}

export function readLoaded(args: Arguments, sources: readonly Source[]): SourcedLakeSet {
  const options = readOptions(args);
  const lakeSet = readLakeSet(sources, options);
  checkParameters(options, [lakeSet]);
  return lakeSet;
}

/**
 * Reads the two sides of a comparison. Two lone templates count as one stack, and templates alone lie over the earlier
 * side's snapshot.
 */
export function readBeforeAndAfter(
  args: Arguments,
  beforePaths: readonly string[],
  afterPaths: readonly string[],
): [SourcedLakeSet, SourcedLakeSet] {
  return sharingEqualFiles(() => readSides(args, load(beforePaths), load(afterPaths)));
}

/** Reads what is there before a Terraform plan is applied, and what is there after, each with the other sources. */
export function readSidesOfPlan(
  args: Arguments,
  file: string,
  otherPaths: readonly string[],
): [SourcedLakeSet, SourcedLakeSet] {
  const exists = fs.existsSync(file);
  const [plan, ...others] = exists ? load([file, ...otherPaths]) : [];
  if (plan?.kind !== 'terraform' || !plan.content.plan) {
    throw new InputError(
      `diff compares two sides, and was given ${file}, which ${exists ? 'is no Terraform plan' : 'does not exist'}. ` +
        "Write 'lakegov diff BEFORE AFTER', or 'lakegov diff PLAN.json'.",
    );
  }
  return readSides(args, [{ ...plan, isBefore: true }, ...others], [plan, ...others]);
}

/** Two lone plans or states count as one, whatever their files are called. */
function nameTerraformAlike(before: Source[], after: readonly Source[]): void {
  const onlyIn = (side: readonly Source[], other: readonly Source[]): TerraformSource[] =>
    side.flatMap((source) =>
      source.kind === 'terraform' && !other.some(({ file }) => file === source.file) ? source : [],
    );
  const [earlier, later] = [onlyIn(before, after), onlyIn(after, before)];
  if (earlier.length === 1 && later.length === 1) {
    before[before.indexOf(earlier[0])] = { ...earlier[0], name: later[0].name };
  }
}

function readSides(args: Arguments, before: Source[], after: Source[]): [SourcedLakeSet, SourcedLakeSet] {
  const [earlier, later] = [before, after].map((side) =>
    side.filter((source) => source.kind === 'template').filter(({ stackName }) => !stackName),
  );
  if (earlier.length === 1 && later.length === 1) {
    before[before.indexOf(earlier[0])] = { ...earlier[0], name: later[0].name };
  }
  nameTerraformAlike(before, after);
  if (!after.some((source) => source.kind === 'recorded')) {
    after.push(...before.filter((source) => source.kind === 'recorded'));
  }
  // A snapshot of both sides is one source, so that what is read from it is known to be the same.
  const shared = after.map(
    (source) => before.find((one) => one.kind === 'recorded' && one.file === source.file) ?? source,
  );
  const options = readOptions(args);
  const lakeSets: [SourcedLakeSet, SourcedLakeSet] = [readLakeSet(before, options), readLakeSet(shared, options)];
  checkParameters(options, lakeSets);
  return lakeSets;
}

/** A mistyped name would leave the default in force, and the answer wrong. */
function checkParameters({ parameters }: ReadOptions, lakeSets: readonly SourcedLakeSet[]): void {
  const known = new Set(lakeSets.flatMap((lakeSet) => lakeSet.parameterKeys));
  for (const key of parameters?.keys() ?? []) {
    if (known.has(key)) continue;
    const alike = [...known].filter((other) => !other.includes('AWS::') && other.includes(':') === key.includes(':'));
    throw new InputError(`no template has a parameter '${key}'. ${suggest(key, alike, 'Parameters')}`);
  }
}

export function load(paths: readonly string[]): Source[] {
  if (paths.length === 0 && !fs.existsSync(DEFAULT_SOURCE)) {
    throw new InputError(
      `no source is given, and there is no ${DEFAULT_SOURCE} here. Run 'cdk synth' first, or name a template or a snapshot.`,
    );
  }
  const parseYaml: typeof yaml.parseYaml = (text, file) =>
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    (require('../../analysis/sources/yaml') as typeof yaml).parseYaml(text, file);
  const sources = loadSources(paths.length > 0 ? paths : [DEFAULT_SOURCE], parseYaml);
  // By default the heap may grow fourfold before its garbage is collected.
  if (sources.some((source) => source.kind === 'template' && source.isLarge)) {
    setFlagsFromString('--heap-growing-percent=15');
  }
  return sources;
}

export function readOptions(args: Arguments): ReadOptions & TimeOptions {
  const [account] = args.values('account').map(accountOption);
  const [region] = args.values('region').map(regionOption);
  const parameters = new Map(
    args.values('parameter').map((pair) => {
      const at = pair.indexOf('=');
      if (at < 1) throw new InputError(`--parameter is '${pair}'. Write it as KEY=VALUE.`);
      return [pair.slice(0, at), pair.slice(at + 1)];
    }),
  );
  const now = new Date();
  return { account, region, parameters, now: now.getTime(), at: timeOption('at', args.value('at'), now)?.getTime() };
}

export function accountOption(given: string): string {
  // The console shows an account id as 1111-2222-3333.
  const account = given.replace(/^(\d{4})-(\d{4})-(\d{4})$/, '$1$2$3');
  if (!isAccountId(account)) throw new InputError(`--account is '${account}'. An account id has 12 digits.`);
  return account;
}

export function regionOption(region: string): string {
  if (!/^[a-z]+(-[a-z]+)+-\d+$/.test(region)) {
    throw new InputError(`--region is '${region}'. Give a name such as eu-west-1.`);
  }
  return region;
}
