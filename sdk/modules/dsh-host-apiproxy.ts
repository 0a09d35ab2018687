import { brandString } from './dsh-brand.ts'

export const RpcId = brandString
