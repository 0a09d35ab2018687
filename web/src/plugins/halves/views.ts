// ctx.conversationViews: what plugins fold from the nodes whose target is not the chat.

import { type Chat, type ChatNode, definitions, Service } from '../../runtime/index.ts'

interface Builder {
  replace(input: { nodes: ChatNode[]; timeline: Chat['timeline'] }): unknown
  apply(input: { upserts: ChatNode[]; timeline: Chat['timeline'] }): unknown
}

interface ViewDefinition {
  target: string
  create(): Builder
}

const registered = new Map<string, ViewDefinition>()

/** Makes each open session build its nodes anew, and so its views. */
const rebuild = () => definitions.set([...definitions.getSnapshot()])

export class ConversationViews extends Service {
  register(view: ViewDefinition) {
    if (registered.has(view.target)) throw new Error(`the view ${view.target} is taken`)
    registered.set(view.target, view)
    rebuild()
    return this.ctx.adopt(() => {
      registered.delete(view.target)
      rebuild()
    })
  }

  entries = () => [...registered.values()]
  subscribe = definitions.subscribe
}

interface Built {
  builder: Builder
  given: Set<ChatNode>
  chat: Chat
  value: unknown
}

/** The views over one set of nodes, which lasts until its session's events are read again. */
const built = new WeakMap<Chat['others'], Map<ViewDefinition, Built>>()

/** Brings a view up to date when it is read. */
export function viewOf(chat: Chat, target: string) {
  const view = registered.get(target)
  if (!view) return undefined
  const all = built.get(chat.others) ?? new Map<ViewDefinition, Built>()
  built.set(chat.others, all)
  const last = all.get(view)
  if (last?.chat === chat) return last.value
  const { timeline } = chat
  const nodes = [...chat.others.values()].filter((node) => node.target === target)
  const builder = last?.builder ?? view.create()
  const value = last
    ? builder.apply({ upserts: nodes.filter((node) => !last.given.has(node)), timeline })
    : builder.replace({ nodes, timeline })
  all.set(view, { builder, given: new Set(nodes), chat, value })
  return value
}
