// Usage: trim-cdk.ts NODE_MODULES JAVA_FILE
// Cuts the jsii assembly of the aws-cdk-lib in NODE_MODULES down to the types that this library, cdk-nag and the Java file reach.
// Java bindings of all its types take too long to build. Its JavaScript stays whole.
import * as fs from 'node:fs';
import * as path from 'node:path';
import * as zlib from 'node:zlib';

const CDK = 'aws-cdk-lib';
const [modules, javaFile] = process.argv.slice(2);

function assemblyOf(name: string) {
  const read = (file: string) => fs.readFileSync(path.join(modules, name, file));
  const withoutProse = (key: string, value: any) => {
    if (key === 'readme') return undefined;
    return key === 'docs' ? { stability: value.stability } : value;
  };
  const stored = JSON.parse(read('.jsii').toString(), withoutProse);
  return stored.schema === 'jsii/file-redirect' ? JSON.parse(zlib.gunzipSync(read(stored.filename)).toString(), withoutProse) : stored;
}

const typesNamedIn = (value: unknown) => JSON.stringify(value).match(new RegExp(`(?<=")${CDK}\\.[\\w.]+(?=")`, 'g')) ?? [];

const imported = [...fs.readFileSync(javaFile, 'utf8').matchAll(/^import software\.amazon\.awscdk\.(.+);/gm)]
  .map(([, name]) => `${CDK}.${name.replace('services.', 'aws_')}`);

const cdk = assemblyOf(CDK);
const reached = new Set([...imported, ...['cdk-lake-governance', 'cdk-nag'].flatMap((name) => typesNamedIn(assemblyOf(name).types))]);
const types: Record<string, unknown> = {};
// The loop also visits the names that it adds.
for (const name of reached) {
  const type = cdk.types[name];
  if (!type) continue;
  types[name] = type;
  for (const next of [...typesNamedIn(type), `${CDK}.${type.namespace}`]) reached.add(next);
}

for (const file of ['.jsii.gz', '.jsii.tabl.json.gz']) fs.rmSync(path.join(modules, CDK, file), { force: true });
fs.writeFileSync(path.join(modules, CDK, '.jsii'), JSON.stringify({ ...cdk, types }));
console.log(`Kept ${Object.keys(types).length} of ${Object.keys(cdk.types).length} types of ${CDK}.`);
