import type { Context } from '@deepseek-ai/cordis'
import { createUserMessage } from '@deepseek-ai/dsh-llm'

export const inject = ['agents', 'stdio', 'appExit']

/** A whole user interface: lines go in, and the session's events are drawn. */
export function apply(ctx: Context) {
  async function chat() {
    const { agent, dispose } = await ctx.agents.create()
    agent.ctx.on('session/event', (_session, { type, data }) => {
      const { chunk, name } = Object(data)
      if (type === 'assistant/chunk' && chunk.type === 'text-delta') ctx.stdio.write(chunk.text)
      if (type === 'tool/call') ctx.stdio.write(`[${name}]\n`)
      if (type === 'turn/end') ctx.stdio.write('\n')
    })
    for await (const text of ctx.stdio.lines()) {
      const message = createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'user' } })
      if (agent.status === 'running') agent.steer(message)
      else agent.followup(message)
    }
    await agent.whenIdle()
    await dispose()
    ctx.appExit(0)
  }
  ctx.on('app/ready', () => void chat())
}
