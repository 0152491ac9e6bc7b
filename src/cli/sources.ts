import * as fs from 'node:fs';
import type { Arguments, Options } from './command';
import type * as yaml from './yaml';
import { InputError } from '../analysis/input-error';
import { loadSources, readEstate } from '../analysis/read';
import type { ReadOptions, Source, SourcedEstate } from '../analysis/read';
import { isAccountId } from '../model/principals';

const DEFAULT_SOURCE = 'cdk.out';

/** The options of every command that reads sources. */
export const SOURCE_OPTIONS: Options = {
  account: { value: 'ID', help: 'The account of templates that name none' },
  region: { value: 'NAME', help: 'The Region of templates that name none' },
  parameter: { value: 'KEY=VALUE', repeatable: true, help: 'A template parameter; STACK:KEY=VALUE for one stack' },
};

/** Reads the sources together. With none, it reads cdk.out. */
export function readSources(args: Arguments, paths: readonly string[] = args.positionals): SourcedEstate {
  return readEstate(load(paths), readOptions(args));
}

export function load(paths: readonly string[]): Source[] {
  if (paths.length === 0 && !fs.existsSync(DEFAULT_SOURCE)) {
    throw new InputError(`no source is given, and there is no ${DEFAULT_SOURCE} here. Run 'cdk synth' first, or name a template or a snapshot.`);
  }
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const parseYaml: typeof yaml.parseYaml = (text, file) => (require('./yaml') as typeof yaml).parseYaml(text, file);
  return loadSources(paths.length > 0 ? paths : [DEFAULT_SOURCE], parseYaml);
}

export function readOptions(args: Arguments): ReadOptions {
  // The console shows an account id as 1111-2222-3333.
  const account = args.value('account')?.replace(/^(\d{4})-(\d{4})-(\d{4})$/, '$1$2$3');
  if (account !== undefined && !isAccountId(account)) throw new InputError(`--account is '${account}'. An account id has 12 digits.`);
  const region = args.value('region');
  if (region !== undefined && !/^[a-z]+(-[a-z]+)+-\d+$/.test(region)) throw new InputError(`--region is '${region}'. Give a name such as eu-west-1.`);
  const parameters = new Map(args.values('parameter').map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new InputError(`--parameter is '${pair}'. Write it as KEY=VALUE.`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  }));
  return { account, region, parameters };
}
