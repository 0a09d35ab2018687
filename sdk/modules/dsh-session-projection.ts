import { implementationOf } from '../adapt/classes.ts'

export const SessionProjectionRegistry = implementationOf('sessionProjections', 'SessionProjectionRegistry')
export default SessionProjectionRegistry
