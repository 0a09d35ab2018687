import type { Context } from '@deepseek-ai/cordis'
import { type GenerateOptions, LlmAdapter, type StreamChunk } from '@deepseek-ai/dsh-llm'

export const inject = ['llm']

/** A model that says the user's last words backwards. */
class Mirror extends LlmAdapter {
  async *stream({ messages }: GenerateOptions): AsyncIterable<StreamChunk> {
    const said = messages.findLast((message) => message.source.kind === 'user')?.content[0]?.text ?? ''
    const text = said.split(' ').reverse().join(' ')
    yield { type: 'block-start', index: 0, blockType: 'text' }
    yield { type: 'text-delta', index: 0, text }
    yield { type: 'block-end', index: 0, block: { type: 'text', text } }
    yield { type: 'finish', reason: { kind: 'stop' } }
  }
}

export function apply(ctx: Context) {
  ctx.llm.registerAdapter(['mirror'], new Mirror())
}
