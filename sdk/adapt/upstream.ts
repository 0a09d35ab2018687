// DeepSeek Harness's own API, where it is not what Go's types give.

import type { AsyncLocalStorage } from 'node:async_hooks'
import type { Adapter, Agent, Call, CallConfig, Chunk, Definition, Policy, RegisterOptions, Request, Services, Session } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import { flatten } from '../host/calls.ts'
import type { Fields } from '../host/codec.ts'
import { HarnessError, LlmError, messageOf } from '../host/errors.ts'
import { type Callback, withoutSignal } from '../host/serve.ts'
import { LlmAdapter } from '../llm/adapter.ts'
import { type JsonSchema, violationsOf } from '../tools/schema.ts'
import { policyOfCall } from './confined.ts'
import type { ListenerAdapter, ServiceAdapter } from './index.ts'
import { connection, webServer } from './routes.ts'
import type { Described } from './shorthand.ts'
import { work } from './work.ts'

/** Go checks the values of its own tools by their types, and leaves these to us. */
function checkingOutput(definition: Definition) {
  const { name, execute, output } = definition
  if (typeof execute !== 'function') throw new TypeError(`tool ${name} needs an execute function`)
  const schema = output?.schema as JsonSchema | undefined
  const checked = async (args: unknown, exec: Call) => {
    const value = await execute.call(definition, args, exec)
    const violations = schema ? violationsOf(schema, value, 'value') : []
    if (!violations.length) return value
    const error = new HarnessError(`tool ${name} returned an invalid value: ${violations.join('; ')}`, 'INVALID_TOOL_OUTPUT')
    throw Object.assign(error, { name: 'ToolOutputError' })
  }
  const rendering = async (args: unknown, exec: Call) => {
    const value = await checked(args, exec)
    try {
      const content = output?.render?.(args, typeof value === 'object' ? JSON.parse(JSON.stringify(value)) : value)
      return { value, content: Array.isArray(content) ? content : void Promise.resolve(content).catch(() => {}) }
    } catch {
      return { value } // Go asks again, and words the failure
    }
  }
  return Object.create(definition, { execute: { value: withoutSignal(checked) }, executeAndRender: { value: withoutSignal(rendering) } })
}

/** A reply whose exception is its last chunk. */
async function* finishing(stream: () => unknown): AsyncIterable<Chunk> {
  try {
    yield* (await stream()) as AsyncIterable<Chunk>
  } catch (thrown) {
    const error = Object(thrown) as LlmError
    const aborted = error.name === 'AbortError' || error.code === 'ABORTED'
    const code = aborted ? 'ABORTED' : error instanceof HarnessError ? error.code : 'UNKNOWN'
    yield {
      type: 'finish',
      reason: { kind: aborted ? 'aborted' : 'error', failure: { ...error.failure, code, message: messageOf(thrown) } },
    } as Chunk
  }
}

/** Any object with a stream method is an adapter. */
function completed(adapter: Adapter, providers: string[]) {
  if (typeof adapter?.stream !== 'function') throw new TypeError('an adapter needs a stream method')
  const method = (name: string) =>
    ((adapter as unknown as Fields)[name] ?? (LlmAdapter.prototype as unknown as Fields)[name]) as Callback | undefined
  const stream = (options: never) => finishing(() => adapter.stream(options))
  // Names are read before the adapter is listed: a wrapper takes its own from the list, which would ask it again.
  const describe = (id: string) => method('providerInfo')?.call(adapter, id)
  const known = new Map(providers.map((id) => [id, describe(id)]))
  const fixed: Fields = { stream, providerInfo: (id: string) => known.get(id) ?? describe(id) }
  return new Proxy({} as Adapter, { get: (_, name: string) => (Object.hasOwn(fixed, name) ? fixed[name] : method(name)?.bind(adapter)) })
}

/** A registration of a list, which `replace` exchanges for another. If that is refused, the old one stays. */
function replaceable<T>(list: T, register: (list: T) => () => void) {
  let [current, withdraw] = [list, register(list)]
  const replace = (next: T) => {
    withdraw()
    try {
      withdraw = register(next)
      current = next
    } catch (error) {
      withdraw = register(current)
      throw error
    }
  }
  return Object.assign(() => withdraw(), { replace })
}

function secretsOf(schema: Described, path: string[] = []): string[][] {
  if ((schema.meta as Fields | undefined)?.role === 'secret') return [path]
  if (path.length > 16) return [] // a schema may contain itself
  const { dict = {}, inner, list = [], type } = schema
  return [
    ...Object.entries(dict).flatMap(([key, member]) => secretsOf(member, [...path, key])),
    ...(inner ? secretsOf(inner, type === 'transform' ? path : [...path, '*']) : []),
    ...list.flatMap((member, i) => secretsOf(member, type === 'tuple' ? [...path, String(i)] : path)),
  ]
}

let initiators: object | undefined

/** The adapters that TypeScript has registered, by provider id. */
const adapters = new Map<string, Adapter>()
/** Those that were assigned over a provider's, oldest first. */
const wrappers: { id: string; wrapper: Adapter }[] = []

function wrap(llm: Services['llm'], id: string, wrapper: Adapter) {
  const [entry, withdraw] = [{ id, wrapper }, llm.wrapAdapter(id, completed(wrapper, [id]))]
  wrappers.push(entry)
  return () => {
    wrappers.splice(wrappers.indexOf(entry), 1)
    withdraw()
  }
}

export const services: Record<string, ServiceAdapter | undefined> = {
  ...work,
  webServer,
  connection,
  tools: (tools: Services['tools']) => ({
    register: (definition: Definition) => tools.register(checkingOutput(definition)),
    guard: (guard: Callback) => tools.guard((exec) => guard(exec) || undefined),
    get(name: string, scope?: Agent) {
      const definition = tools.get(name, scope)
      if (definition?.output) definition.output.schema = (definition.output.schema as Callback | undefined)?.()
      return definition
    },
  }),
  llm: (llm: Services['llm'], context) => ({
    registerAdapter(providers: string[], adapter: Adapter) {
      return replaceable(providers, (ids) => {
        const withdraw = llm.registerAdapter(ids, completed(adapter, ids))
        for (const id of ids) adapters.set(id, adapter)
        return context.effect(() => () => {
          for (const id of ids) adapters.delete(id)
          withdraw()
        })
      })
    },
    registerConfigurableProviders: (entries: never[]) => replaceable(entries, (listed) => llm.registerConfigurableProviders(listed)),
    resolveCallConfig: async (config: CallConfig, signal?: AbortSignal) => (await llm.prepareCall(config, signal)).config,
    /** Adapters that wrap another provider's get it here, and may assign their own in its place. */
    registration(id: string) {
      const provider = llm.listProviders().find((one) => one.id === id)
      if (!provider) throw new LlmError(`there is no provider ${id}`, 'NO_ADAPTER')
      const inner = llm.unwrapped() as Adapter
      const original =
        wrappers.findLast((one) => one.id === id)?.wrapper ??
        adapters.get(id) ??
        ({
          providerInfo: () => provider,
          providerRetryPolicy: () => inner.providerRetryPolicy(id),
          listModels: () => inner.listModels(id),
          resolveModel: (_: string, model: string, signal?: AbortSignal) => inner.resolveModel(id, model, signal),
          stream: (request: Request & { signal?: AbortSignal }) => inner.stream({ ...request, provider: id }, request.signal),
        } as Adapter)
      let [current, unwrap] = [original, () => {}]
      return {
        provider,
        get adapter() {
          return current
        },
        set adapter(wrapper) {
          unwrap()
          current = wrapper
          if (wrapper !== original) unwrap = context.effect(() => wrap(llm, id, wrapper))
        },
      }
    },
  }),
  sessions: (sessions: Services['sessions']) => ({
    /** Resolves to whether something stores the session, which in dsh is always so. */
    flush: (session: Session, signal?: AbortSignal) => sessions.flush(session, signal).then(() => true),
  }),
  agents() {
    // Nothing in dsh reads the initiator, so it is only what plugins tell each other.
    initiators ??= new (require('node:async_hooks').AsyncLocalStorage)()
    const store = initiators as AsyncLocalStorage<Agent | undefined>
    return {
      currentInitiator: () => store.getStore(),
      withInitiator: (agent: Agent, work: Callback) => store.run(agent, work),
      withoutInitiator: (work: Callback) => store.run(undefined, work),
    }
  },
  sandboxPolicy: (policies: Services['sandboxPolicy'], context) => ({
    /** Within a tool's call, the policy of that call, which plan mode and other listeners may have narrowed. */
    resolve({ session, mode }: { session?: Session; mode?: Policy['mode'] } = {}) {
      const standing = policyOfCall() ?? policies.standing((session && context.get('agents')?.get(session.id)) as Agent)
      return { ...standing, mode: mode ?? standing.mode, workspaceRoot: session?.header.cwd ?? standing.workspaceRoot }
    },
    get defaultMode() {
      return policies.standing(undefined as never).mode
    },
    get workspaceRoot() {
      return policies.standing(undefined as never).workspaceRoot
    },
  }),
  agentPresets(presets: Services['agentPresets']) {
    async function mount({ agent }: Context, id = '') {
      if (!agent) throw new TypeError("a preset is mounted on an agent's context")
      const preset = await presets.resolve(id)
      await presets.select(agent, preset.id)
      return preset
    }
    return { mount, recompose: mount, composedPreset: ({ agent }: Context) => agent && presets.current(agent) }
  },
  settings: (settings: Services['settings']) => ({
    writable: true,
    register(namespace: string, schema: Described & { toJSON?(): unknown }, options?: RegisterOptions) {
      if (typeof schema !== 'function') return settings.register(namespace, schema, options)
      return settings.register(
        namespace,
        { resolve: (merged) => schema(merged), description: schema.toJSON?.(), secrets: secretsOf(schema) },
        options,
      )
    },
  }),
}

export const listeners: Record<string, ListenerAdapter | undefined> = {
  // A wrapper gives the stages within it another signal by assigning to exec.signal.
  'tools/execute': (listener) => (exec: Call, next: Callback) => {
    const outer = exec.signal
    return listener(exec, () => {
      const { signal } = exec
      return next(signal === outer ? undefined : signal).finally(() => Object.assign(exec, { signal }))
    })
  },
  // Here next gives the stream itself, not a promise of it.
  'llm/stream': (listener) => async (options: unknown, next: Callback) => {
    const stream = await listener(options, () => flatten(next()))
    return finishing(() => stream)
  },
}
