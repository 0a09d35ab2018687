import { providerOf } from '../adapt/classes.ts'
import { brandString } from './dsh-brand.ts'

export type CredentialRef = string
export const credentialRef = brandString

export const CredentialProvider = providerOf('credentials')
export default CredentialProvider
