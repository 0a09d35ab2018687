import type { Context } from '@deepseek-ai/cordis'

export function apply(ctx: Context) {
  console.log('hello from a plugin')
  ctx.effect(() => () => console.log('goodbye from a plugin'))
}
