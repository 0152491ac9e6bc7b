import * as cdk from 'aws-cdk-lib';
import * as glue from 'aws-cdk-lib/aws-glue';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as lf from '../../src';
import {
  CONSUMER, declared, ENV, lakeStack, NATIVE, newApp, ordersTable, policyOf, resourcesOf, role, someone, stacksAwaitedBy, statementsOf, TAGS,
  templateOf, waitsFor, warningsOf,
} from '../support/constructs';

const consumerAccount = new iam.AccountPrincipal(CONSUMER.account);
const marketer = someone('marketer', CONSUMER.account);
const versionOf = (stack: cdk.Stack) => statementsOf(stack, 'settings')[0].crossAccountVersion;

function producer(props: lf.DataLakeProps = {}) {
  const app = newApp();
  const stack = lakeStack(props, app);
  const tags = new lf.Taxonomy(stack, 'Tags', TAGS);
  const { sales, orders } = ordersTable(stack);
  tags.assign(sales, { domain: 'sales', sensitivity: 'unclassified' });
  tags.assign(orders, { sensitivity: 'internal' });
  tags.assignToColumns(orders, ['email'], { sensitivity: 'pii' });
  const shareable = tags.matching({ domain: ['sales'], sensitivity: ['public', 'internal'] });
  const share = (resources: lf.LakeResource[], recipient: iam.IGrantable = consumerAccount) => new lf.DataShare(stack, 'Share', { recipients: [recipient], resources });
  const receive = (shared: lf.DataShare, more: Partial<lf.ReceivedShareProps> = {}) => {
    const consumer = lakeStack({}, app, 'Marketing', CONSUMER);
    return { consumer, received: new lf.ReceivedShare(consumer, 'Sales', { share: shared, ...more }) };
  };
  return { app, stack, tags, sales, orders, shareable, share, receive };
}

type Producer = ReturnType<typeof producer>;

describe('DataShare', () => {
  test('a tag share lets the recipient see the tag values and the database that holds the matching table', () => {
    const { stack, shareable, share } = producer();
    share([shareable]);
    expect(declared(stack, 'grant').map((text) => text.replace(' to 444455556666', ''))).toEqual([
      'DESCRIBE on LF-Tag domain=sales +',
      'DESCRIBE on LF-Tag sensitivity=internal|public +',
      'DESCRIBE on database sales +',
      'DESCRIBE on databases tagged domain=sales AND sensitivity=internal|public +',
      'SELECT on tables tagged domain=sales AND sensitivity=internal|public +',
    ]);
    expect(JSON.stringify(templateOf(stack).Resources)).not.toContain('AWS::RAM');
  });

  test('shares databases, columns and filters, and a saved expression as what it says', () => {
    const { stack, tags, orders, share } = producer();
    share([
      lf.LakeDatabase.fromName(stack, 'Web', 'web'), orders.selectColumns({ columns: ['id', 'year'] }),
      new lf.CellFilter(stack, 'Us', { table: orders, rows: "country = 'US'", filterName: 'us' }), tags.saveExpression('e', { domain: ['finance'] }),
    ]);
    expect(declared(stack, 'grant').filter((text) => text.startsWith('SELECT')).map((text) => text.replace(' to 444455556666', ''))).toEqual([
      'SELECT on all tables of web +', 'SELECT on columns id, year of sales.orders +', 'SELECT on filter us of sales.orders +', 'SELECT on tables tagged domain=finance +',
    ]);
  });

  test.each<[string, lf.DataLakeProps, (it: Producer) => unknown, string | undefined]>([
    ['a table to an account', {}, ({ share, orders }) => share([orders]), undefined],
    ['a tag expression', {}, ({ share, shareable }) => share([shareable]), '3'],
    ['a table to a foreign role', {}, ({ share, orders }) => share([orders], marketer), '3'],
    ['hybrid data', { hybrid: true }, ({ share, orders }) => share([orders]), '4'],
    ['a nested catalog', {}, ({ share, stack }) => share([lf.LakeCatalog.fromId(stack, 'C', `${ENV.account}:c`).database('d')]), '4'],
    ['less than the user asks for', { crossAccountVersion: 5 }, ({ share, shareable }) => share([shareable]), '5'],
    ['more than the user asks for', { crossAccountVersion: 2 }, ({ share, shareable }) => share([shareable]), '3'],
  ])('the cross-account version for %s', (_, props, declare, version) => {
    const it = producer(props);
    declare(it);
    expect(versionOf(it.stack)).toBe(version);
  });

  test("a share in a later Stage raises the lake's version, or says that it is too late", () => {
    const build = (synthesized: boolean) => {
      const app = newApp();
      const platform = lakeStack({}, new cdk.Stage(app, 'First'));
      if (synthesized) cdk.Stage.of(platform)!.synth();
      const stack = new cdk.Stack(new cdk.Stage(app, 'Second'), 'Data', { env: ENV });
      new lf.DataShare(stack, 'Share', { recipients: [marketer], resources: [ordersTable(stack).orders] });
      return platform;
    };
    expect(versionOf(build(false))).toBe('3');
    expect(() => build(true)).toThrow(/whose Stage is already synthesized/);
  });

  test('hybrid data opts the recipient in, and its readers too', () => {
    const { stack, orders, share, receive } = producer({ hybrid: true });
    const { consumer, received } = receive(share([orders]));
    received.grantRead(marketer);
    expect(declared(stack, 'optIn')).toEqual(['444455556666 on database sales', '444455556666 on table sales.orders']);
    expect(declared(consumer, 'optIn')).toEqual(['marketer on database sales', 'marketer on table sales.orders']);
  });

  test.each<[string, (it: Producer) => unknown, RegExp]>([
    ['an exclude list', ({ share, orders }) => share([orders.selectColumns({ excludeColumns: ['email'] })]), /List the columns to include/],
    ['a catalog', ({ share, stack }) => share([lf.LakeCatalog.fromId(stack, 'C', ENV.account)]), /holds no rows to read or share/],
    ['what was received', ({ share, stack }) => share([lf.LakeCatalog.fromId(stack, 'C', '777788889999').database('d')]), /cannot be granted on to/],
    ['a link', ({ share, stack, sales }) => share([new lf.ResourceLink(stack, 'L', { target: sales, linkName: 'alias' })]), /a grant on a resource link/],
    ['to a role of this account', ({ share, stack, orders }) => share([orders], role(stack, 'Local')), /is not in another account/],
    ['to a permission set', ({ share, orders }) => share([orders], lf.LakePrincipal.permissionSet('A')), /is not in another account/],
    ['nothing', ({ share }) => share([]), /at least one recipient and one resource/],
  ])('refuses to share %s', (_, declare, message) => {
    const it = producer();
    expect(() => [declare(it), templateOf(it.stack)]).toThrow(message);
  });
});

describe('ReceivedShare', () => {
  const grantsOf = (stack: cdk.Stack) => statementsOf(stack, 'grant').map(({ permissions, target }: any) => (
    `${permissions} ${target.catalog === ENV.account ? 'theirs' : 'ours'} ${target.kind} ${target.database ?? target.resourceType}`)).sort();

  test('accepts, then links, then grants both halves, after the producer and with no reference to it', () => {
    const { shareable, share, receive } = producer();
    const { consumer, received } = receive(share([shareable]), { linkPrefix: 'Shared_' });
    received.grantRead(role(consumer, 'Marketer'));
    expect(statementsOf(consumer, 'invitation')).toEqual([{ kind: 'invitation', producer: ENV.account, databases: [{ catalog: ENV.account, database: 'sales' }] }]);
    expect(resourcesOf(consumer, 'AWS::Glue::Database').map(({ Properties }) => Properties.DatabaseInput))
      .toEqual([{ Name: received.linkName('sales'), TargetDatabase: { CatalogId: ENV.account, DatabaseName: 'sales' } }]);
    expect(grantsOf(consumer))
      .toEqual(['DESCRIBE ours database shared_sales', 'DESCRIBE theirs database sales', 'DESCRIBE theirs tagPolicy DATABASE', 'SELECT theirs tagPolicy TABLE']);
    expect(policyOf(consumer, 'Marketer')[0].Resource.filter((arn) => arn.includes(':table/')).map((arn) => arn.split(':').slice(4).join(':')))
      .toEqual(['111122223333:table/sales/*', '444455556666:table/shared_sales/*']);
    const order = ['Settings', 'Invitations', 'Link', 'Statements'].map((name) => `LakeGovernance${name}`);
    expect(order.slice(1).map((id, i) => waitsFor(consumer, id, order[i]))).toEqual([true, true, true]);
    expect(stacksAwaitedBy(consumer)).toEqual(['Sales']);
    expect(JSON.stringify(templateOf(consumer))).not.toMatch(/GetStackOutput|ImportValue/);
  });

  test('works from plain names, and can show the producer who reads', () => {
    const stack = lakeStack({}, newApp(), 'Marketing', CONSUMER);
    new lf.ReceivedShare(stack, 'Sales', { producerAccount: ENV.account, databaseNames: ['Sales', 'web'], showReadersToProducer: true })
      .grantRead(marketer, { databaseName: 'sales' });
    expect(grantsOf(stack)).toEqual(['DESCRIBE ours database sales', 'DESCRIBE theirs database sales', 'SELECT theirs allTables sales']);
    expect(statementsOf(stack, 'settings')[0].trustedResourceOwners).toEqual([ENV.account]);
  });

  test.each<[lf.SharedReadOptions, string]>([
    [{ tags: { Sensitivity: ['Public'] } }, 'SELECT on tables tagged domain=sales AND sensitivity=public to marketer'],
    [{ databaseName: 'sales', tableName: 'orders', columns: ['id', 'year'] }, 'SELECT on columns id, year of sales.orders to marketer'],
  ])('narrows to %j', (options, grant) => {
    const { shareable, share, receive } = producer();
    const { consumer, received } = receive(share([shareable]));
    received.grantRead(marketer, options);
    expect(declared(consumer, 'grant').filter((text) => text.startsWith('SELECT'))).toEqual([grant]);
  });

  test("narrows rows by a filter of its own on the producer's table", () => {
    const { orders, share, receive } = producer();
    const { consumer, received } = receive(share([orders]));
    received.grantRead(marketer, { tableName: 'orders', rows: "country = 'US'" });
    expect(statementsOf(consumer, 'filter')).toMatchObject([{ catalog: ENV.account, table: 'orders', rows: "country = 'US'" }]);
    expect(grantsOf(consumer)).toContain('SELECT theirs filter sales');
  });

  test.each<[string, (it: Producer) => lf.LakeResource, lf.SharedReadOptions, RegExp]>([
    ['another tag value', ({ shareable }) => shareable, { tags: { sensitivity: ['pii'] } }, /sensitivity=pii is more than was shared/],
    ['a column whose tag does not match', ({ shareable }) => shareable, { databaseName: 'sales', tableName: 'orders', columns: ['email'] }, /email of sales.orders is more than/],
    ['a column outside the list', ({ orders }) => orders.selectColumns({ columns: ['id'] }), { tableName: 'orders', columns: ['country'] }, /which is columns id/],
    ['another table', ({ orders }) => orders, { tableName: 'order' }, /sales.order is not shared. Did you mean 'sales.orders'/],
    ['another database', ({ orders }) => orders, { databaseName: 'hr', tableName: 'pay' }, /database 'hr' is not shared/],
    ['a column that the table lacks', ({ sales }) => sales, { tableName: 'orders', columns: ['contry'] }, /Did you mean 'country'/],
    ['rows of no table', ({ orders }) => orders, { rows: 'id = 1' }, /Give tableName too/],
  ])('refuses %s', (_, resource, options, message) => {
    const it = producer();
    const { consumer, received } = it.receive(it.share([resource(it)]));
    expect(() => [received.grantRead(marketer, options), templateOf(consumer)]).toThrow(message);
  });

  test('an account that is not a recipient is refused', () => {
    const { orders, share, receive } = producer();
    expect(() => receive(share([orders], new iam.AccountPrincipal('777788889999')))).toThrow(/this is account 444455556666. Add it to the recipients/);
  });

  test('a role that was granted directly gets only the link, and no other role can be added', () => {
    const grantTo = (grantee: iam.IGrantable) => {
      const { orders, share, receive } = producer();
      const { consumer, received } = receive(share([orders], marketer));
      received.grantRead(grantee);
      return [grantsOf(consumer), statementsOf(consumer, 'invitation')[0].databases];
    };
    expect(grantTo(marketer)).toEqual([['DESCRIBE ours database sales'], []]);
    expect(() => grantTo(someone('other', CONSUMER.account))).toThrow(/cannot be passed on to/);
  });

  test("a link cannot take a database's name", () => {
    const { orders, share, receive } = producer();
    const { consumer } = receive(share([orders]));
    new glue.Database(consumer, 'Own', { databaseName: 'sales' });
    expect(() => templateOf(consumer)).toThrow(/has the name of Marketing\/Own\/Resource. Give linkPrefix/);
  });

  test("across Regions, the link names the data's Region and the grant is made there", () => {
    const { app, orders, share } = producer();
    const shared = share([orders]);
    const [east, west] = [lakeStack({}, app, 'East', CONSUMER), lakeStack({}, app, 'West', { ...CONSUMER, region: 'us-west-2' })];
    expect(() => new lf.ReceivedShare(new cdk.Stack(newApp(), 'S', { env: { region: 'us-west-2' } }), 'Alone', { share: shared })).toThrow(/Give dataRegionScope/);
    new lf.ReceivedShare(west, 'Sales', { share: shared, dataRegionScope: east }).grantRead(iam.Role.fromRoleName(west, 'Marketer', 'marketer'));
    expect(resourcesOf(west, 'AWS::Glue::Database')[0].Properties.DatabaseInput.TargetDatabase.Region).toBe('us-east-1');
    expect([grantsOf(east), grantsOf(west)]).toEqual([['DESCRIBE theirs database sales', 'SELECT theirs table sales'], ['DESCRIBE ours database sales']]);
    expect([statementsOf(east, 'invitation').length, stacksAwaitedBy(east), stacksAwaitedBy(west)]).toEqual([1, ['Sales'], ['East', 'Sales']]);
    expect(policyOf(west, 'marketer')[0].Resource).toContain('arn:aws:glue:us-east-1:111122223333:table/sales/*');
  });

  test('a native lake links and grants once invitations are left to the user', () => {
    const receive = (acceptInvitations?: boolean) => {
      const stack = lakeStack(NATIVE, newApp(), 'Marketing', CONSUMER);
      new lf.ReceivedShare(stack, 'Sales', { producerAccount: ENV.account, databaseNames: ['sales'], acceptInvitations }).grantRead(marketer);
      return resourcesOf(stack, 'AWS::LakeFormation::PrincipalPermissions');
    };
    expect(() => receive()).toThrow(/acceptInvitations: false/);
    expect(receive(false)).toHaveLength(3);
  });
});

describe('hybrid mode', () => {
  const analyst = someone('analyst');

  test('with no resources named, a principal is opted in to all that the stack grants it, before or after', () => {
    const { stack, orders, shareable } = producer({ hybrid: true });
    orders.grantRead(analyst, { columns: ['id', 'year'] });
    orders.grantRead(someone('other'));
    new lf.HybridOptIn(stack, 'Pilot', { principals: [analyst] });
    shareable.grant(analyst, [lf.Permission.SELECT]);
    expect(declared(stack, 'optIn'))
      .toEqual(['analyst on database sales', 'analyst on table sales.orders', 'analyst on tables tagged domain=sales AND sensitivity=internal|public']);
  });

  test("an opt-in follows its grant into the role's stack", () => {
    const { app, stack, sales } = producer({ hybrid: true });
    const team = new cdk.Stack(app, 'Team', { env: ENV });
    const reader = role(team, 'Analyst');
    sales.grantRead(reader);
    new lf.HybridOptIn(stack, 'Pilot', { principals: [reader], resources: [sales.allTables] });
    expect([declared(stack, 'optIn'), declared(team, 'optIn')]).toEqual([[], ['<Analyst.Arn> on all tables of sales', '<Analyst.Arn> on database sales']]);
  });

  test('an opt-in without any grant is said to take access away', () => {
    const { stack, orders } = producer({ hybrid: true });
    new lf.HybridOptIn(stack, 'Pilot', { principals: [analyst], resources: [orders] });
    expect(warningsOf(stack).join()).toMatch(/only takes its IAM-only access away/);
  });

  test('an opt-out and enforcement are statements of their own', () => {
    const { stack, sales, orders } = producer({ hybrid: true });
    new lf.HybridOptOut(stack, 'Back', { principals: [analyst] });
    sales.enforce();
    orders.enforce();
    expect([...declared(stack, 'optOut'), ...declared(stack, 'enforcement')])
      .toEqual(['opt-out of analyst', 'enforcement of database sales', 'enforcement of table sales.orders']);
  });

  test.each<[string, (it: Producer) => unknown, RegExp]>([
    ['opting in to nothing', ({ stack }) => new lf.HybridOptIn(stack, 'In', { principals: [analyst] }), /nothing to opt it in to/],
    ['an opt-in on a tag', ({ stack, tags }) => new lf.HybridOptIn(stack, 'In', { principals: [analyst], resources: [tags.tag('domain')] }), /takes no opt-in/],
    ['opting in and out', ({ stack, orders }) => [
      new lf.HybridOptIn(stack, 'In', { principals: [analyst], resources: [orders] }), new lf.HybridOptOut(stack, 'Out', { principals: [analyst] }),
    ], /Sales\/Out: Sales\/In declares the opt-in/],
  ])('refuses %s', (_, declare, message) => {
    const it = producer({ hybrid: true });
    expect(() => [declare(it), templateOf(it.stack)]).toThrow(message);
  });
});

describe('DataDomain', () => {
  function domain(props: Partial<lf.DataDomainProps> = {}, lake: lf.DataLakeProps = {}) {
    const stack = lakeStack(lake);
    return { stack, sales: new lf.DataDomain(stack, 'Domain', { name: 'sales', taxonomy: new lf.Taxonomy(stack, 'Tags', TAGS), ...props }) };
  }

  test('new tables inherit a classification that no reader or share gets', () => {
    const { stack, sales } = domain();
    sales.shareWith(consumerAccount, { classifications: ['public'] });
    expect(declared(stack, 'assignment')).toEqual(['domain=sales on database sales', 'sensitivity=unclassified on database sales']);
    expect(declared(stack, 'grant').filter((text) => text.includes('SELECT')).map((text) => text.replace(/<Domainsales(\w+?)[0-9a-f]{4,12}\.Arn>/, '$1'))).toEqual([
      'ALTER, DELETE, INSERT, SELECT on all tables of sales to Producer',
      expect.stringMatching(/^SELECT on tables tagged domain=sales AND sensitivity=internal\|public to Read/),
      'SELECT on tables tagged domain=sales AND sensitivity=public to 444455556666 +',
    ]);
    expect(declared(stack, 'grant')).toContain('DESCRIBE on database sales to 444455556666 +');
  });

  test('its bucket, key and databases stay when the stack goes', () => {
    const { stack } = domain({ databaseNames: ['raw', 'clean'] });
    expect(['AWS::S3::Bucket', 'AWS::KMS::Key', 'AWS::Glue::Database'].flatMap((type) => resourcesOf(stack, type)).map(({ DeletionPolicy }) => DeletionPolicy))
      .toEqual(Array(4).fill('RetainExceptOnCreate'));
  });

  test('a crawler can create tables there, and gets no S3 access', () => {
    const { stack, sales } = domain();
    sales.grantCrawl(role(stack, 'Crawler'));
    expect(declared(stack, 'grant').filter((text) => text.includes('Crawler')).map((text) => text.split(' on ')[0])).toEqual(['CREATE_TABLE, DESCRIBE', 'DATA_LOCATION_ACCESS']);
    expect(new Set(policyOf(stack, 'Crawler').flatMap(({ Action }) => Action.map((action) => action.split(':')[0])))).toEqual(new Set(['glue', 'lakeformation']));
  });

  test('in a hybrid account it is enforced from the start', () => {
    const { stack } = domain({}, { hybrid: true });
    expect([declared(stack, 'enforcement'), statementsOf(stack, 'location')[0].flags]).toEqual([['enforcement of database sales'], []]);
  });

  test.each<[Partial<lf.DataDomainProps>, RegExp]>([
    [{ readable: ['Unclassified'] }, /before anyone has classified it/],
    [{ name: 'sale' }, /Did you mean 'sales'/],
    [{ databaseNames: ['a', 'A'] }, /databaseNames that differ/],
  ])('refuses %j', (props, message) => {
    expect(() => domain(props)).toThrow(message);
  });
});
