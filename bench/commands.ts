import * as fs from 'node:fs';
import * as path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { writeStacks } from './assembly';
import { ofFirstAccount, prepareAccount } from './fake-account';
import { ACCOUNT, roleArn } from './large-lake';
import { readRecord } from './logs';
import type { Interface, Timing } from './matrix';
import { cpuSecondsOf, lakegov, measure, parsing } from './measure';
import type { Job } from './measure';
import type { GeneratedLake } from './shapes';
import { writeSnapshot } from './snapshot';
import { getOrCreate } from '../src/model/collections';
import { lastSegment } from '../src/model/names';
import { CONTENT_ID } from '../src/report/content';
import { FakeAws } from '../test/support/aws';

/* Each command of lakegov, with the answer that it must give on any shape. */

const TIMES_PARSING = 5;
const START_SECONDS = 0.2;

/** The files of a lake, by their names. */
const WRITERS = {
  'cdk.out': (file: string, lake: GeneratedLake) => writeStacks(file, lake.stacks),
  'edited.out': (file: string, lake: GeneratedLake) => writeStacks(file, lake.edited),
  'deployed.json': (file: string, lake: GeneratedLake) => writeSnapshot(file, lake.stacks),
  'first-account.json': (file: string, lake: GeneratedLake) => writeSnapshot(file, ofFirstAccount(lake.stacks)),
  'undeployed.json': (file: string, lake: GeneratedLake) => writeSnapshot(file, lake.stacks, false),
  'log.json': writeLog,
};

type Source = keyof typeof WRITERS;

/** Each table is read once, by the roles of its stack in turn. */
function writeLog(file: string, { stacks }: GeneratedLake): void {
  const reads = ofFirstAccount(stacks).flatMap(({ tables, roles }) =>
    tables.map((table, i) => ({ ...table, principal: roleArn(roles[i % roles.length].name) })),
  );
  const records = reads.map(({ principal, database, table }, i) => readRecord(i, principal, database, table));
  fs.writeFileSync(file, `{"Records":[${records.join(',')}]}`);
}

const written = new Set<string>();
const parsingSeconds = new Map<string, Promise<number>>();

export function writeSource(source: Source, lake: GeneratedLake, folder: string): string {
  const file = path.join(folder, source);
  fs.mkdirSync(folder, { recursive: true });
  if (!written.has(file)) WRITERS[source](file, lake);
  written.add(file);
  return file;
}

function bytesOf(file: string): number {
  const stats = fs.statSync(file);
  if (stats.isFile()) return stats.size;
  return fs.readdirSync(file).reduce((sum, name) => sum + bytesOf(path.join(file, name)), 0);
}

/** What a plain program spends on writing this, a line at a time. */
function writingSeconds(output: string, folder: string): Promise<number> {
  const lines = output.split('\n');
  return cpuSecondsOf(() => {
    const descriptor = fs.openSync(path.join(folder, 'output.txt'), 'w');
    for (const line of lines) fs.writeSync(descriptor, `${line}\n`);
    fs.closeSync(descriptor);
  });
}

async function timeJob(job: Job, files: readonly string[], folder: string): Promise<Timing> {
  const parse = await getOrCreate(parsingSeconds, files.join(), async () => {
    const floor = await measure({ parse: parsing(...files) }, 3);
    return floor.parse.seconds;
  });
  const { seconds, megabytes, output } = (await measure({ job })).job;
  return {
    seconds,
    megabytes,
    allowedSeconds: TIMES_PARSING * parse + START_SECONDS + (await writingSeconds(output, folder)),
    bytes: files.reduce((sum, file) => sum + bytesOf(file), output.length),
  };
}

function command(name: string, sources: Source[], jobFor: (lake: GeneratedLake, files: string[]) => Job): Interface {
  return {
    name,
    time(lake, folder) {
      const files = sources.map((source) => writeSource(source, lake, folder));
      return timeJob(jobFor(lake, files), files, folder);
    },
  };
}

function countOf(kind: string, { stacks }: GeneratedLake): number {
  return stacks.flatMap(({ statements }) => statements).filter((statement) => statement.kind === kind).length;
}

function lineCount(output: string): number {
  return output.trimEnd().split('\n').length;
}

const grants = command('grants', ['cdk.out'], (lake, files) => ({
  command: lakegov('grants', ...files, '--format', 'csv'),
  prints: (output) => lineCount(output) > countOf('grant', lake) && output.includes(lake.reader),
}));

const access = command('access', ['cdk.out'], ({ reader, table }, files) => ({
  command: lakegov('access', ...files, '--format', 'csv'),
  prints(output) {
    const isAsked = (line: string): boolean =>
      line.includes(`${reader},`) && line.includes(`,${table.database},${table.table},`);
    const lines = output.split('\n').filter(isAsked);
    return lines.some((line) => /\bid\b/.test(line)) && !lines.some((line) => /\bemail\b/.test(line));
  },
}));

const explain = command('explain', ['cdk.out'], ({ reader, table, stacks }, files) => {
  const catalog = ofFirstAccount(stacks).length < stacks.length ? `${ACCOUNT}:` : '';
  return {
    command: lakegov('explain', reader, `${catalog}${table.database}.${table.table}.email`, ...files),
    prints: new RegExp(`^${lastSegment(reader)} cannot read[^]*can read: (all columns but|.*\\bid\\b)`),
  };
});

const diff = command('diff', ['cdk.out', 'edited.out'], ({ editShows }, files) => ({
  command: lakegov('diff', ...files),
  prints: editShows,
  code: 1,
}));

const check = command('check', ['cdk.out'], ({ breaks }, files) => ({
  command: lakegov('check', ...files),
  prints: breaks ? new RegExp(`^\\w+ LakeFormation-${breaks}\\n`) : /^No findings/,
  code: breaks ? 1 : 0,
}));

const audit = command('audit', ['log.json', 'cdk.out'], ({ stacks }, [log, assembly]) => {
  const tables = ofFirstAccount(stacks).flatMap((stack) => stack.tables);
  return {
    command: lakegov('audit', log, '--source', assembly),
    prints: (output) => output.match(/ Athena +data +1 /g)?.length === tables.length && /^Grants unused/m.test(output),
    // Some shapes have grants that the log does not use.
    code: [0, 1],
  };
});

/** The edit is not deployed yet. */
const drift = command('drift', ['edited.out', 'deployed.json'], (_, files) => ({
  command: lakegov('drift', ...files),
  prints: /missing|changed/i,
  code: 1,
}));

const importing = command('import', ['deployed.json'], ({ reader, table }, files) => ({
  command: lakegov('import', ...files),
  prints: (output) => output.includes(lastSegment(reader)) && output.includes(`'${table.table}'`),
}));

const report = command('report', ['cdk.out'], ({ reader, table }, [assembly]) => ({
  command: lakegov('report', assembly, '-o', `${assembly}.html`),
  outputFile: `${assembly}.html`,
  prints(page) {
    const [, packed] = new RegExp(`id="${CONTENT_ID}">([^<]*)`).exec(page) ?? [];
    const content = gunzipSync(Buffer.from(packed, 'base64')).toString();
    return content.includes(reader) && content.includes(`"${table.table}"`);
  },
}));

/** The first deploy, to empty accounts. */
const plan = command('plan', ['cdk.out', 'undeployed.json'], (_, files) => ({
  command: lakegov('plan', ...files),
  prints: /^Nothing was found/,
}));

/** Serves the first account from the fake service on loopback, whose own time is not counted. */
async function withAccount(
  lake: GeneratedLake,
  time: (environment: Job['environment']) => Promise<Timing>,
): Promise<Timing> {
  const aws = await new FakeAws({ pages: 'full' }).listen();
  try {
    const stacks = ofFirstAccount(lake.stacks);
    const account = prepareAccount(aws, stacks);
    account.addAdmin('steward');
    for (const { statements } of stacks) account.put(...statements.filter(({ kind }) => kind !== 'settings'));
    return await time(aws.environment(roleArn('steward')));
  } finally {
    await aws.close();
  }
}

const verify: Interface = {
  name: 'verify',
  time: (lake, folder) =>
    withAccount(lake, (environment) => {
      const file = writeSource('first-account.json', lake, folder);
      const asking = lakegov('verify', file, '--table', `${lake.table.database}.${lake.table.table}`);
      return timeJob({ command: asking, prints: /^AWS agrees with [1-9]/, environment }, [file], folder);
    }),
};

/** Its source is the service, so there is no parsing to hold it against. */
const snapshot: Interface = {
  name: 'snapshot',
  time: (lake) =>
    withAccount(lake, async (environment) => {
      const tables = ofFirstAccount(lake.stacks).flatMap((stack) => stack.tables);
      const prints = (output: string): boolean => JSON.parse(output).lakes[0].tables.length === tables.length;
      const { job } = await measure({ job: { command: lakegov('snapshot'), prints, environment } });
      return job;
    }),
};

export const COMMANDS = [grants, access, explain, diff, check, audit, drift, importing, report, plan, verify, snapshot];
