import type { Context } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'

export const inject = ['tools']

export function apply(ctx: Context) {
  ctx.tools.register(
    defineTool({
      name: 'count_words',
      description: 'Count the words in a text.',
      parameters: { text: { type: 'string', required: true } },
      effects: 'none',
      output: {
        schema: { type: 'integer' },
        render: (_args, count) => [{ type: 'text', text: `${count} words` }],
      },
      execute: ({ text }) => text.match(/\S+/g)?.length ?? 0,
    }),
  )
}
