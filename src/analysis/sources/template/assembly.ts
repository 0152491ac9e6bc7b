import * as fs from 'node:fs';
import * as path from 'node:path';
import { ConstructIndex } from './construct-index';
import { shareEqualParts } from './equal-parts';
import type { TemplateSource } from './source';
import { Folder, templateSource } from './template-file';
import { shortList } from '../../../model/near-miss';
import { InputError } from '../../input-error';
import { readDocument } from '../common/documents';
import { READ_LIMITS } from '../common/limits';
import { asList, field } from '../common/values';
import type { Fields } from '../common/values';

export const MANIFEST = 'manifest.json';

/** The path of a construct that only a managed or a native `DataLake` makes. */
const PART_OF_LAKE = /\/LakeGovernance\/(Ledger|DataLakeSettings)(\/|$)/;

/** Past this size, saving memory is worth the time that it takes. */
const LARGE_ASSEMBLY_BYTES = 64 * 1024 * 1024;

export interface AssemblyStack extends TemplateSource {
  /** The names of the stacks that deploy before it. */
  readonly waitsFor?: readonly string[];
  /** The role as which CloudFormation deploys it, with the manifest's `${AWS::...}` still in it. */
  readonly executionRole?: string;
}

/** The stacks of a cloud assembly and of its Stages. */
export function loadAssembly(directory: string, level = 0, stage = 'the app'): AssemblyStack[] {
  const manifest = path.join(directory, MANIFEST);
  if (!fs.existsSync(manifest)) {
    const inside = fs.existsSync(directory) ? fs.readdirSync(directory).map((name) => path.join(directory, name)) : [];
    const assemblies = inside.filter((one) => fs.existsSync(path.join(one, MANIFEST)));
    const fix =
      assemblies.length > 0
        ? `Name one of those in it: ${shortList(assemblies)}`
        : "Run 'cdk synth', or name the templates in it";
    throw new InputError(`${directory} is no cloud assembly: it has no ${MANIFEST}. ${fix}.`);
  }
  if (level > READ_LIMITS.stackDepth) {
    throw new InputError(
      `${manifest}: Stages are nested more than ${READ_LIMITS.stackDepth} deep, which is the limit.`,
    );
  }
  const { content } = readDocument(manifest);
  if (field(content, 'version') === undefined) {
    throw new InputError(`${manifest} is not the manifest of a cloud assembly: it has no version.`);
  }

  const folder = new Folder(directory);
  const isLarge = bytesIn(directory) > LARGE_ASSEMBLY_BYTES;
  const own = new Set<string>();
  let hasLake = false;
  const artifacts: Fields = field(content, 'artifacts') ?? {};
  const nameOf = (id: string): string => field(artifacts, id)?.displayName?.replace(/ \([^()]*\)$/, '') ?? id;
  const sources = Object.entries<Fields>(artifacts).flatMap(([id, artifact]): AssemblyStack[] => {
    const pathIn = (property: string): string => {
      const name = field(artifact.properties, property);
      if (typeof name !== 'string') {
        throw new InputError(`${manifest}: the artifact ${id} has no ${property}. Run 'cdk synth' again.`);
      }
      return path.join(directory, name);
    };
    if (artifact?.type === 'cdk:cloud-assembly') {
      return loadAssembly(pathIn('directoryName'), level + 1, artifact.properties.displayName ?? id);
    }
    if (artifact?.type !== 'aws:cloudformation:stack') return [];

    const file = pathIn('templateFile');
    const name = nameOf(id);
    const beside =
      artifact.additionalMetadataFile &&
      (readDocument(path.join(directory, artifact.additionalMetadataFile)).content as Fields);
    const metadata = artifact.metadata ? { ...artifact.metadata, ...beside } : (beside ?? {});
    const constructs = ConstructIndex.fromMetadata(name, metadata);
    const document = readDocument(file);
    if (isLarge) shareEqualParts(field(document.content, 'Resources'));
    own.add(file);
    hasLake ||= Object.keys(metadata).some((construct) => PART_OF_LAKE.test(construct));
    const [, account, region] = /^aws:\/\/(.*)\/(.*)$/.exec(artifact.environment ?? '') ?? [];
    return [
      {
        ...templateSource(document, { file, name, folder, constructs }),
        isLarge,
        stackName: artifact.properties.stackName ?? id,
        waitsFor: asList(artifact.dependencies).map(nameOf),
        executionRole: artifact.properties.cloudFormationExecutionRoleArn?.toString(),
        account: account === 'unknown-account' ? undefined : account,
        region: region === 'unknown-region' ? undefined : region,
        parameters: new Map(Object.entries(artifact.properties.parameters ?? {})),
      },
    ];
  });
  const lakeStage = { name: stage, folder: directory };
  return sources.map((source) => (hasLake && own.has(source.file) ? { ...source, lakeStage } : source));
}

function bytesIn(directory: string): number {
  const templates = fs.readdirSync(directory).filter((name) => name.endsWith('.template.json'));
  const sizes = templates.map((name) => fs.statSync(path.join(directory, name), { throwIfNoEntry: false })?.size ?? 0);
  return sizes.reduce((sum, size) => sum + size, 0);
}
