import { brandString } from './dsh-brand.ts'

export const JobId = brandString
