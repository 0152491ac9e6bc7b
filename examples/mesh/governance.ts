import * as cdk from 'aws-cdk-lib';
import * as lf from 'cdk-lake-governance';
import type { Construct } from 'constructs';
import { ACCOUNTS, ORGANIZATION, TAXONOMY } from './accounts';

/** Any account of the organization joins by deploying a `MeshProducer` with this. */
export const MESH: lf.MeshDefinition = {
  governanceAccount: ACCOUNTS.governance.account,
  organizationId: ORGANIZATION.id,
  taxonomy: TAXONOMY,
  tagging: {
    names: [
      { database: '{domain}_{environment}', tags: { sensitivity: 'unclassified' } },
      { database: '*_prod', table: 'curated_*', tags: { sensitivity: 'internal' } },
    ],
    aliases: { environment: { prod: 'production', dev: 'development' } },
    columns: [{ columns: ['email', 'iban', '*_ssn'], tags: { sensitivity: 'pii' } }],
    // The domains' stacks classify these themselves.
    excludeDatabases: ['sales', 'finance'],
  },
  granting: {
    roles: [{ roleName: '{domain}-analyst' }],
    ceiling: { sensitivity: ['public', 'internal'] },
  },
};

/** The governance account. It holds no data, and so needs no lake. */
export class Governance extends cdk.Stage {
  public constructor(scope: Construct, id: string, props: cdk.StageProps) {
    super(scope, id, props);
    new lf.MeshGovernance(new cdk.Stack(this, 'Automation'), 'Mesh', { mesh: MESH });
  }
}
