import { providerOf } from '../adapt/classes.ts'
import type { Source } from '../api.ts'
import { brandString } from './dsh-brand.ts'

export const CompactionId = brandString

/** Whether a message is the summary that a compaction left. */
export const isCompactCheckpointSource = ({ kind, plugin }: Source) => kind === 'plugin' && plugin === 'compact'

export const CompactionEngine = providerOf('compaction')
export default CompactionEngine
