// Plugins look for this key on the service tools, to be sure that they were not given
// a second copy of its module. Only a loop would call what is behind it.

import type { ServiceAdapter } from './index.ts'

export const TOOL_RUNTIME_SCHEDULER = Symbol('@deepseek-ai/dsh-tools.scheduler')

function prepare() {
  throw new Error('dsh does not supply the methods of TOOL_RUNTIME_SCHEDULER: use tools.execute')
}

export const services: Record<string, ServiceAdapter | undefined> = { tools: () => ({ [TOOL_RUNTIME_SCHEDULER]: { prepare } }) }
