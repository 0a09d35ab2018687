// The service sessionProjections: values that are folded from a session's log, for
// other plugins and for the page's useProjection. A fold runs when it is read, from its cursor.

import type { Event, Session } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import type { Parser } from './index.ts'

/** Releases of DeepSeek Harness differ in where the view is: beside `schema`, or in `wire`. */
export interface ProjectionDefinition<S = unknown> {
  key: string
  stateVersion: number
  init(): S
  apply(state: S, event: Event): S
  schema?: Parser
  view?(state: S): unknown
  wire?: { viewSchema: Parser; view(state: S): unknown }
}

class Projection {
  /** Plugins may share a key, as the rows of two presets do. */
  users = 0
  private readonly folds = new WeakMap<Session, { state: unknown; next: number }>()

  constructor(readonly definition: ProjectionDefinition) {}

  get visible() {
    return Boolean(this.definition.wire ?? this.definition.view)
  }

  state(session: Session) {
    const fold = this.folds.get(session) ?? { state: this.definition.init(), next: 0 }
    this.folds.set(session, fold)
    for (const event of session.eventsFrom(fold.next)) {
      fold.state = this.definition.apply(fold.state, event)
      fold.next = event.seq + 1
    }
    return fold.state
  }

  view(state: unknown) {
    const { definition } = this
    const value = definition.wire ? definition.wire.view(state) : definition.view?.(state)
    return (definition.wire?.viewSchema ?? definition.schema)?.parse(value) ?? value
  }
}

const projections = new Map<string, Projection>()
const visible = () => [...projections].filter(([, projection]) => projection.visible)

function showOnPage(context: Context, key: string, projection: Projection) {
  return context.inject(['webSessions'], ({ webSessions }) => {
    webSessions.project(key, (session) => projection.view(projection.state(session)) as never)
  })
}

export class SessionProjections {
  constructor(private readonly ctx: Context) {}

  register<S>(definition: ProjectionDefinition<S>) {
    const { key, stateVersion } = definition
    if (typeof key !== 'string' || typeof definition.init !== 'function' || typeof definition.apply !== 'function')
      throw new TypeError('a projection needs a key, and the functions init and apply')
    return this.ctx.effect(() => {
      const projection = projections.get(key) ?? new Projection(definition as ProjectionDefinition)
      if (projection.definition.stateVersion !== stateVersion)
        throw new Error(`the projection ${key} is registered with another stateVersion`)
      projections.set(key, projection)
      const shown = projection.users++ === 0 && projection.visible ? showOnPage(this.ctx, key, projection) : undefined
      return async () => {
        if (--projection.users === 0) projections.delete(key)
        await shown?.dispose()
      }
    }, `projection ${key}`)
  }

  stateOf(session: Session, key: string) {
    return projections.get(key)?.state(session)
  }

  snapshot(session: Session) {
    const values = visible().map(([key, projection]) => [key, projection.view(projection.state(session))])
    return { asOfSeq: session.seq - 1, values: Object.fromEntries(values) }
  }

  /** Events that come close together may count as one change. */
  onChanged(listener: (session: Session, key: string, value: unknown, seq: number) => void) {
    const told = new WeakMap<Session, Map<string, unknown>>()
    return this.ctx.on('session/event', (session, event) => {
      const states = told.get(session) ?? new Map<string, unknown>()
      told.set(session, states)
      for (const [key, projection] of visible()) {
        const state = projection.state(session)
        if (states.has(key) && Object.is(states.get(key), state)) continue
        states.set(key, state)
        listener(session, key, projection.view(state), event.seq)
      }
    })
  }
}
