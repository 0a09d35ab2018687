import type { Event, Session } from '../api.ts'

/** A setting of a session that its last event of one type holds. */
export const loggedChoice = (type: string, field: string, choices: string[]) => ({
  read: (events: readonly Event[]) =>
    (events.findLast((event) => event.type === type)?.data as Record<string, string> | undefined)?.[field],
  write(session: Session, choice: string) {
    if (!choices.includes(choice)) throw new TypeError(`the ${field} must be one of ${choices.join(', ')}`)
    session.append(type, { [field]: choice })
  },
})
