import type { IamStatement, Identity } from '../estate';

/** Whether an IAM pattern, with its `*` and `?`, matches. It never backtracks further than the last `*`. */
export function matches(pattern: string, text: string): boolean {
  let [p, t, afterStar, resumeAt] = [0, 0, -1, 0];
  while (t < text.length) {
    if (pattern[p] === '*') [afterStar, resumeAt] = [++p, t];
    else if (pattern[p] === '?' || pattern[p] === text[t]) [p, t] = [p + 1, t + 1];
    else if (afterStar >= 0) [p, t] = [afterStar, ++resumeAt];
    else return false;
  }
  return /^\**$/.test(pattern.slice(p));
}

function statementsOn(identity: Identity, effect: IamStatement['effect'], action: string): IamStatement[] {
  return identity.policies
    .filter((statement) => statement.effect === effect && statement.actions.some((pattern) => matches(pattern.toLowerCase(), action.toLowerCase())));
}

/** A statement that denies the action outright, on every resource. */
export function denial(identity: Identity, action: string): IamStatement | undefined {
  return statementsOn(identity, 'Deny', action).find(({ conditional, resources }) => !conditional && resources.includes('*'));
}

/** A statement that allows the action on the resource or, without one, on any. None when it is denied outright. */
export function allowance(identity: Identity, action: string, resource?: string): IamStatement | undefined {
  const allowed = statementsOn(identity, 'Allow', action)
    .find(({ resources }) => resource === undefined || resources.some((pattern) => matches(pattern, resource)));
  return allowed && !denial(identity, action) ? allowed : undefined;
}
