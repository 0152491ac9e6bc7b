import * as assert from 'node:assert';
import * as fs from 'node:fs';
import { addTable, ofFirstAccount, prepareAccount } from './fake-account';
import { ACCOUNT, REGION } from './large-lake';
import type { Timing } from './matrix';
import { cpuSecondsOf } from './measure';
import type { GeneratedLake } from './shapes';
import { lastSegment } from '../src/model/names';
import { LEDGER_VARIABLE } from '../src/model/statements/properties';
import { createHandler } from '../src/provider/keeper/handler';
import { Bench, LAMBDA_TIMEOUT, LEDGER } from '../test/provider/bench';
import { FakeAws } from '../test/support/aws';

/*
 * The provider or the keeper on the first account of a lake, with the fake service in the same process:
 * node provider-process.js WORK LAKE.json. It fails on a wrong result, and prints the work's time and calls.
 */

const HOUR = 3_600_000;

function emptyAccount({ stacks }: GeneratedLake): Bench {
  const aws = new FakeAws({ pages: 'full' });
  prepareAccount(aws, ofFirstAccount(stacks));
  return new Bench(aws);
}

async function deploy(bench: Bench, { stacks }: GeneratedLake): Promise<void> {
  for (const { name, statements } of ofFirstAccount(stacks)) {
    const stack = bench.stack(name);
    assert.strictEqual(await stack.attempt(statements), undefined);
    stack.state.status = 'CREATE_COMPLETE';
  }
}

async function sweep({ aws, role }: Bench): Promise<void> {
  const name = `arn:aws:lambda:${REGION}:${ACCOUNT}:function:keeper`;
  const handler = createHandler({
    now: aws.clock.now,
    sleep: aws.clock.sleep,
    log: () => {},
    env: { [LEDGER_VARIABLE]: LEDGER },
    clientConfig: aws.clientConfig(aws.signIn(role)),
  });
  await handler(
    { sweep: { account: ACCOUNT } },
    { getRemainingTimeInMillis: () => LAMBDA_TIMEOUT, invokedFunctionArn: name },
  );
}

async function timed({ aws }: Bench, work: () => Promise<void>): Promise<Timing> {
  aws.calls = [];
  const seconds = await cpuSecondsOf(work);
  return { seconds, calls: aws.calls.length };
}

/** The first deploy. */
async function provider(lake: GeneratedLake): Promise<Timing> {
  const bench = emptyAccount(lake);
  const timing = await timed(bench, () => deploy(bench, lake));
  assert.ok(bench.console.describe('grant').some((grant) => grant.includes(lastSegment(lake.reader))));
  return timing;
}

/** The hourly sweep, after one table was rebuilt and its event lost. */
async function keeper(lake: GeneratedLake): Promise<Timing> {
  const bench = emptyAccount(lake);
  await deploy(bench, lake);
  const declared = bench.console.describe().sort();

  bench.aws.clock.advance(2 * HOUR);
  bench.console.glue('DeleteTable', { DatabaseName: lake.table.database, Name: lake.table.table });
  addTable(bench.console, lake.table);
  assert.notDeepStrictEqual(bench.console.describe().sort(), declared);

  const timing = await timed(bench, () => sweep(bench));
  assert.deepStrictEqual(bench.console.describe().sort(), declared);
  return timing;
}

const [work, file] = process.argv.slice(2);
const run = work === 'keeper' ? keeper : provider;
void run(JSON.parse(fs.readFileSync(file, 'utf8'))).then((timing) => console.log(JSON.stringify(timing)));
