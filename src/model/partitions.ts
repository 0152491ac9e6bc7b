const PARTITIONS: ReadonlyArray<readonly [regionPrefix: string, partition: string, urlSuffix: string]> = [
  ['cn-', 'aws-cn', 'amazonaws.com.cn'],
  ['us-gov-', 'aws-us-gov', 'amazonaws.com'],
  ['us-iso-', 'aws-iso', 'c2s.ic.gov'],
  ['us-isob-', 'aws-iso-b', 'sc2s.sgov.gov'],
  ['us-isof-', 'aws-iso-f', 'csp.hci.ic.gov'],
  ['eu-isoe-', 'aws-iso-e', 'cloud.adc-e.uk'],
  ['eusc-', 'aws-eusc', 'amazonaws.eu'],
  ['', 'aws', 'amazonaws.com'],
];

export function partitionOf(region: string): { readonly partition: string; readonly urlSuffix: string } {
  const [, partition, urlSuffix] = PARTITIONS.find(([prefix]) => region.startsWith(prefix))!;
  return { partition, urlSuffix };
}
