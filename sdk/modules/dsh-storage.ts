import { builtIn } from '../adapt/rows.ts'

export type { KvUnit, KvUnitDescriptor, StorageBackend } from '../hosted/storage.ts'
export { StorageError, storageBackendServiceKey, UNIT_NAME_RE } from '../hosted/storage.ts'

export const Storage = builtIn('dsh-storage')
export default Storage
