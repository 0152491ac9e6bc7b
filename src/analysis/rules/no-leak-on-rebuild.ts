import type { Rule } from './rule';
import { describeRebuild, REBUILD_RULE, TagLayout } from '../../model/rules/tag-layout';
import { tableName } from '../../model/targets';
import type { TableRef } from '../../model/targets';
import { capitalized } from '../../model/text';
import { isLive } from '../evaluate/statement-index';
import type { Declared } from '../lake-set';

export const noLeakOnRebuild: Rule = {
  name: REBUILD_RULE,
  level: 'error',
  reason: "A table that is dropped and made again loses its own tags and its columns', and has only its database's.",
  fix: 'Let nobody read by the tags of the database alone, or create the table in the template that tags it.',
  *check({ lakeSet, evaluator }) {
    for (const { statements, region } of lakeSet.lakes) {
      const isCreated = ({ catalog, database, table }: TableRef): boolean => {
        const { definition } = evaluator.table({ catalog, database, table, region }).entry;
        return definition !== undefined && !isLive(definition);
      };
      const isAtRisk = ({ statement }: Declared): boolean =>
        statement.kind === 'assignment' && statement.target.kind !== 'database' && !isCreated(statement.target);
      if (!statements.some(isAtRisk)) continue;

      const layout = new TagLayout(statements.map(({ statement }) => statement));
      for (const target of layout.taggedTables()) {
        const { entry } = evaluator.table({ ...target, region });
        const own = entry.assignments.find((assignment) => !isLive(assignment));
        const exposed = own && !isCreated(target) ? layout.exposedByRebuild(target) : undefined;
        if (!own || !exposed) continue;
        const message = capitalized(describeRebuild(layout.tags, exposed, evaluator.nameOf(exposed.principal)));
        yield { subject: tableName(target), message, origin: own.origin };
      }
    }
  },
};
