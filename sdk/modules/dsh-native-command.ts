import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

export const runNativeCommand = (command: string, args: readonly string[], signal?: AbortSignal) =>
  promisify(execFile)(command, args, { signal, windowsHide: true })
