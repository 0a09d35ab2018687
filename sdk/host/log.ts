// Reading a session's log from Go.

import type { Event, Session } from '../api.ts'

/** The text of a long log would not fit in one string. */
const PAGE = 4096

export function eventsFrom(session: Session, seq: number) {
  const events: Event[] = []
  for (;;) {
    const page = session.eventPage(seq + events.length, PAGE) as Event[]
    events.push(...page)
    if (page.length < PAGE) return events
  }
}

const logs = new WeakMap<Session, readonly Event[]>()

/** The property events. A log only grows, so each event crosses once, however often plugins read them all. */
export function eventsOf(this: Session) {
  const known = logs.get(this) ?? []
  const added = freezeParsed(eventsFrom(this, known.length))
  if (added.length) logs.set(this, Object.freeze(known.concat(added)))
  return logs.get(this) ?? known
}

/** [deepFreeze] for what comes straight from JSON.parse, at three times the speed. */
function freezeParsed<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) value.forEach(freezeParsed)
  else for (const key in value) freezeParsed(value[key])
  return Object.freeze(value)
}
