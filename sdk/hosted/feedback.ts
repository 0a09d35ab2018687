// The service messageFeedback: ratings of the model's messages, in DeepSeek Harness's storage domain.

import type { Header } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import { go } from '../host/go.ts'
import { deriveEventMessage } from '../modules/dsh-session.ts'
import type { KvTable } from './domain.ts'
import { SessionQuery } from './query.ts'
import { Turns } from './storage.ts'

interface Item {
  messageId: string
  rating: 'positive' | 'negative'
  note?: string
  version: string
  createdAt: number
  updatedAt: number
}

interface Row {
  session: Pick<Header, 'createdAt' | 'cwd'>
  items: Item[]
}

type Target = { sessionId: string; messageId: string; ifVersion: string | null }
type Save = (items: Item[]) => Promise<void>
type Log = Awaited<ReturnType<SessionQuery['readSession']>>

const spec = { name: 'message_feedback', version: 0, tables: { sessions: { valueSchema: { parse: (row: unknown) => row } } } }
const accept = <T>(value: T) => ({ ok: true, value })
const refuse = (code: string, details?: object) => ({ ok: false, error: { code, ...details } })

/** One request at a time has the domain open, so each sees what other processes wrote. */
const turns = new Turns()

export class MessageFeedback {
  constructor(
    private readonly ctx: Context,
    private readonly config: { maxNoteBytes: number },
  ) {}

  private withItems<T>(sessionId: string, work: (items: Item[], save: Save, log: Log) => T | Promise<T>) {
    return turns.take(async () => {
      const log = await new SessionQuery(this.ctx).readSession(sessionId).catch((error) => {
        if (error.code !== 'SESSION_QUERY_SESSION_NOT_FOUND') throw error
      })
      if (!log) return refuse('session-not-found', { sessionId })
      const domain = await (go.root.get('storageDomain') as Context['storageDomain']).open(spec)
      try {
        const table = domain.table('sessions') as KvTable<Row>
        const { createdAt, cwd } = log.session
        const row = table.get(sessionId)
        // An id may be used again, by another session.
        const items = row?.session.createdAt === createdAt ? row.items : []
        return await work(items, (changed) => table.put(sessionId, { session: { createdAt, cwd }, items: changed }), log)
      } finally {
        await domain.close()
      }
    })
  }

  list({ sessionId }: { sessionId: string }) {
    return this.withItems(sessionId, (items) => accept({ items }))
  }

  async put({ sessionId, messageId, ifVersion, rating, note }: Target & Pick<Item, 'rating' | 'note'>) {
    const maxBytes = this.config.maxNoteBytes
    const actualBytes = Buffer.byteLength(note ?? '')
    if (rating !== 'positive' && rating !== 'negative') throw new TypeError('a rating is positive or negative')
    if (note?.trim() === '') return refuse('note-blank')
    if (actualBytes > maxBytes) return refuse('note-too-large', { maxBytes, actualBytes })
    return this.withItems(sessionId, async (items, save, { events }) => {
      if (!events.some((event) => event.type === 'assistant/message' && deriveEventMessage(event)?.id === messageId))
        return refuse('target-not-found', { sessionId, messageId })
      const current = items.find((item) => item.messageId === messageId)
      const now = Date.now()
      if ((current?.version ?? null) !== ifVersion) return refuse('version-conflict', { current: current ?? null })
      const createdAt = current?.createdAt ?? now
      const item = { messageId, rating, ...(note && { note }), version: crypto.randomUUID(), createdAt, updatedAt: now }
      await save(current ? items.with(items.indexOf(current), item) : [...items, item])
      return accept(item)
    })
  }

  delete({ sessionId, messageId, ifVersion }: Target) {
    return this.withItems(sessionId, async (items, save) => {
      const current = items.find((item) => item.messageId === messageId)
      if (current && current.version !== ifVersion) return refuse('version-conflict', { current })
      if (current) await save(items.filter((item) => item !== current))
      return accept({ absent: true })
    })
  }
}
