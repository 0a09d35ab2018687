import { brandString } from './dsh-brand.ts'

export type CredentialRef = string
export const credentialRef = brandString
