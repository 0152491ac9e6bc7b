import { implies } from '../../../src/model/row-filter';

test.each([
  ["c = 'US'", 'TRUE', true],
  ['TRUE', "c = 'US'", false],
  ["c = 'US' AND paid = false", "C='US'", true],
  ["c = 'US'", "c = 'us'", false],
  ["c = 'US' OR c = 'CA'", "c IN ('CA', 'US')", true],
  ["c IN ('CA', 'US')", "c = 'US'", false],
  ['a = 1 OR b = 2 AND d = 3', 'd = 3', false],
  ['n BETWEEN 2 AND 5', 'n > 1.5', true],
  ['100 < n', 'n >= 100', true],
  ['n = 9007199254740993', 'n = 9007199254740992', false],
  ['n = 1e2', 'n = 100.00', true],
  ['TRUE', 'n < 5 OR n >= 5', false],
  ['TRUE', 'n < 5 OR NOT (n < 5) OR n IS NULL', true],
  ["c NOT IN ('a')", 'c IS NOT NULL', true],
  ['paid <> false', 'paid', true],
  ["c LIKE 'ab%'", "c LIKE 'a%'", true],
  ["c LIKE 'a%'", "c LIKE 'ab%'", false],
  ["c = 'support'", "c LIKE '%p_rt'", true],
  ["c LIKE '%x%' AND n = 1", "c LIKE '%x%'", true],
  ["c = '\u{1F600}'", "c > '\uFFFD'", true],
  ["c = '${P}' AND n = 1", "c = '${P}'", true],
  ['(${Rows}) AND n = 1', '${Rows}', true],
  ['TRUE', "c = '${P}'", false],
  ["c = '${P}'", "c = 'US'", undefined],
  ['${Rows}', 'n = 1', undefined],
  ['n > 1', 'n >= 2', undefined],
  ["c LIKE '%xy%'", "c LIKE '%x%'", undefined],
  ['n = 1', "n = '1'", undefined],
  ['lower(c) = 1', 'n = 1', undefined],
])('%s within %s: %s', (a, b, expected) => {
  expect(implies(a, b)).toBe(expected);
});

test('a comparison that would take too long is unknown', () => {
  const pairs = Array.from({ length: 40 }, (_, i) => `(a${i} = 1 OR b${i} = 1)`).join(' AND ');
  expect(implies(`${pairs} AND z = 1`, 'z >= 1')).not.toBe(false);
});
