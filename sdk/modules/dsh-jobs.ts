import { providerOf } from '../adapt/classes.ts'
import { brandString } from './dsh-brand.ts'

export const JobId = brandString

export const JobRegistry = providerOf('jobs')
export default JobRegistry
