import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileWith, folderWith, lakegov } from './lakegov';
import { COMMANDS } from '../../src/cli/command-table';
import { formatTable } from '../../src/cli/output/table';
import { writeFile } from '../../src/cli/output/write';
import { csvLine, csvLines, markdownText, terminalText } from '../../src/model/escaping';
import { grantTo, role } from '../analysis/sources/template/templates';

const template = (count: number) =>
  fileWith('lake.json', { Resources: { ...Array.from({ length: count }, (_, i) => grantTo(role(`r${i}`))) } });

test('the help lists every command, and each has its own', async () => {
  const { stdout } = await lakegov('--help');
  for (const { name } of COMMANDS) expect(stdout).toContain(`\n  ${name} `);
  expect(await lakegov('grants', '--help')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('--parameter KEY=VALUE'),
  });
});

test.each([
  [['grnts'], "Did you mean 'grants'?"],
  [['grants', '--tabel', 'x'], "Did you mean '--table'?"],
  [['grants', '--format', 'jsno'], "Did you mean 'json'?"],
  [['grants', '--account', '--region', 'x'], '--account needs a value'],
  [['grants', '--region', 'a', '--region', 'b'], 'given twice'],
])('%j is bad input', async (argv, message) => {
  expect(await lakegov(...argv)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('-o writes what standard output would get, and never over a source', async () => {
  const [source, file] = [template(2), path.join(folderWith({}), 'out.txt')];
  expect((await lakegov('grants', source, '-o', file)).stdout).toBe('');
  expect(fs.readFileSync(file, 'utf8')).toBe((await lakegov('grants', source)).stdout);
  expect((await lakegov('grants', source, '-o', source)).stderr).toContain('both read and written');
  expect((await lakegov('diff', source, source, '--with', file, '-o', file)).stderr).toContain('both read and written');
});

test('-o spares the files that are read without being named, and replaces its own earlier output', async () => {
  const folder = folderWith({
    'out/manifest.json': { version: '1' },
    'out/S.metadata.json': {},
    'out/grants.json': {},
    'inner.yaml': 'Resources: {}',
    'trail/a.json': [],
  });
  const [assembly, trail] = ['out', 'trail'].map((name) => path.join(folder, name));
  const codeOf = async (command: string, source: string, file: string) =>
    (await lakegov(command, source, '-o', path.join(folder, file))).code;
  for (const file of ['out/manifest.json', 'out/S.metadata.json', 'inner.yaml']) {
    expect(await codeOf('grants', assembly, file)).toBe(2);
  }
  expect(await codeOf('audit', trail, 'trail/a.json')).toBe(2);
  expect(await codeOf('grants', assembly, 'out/grants.json')).toBe(0);
});

test('a table that is too wide gets headings and wrapped cells, and a long name moves no other cell out of its column', () => {
  const long = 'x'.repeat(70);
  const rows = [
    ['sales.orders', 'ana', 'id, country, amount, email, phone, street'],
    ['sales.orders', long, 'id'],
    ['hr.staff', 'ben', 'id'],
  ];
  expect(
    [...formatTable({ header: ['Table', 'Who', 'Columns'], rows, headings: 0 }, 'text', 50)].join('').split('\n'),
  ).toEqual([
    'TABLE',
    '  WHO                      COLUMNS',
    'sales.orders',
    '  ana                      id, country, amount,',
    '                             email, phone, street',
    `  ${long}`,
    '                           id',
    'hr.staff',
    '  ben                      id',
    '',
  ]);
});

test('a text table stays aligned beside wide and combining characters', () => {
  const rows = ['売上', 'cafe\u0301', 'sales'].map((name) => [name, 'x']);
  expect([...formatTable({ header: ['Db', 'Who'], rows }, 'text')]).toEqual([
    'DB     WHO\n',
    '売上   x\n',
    'cafe\u0301   x\n',
    'sales  x\n',
  ]);
});

test('output that fails midway leaves the file as it was', () => {
  const file = fileWith('out.txt', 'before');
  function* failing() {
    yield 'x'.repeat(100_000);
    throw new Error('midway');
  }
  expect(() => writeFile(failing(), file)).toThrow('midway');
  expect([fs.readFileSync(file, 'utf8'), fs.readdirSync(path.dirname(file))]).toEqual(['before', ['out.txt']]);
});

test("users' text stays text in a spreadsheet, a terminal and Markdown", () => {
  expect(csvLine(['=1+1', ' @x', 'a "b", c', 'plain'])).toBe('\'=1+1,\' @x,"a ""b"", c",plain\n');
  expect(terminalText('a\u001b[2J\n\u202eb')).toBe('a\\u001b[2J\\u000a\\u202eb');
  expect(markdownText('a|b <i> *c* _d_ first_name')).toBe('a\\|b \\<i\\> \\*c\\* \\_d\\_ first_name');
});

test('a cell that repeats the one above it is written as it was there', () => {
  const rows = [['=a', 'b,c'], ['=a', 'd'], ['e'], ['e', 'd']];
  expect(rows.map(csvLines())).toEqual(rows.map(csvLine));
});

describe('as a process', () => {
  const start = () =>
    spawn(process.execPath, [path.join(__dirname, '../../bin/lakegov'), 'grants', template(3000), '--format', 'json']);

  test('large output arrives whole', async () => {
    expect(JSON.parse(await text(start().stdout)).grants).toHaveLength(3000);
  });

  test('a reader that leaves early is no error', async () => {
    const child = start();
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await Promise.all([text(child.stderr), once(child, 'close')])).toEqual(['', [0, null]]);
  });
});
