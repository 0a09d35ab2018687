import { providerOf } from '../adapt/classes.ts'
import { HarnessError } from '../host/errors.ts'
import { brandString } from './dsh-brand.ts'

export const AttachmentId = brandString

export class AttachmentError extends HarnessError {}

export const AttachmentStore = providerOf('attachments')
export default AttachmentStore
