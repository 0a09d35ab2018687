// Methods of DeepSeek Harness's services that follow from those which Go has.

import type { Agent, Event, Header, Services, Session } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import { loggedChoice } from './choice.ts'
import type { ServiceAdapter } from './index.ts'

/** Sessions that have been created and have no events yet, so that nothing is stored. */
const announced = new Map<string, Header>()

const sessionPersistence = (store: Services['sessionPersistence']) => ({
  supportsRawArtifacts: false,
  async create(header: Header) {
    const stored = await store.resolve(header.id).catch(() => undefined)
    if (stored === header.id || announced.has(header.id)) throw new Error(`session "${header.id}" already exists`)
    announced.set(header.id, structuredClone(header))
  },
  async append(id: string, events: Event[]) {
    const header = announced.get(id)
    if (!events.length) return
    await (header ? store.import(header, events) : store.append(id, events))
    announced.delete(id)
  },
  listSnapshots: async (signal?: AbortSignal) =>
    (await store.list(signal)).flatMap(({ updatedAt, title, problem, ...header }) =>
      problem ? [] : [{ header, revision: String(updatedAt) }],
    ),
})

const overrideOf = (type: string, field: string) => (session: Session) => loggedChoice(type, field, []).read(session.events)

const agentsOf = (owner: Context) => owner.get('agents') as Services['agents']

export const services: Record<string, ServiceAdapter | undefined> = {
  sessionPersistence,
  approval: (approval: Services['approval']) => ({
    overrideOf: overrideOf('approval/policy', 'policy'),
    get config() {
      return { policy: approval.policy(undefined as never) }
    },
  }),
  sandboxPolicy: () => ({ overrideOf: overrideOf('sandbox/mode', 'mode') }),
  agents: (agents: Services['agents'] & { currentInitiator(): Agent | undefined }) => ({
    isOwnedBy: (id: string, owner: Agent) =>
      agents.get(id)?.session.header.parentSession === owner.id && !agents.roots().some((root) => root.id === id),
    requireInitiator() {
      const agent = agents.currentInitiator()
      if (!agent) throw new Error('no agent is the initiator here')
      return agent
    },
  }),
  agentLoop: () => ({
    createAgent: (owner: Context, options: never) => agentsOf(owner).create(options),
    resume: (owner: Context, options: never) => agentsOf(owner).resume(options),
  }),
  agentPresets: () => ({ serviceFor: ({ ctx }: { ctx: Context }, name: string) => ctx.get(name) }),
}
