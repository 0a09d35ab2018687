import { providerOf } from '../adapt/classes.ts'
export const DSH_ENV_PREFIX = 'DSH_'
export const SENSITIVE_ENV_PATTERN = /KEY|PASSWORD|SECRET|TOKEN/i

const isPrivate = (name: string) => SENSITIVE_ENV_PATTERN.test(name) || name.toUpperCase().startsWith(DSH_ENV_PREFIX)

/** The environment for a child process: without secrets and dsh's own variables. */
export const scrubbedParentEnv = () => Object.fromEntries(Object.entries(process.env).filter(([name]) => !isPrivate(name)))

export const SubprocessRuntime = providerOf('subprocess')
export default SubprocessRuntime
