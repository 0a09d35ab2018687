import { providerOf } from '../adapt/classes.ts'

export const DSH_ENV_PREFIX = 'DSH_'
export const SHELL_SETTINGS_NAMESPACE = 'shell'

export const ShellExecutor = providerOf('shell')
export default ShellExecutor
