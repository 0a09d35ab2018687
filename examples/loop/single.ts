import type { Context } from '@deepseek-ai/cordis'
import { BlockAssembler, createAssistantMessage } from '@deepseek-ai/dsh-llm'

export const inject = ['llm']

/** A loop for plain chat: one request a turn, and no tools. */
export function apply(ctx: Context) {
  const loop: Context['agentLoop'] = {
    async runTurn({ agent, turn }, signal) {
      const { session, inbox } = agent
      const { provider, model } = agent.model
      const step = { turn, step: 1 }
      session.append('step/start', step)
      for (const message of inbox.claim('next-turn', turn)) session.append('user/message', message, { surfaceOp: 'append' })

      const reply = new BlockAssembler()
      for await (const chunk of ctx.llm.stream({ provider, model, messages: session.deriveMessages() }, signal)) {
        if (chunk.reason?.failure) return { kind: 'error', error: chunk.reason.failure }
        reply.push(chunk)
      }
      const message = createAssistantMessage({ content: reply.blocks(), source: { provider, model } })
      session.append('assistant/message', { ...step, message }, { surfaceOp: 'append' })
      session.append('step/end', step)
      return { kind: 'completed' }
    },
  }
  ctx.provide('agentLoop', loop)
}
