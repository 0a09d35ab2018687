import { loggedChoice } from '../adapt/choice.ts'
import { implementationOf } from '../adapt/classes.ts'

export const SANDBOX_MODES = ['read-only', 'workspace-write', 'danger-full-access']
export const { read: effectiveSandboxMode, write: setSandboxMode } = loggedChoice('sandbox/mode', 'mode', SANDBOX_MODES)

export const SandboxPolicyService = implementationOf('sandboxPolicy', 'SandboxPolicyService')
export default SandboxPolicyService
