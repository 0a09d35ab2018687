import type { Context } from '@deepseek-ai/cordis'

export function apply(ctx: Context) {
  ctx.on('tools/result', (call, result) => {
    if (result.isError) console.log(`${call.name} failed: ${result.error?.message}`)
  })
}
