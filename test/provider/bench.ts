import * as assert from 'node:assert';
import { providerPolicy } from '../../src/model/provider-policy';
import type { Statement } from '../../src/model/statements';
import { LEDGER_VARIABLE, PROPERTIES_VERSION, STACK_VARIABLE, toStored } from '../../src/model/statements/properties';
import { createHandler } from '../../src/provider/handler';
import { acceptResponse, ACCOUNT, Console, FakeAws, REGION } from '../support/aws';
import type { Behaviour } from '../support/aws';
import type { StackState } from '../support/aws/state';
import { role } from '../support/lake-sets/build';

export const LEDGER = 'ledger';
export const LAMBDA_TIMEOUT = 900_000;

export interface Response {
  Status: string;
  Reason?: string;
  PhysicalResourceId: string;
}

/** One account with the provider's role, under its real policy, and the ledger. Tests send it single events. */
export class Bench {
  static create(behaviour: Partial<Behaviour> = {}): Bench {
    return new Bench(new FakeAws(behaviour));
  }

  readonly console: Console;
  readonly role: string;
  readonly logs: string[] = [];

  constructor(
    readonly aws: FakeAws,
    readonly account = ACCOUNT,
  ) {
    const ledgerArn = `arn:aws:dynamodb:${REGION}:${account}:table/${LEDGER}`;
    const policy = providerPolicy({
      partition: 'aws',
      region: REGION,
      account,
      ledgerArn,
      logGroupArn: 'logs',
      assetBucketArn: 'arn:aws:s3:::assets',
    });
    const statements = [...policy, { actions: ['lambda:InvokeFunction'], resources: ['*'], conditions: undefined }].map(
      ({ actions, resources, conditions }) => ({
        Effect: 'Allow' as const,
        Action: actions,
        Resource: resources,
        Condition: conditions,
      }),
    );
    this.role = aws.addRole(role('governance/provider', account), {
      policies: new Map([['own', { Statement: statements }]]),
    });
    for (const name of ['analyst', 'etl', 'registrar']) aws.addRole(role(name, account));
    this.console = new Console(aws, account);
    this.console.addAdmin(this.role);
    this.console.addDynamoTable(LEDGER, 'pk', 'sk');
  }

  /** With `sales.orders` and `sales.refunds`, closed to IAM. */
  withTables(): this {
    this.console
      .closeDefaults()
      .addTable('sales', 'orders', ['id', 'email', 'amount'])
      .addTable('sales', 'refunds', ['id', 'email']);
    return this;
  }

  stack(name = 'Sales'): Stack {
    return new Stack(this, name);
  }

  /** The changes that were asked for since the last time. */
  takeWrites(): string[] {
    const writes = this.aws.writes().map(({ operation }) => operation);
    this.aws.calls = [];
    return writes;
  }
}

/** A stack with one resource of ours. */
export class Stack {
  readonly state: StackState;
  lastEvent: any;
  physicalId?: string;
  private current?: object;
  private previous?: object;

  constructor(
    private readonly bench: Bench,
    name: string,
  ) {
    this.state = {
      id: `arn:aws:cloudformation:${REGION}:${bench.account}:stack/${name}/1`,
      name,
      status: 'CREATE_IN_PROGRESS',
    };
    bench.console.lake.stacks.set(this.state.id, this.state);
    bench.console.lake.functions.set(name, (event) => this.invoke(event));
  }

  /** Creates or updates, and gives the reason if that fails. */
  async attempt(
    statements: readonly Statement[],
    more: object = {},
    createdIn = 'CREATE_IN_PROGRESS',
  ): Promise<string | undefined> {
    const Statements = statements.map((statement) => toStored(statement, this.bench.account));
    this.previous = this.current;
    this.current = JSON.parse(
      JSON.stringify({ Version: PROPERTIES_VERSION, Catalog: this.bench.account, Statements, ...more }),
    );
    return (await (this.previous ? this.send('Update', 'UPDATE_IN_PROGRESS') : this.send('Create', createdIn))).Reason;
  }

  async deploy(...statements: (Statement | readonly Statement[])[]): Promise<void> {
    expect(await this.attempt(statements.flat())).toBeUndefined();
  }

  async rollBack(): Promise<void> {
    const request = this.previous
      ? (['Update', 'UPDATE_ROLLBACK_IN_PROGRESS'] as const)
      : (['Delete', 'ROLLBACK_IN_PROGRESS'] as const);
    this.current = this.previous ?? this.current;
    expect((await this.send(request[0], request[1])).Reason).toBeUndefined();
    this.current = this.previous;
  }

  async destroy(status = 'DELETE_IN_PROGRESS'): Promise<void> {
    expect((await this.send('Delete', status)).Reason).toBeUndefined();
    this.current = undefined;
  }

  async send(RequestType: string, status: string): Promise<Response> {
    const { aws } = this.bench;
    const RequestId = aws.newId('request');
    this.state.status = status;
    const response = await this.deliver(
      (this.lastEvent = {
        RequestType,
        RequestId,
        StackId: this.state.id,
        LogicalResourceId: 'Statements',
        PhysicalResourceId: RequestType === 'Create' ? undefined : this.physicalId,
        ResponseURL: aws.responseUrl(RequestId),
        ResourceProperties: this.current,
      }),
    );
    if (RequestType === 'Create') this.physicalId = response.PhysicalResourceId;
    return response;
  }

  async deliver(event: any): Promise<Response> {
    const { aws } = this.bench;
    await this.invoke(event);
    await aws.drain();
    return aws.responses.get(event.RequestId)!.at(-1);
  }

  /** Lambda sends the event again when the function is killed. */
  private async invoke(event: any): Promise<void> {
    const { aws, logs } = this.bench;
    const session = aws.signIn(this.bench.role);
    const deadline = aws.clock.now() + LAMBDA_TIMEOUT;
    const handler = createHandler({
      now: aws.clock.now,
      sleep: aws.clock.sleep,
      log: (message) => logs.push(message),
      respond: (url, body) => acceptResponse(aws, url, body),
      env: { [LEDGER_VARIABLE]: LEDGER, [STACK_VARIABLE]: this.state.id },
      clientConfig: aws.clientConfig(session),
    });
    const context = { getRemainingTimeInMillis: () => deadline - aws.clock.now(), invokedFunctionArn: this.state.name };
    await Promise.race([handler(event, context), session.killed]);
    if (!session.alive) await this.invoke(event);
    else assert.ok(aws.clock.now() < deadline, 'The provider ran past the time that Lambda gives it.');
  }
}
