import type { Context } from '@deepseek-ai/cordis'
import { createUserMessage } from '@deepseek-ai/dsh-llm'

export const inject = ['agents', 'stdio', 'appExit']

/** Serves {"prompt": TEXT} and {"cancel": true}, one a line. A prompt gets a receipt; answers and status follow on their own. */
export function apply(ctx: Context) {
  const send = (message: object) => ctx.stdio.write(`${JSON.stringify(message)}\n`)

  async function serve() {
    const { agent, dispose } = await ctx.agents.create()
    agent.ctx.on('agent/status', ({ status }) => send({ status }))
    agent.ctx.on('session/event', (_session, { type, data }) => {
      if (type === 'assistant/message') send({ content: Object(data).message.content })
    })
    for await (const line of ctx.stdio.lines()) {
      try {
        const { prompt, cancel } = JSON.parse(line)
        if (cancel) agent.cancel({ kind: 'user' })
        if (typeof prompt !== 'string') continue
        const message = createUserMessage({ content: [{ type: 'text', text: prompt }], source: { kind: 'user' } })
        agent.followup(message)
        send({ queued: message.id })
      } catch (error) {
        send({ error: String(error) })
      }
    }
    await dispose()
    ctx.appExit(0)
  }
  ctx.on('app/ready', () => void serve())
}
