import { Aws } from 'aws-cdk-lib';
import type { Stack } from 'aws-cdk-lib';
import { CfnRole, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { error } from '../../model/problem';
import type { Problem } from '../../model/problem';
import { iamNameFor } from '../../synthesis/environment';

const LAKE_FORMATION = 'lakeformation.amazonaws.com';

export function serviceLinkedRoleArn(stack: Stack): string {
  return `arn:${Aws.PARTITION}:iam::${stack.account}:role/aws-service-role/${LAKE_FORMATION}/AWSServiceRoleForLakeFormationDataAccess`;
}

/**
 * A role that only this account's Lake Formation can assume. It has a fixed name, so that a bucket
 * or key policy in an earlier stack or another account can name it.
 */
export function createRegistrationRole(scope: Construct, stack: Stack, subject: string): Role {
  const role = new Role(scope, 'Role', {
    roleName: iamNameFor(stack, subject),
    description: 'Lake Formation reads and writes a registered location as this role',
    assumedBy: new ServicePrincipal(LAKE_FORMATION),
  });
  (role.node.defaultChild as CfnRole).assumeRolePolicyDocument = {
    Version: '2012-10-17',
    Statement: [{
      Effect: 'Allow',
      Principal: { Service: LAKE_FORMATION },
      Action: ['sts:AssumeRole', 'sts:SetContext', 'sts:SetSourceIdentity'],
      Condition: {
        StringEquals: { 'aws:SourceAccount': stack.account },
        ArnLike: { 'aws:SourceArn': `arn:${Aws.PARTITION}:lakeformation:${stack.region}:${stack.account}:*` },
      },
    }],
  };
  return role;
}

export function* checkTrust(role: IRole): Iterable<Problem> {
  const resource = role.node.defaultChild;
  if (resource instanceof CfnRole && !JSON.stringify(role.stack.resolve(resource.assumeRolePolicyDocument)).includes('lakeformation')) {
    yield error('registrationTrust', `Lake Formation cannot assume ${role.node.path}. Let it be assumed by the service ${LAKE_FORMATION}, or leave the role out.`);
  }
}
