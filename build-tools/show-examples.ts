import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { exampleApp, EXAMPLES } from './examples';

const SHOWN = 'finance-lake';

function outdirOf(name: string): string {
  return path.join('cdk.out', name.replaceAll('/', '-'));
}

function lakegov(...args: string[]): void {
  console.log(`\n$ lakegov ${args.join(' ')}\n`);
  execFileSync(process.execPath, [path.join(__dirname, '..', 'bin', 'lakegov'), ...args], { stdio: 'inherit' });
}

for (const name of EXAMPLES.keys()) {
  fs.rmSync(outdirOf(name), { recursive: true, force: true });
  const { stacksRecursively: stacks } = exampleApp(name, { outdir: outdirOf(name) }).synth();
  console.log(`Synthesized ${outdirOf(name)}: ${stacks.map(({ stackName }) => stackName).join(', ')}`);
}
lakegov('grants', outdirOf(SHOWN));
lakegov('access', outdirOf(SHOWN));
