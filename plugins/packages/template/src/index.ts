import type { Context } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'
import Schema from '@deepseek-ai/schemastery'

export const inject = ['tools']

export const Config = Schema.object({
  greeting: Schema.string().default('Hello'),
})

export function apply(ctx: Context, config: ReturnType<typeof Config>) {
  ctx.tools.register(
    defineTool({
      name: 'my_plugin_greet',
      description: 'Greet someone by name.',
      parameters: { name: { type: 'string', required: true } },
      effects: 'none',
      execute: ({ name }) => `${config.greeting}, ${name}!`,
    }),
  )
}
