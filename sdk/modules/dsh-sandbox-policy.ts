import { loggedChoice } from '../adapt/choice.ts'

export const SANDBOX_MODES = ['read-only', 'workspace-write', 'danger-full-access']
export const { read: effectiveSandboxMode, write: setSandboxMode } = loggedChoice('sandbox/mode', 'mode', SANDBOX_MODES)
