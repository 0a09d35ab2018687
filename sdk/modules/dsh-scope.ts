import type { Context } from '../cordis/context.ts'

/** Here only agents have scopes. */
export const scopeOf = (ctx: Context) => ctx.agent
