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

async function noIndex(): Promise<never> {
  throw new SessionQueryError('dsh keeps no index of sessions: use filterEvents, or sessionText.search', 'SESSION_QUERY_SEARCH_DISABLED')
}

export class SessionQuery {
  constructor(private readonly ctx: Context) {}

  readonly searchSessions = noIndex
  readonly searchEvents = noIndex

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
    const { events } = await this.readSession(id)
    const documents = recordsOf(id, events).map((record, i) => ({ ...record, text: extractSessionEventText(events[i] as Event) }))
    return documents.filter((document) => document.text && fits(document, filters))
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
    const { events } = await this.readSession(sessionId)
    const target = recordsOf(sessionId, events)[seq]
    if (!target) throw noEvent(sessionId, seq)
    const replacer = new Map<number, number>()
    foldSurface(events, (old, by) => replacer.set(old, by))
    const replacementChain = []
    for (let next = replacer.get(seq); next !== undefined; next = replacer.get(next)) replacementChain.push(next)
    return {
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
