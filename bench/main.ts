import * as os from 'node:os';
import { analysis } from './analysis';
import { CHROMIUM } from './browser';
import { COMMANDS } from './commands';
import { iam } from './iam';
import { logs } from './logs';
import { matrix } from './matrix';
import type { Interface } from './matrix';
import { inFolder, unlessFailed } from './measure';
import { keeper, provider } from './provider';
import { report } from './report';
import { rows } from './rows';
import { SHAPES } from './shapes';
import { synth } from './synth';
import { synthApps } from './synth-apps';
import { terraform } from './terraform';
import { views } from './views';
import { suggest } from '../src/model/near-miss';

/** Each is timed on every shape. */
const INTERFACES: readonly Interface[] = [...COMMANDS, ...(CHROMIUM ? [views] : []), provider, keeper];

/** Each has inputs of its own, and returns its results as Markdown. */
const BENCHMARKS = new Map<string, (folder: string) => string | Promise<string>>([
  ['apps', (folder) => synthApps(folder, SEED)],
  ['l1', synth],
  ['estate', analysis],
  ['iam', iam],
  ['terraform', terraform],
  ['logs', logs],
  ['page', report],
  ['rows', rows],
]);

/** Tune with seeds below 1,000. The others are kept for the manual's figures, so that nothing is fast on one draw alone. */
const SEED = Number(process.env.SEED ?? 1);

/** Those that are named, or all if none is. */
function chosen<T extends { readonly name: string }>(items: readonly T[], names: readonly string[]): readonly T[] {
  const named = items.filter(({ name }) => names.includes(name));
  return named.length > 0 ? named : items;
}

async function main(names: readonly string[]): Promise<void> {
  const ofMatrix = ['shapes', ...[...SHAPES, ...INTERFACES].map(({ name }) => name)];
  const known = [...ofMatrix, ...BENCHMARKS.keys()];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Error(`'${unknown}' is no shape, interface or benchmark. ${suggest(unknown, known, 'Names')}`);
  }

  console.log(
    `Node ${process.versions.node}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model ?? os.arch()}\n`,
  );
  if (names.length === 0 || names.some((name) => ofMatrix.includes(name))) {
    const tables = await inFolder((folder) => matrix(chosen(SHAPES, names), chosen(INTERFACES, names), SEED, folder));
    console.log(`## shapes\n\n${tables}`);
  }
  for (const [name, run] of BENCHMARKS) {
    if (names.length > 0 && !names.includes(name)) continue;
    const results = await unlessFailed(() => inFolder(async (folder) => run(folder)));
    console.log(`## ${name}\n\n${results ?? 'It failed.\n'}`);
  }
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
