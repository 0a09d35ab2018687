import { loggedChoice } from '../adapt/choice.ts'
import { implementationOf } from '../adapt/classes.ts'
import { brandString } from './dsh-brand.ts'

export const ApprovalRequestId = brandString
export const APPROVAL_POLICIES = ['ask', 'never']
export const { read: effectiveApprovalPolicy, write: setApprovalPolicy } = loggedChoice('approval/policy', 'policy', APPROVAL_POLICIES)

export const ApprovalService = implementationOf('approval', 'ApprovalService')
export default ApprovalService
