import { implementationOf } from '../adapt/classes.ts'
import type { Event, TitleSnapshot } from '../api.ts'
import { brandString } from './dsh-brand.ts'

export const SessionTitleProviderId = brandString

export function foldSessionTitle(events: readonly Event[]) {
  const last = events.findLast(({ type }) => type === 'session/title')
  return last && ({ ...(last.data as object), eventSeq: last.seq, updatedAt: last.time } as TitleSnapshot)
}

export const SessionTitleService = implementationOf('sessionTitle', 'SessionTitleService')
export default SessionTitleService
