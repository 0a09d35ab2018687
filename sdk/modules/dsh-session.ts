import { brandString } from './dsh-brand.ts'

export type { Event as SessionEvent, Header as SessionHeader, Session } from '../api.ts'

export type SessionId = string
export const SessionId = brandString
export const SESSION_FORMAT_VERSION = 0
