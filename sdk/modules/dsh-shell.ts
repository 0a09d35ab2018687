import { providerOf } from '../adapt/classes.ts'

export const DSH_ENV_PREFIX = 'DSH_'
export const SHELL_SETTINGS_NAMESPACE = 'shell'

export const ShellExecutor = providerOf('shell')
export default ShellExecutor

/** Splits the text of a command's result into its output and how it ended. */
export function parseExitStatus(text: string) {
  const found = /\n\[(?:exit code: (\d+)|killed by signal: ([^\]\n]+))\]$/.exec(text)
  const body = text.slice(0, found?.index)
  return found?.[2] ? { body, signal: found[2] } : { body, exitCode: Number(found?.[1] ?? 0) }
}
