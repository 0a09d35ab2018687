// The service sessionQuery: live and stored sessions, read alike. It keeps no index.

import type { Block, Event, Header } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import { HarnessError } from '../host/errors.ts'
import { deriveEventMessage, foldSurface, isSurfaceEvent } from '../modules/dsh-session.ts'
import { foldSessionTitle } from '../modules/dsh-session-title.ts'

export class SessionQueryError extends HarnessError {}

const noSession = (id: string, options?: ErrorOptions) =>
  new SessionQueryError(`session "${id}" not found`, 'SESSION_QUERY_SESSION_NOT_FOUND', options)
const noEvent = (id: string, seq: number) => new SessionQueryError(`session "${id}" has no event ${seq}`, 'SESSION_QUERY_EVENT_NOT_FOUND')

interface SessionRecord {
  header: Header
  live: boolean
  persisted: boolean
}

interface Filter {
  kind: string
  values?: unknown[]
  from?: number
  to?: number
  text?: string
}

const folded = (text: unknown) => String(text).trim().replace(/\s+/g, ' ').toLowerCase()

/** Facts has, for each kind of filter, the value or values that it looks at. */
function fits(facts: Record<string, unknown>, filters: Filter[]) {
  return filters.every(({ kind, values, from = -Infinity, to = Infinity, text }) => {
    if (!Object.hasOwn(facts, kind)) throw new SessionQueryError(`there is no filter ${kind}`, 'SESSION_QUERY_INVALID_FILTER')
    const fact = facts[kind] ?? null
    if (text !== undefined) return folded(fact).includes(folded(text))
    return values ? [fact].flat().some((value) => values.includes(value)) : from <= Number(fact) && Number(fact) <= to
  })
}

const textsOf = (blocks: Block[] = []): (string | undefined)[] =>
  blocks.flatMap((block) => (block.type === 'reasoning' ? [] : [block.text, block.name, block.arguments, ...textsOf(block.content)]))

export function extractSessionEventText(event: Event) {
  const blocks = event.type === 'tool/call' ? [event.data as Block] : deriveEventMessage(event)?.content
  return textsOf(blocks)
    .map((text) => text?.trim())
    .filter(Boolean)
    .join('\n')
}

function recordsOf(sessionId: string, events: Event[]) {
  const current = new Set(foldSurface(events).nodes)
  return events.map((event) => {
    const surface = current.has(event.seq) ? 'current' : isSurfaceEvent(event) ? 'shadowed' : 'log-only'
    return { sessionId, seq: event.seq, type: event.type, time: event.time, surface }
  })
}

interface Search {
  query: string
  limit?: number
  cursor?: string
}

type Document = ReturnType<typeof recordsOf>[number] & { text: string }

const SNIPPET_CHARS = 240

function phraseOf({ query }: Search) {
  if (!query?.trim()) throw new SessionQueryError('the query is empty', 'SESSION_QUERY_INVALID_QUERY')
  return new RegExp(
    query
      .trim()
      .replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')
      .replace(/\s+/g, '\\s+'),
    'gi',
  )
}

/** The documents with the phrase: the most matches first, then the shortest, then the newest. */
function hitsIn(documents: Document[], phrase: RegExp) {
  const hits = documents.flatMap(({ text, ...record }) => {
    const count = text.match(phrase)?.length
    if (!count) return []
    const start = Math.max(text.search(phrase) - SNIPPET_CHARS / 3, 0)
    const snippet = text.slice(start, start + SNIPPET_CHARS).replace(/^\p{Cs}|\p{Cs}$/gu, '')
    return [{ count, length: text.length, hit: { ...record, snippet: snippet.replace(/\s+/g, ' ') } }]
  })
  return hits.sort(byRank)
}

type Ranked = { count: number; length: number; hit: { time: number } }
const byRank = (a: Ranked, b: Ranked) => b.count - a.count || a.length - b.length || b.hit.time - a.hit.time

/** Each page is a new scan, so without a limit it is the largest that DeepSeek Harness gives. */
function pageOf<T>(items: T[], { limit = 100, cursor = '0' }: Search) {
  if (!Number.isInteger(limit) || limit < 1) throw new SessionQueryError('the limit must be 1 or more', 'SESSION_QUERY_INVALID_LIMIT')
  if (!/^\d+$/.test(cursor)) throw new SessionQueryError('the cursor is not from a search', 'SESSION_QUERY_INVALID_CURSOR')
  const end = Number(cursor) + limit
  return { items: items.slice(Number(cursor), end), ...(end < items.length && { nextCursor: String(end) }) }
}

function documentsOf(id: string, events: Event[], filters: Filter[] = []): Document[] {
  const documents = recordsOf(id, events).map((record, i) => ({ ...record, text: extractSessionEventText(events[i] as Event) }))
  return documents.filter((document) => document.text && fits(document, filters))
}

export class SessionQuery {
  constructor(private readonly ctx: Context) {}

  async searchSessions(search: Search & { sessionFilters?: Filter[]; eventFilters?: Filter[] }, { signal }: { signal?: AbortSignal } = {}) {
    const phrase = phraseOf(search)
    const found = []
    for (const record of await this.filterSessions(search.sessionFilters ?? [], signal)) {
      const log = await this.readSession(record.header.id, signal).catch(() => undefined) // one bad log hides no other
      signal?.throwIfAborted()
      const [best] = hitsIn(documentsOf(record.header.id, log?.events ?? [], search.eventFilters), phrase)
      if (best) found.push({ ...best, record })
    }
    const items = found.sort(byRank).map(({ record, hit }) => ({ ...record, bestMatch: hit }))
    return pageOf(items, search)
  }

  async searchEvents(search: Search & { sessionId: string; filters?: Filter[] }, { signal }: { signal?: AbortSignal } = {}) {
    const { session, events } = await this.readSession(search.sessionId, signal)
    const items = hitsIn(documentsOf(search.sessionId, events, search.filters), phraseOf(search)).map(({ hit }) => hit)
    return { session, ...pageOf(items, search) }
  }

  /** The newest first. */
  async listSessions(signal?: AbortSignal) {
    const records = new Map<string, SessionRecord>()
    for (const { updatedAt, title, problem, ...header } of (await this.ctx.get('sessionPersistence')?.list(signal)) ?? []) {
      if (!problem) records.set(header.id, { header, live: false, persisted: true })
    }
    for (const { id, header } of this.ctx.get('sessions')?.list() ?? []) records.set(id, { header, live: true, persisted: records.has(id) })
    return [...records.values()].sort((a, b) => b.header.createdAt - a.header.createdAt)
  }

  async filterSessions(filters: Filter[], signal?: AbortSignal) {
    return (await this.listSessions(signal)).filter(({ header: { id, cwd, createdAt, parentSession }, live, persisted }) => {
      const availability = [live && 'live', persisted && 'persisted']
      return fits({ id, cwd, 'created-at': createdAt, parent: parentSession, availability }, filters)
    })
  }

  async readSession(id: string, signal?: AbortSignal): Promise<{ session: Header; events: Event[] }> {
    const live = this.ctx.get('sessions')?.get(id)
    if (live) return { session: live.header, events: [...live.events] }
    try {
      const { meta, events } = await (this.ctx.get('sessionPersistence') as Context['sessionPersistence']).inspect(id, signal)
      return { session: meta, events }
    } catch (cause) {
      if ((await this.filterSessions([{ kind: 'id', values: [id] }], signal)).length) throw cause
      throw noSession(id, { cause })
    }
  }

  async readTitleSnapshot(id: string, signal?: AbortSignal) {
    const { session, events } = await this.readSession(id, signal)
    return { session, title: foldSessionTitle(events) }
  }

  async readTitle(id: string, signal?: AbortSignal) {
    return (await this.readTitleSnapshot(id, signal)).title
  }

  async readTitleSnapshots(ids: string[], signal?: AbortSignal) {
    const results = []
    // One log at a time is in memory.
    for (const sessionId of new Set(ids)) {
      signal?.throwIfAborted()
      const [outcome] = await Promise.allSettled([this.readTitleSnapshot(sessionId, signal)])
      results.push({ sessionId, ...outcome })
    }
    return results
  }

  async listEvents(id: string) {
    return recordsOf(id, (await this.readSession(id)).events)
  }

  async filterEvents(id: string, filters: Filter[]) {
    return documentsOf(id, (await this.readSession(id)).events, filters)
  }

  async readSurface(id: string) {
    const { session, events } = await this.readSession(id)
    return { session, capturedThroughSeq: events.at(-1)?.seq ?? null, events: foldSurface(events).nodes.map((seq) => events[seq]) }
  }

  async readEvent({ sessionId, seq, before = 0, after = 0 }: { sessionId: string; seq: number; before?: number; after?: number }) {
    const { session, events } = await this.readSession(sessionId)
    if (!events[seq]) throw noEvent(sessionId, seq)
    const startSeq = Math.max(seq - before, 0)
    const endSeq = Math.min(seq + after, events.length - 1)
    return { session, target: events[seq], events: events.slice(startSeq, endSeq + 1), startSeq, endSeq }
  }

  async traceEvent({ sessionId, seq }: { sessionId: string; seq: number }) {
    const { session, events } = await this.readSession(sessionId)
    const target = recordsOf(sessionId, events)[seq]
    if (!target) throw noEvent(sessionId, seq)
    const replacer = new Map<number, number>()
    foldSurface(events, (old, by) => replacer.set(old, by))
    const replacementChain = []
    for (let next = replacer.get(seq); next !== undefined; next = replacer.get(next)) replacementChain.push(next)
    return {
      session,
      target,
      replacedBy: replacementChain[0],
      replacementChain,
      replacedEventSeqs: [...replacer].flatMap(([old, by]) => (by === seq ? [old] : [])),
      sourceEventSeqs: events[seq]?.sourceEventSeqs ?? [],
      derivedEventSeqs: events.flatMap((event) => (event.sourceEventSeqs?.includes(seq) ? [event.seq] : [])),
    }
  }

  async traceSession(id: string, signal?: AbortSignal) {
    const all = await this.listSessions(signal)
    const named = (wanted?: string) => all.find(({ header }) => header.id === wanted)
    const target = named(id)
    if (!target) throw noSession(id)
    const line = new Set([target])
    for (const { header } of line) line.add(named(header.parentSession) ?? target)
    const below = (parent: SessionRecord): object[] =>
      all
        .filter((session) => session.header.parentSession === parent.header.id && !line.has(session))
        .map((session) => ({ session, descendants: below(session) }))
        .reverse()
    const root = [...line].at(-1) as SessionRecord
    const end = root.header.parentSession ? { complete: false, unresolvedParentId: root.header.parentSession } : { complete: true, root }
    return { target, ancestors: [...line].slice(1), descendants: below(target), ...end }
  }
}
