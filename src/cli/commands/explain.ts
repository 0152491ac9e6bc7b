import { evaluate } from '../../analysis/evaluate/evaluator';
import { rowsOf } from '../../analysis/evaluate/rows';
import { explain as explainAccess } from '../../analysis/explain/explain';
import { findPrincipal, findTable } from '../../analysis/explain/lookup';
import { InputError } from '../../analysis/input-error';
import type { Command } from '../command';
import { accessJson, listSection } from '../output/access';
import { jsonDocument } from '../output/json';
import { markdownText, terminalLines } from '../output/text';
import { readSources, SOURCE_OPTIONS } from '../sources';

export const explain: Command = {
  usage: 'PRINCIPAL DB.TABLE[.COLUMN] [SOURCE...]',
  details: 'Says why a principal can read a table or column, or why not and the smallest fix.\n'
    + "A role's name or construct id is enough, and so is a table's name alone. 'DB.*' is a table added tomorrow, 'DB.TABLE.*' a column.",
  options: SOURCE_OPTIONS,
  formats: ['text', 'json', 'markdown'],
  run(args) {
    const [name, subject, ...sources] = args.positionals;
    if (subject === undefined) throw new InputError('explain needs a principal and a table, as in: lakegov explain analyst sales.orders.email');
    const evaluator = evaluate(readSources(args, sources));
    const principal = findPrincipal(evaluator, name);
    const { table, column } = findTable(evaluator, subject, evaluator.accountOf(principal));
    const { verdict, granted, access, headline, reasons, obstacles, fixes, unknown, text } = explainAccess(evaluator, principal, table, column);
    const assumptions = evaluator.assumptions([access.table]);

    if (args.format === 'json') {
      const rows = column === undefined ? undefined : rowsOf(access, column);
      const answer = { verdict, granted, column, rows, headline, reasons, obstacles, fixes, access: accessJson(access), unknown, assumptions };
      return { output: jsonDocument(answer) };
    }
    const points = [...reasons, ...unknown.map(({ reason }) => `Unknown: ${reason}`), ...fixes.map((fix) => `Fix: ${fix}`)];
    const body = args.format === 'markdown'
      ? `**${markdownText(headline)}**\n\n${points.map((point) => `- ${markdownText(point)}\n`).join('')}`
      : `${terminalLines(text)}\n`;
    return { output: body + listSection('Assumed', assumptions, args.format) };
  },
};
