// How events become the chat's rows.

import type { Block, ChatNode, Message, NodeContext, NodeDefinition, SessionEvent } from '../../runtime/index.ts'
import { rowOf, textOf } from '../../runtime/index.ts'

interface Step {
  turn: number
  step: number
}

const stepOf = ({ turn, step }: Step) => `${turn}:${step}`
const starts = (id: unknown) => ({ id: String(id), role: 'start' as const })
const updates = (id: unknown) => ({ id: String(id), role: 'update' as const })
const stamp = ({ seq, time }: SessionEvent) => ({ seq, time })

export type MessageRow = Message & { kind: string; seq: number; time: number }

function messages(kind: 'user' | 'context'): NodeDefinition<MessageRow, Message> {
  const fits = ({ type, data, surfaceOp }: SessionEvent<Message>) =>
    type === 'user/message' && typeof surfaceOp !== 'object' && (data.source.kind === 'user') === (kind === 'user')
  return {
    kind,
    match: (event) => (fits(event) ? starts(event.seq) : null),
    start: (_, { event }) => ({ ...event.data, kind, ...stamp(event) }),
    update: ({ state }) => state,
    buildViewNode: (context) => ({ ...rowOf(context), id: context.state.id ?? context.id }),
  }
}

export interface ReplyRow extends Step {
  kind: 'assistant'
  seq: number
  messageId?: string
  blocks: (Block & { kind: string })[]
  streaming: boolean
  status: 'running' | 'settled' | 'interrupted'
  time: number
}

interface ReplyEvent extends Step {
  message: Message
  usage?: object
  chunk: { type: string; index: number; text?: string; name?: string }
}

/** A whole reply, with the fields that outside plugins read. */
function settled({ data: { turn, step, message, usage }, seq, time }: SessionEvent<ReplyEvent>) {
  const blocks = message.content.map((block) => ({ ...block, kind: block.type, callId: block.id, argsRaw: block.arguments }))
  const finalNode = { kind: 'assistant' as const, turn, step, seq, time, blocks, usage, messageId: message.id, provenance: message.source }
  return { ...finalNode, finalNode, streaming: false, status: 'settled' as const }
}

function grown(row: ReplyRow, event: SessionEvent<ReplyEvent>): ReplyRow {
  const { type, data, seq } = event
  if (type === 'llm/retry') return { ...row, blocks: [] }
  if (type === 'step/end') return row.streaming ? { ...row, streaming: false, status: 'interrupted' } : row
  if (type === 'assistant/message') return settled(event)
  const { index, text = '', name } = data.chunk
  const kind = /^(.*)-delta$/.exec(data.chunk.type)?.[1]
  const blocks = [...row.blocks]
  if (kind) blocks[index] = { kind, type: kind, name: name ?? blocks[index]?.name, text: (blocks[index]?.text ?? '') + text }
  return { ...row, blocks, seq }
}

const replies: NodeDefinition<ReplyRow, ReplyEvent> = {
  kind: 'assistant-step',
  match({ type, data }) {
    if (type === 'assistant/chunk' || type === 'assistant/message') return starts(stepOf(data))
    return type === 'llm/retry' || type === 'step/end' ? updates(stepOf(data)) : null
  },
  start: (_, { event }) =>
    grown(
      { kind: 'assistant', turn: event.data.turn, step: event.data.step, ...stamp(event), blocks: [], streaming: true, status: 'running' },
      event,
    ),
  update: ({ state }, { event }) => grown(state, event),
  buildViewNode(context) {
    const { blocks, streaming } = context.state
    const shown = blocks.some((block) => block && (block.text?.trim() || (streaming && block.name)))
    return { ...rowOf(context), visibility: shown ? 'visible' : 'hidden' }
  },
}

export interface RetryRow {
  seq: number
  time: number
  retry: number
  maxRetries?: number
  delayMs: number
  failure: { message: string }
  waiting: boolean
}

const retries: NodeDefinition<RetryRow, RetryRow & Step> = {
  kind: 'model-retry',
  match({ type, data }) {
    if (type === 'llm/retry') return starts(stepOf(data))
    return type === 'llm/retry-started' || type === 'step/end' ? updates(stepOf(data)) : null
  },
  start: (_, { event }) => ({ ...event.data, ...stamp(event), waiting: true }),
  update: ({ state }, { event }) =>
    event.type === 'llm/retry' ? { ...event.data, ...stamp(event), waiting: true } : { ...state, waiting: false },
  buildViewNode: rowOf,
}

export interface CommandRow {
  kind: 'command'
  seq: number
  commandId: string
  name: string
  args?: string
  outcome: { kind: string; text?: string } | null
}

/** The composer's menus run these, and show the outcome themselves. */
const SWITCHES = ['model', 'effort', 'permission']

const commands: NodeDefinition<CommandRow, CommandRow> = {
  kind: 'command',
  match: ({ type, data }) => (type === 'command/run' ? starts(data.commandId) : type === 'command/done' ? updates(data.commandId) : null),
  start: (_, { event }) => ({ ...event.data, kind: 'command', ...stamp(event), outcome: null }),
  update: ({ state }, { event }) => ({ ...state, outcome: event.data }),
  buildViewNode(context) {
    const { name, args, outcome } = context.state
    return SWITCHES.includes(name) && args?.trim() && outcome?.kind !== 'error' ? null : rowOf(context)
  },
}

export interface CompactionRow {
  compactionId: string
  summary?: Block[]
  shadowedTokenCount?: number
  error?: unknown
  done?: boolean
}

const compactions: NodeDefinition<CompactionRow, CompactionRow> = {
  kind: 'compaction',
  match: ({ type, data }) => (/^compaction\/(start|summary|end)$/.test(type) ? starts(data.compactionId) : null),
  start: (_, { event }) => event.data,
  update: ({ state }, { event }) => ({ ...state, ...event.data, done: event.type === 'compaction/end' }),
  buildViewNode: rowOf,
}

export interface TailRow {
  turn: number
  messageId?: string
  /** The last thing that the model said. */
  text?: string
  closing: ReplyRow | null
  end?: SessionEvent
  reason?: { kind: string; error?: { code: string; message: string }; reason?: { kind: string; reason?: string } }
}

function tailAfter(row: TailRow, event: SessionEvent<TailRow & ReplyEvent>): TailRow {
  if (event.type === 'turn/end') return { ...row, ...stamp(event), end: event, reason: event.data.reason }
  const text = textOf(event.data.message.content)
  return text ? { ...row, text, messageId: event.data.message.id, closing: settled(event) } : row
}

const tails: NodeDefinition<TailRow, TailRow & ReplyEvent> = {
  kind: 'turn-tail',
  match: ({ type, data }) => (type === 'assistant/message' || type === 'turn/end' ? starts(data.turn) : null),
  start: (_, { event }) => tailAfter({ turn: event.data.turn, closing: null }, event),
  update: ({ state }, { event }) => tailAfter(state, event),
  buildViewNode: (context: NodeContext<TailRow>): ChatNode | null =>
    context.state.end ? { ...rowOf(context), anchorSeq: context.state.end.seq } : null,
}

export const nodeDefinitions = [messages('user'), messages('context'), replies, retries, commands, compactions, tails] as NodeDefinition[]
