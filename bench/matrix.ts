import * as path from 'node:path';
import { markdownTable, unlessFailed } from './measure';
import { drawLake } from './shapes';
import type { GeneratedLake, Shape } from './shapes';

/* Crosses the shapes with the ways to use the library, at scale 1 and at scale 10. */

/** One piece of work on one lake. */
export interface Timing {
  /** CPU time. */
  readonly seconds: number;
  readonly megabytes?: number;
  /** The calls to AWS, where those matter more than the CPU. */
  readonly calls?: number;
  /** The most that the work should take, from a floor that was measured in the same run. */
  readonly allowedSeconds?: number;
  /** The size of its input and its output, where the output must grow faster than the shape. */
  readonly bytes?: number;
}

/** A command, or another way to use the library. */
export interface Interface {
  readonly name: string;
  /** Checks the answer too. `folder` is the lake's own, and shared by all interfaces. */
  time(lake: GeneratedLake, folder: string): Promise<Timing>;
}

const SCALES = [1, 10];
const MOST_GROWTH = 12;

interface Cell {
  readonly shape: Shape;
  readonly name: string;
  readonly small: Timing;
  readonly large: Timing;
}

export async function matrix(
  shapes: readonly Shape[],
  interfaces: readonly Interface[],
  seed: number,
  folder: string,
): Promise<string> {
  const cells: Cell[] = [];
  for (const shape of shapes) {
    const [small, large] = SCALES.map((scale) => drawLake(shape, scale, seed));
    for (const { name, time } of interfaces) {
      const cell = await unlessFailed(async () => ({
        shape,
        name,
        small: await time(small, path.join(folder, `${shape.name}-small`)),
        large: await time(large, path.join(folder, `${shape.name}-large`)),
      }));
      if (!cell) continue;
      cells.push(cell);
      console.error(progressLine(cell));
    }
  }

  const table = (title: string, describe: (cell: Cell) => string): string => {
    const textAt = (name: string, shape: Shape): string => {
      const cell = cells.find((one) => one.name === name && one.shape === shape);
      return cell ? describe(cell) : '**failed**';
    };
    const rows = interfaces.map(({ name }) => [name, ...shapes.map((shape) => textAt(name, shape))]);
    return `${title}\n\n${markdownTable(['', ...shapes.map(({ name }) => name)], rows)}`;
  };
  return [
    markdownTable(
      ['Shape', 'What grows'],
      shapes.map(({ name, grows }) => [name, grows]),
    ),
    table(`CPU seconds at the large size, and in brackets as a share of the target (seed ${seed}):`, againstTarget),
    table('How many times the CPU and the memory grow, from the small size to the large:', growth),
  ].join('\n');
}

function progressLine(cell: Cell): string {
  const { shape, name, small, large } = cell;
  const memory = large.megabytes && large.calls === undefined ? `, ${Math.round(large.megabytes)} MB` : '';
  return `${shape.name} ${name}: ${small.seconds.toFixed(2)} to ${againstTarget(cell)}${memory}, grows ${growth(cell)}`;
}

function boldIf(isMissed: boolean, text: string): string {
  return isMissed ? `**${text}**` : text;
}

function againstTarget({ large: { seconds, megabytes = 0, allowedSeconds, calls } }: Cell): string {
  if (calls !== undefined) {
    return `${seconds.toFixed(2)}, ${calls.toLocaleString('en-US')} calls, ${Math.round(megabytes)} MB`;
  }
  if (allowedSeconds === undefined) return seconds.toFixed(2);
  const share = seconds / allowedSeconds;
  return boldIf(share > 1, `${seconds.toFixed(2)} (${share.toFixed(1)})`);
}

/** Where input and output together grow more than tenfold, the growth is scaled to ten times their size. */
function growth({ small, large }: Cell): string {
  const excess = small.bytes && large.bytes ? Math.max(1, large.bytes / small.bytes / 10) : 1;
  const ratios = [large.seconds / small.seconds / excess];
  if (small.megabytes && large.megabytes) ratios.push(large.megabytes / small.megabytes / excess);
  return ratios.map((ratio) => boldIf(ratio > MOST_GROWTH, ratio.toFixed(1))).join(' / ');
}
