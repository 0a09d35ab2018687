// The page's projections, by the names and in the shapes in which outside plugins read them.

import type { Projections } from '../../runtime/index.ts'

/** Takes the projections that have changed. */
export function renamed({ usage, planMode, todoList, goalChange, permission }: Partial<Projections>) {
  const all = {
    tokenUsage: usage && {
      uncachedInputTokens: usage.inputTokens,
      outputTokens: usage.outputTokens,
      cacheReadTokens: usage.cacheReadTokens ?? 0,
      cacheWriteTokens: usage.cacheWriteTokens ?? 0,
    },
    contextPressure: usage && {
      pressureTokens: usage.context.tokens,
      projectedTokens: usage.context.tokens,
      contextWindow: usage.context.window,
    },
    plan: planMode && { pending: false, ...planMode },
    todos: todoList?.todos ?? todoList,
    goal: goalChange && (goalChange.goal ? goalChange : null),
    permissions: permission && { currentValue: permission.current, options: permission.names.map((value) => ({ value, name: value })) },
  }
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined))
}
