import * as fs from 'node:fs';
import * as path from 'node:path';
import type { Page } from 'playwright-core';
import { writeAssembly } from './assembly';
import { CHROMIUM, SCANNED, timeSteps } from './browser';
import type { Step } from './browser';
import { QUESTION, TEAMS } from './large-lake';
import { lakegov, markdownTable, measure, parsing } from './measure';
import { writeWideLake } from './wide-lake';

const TABLE = `${QUESTION.database}.${QUESTION.table}`;

const follow =
  (name: string) =>
  (page: Page): Promise<void> =>
    page.locator(`a:text-is("${name}")`).first().dispatchEvent('click');

async function downloadAll(page: Page): Promise<void> {
  await follow('Overview')(page);
  const [download] = await Promise.all([
    page.waitForEvent('download', { timeout: 300_000 }),
    page.getByText('Download all access').click(),
  ]);
  const lines = fs.readFileSync(await download.path(), 'latin1').split('\n').length;
  if (lines < 500_000) throw new Error(`The download has only ${lines} lines.`);
}

const readerList = (count: string): string => `.listing:has(h2:has-text("Who is allowed")):has-text("of ${count}")`;

const LARGE_LAKE: readonly Step[] = [
  ['Open the file', (page, url) => page.goto(url), '.figure'],
  ['Check every table for ways around the rules, in the background', async () => undefined, SCANNED],
  ['The first search', (page) => page.locator('header input').fill(TABLE), `a:text-is("${TABLE}")`],
  ['Open a table', follow(TABLE), 'tr.matrix'],
  ['Open a reason', (page) => page.locator('button.answer.no').first().dispatchEvent('click'), '.why'],
  ['Open a person', follow(QUESTION.role), 'h2:has-text("What it can read")'],
  ['List all people', follow('People'), 'h2:has-text("Roles")'],
  ['Compliance by tag', follow('Compliance'), 'h2:has-text("Data by")'],
  // The roles, and their identity provider.
  ['The tables and the readers of a tag that all 10,000 have', follow('pii'), readerList('5,001')],
  ['Download all access, 500,000 lines', downloadAll, '.figure'],
];

const WIDE_LAKE: readonly Step[] = [
  [
    '5,000 readers on each of 5,000 tables: open the file',
    (page, url) => page.goto(`${url}#tags`),
    'h2:has-text("Data by")',
  ],
  ["The tag's readers", follow('pii'), readerList('5,000')],
  ['Open a table', follow('sales.table_0'), 'tr.matrix'],
  ['Open a person', follow('role_0'), 'h2:has-text("What it can read")'],
];

const LONG_CSV: readonly Step[] = [
  ['500 readers on each of 1,000 tables: open the file', (page, url) => page.goto(url), SCANNED],
  ['Download all access, 500,000 lines', downloadAll, '.figure'],
];

async function stepRows(file: string, steps: readonly Step[]): Promise<string[][]> {
  const { seconds } = await timeSteps(file, steps);
  return steps.map(([what], i) => [what, `${seconds[i].toFixed(2)} s`]);
}

async function wideReport(folder: string, tables: number, readers: number): Promise<string> {
  const [source, file] = ['json', 'html'].map((type) => path.join(folder, `wide-${tables}.${type}`));
  writeWideLake(source, tables, readers);
  await measure({ write: { command: lakegov('report', source, '-o', file), prints: /^$/ } }, 1);
  return file;
}

/** Times `lakegov report` on the generated lake set, then its page's thread in Chromium, and returns a Markdown table. */
export async function report(folder: string): Promise<string> {
  const [assembly, file] = ['cdk.out', 'report.html'].map((name) => path.join(folder, name));
  writeAssembly(assembly, { teams: TEAMS });
  const { parse, write } = await measure({
    parse: parsing(assembly),
    write: { command: lakegov('report', assembly, '-o', file), prints: /^$/ },
  });
  const written = [
    `\`lakegov report\`, which writes ${(fs.statSync(file).size / 1e6).toFixed(1)} MB`,
    `${write.seconds.toFixed(2)} s, ${(write.seconds / parse.seconds).toFixed(1)}× parsing the assembly`,
  ];
  const rows = [written];
  if (CHROMIUM) {
    rows.push(...(await stepRows(file, LARGE_LAKE)));
    rows.push(...(await stepRows(await wideReport(folder, 5000, 5000), WIDE_LAKE)));
    rows.push(...(await stepRows(await wideReport(folder, 1000, 500), LONG_CSV)));
  } else {
    console.error('Left out: the page. Set CHROMIUM to the path of a Chromium.');
  }
  return markdownTable(['Step', 'Time'], rows);
}
