import { groupBy, keyOf } from '../../model/collections';
import { whoKey } from '../evaluate/directory';
import type { Evaluator, GovernedTable } from '../evaluate/types';
import { routesOf } from '../routes/routes';
import type { Route } from '../routes/types';

/** Lists the routes to many tables. Of the tables that are judged alike, it judges the first. */
export class AlikeRoutes {
  private readonly byClass = new Map<string, readonly Route[]>();

  constructor(private readonly evaluator: Evaluator) {}

  /** What `Routes.to` gives, by `whoKey`. */
  public to(table: GovernedTable): Map<string, Route[]> {
    return groupBy(this.routesTo(table), whoKey);
  }

  private routesTo(table: GovernedTable): readonly Route[] {
    const routes = routesOf(this.evaluator);
    if (this.isNamed(table)) return routes.to(table);
    const key = keyOf(routes.classOf(table), table.database, table.known, table.columns);
    const known = this.byClass.get(key);
    if (known) return known.map((route) => movedTo(table, route));

    const found = routes.to(table);
    // A condition may name the table or its path.
    if (found.every(({ step }) => step.conditions.length === 0)) this.byClass.set(key, found);
    return found;
  }

  /** Whether the reasons for a route may be statements about this table alone. */
  private isNamed(ref: GovernedTable): boolean {
    const table = this.evaluator.table(ref);
    return table.entry.grants.length > 0 || this.evaluator.rowPolicies.tableClass(table) !== '';
  }
}

function movedTo(table: GovernedTable, route: Route): Route {
  const { step } = route;
  if (!('access' in step) || step.access.table !== route.table) return { ...route, table };
  return { ...route, table, step: { ...step, access: { ...step.access, table } } };
}
