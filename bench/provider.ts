import * as fs from 'node:fs';
import * as path from 'node:path';
import { build } from 'esbuild';
import type { Interface } from './matrix';
import { measure, node } from './measure';

/* The provider and the keeper. Each run is a process of its own, so that its memory is known. */

function inOwnProcess(name: 'provider' | 'keeper'): Interface {
  return {
    name,
    async time(lake, folder) {
      const [outfile, file] = ['provider-process.js', 'lake.json'].map((one) => path.join(folder, one));
      const entryPoints = [path.join(__dirname, 'provider-process.ts')];
      await build({ entryPoints, outfile, bundle: true, platform: 'node', mainFields: ['module', 'main'] });
      fs.writeFileSync(file, JSON.stringify({ ...lake, edited: [] }));
      const { job } = await measure({ job: { command: node(outfile, name, file), prints: /"calls":[1-9]/ } });
      return { ...JSON.parse(job.output), megabytes: job.megabytes };
    },
  };
}

export const provider = inOwnProcess('provider');
export const keeper = inOwnProcess('keeper');
