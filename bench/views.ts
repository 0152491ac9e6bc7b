import type { Page } from 'playwright-core';
import { SCANNED, timeSteps } from './browser';
import type { Step } from './browser';
import { writeSource } from './commands';
import { ACCOUNT, REGION } from './large-lake';
import type { Interface } from './matrix';
import { lakegov, measure } from './measure';
import type { GeneratedLake } from './shapes';
import { lastSegment } from '../src/model/names';

const MOST_SECONDS = 1;

/** A view by its address, and what it must show. */
function view(name: string, shows: string, parameters: Record<string, string> = {}): Step {
  const address = `#${name}?${new URLSearchParams(parameters)}`;
  return [name, (page: Page) => page.evaluate(`location.hash = ${JSON.stringify(address)}`), `main:has(${shows})`];
}

function viewsOf({ reader, table: { database, table } }: GeneratedLake): Step[] {
  const place = { catalog: ACCOUNT, database, region: REGION };
  const titled = (text: string): string => `h1:has-text("${text}")`;
  return [
    view('search', `a:has-text("${table}")`, { query: table }),
    view('table', `${titled(table)}):has(tr.matrix`, { ...place, table }),
    view('database', `${titled(database)}):has(a:has-text("table_")`, place),
    view('person', `${titled(lastSegment(reader))}):has(h2:has-text("What it can read")`, { principal: reader }),
    view('people', 'h2:has-text("Roles")'),
    view('catalog', titled('Data')),
    view('tags', 'h2:has-text("Data by")'),
    view('sharing', titled('Sharing')),
    view('review', titled('To review')),
    view('limits', titled('Not assessed')),
  ];
}

/** The slowest view of the report's page, once that is open and has checked every table in the background. */
export const views: Interface = {
  name: 'views',
  async time(lake, folder) {
    const assembly = writeSource('cdk.out', lake, folder);
    const file = `${assembly}.html`;
    await measure({ write: { command: lakegov('report', assembly, '-o', file), prints: /^$/ } }, 1);
    const opening: Step = ['open', (page, url) => page.goto(url), SCANNED];
    const { seconds, megabytes } = await timeSteps(file, [opening, ...viewsOf(lake)]);
    return { seconds: Math.max(...seconds.slice(1)), megabytes, allowedSeconds: MOST_SECONDS };
  },
};
