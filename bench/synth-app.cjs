// A user's app, as a whole process on the compiled library: node synth-app.cjs l1|managed|native GRANTS OUTDIR [SKIPPED GRANT]
const cdk = require('aws-cdk-lib');

const [how, count, outdir, skipped] = process.argv.slice(2);
const account = '111122223333';
const app = new cdk.App({ outdir, builtinCloudFormationValidation: false });
const stack = new cdk.Stack(app, 'Lake', { env: { account, region: 'us-east-1' } });

// Ten roles with IAM policies, each reading tables of its own database. Each grant is one principal on one table.
const roles = Array.from({ length: 10 }, (_, i) => cdk.aws_iam.Role.fromRoleName(stack, `Role${i}`, `team-${i}`));
const grants = Array.from({ length: Number(count) }, (_, i) => ({ i, role: roles[i % 10], database: `database_${i % 10}`, table: `table_${i}` }))
  .filter(({ i }) => String(i) !== skipped);

function withL1s() {
  const { CfnDataLakeSettings, CfnPrincipalPermissions } = cdk.aws_lakeformation;
  let previous = new CfnDataLakeSettings(stack, 'Settings', { admins: [{ dataLakePrincipalIdentifier: `arn:aws:iam::${account}:role/deploy` }] });
  const grant = (id, role, resource, permission) => {
    const principal = { dataLakePrincipalIdentifier: role.roleArn };
    const next = new CfnPrincipalPermissions(stack, id, { principal, resource, permissions: [permission], permissionsWithGrantOption: [] });
    next.addResourceDependency(previous);
    previous = next;
  };
  const allow = (role, actions, resources) => role.addToPrincipalPolicy(new cdk.aws_iam.PolicyStatement({ actions, resources }));
  roles.forEach((role, i) => {
    const name = `database_${i}`;
    const reads = ['BatchGetPartition', 'GetDatabase', 'GetDatabases', 'GetPartition', 'GetPartitions', 'GetTable', 'GetTables', 'SearchTables'];
    grant(`Describe${i}`, role, { database: { catalogId: account, name } }, 'DESCRIBE');
    allow(role, ['lakeformation:GetDataAccess'], ['*']);
    allow(role, reads.map((action) => `glue:${action}`), ['catalog', `database/${name}`, `table/${name}/*`].map((arn) => `arn:aws:glue:us-east-1:${account}:${arn}`));
  });
  for (const { i, role, database, table } of grants) grant(`Select${i}`, role, { table: { catalogId: account, databaseName: database, name: table } }, 'SELECT');
}

function withLibrary() {
  const lf = require('../lib');
  new lf.DataLake(stack, 'Lake', { deployment: how === 'native' ? lf.Deployment.NATIVE : lf.Deployment.MANAGED });
  for (const { i, role, database, table } of grants) lf.LakeTable.fromName(stack, `Table${i}`, database, table).grantRead(role);
}

(how === 'l1' ? withL1s : withLibrary)();
console.log(`${Object.keys(app.synth().getStackByName('Lake').template.Resources).length} resources`);
