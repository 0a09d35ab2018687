import { implementationOf } from '../adapt/classes.ts'
import { brandString } from './dsh-brand.ts'

export { realpath as realpathNormalize } from 'node:fs/promises'
export const WorkspaceId = brandString

export const WorkspaceRegistry = implementationOf('workspaceRegistry', 'WorkspaceRegistry')
export default WorkspaceRegistry
