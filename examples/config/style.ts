import type { Context } from '@deepseek-ai/cordis'
import Schema from '@deepseek-ai/schemastery'

export const inject = ['systemPrompt']

export const Config = Schema.object({
  language: Schema.string().default('English'),
  maxSentences: Schema.natural().min(1).default(5),
})

export function apply(ctx: Context, config: ReturnType<typeof Config>) {
  ctx.systemPrompt.section({
    name: 'house-style',
    order: 10,
    text: `Answer in ${config.language}, in at most ${config.maxSentences} sentences.`,
  })
}
