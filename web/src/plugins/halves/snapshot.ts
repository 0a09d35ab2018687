// The fields of a session's snapshot that only outside plugins read. The costly ones are worked out when they are read.

import {
  type Chat,
  type ChatNode,
  call,
  type Message,
  type PendingRequest,
  type Queued,
  type SessionSnapshot,
  textOf,
} from '../../runtime/index.ts'
import type { ReplyRow, TailRow } from '../chat/nodes.ts'
import { contextForm, contextProvenance } from './helpers.ts'
import { viewOf } from './views.ts'

/** Gives the same result for the same object, so that selectors see no change. */
function remembered<K extends object, V>(make: (key: K) => V) {
  const made = new WeakMap<K, V>()
  return (key: K) => {
    if (!made.has(key)) made.set(key, make(key))
    return made.get(key) as V
  }
}

type Item = { seq: number; [field: string]: unknown }

/** What a row is in the flat list of finished things. */
const finished = remembered(({ kind, data, anchorSeq: seq }: ChatNode): Item[] => {
  const row = data as Message & ReplyRow & TailRow
  if (kind === 'context') return [{ ...row, provenance: contextProvenance(row.source), form: contextForm(row.source) }]
  if (kind === 'turn-tail') {
    const end = { seq, time: row.time, turn: row.turn }
    if (row.reason?.kind === 'error') return [{ ...end, kind: 'turn-error', ...row.reason.error }]
    return row.reason?.kind === 'max-tokens' ? [{ ...end, kind: 'turn-max-tokens' }] : []
  }
  if (kind === 'model-retry' || kind === 'compaction') return [{ kind, ...(data as object), seq }]
  return ['user', 'assistant-step', 'tool-call', 'command'].includes(kind) && row.kind && !row.streaming ? [{ ...row }] : []
})

const flatten = remembered(({ nodes, timeline }: Chat) => {
  const turns = [...timeline.turns.values()]
  const open = nodes.values().filter(({ location }) => location.turn?.status === 'open')
  const rows = (kind: string) => open.filter((node) => node.kind === kind).map(({ data }) => data as ReplyRow)
  return {
    nodes: nodes
      .values()
      .flatMap(finished)
      .sort((a, b) => a.seq - b.seq),
    partial: rows('assistant-step').findLast((row) => row.streaming) ?? null,
    runningCalls: rows('tool-call').filter((row) => !row.kind),
    turnTimings: new Map(turns.map(({ turn, start, end }) => [turn, { startTime: start?.time, endTime: end?.time }])),
    turnEnds: new Map(turns.flatMap(({ turn, end }) => (end ? [[turn, end.seq]] : []))),
  }
})

const chatOf = remembered((chat: Chat) => {
  const keysAt = (turn: number, step?: number) =>
    chat.order.filter((key) => {
      const at = chat.nodes.get(key)?.location
      return at?.turn?.turn === turn && (step === undefined || at.step?.step === step)
    })
  const legacy = { get: () => flatten(chat) }
  return Object.defineProperty({ ...chat, locations: { getTurn: keysAt, getStep: keysAt } }, 'legacy', legacy)
})

type Response = { ok: boolean; value?: { outcome?: string; answer?: { answers: unknown } } }

const waitsOf = remembered((requests: PendingRequest[]) =>
  requests.map((request) => ({
    ...request,
    key: request.id,
    sessionId: request.lineage[0],
    payload: { ...request, approvalId: request.id },
    async respond({ ok, value }: Response) {
      await call('request.answer', { id: request.id, outcome: ok ? value?.outcome : 'cancelled', answers: value?.answer?.answers })
      return { accepted: true }
    },
  })),
)

const queueOf = remembered((queue: Queued[]) =>
  queue.map((item) => ({ ...item, messageId: item.id, preview: textOf(item.content), text: textOf(item.content) })),
)

const subagentOf = remembered(({ id, parentSession }: { id: string; parentSession?: string }) => ({
  address: { parentSessionId: parentSession, childSessionId: id },
  parentAvailable: true,
}))

const viewsOf = remembered((chat: Chat) => ({ get: (target: string) => viewOf(chat, target) }))

function lastErrorOf({ timeline }: Chat) {
  const end = timeline.turns.get(timeline.turnOrder.at(-1) ?? 0)?.end
  return (end?.data as Pick<TailRow, 'reason'> | undefined)?.reason?.error?.message ?? null
}

export function extendSnapshot(own: SessionSnapshot) {
  const { chat, header, pending, queue, blank } = own
  const flat = (['nodes', 'partial', 'runningCalls', 'turnTimings', 'turnEnds'] as const).map((key) => [
    key,
    { enumerable: true, get: () => flatten(chat)[key] },
  ])
  const snapshot = {
    ...own,
    chat: chatOf(chat),
    pending: waitsOf(pending),
    queue: queueOf(queue),
    views: viewsOf(chat),
    composerPhase: blank ? 'blank' : 'active',
    removed: false,
    promptError: null,
    lastAgentError: lastErrorOf(chat),
    subagent: header?.origin === 'subagent' ? subagentOf(header) : null,
  }
  return Object.defineProperties(snapshot, Object.fromEntries(flat))
}
