import { brandString } from './dsh-brand.ts'

export const GoalId = brandString
