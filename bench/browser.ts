import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import type { Page } from 'playwright-core';
import { RUNS } from './measure';

export const { CHROMIUM } = process.env;

/** What a reader does, and what is on the page when it is done. */
export type Step = readonly [what: string, act: (page: Page, url: string) => Promise<unknown>, shows: string];

/** The overview, when it has checked every table for ways around the rules. */
export const SCANNED = 'main:has(.figure):not(:has(.progress))';

export interface StepTimes {
  /** For each step, the median CPU time of the page's thread. */
  readonly seconds: readonly number[];
  /** The most that the page's heap held after any step. */
  readonly megabytes: number;
}

/** The first step opens the file. */
export async function timeSteps(file: string, steps: readonly Step[]): Promise<StepTimes> {
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  const seconds = steps.map((): number[] => []);
  let megabytes = 0;
  try {
    for (let run = 0; run < RUNS; run++) {
      const page = await browser.newPage();
      const session = await page.context().newCDPSession(page);
      await session.send('Performance.enable');
      const metric = async (wanted: string): Promise<number> => {
        const { metrics } = await session.send('Performance.getMetrics');
        return metrics.find(({ name }) => name === wanted)!.value;
      };
      for (const [i, [, act, shows]] of steps.entries()) {
        // Opening the file starts a new process, with a clock of its own.
        const start = i === 0 ? 0 : await metric('ThreadTime');
        await act(page, pathToFileURL(file).href);
        await page.locator(shows).first().waitFor({ timeout: 120_000 });
        seconds[i].push((await metric('ThreadTime')) - start);
        megabytes = Math.max(megabytes, (await metric('JSHeapUsedSize')) / 2 ** 20);
      }
      await page.close();
    }
  } finally {
    await browser.close();
  }
  return { seconds: seconds.map((times) => times.sort((a, b) => a - b)[Math.floor(RUNS / 2)]), megabytes };
}
