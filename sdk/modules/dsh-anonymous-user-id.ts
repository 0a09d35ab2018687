import { randomUUID } from 'node:crypto'

const id = randomUUID()

/** dsh keeps no id of an installation, so this one lasts as long as the process. */
export const getOrCreateAnonymousUserId = () => id
