// What a tool does through fs and shell is bound by its call's sandbox policy, unless it gives one itself.
// Otherwise it would get the configured policy, in a read-only session and in plan mode too.

import type { AsyncLocalStorage } from 'node:async_hooks'
import type { Call, Definition, Policy, Services } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import { go } from '../host/go.ts'
import type { Callback } from '../host/serve.ts'
import type { ServiceAdapter } from './index.ts'

/** Made at first use, as it slows every promise. */
let current: AsyncLocalStorage<Policy> | undefined

export const policyOfCall = () => current?.getStore()

function confined(definition: Definition, context: Context) {
  const execute = async (args: unknown, exec: Call) => {
    const policy = await (context.get('sandboxPolicy') as Services['sandboxPolicy'] | undefined)?.forCall(exec)
    const body = () => definition.execute(args, exec)
    if (!policy) return body()
    current ??= new (require('node:async_hooks').AsyncLocalStorage)() as AsyncLocalStorage<Policy>
    return current.run(policy, body)
  }
  return Object.create(definition, { execute: { value: execute } })
}

const withPolicy = (service: object, method: string, fill: (args: unknown[], policy: Policy) => unknown[]) => [
  method,
  (...args: unknown[]) => {
    const policy = policyOfCall()
    return (Reflect.get(service, method) as Callback).apply(service, policy ? fill(args, policy) : args)
  },
]

const asFifth = ([target, change, expected, signal, own]: unknown[], policy: Policy) => [target, change, expected, signal, own ?? policy]

function inRequest([request, ...rest]: unknown[], policy: Policy) {
  const given = request as { sandboxPolicy?: Policy }
  return [{ ...given, sandboxPolicy: given.sandboxPolicy ?? policy }, ...rest]
}

export const services: Record<string, ServiceAdapter | undefined> = {
  tools: (tools: Services['tools'], context) => ({
    register(definition: Definition) {
      const concerned = typeof definition?.execute === 'function' && ['fs', 'shell'].some((name) => go.service(context, name, true))
      return tools.register(concerned ? confined(definition, context) : definition)
    },
  }),
  fs: (fs: object) => Object.fromEntries(['writeText', 'editText'].map((method) => withPolicy(fs, method, asFifth))),
  shell: (shell: object) => Object.fromEntries(['resolve', 'run', 'start'].map((method) => withPolicy(shell, method, inRequest))),
}
