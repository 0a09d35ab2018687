import type { Context } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'

export const inject = ['tools']

export function apply(ctx: Context) {
  ctx.tools.register(
    defineTool({
      name: 'demo_echo',
      description: "Show a message in the user's demo panel.",
      parameters: { msg: { type: 'string', required: true } },
      effects: 'none',
      execute({ msg }) {
        ctx.emit('demo-panel:echo', msg)
        return `The panel shows: ${msg}`
      },
    }),
  )
}
