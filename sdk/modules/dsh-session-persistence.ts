import { implementationOf } from '../adapt/classes.ts'

export const SessionPersistence = implementationOf('sessionPersistence', 'SessionPersistence')
export default SessionPersistence
