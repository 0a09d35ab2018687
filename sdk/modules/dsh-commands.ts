import { implementationOf } from '../adapt/classes.ts'
import { brandString } from './dsh-brand.ts'

export const CommandId = brandString

export function parseCommand(line: string) {
  const [, name, rawInput = ''] = /^\/([a-z][a-z0-9_-]*)(\s.*)?$/s.exec(line) ?? []
  return name ? { name, rawInput } : undefined
}

export const CommandRuntime = implementationOf('commands', 'CommandRuntime')
export default CommandRuntime
