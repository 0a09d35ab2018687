import { implementationOf } from '../adapt/classes.ts'
import type { Agent, Selection } from '../api.ts'
import type { Context } from '../cordis/context.ts'

export type { Agent, Handle as AgentHandle, Inbox, Options as AgentOptions } from '../api.ts'

export const assembleContextFor = (agent: Agent, signal?: AbortSignal) => ({ agent, scope: agent, ...(signal && { signal }) })

/** Sends each of an agent's requests to the model that `selection.current` names at that time. */
export function installModelSelection(agentContext: Context, selection: { current?: Selection }) {
  return agentContext.on('agent/request', async (_, next) => {
    const config = await next()
    if (!selection.current) return config
    const { provider, model, reasoningEffort } = selection.current
    return { ...config, provider, model, reasoningEffort }
  })
}

export const AgentRegistry = implementationOf('agents', 'AgentRegistry')
export default AgentRegistry
