import { implementationOf } from '../adapt/classes.ts'

export const SessionProjectionCache = implementationOf('sessionProjectionCache', 'SessionProjectionCache')
export default SessionProjectionCache
