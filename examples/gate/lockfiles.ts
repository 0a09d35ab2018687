import type { Context } from '@deepseek-ai/cordis'

export function apply(ctx: Context) {
  ctx.on('tools/pre-execute', (call, next) => {
    const path = String(Object(call.arguments).file_path)
    if (['write', 'edit'].includes(call.name) && /(\.lock|-lock\.\w+)$/.test(path)) {
      return { kind: 'deny', reason: 'Lock files are generated: run the package manager.' }
    }
    return next()
  })
}
