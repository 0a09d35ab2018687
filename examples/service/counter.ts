import type { Context } from '@deepseek-ai/cordis'
import type {} from './tally.ts'

export const inject = ['tally']

export function apply(ctx: Context) {
  ctx.on('tools/result', ({ name }) => console.log(`${name}: call ${ctx.tally.add(name)}`))
}
