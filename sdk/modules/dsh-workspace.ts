import { brandString } from './dsh-brand.ts'

export { realpath as realpathNormalize } from 'node:fs/promises'
export const WorkspaceId = brandString
