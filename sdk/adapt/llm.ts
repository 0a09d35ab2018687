// The service llm, where DeepSeek Harness's API is not what Go's types give.

import type { Adapter, Admission, CallConfig, Chunk, Proposal, Request, Services } from '../api.ts'
import { flatten } from '../host/calls.ts'
import type { Fields } from '../host/codec.ts'
import { HarnessError, LlmError, messageOf } from '../host/errors.ts'
import type { Callback } from '../host/serve.ts'
import { LlmAdapter } from '../llm/adapter.ts'
import type { ListenerAdapter, ServiceAdapter } from './index.ts'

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
  let current = list
  let withdraw = register(list)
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

/** The adapters that TypeScript has registered, by provider id. */
const adapters = new Map<string, Adapter>()
/** Those that were assigned over a provider's, oldest first. */
const wrappers: { id: string; wrapper: Adapter }[] = []

function wrap(llm: Services['llm'], id: string, wrapper: Adapter) {
  const entry = { id, wrapper }
  const withdraw = llm.wrapAdapter(id, completed(wrapper, [id]))
  wrappers.push(entry)
  return () => {
    wrappers.splice(wrappers.indexOf(entry), 1)
    withdraw()
  }
}

export const services: Record<string, ServiceAdapter | undefined> = {
  llm: (llm: Services['llm'], context) => ({
    registerAdapter(providers: string[], adapter: Adapter) {
      return replaceable(providers, (ids) => {
        const complete = completed(adapter, ids)
        // An adapter that mirrors another's policy registers again, without end, until it has been asked for it.
        for (const id of ids) complete.providerRetryPolicy?.(id)
        const withdraw = llm.registerAdapter(ids, complete)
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
      let current = original
      let unwrap = () => {}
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
}

export const listeners: Record<string, ListenerAdapter | undefined> = {
  // Here next gives the stream itself, not a promise of it.
  'llm/stream': (listener) => async (options: unknown, next: Callback) => {
    const stream = await listener(options, () => flatten(next()))
    return finishing(() => stream)
  },
  // Plugins find the proposed messages among the admitted ones by identity, which crossing to Go and back loses.
  'agent/pre-step': (listener) => (proposal: Proposal, next: () => Promise<Admission>) =>
    listener(proposal, async () => {
      const admission = await next()
      const proposed = new Map(proposal.messages?.map((message) => [message.id, message]))
      admission.messages?.forEach((message, i, all) => {
        const original = proposed.get(message.id)
        if (original && require('node:util').isDeepStrictEqual(original, message)) all[i] = original
      })
      return admission
    }),
}
