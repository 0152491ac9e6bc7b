import * as fs from 'node:fs';
import * as path from 'node:path';
import fc from 'fast-check';
import { estate, writeAssembly } from '../../../../bench/assembly';
import { loadSources } from '../../../../src/analysis/sources';
import { shareEqualParts } from '../../../../src/analysis/sources/template/equal-parts';
import { folderWith, lakegov } from '../../../cli/lakegov';

test('sharing changes no value, and no order of fields', () => {
  const leaf = fc.constantFrom('a', 'b', '1', 1, 0, true, null);
  const name = fc.constantFrom('x', 'y', '0', '__proto__', 'length', 'Ref');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      leaf,
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(name, tie('value'), { maxKeys: 2 }),
    ),
  }));
  const keepsText = (values: unknown[]) => {
    const text = JSON.stringify(values);
    const parsed = JSON.parse(text);
    shareEqualParts(parsed);
    expect(JSON.stringify(parsed)).toBe(text);
  };
  fc.assert(fc.property(fc.array(value, { minLength: 20 }), keepsText), { seed: 1, numRuns: 100 });
});

test('equal parts become one object, unless they hold a function', () => {
  const table = () => ({ Columns: [{ Name: 'id' }], Location: { Path: { Ref: 'Bucket' } } });
  const [first, second] = [table(), table()];
  shareEqualParts({ first, second });
  expect(second.Columns).toBe(first.Columns);
  expect(second.Location).not.toBe(first.Location);
});

test('a deep value does not overflow the stack', () => {
  const deep = JSON.parse('['.repeat(50_000) + ']'.repeat(50_000));
  expect(() => shareEqualParts(deep)).not.toThrow();
});

test('a large assembly gives the answers of a small one', async () => {
  const folder = folderWith({});
  writeAssembly(folder, { teams: 2 });
  const [{ database, table }] = estate(2)[1].tables;
  const answers = async () => [
    await lakegov('grants', folder),
    await lakegov('access', folder, '--table', `${database}.${table}`),
  ];
  const small = await answers();

  const padding = path.join(folder, 'unused.template.json');
  fs.writeFileSync(padding, '');
  fs.truncateSync(padding, 100e6);
  expect(loadSources([folder])[0]).toMatchObject({ isLarge: true });
  expect(small.map(({ code }) => code)).toEqual([0, 0]);
  expect(await answers()).toEqual(small);
});
