import { Stack, Validations } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { hasToken } from './placeholders';

/** Tells cdk-nag why a policy of ours has a wildcard in these resources, and in no others. */
export function acknowledgeWildcards(policyHolder: IConstruct, resources: readonly string[], reason: string): void {
  const done = new Set<string>();
  const acknowledge = (): string[] => {
    for (const arn of resources) {
      const resource = flatten(hasToken(arn) ? Stack.of(policyHolder).resolve(arn) : arn);
      if (resource.includes('*') && !done.has(resource)) {
        // What Validations.acknowledge records, which refuses an id with a space or a lone bracket, as a user's prefix
        // may have.
        const id = `Annotation::AwsSolutions-IAM5[Resource::${resource}]`;
        policyHolder.node.addMetadata(Validations.ACKNOWLEDGED_RULES_METADATA_KEY, { [id]: reason });
      }
      done.add(resource);
    }
    return [];
  };
  acknowledge();
  // Again at validation: a reference to another stack has only then become an import.
  if (resources.some(hasToken)) policyHolder.node.addValidation({ validate: acknowledge });
}

/** Tells cdk-nag's packs for NIST 800-53 why a rule does not apply to a construct and what is under it. */
export function acknowledgeNist(construct: IConstruct, rule: string, reason: string): void {
  for (const pack of ['NIST.800.53.R4', 'NIST.800.53.R5']) {
    Validations.of(construct).acknowledge({ id: `${pack}-${rule}`, reason });
  }
}

export function acknowledgeInlinePolicies(construct: IConstruct): void {
  acknowledgeNist(
    construct,
    'IAMNoInlinePolicy',
    "Each policy is generated for one identity, names that identity's resources, and is deleted with its stack. No other " +
      'identity can be given it.',
  );
}

/** A resolved value as cdk-nag writes it in a finding's id. */
function flatten(value: unknown): string {
  if (typeof value === 'string') return value.replaceAll('${', '<').replaceAll('}', '>');
  const [[name, argument]] = Object.entries(value as Record<string, any>);
  switch (name) {
    case 'Ref':
      return `<${argument}>`;
    case 'Fn::GetAtt':
      return `<${argument.map(flatten).join('.')}>`;
    case 'Fn::Join':
      return Array.isArray(argument[1]) ? argument[1].map(flatten).join(argument[0]) : JSON.stringify(value);
    case 'Fn::Sub':
    case 'Fn::ImportValue':
      return flatten(argument);
    default:
      return JSON.stringify(value);
  }
}
