import { providerOf } from '../adapt/classes.ts'

export const CompactionEngine = providerOf('compaction')
export default CompactionEngine
