// For plugins that export what happens in sessions. dsh itself sends nothing anywhere.

import { providerOf } from '../adapt/classes.ts'
import type { Event, Session } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import type { Fields } from '../host/codec.ts'
import { messageOf } from '../host/errors.ts'

export const SessionTelemetryBackend = providerOf('sessionTelemetry')

export interface SessionTelemetrySink {
  emit(record: object): void
  flush?(): void
  shutdown(): Promise<void>
}

type Data = { turn?: number; step?: number; reason?: Fields; message?: { content: Fields[] } }

/** How far each session has been sent, which outlasts a backend's reload. */
const cursors = new WeakMap<Session, { next: number; step?: string }>()

export class SessionTelemetryCoordinator {
  constructor(
    private readonly ctx: Context,
    private readonly sink: SessionTelemetrySink,
    capture: 'live' | 'on-demand' = 'live',
  ) {
    const open = new Set<Session>()
    const follow = (session: Session) => {
      open.add(session)
      this.captureSession(session)
    }
    const close = (session: Session) => {
      if (!open.delete(session)) return
      this.captureSession(session)
      this.operation(session, 'shutdown', 'info', { op: 'shutdown' })
    }
    ctx.effect(() => () => {
      open.forEach(close)
      return sink.shutdown()
    })
    if (capture !== 'live') return
    ctx.on('session/event', follow)
    ctx.on('session/disposed', close)
    ctx.on('session/flush', () => sink.flush?.())
    ctx.on('agent/error', ({ agent, turn, step, error }) => {
      const body = { name: Object(error).name ?? 'Error', message: messageOf(error) }
      this.operation(agent.session, 'agent-error', 'error', body, { 'agent.id': agent.id, 'error.name': body.name, turn, step })
    })
    ctx.get('sessions')?.list().forEach(follow)
  }

  /** Sends the events of this process that have not been sent. Of a step's chunks only the first is. */
  captureSession(session: Session, throughSeq = Number.POSITIVE_INFINITY) {
    const cursor = cursors.get(session) ?? { next: session.firstLiveSeq }
    cursors.set(session, cursor)
    for (const event of session.eventsFrom(cursor.next) ?? []) {
      if (event.seq > throughSeq) return
      cursor.next = event.seq + 1
      if (event.type === 'assistant/chunk') {
        const { turn, step } = event.data as Data
        if (cursor.step === `${turn}/${step}`) continue
        cursor.step = `${turn}/${step}`
      }
      this.entry(session, event)
    }
  }

  private entry({ id, header }: Session, { type, seq, time, data }: Event) {
    const { reason, message } = Object(data) as Data
    const failed = type === 'turn/end' ? reason?.kind === 'error' : type === 'tool/result' && message?.content[0]?.isError
    const origin = { 'session.cwd': header.cwd, 'session.parent_id': header.parentSession, 'session.seed_length': header.seedLength }
    const attributes = JSON.parse(JSON.stringify({ 'session.id': id, 'event.type': type, 'event.seq': seq, ...origin }))
    this.send({ channel: 'ledger', time, severity: failed ? 'error' : 'info', attributes, body: data })
  }

  private operation({ id }: Session, name: string, severity: string, body: object, more?: object) {
    this.send({ channel: 'ops', time: Date.now(), severity, attributes: { 'telemetry.op': name, 'session.id': id, ...more }, body })
  }

  private send(record: object) {
    try {
      this.sink.emit(this.ctx.waterfall('session-telemetry/record', record, () => record))
    } catch (error) {
      this.ctx.logger.warn(`a record was not sent: ${messageOf(error)}`)
    }
  }
}
