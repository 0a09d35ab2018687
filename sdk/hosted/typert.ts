// Remote methods: a service's methods, which the page calls at POST /api/<namespace>/<method>.
// Only those are served that a descriptor names or that @Remote marks.

import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Context } from '../cordis/context.ts'
import { type Fields, OWNER } from '../host/codec.ts'
import { messageOf } from '../host/errors.ts'
import { importFile } from '../host/load.ts'
import type { Callback } from '../host/serve.ts'
import { type Binding, remoteMethods, TypertLookupFailure } from '../modules/dsh-typert-protocol.ts'
import { occupy, type Parser } from './index.ts'

interface Parameter {
  wire: string
  /** The key of the lookup that turns the id on the wire into an object. */
  lookup?: string
  codec?: { schema?: Parser }
}

interface Descriptor {
  namespace: string
  method: string
  implementation?: string
  /** With the kind context, the service is that of the agent whose id is in the field wire. */
  invocation: { kind: string; wire?: string }
  parameters: Parameter[]
  cancellation?: object
  result?: { schema?: Parser }
}

interface Lookup {
  parameter: string
  wire: string
  resolve(id: string): unknown
}

interface Request {
  namespace: string
  method: string
  args: Fields
  signal?: AbortSignal
}

const endpointOf = ({ namespace, method }: { namespace: string; method: string }) => `${namespace}/${method}`
const described = new Map<string, Descriptor>()
const ownLookups = new Map<string, Lookup>()
const remotes = new Set<RemoteService>()

async function agentOf(context: Context, id: string) {
  const agent = context.get('agents')?.get(id) ?? (await context.get('webSessions')?.agent(id))
  if (!agent) throw new Error(`there is no session ${id}`)
  return agent
}

const lookupsOf = (context: Context) =>
  new Map<string, Lookup>([
    ['agent', { parameter: 'agent', wire: 'agentId', resolve: (id) => agentOf(context, id) }],
    ['session', { parameter: 'session', wire: 'sessionId', resolve: async (id) => (await agentOf(context, id)).session }],
    ...ownLookups,
  ])

export class Typert {
  constructor(private readonly ctx: Context) {}

  readonly local = {
    get: (endpoint: string) => described.get(endpoint),
    list: () => [...described.values()],
  }

  readonly lookups = {
    register: (key: string, lookup: Lookup) => occupy(this.ctx, ownLookups, 'lookup', key, lookup),
    get: (key: string) => lookupsOf(this.ctx).get(key),
  }

  register({ invocations }: { invocations: Descriptor[] }) {
    return this.ctx.effect(() => invocations.map((one) => occupy(this.ctx, described, 'remote method', endpointOf(one), one)), 'remotes')
  }
}

/** The descriptors that the package of a file exports as ./typert. */
async function manifestOf(file: string): Promise<Descriptor[]> {
  const dir = dirname(file)
  if (dir === file) return []
  const path = join(dir, 'package.json')
  if (!existsSync(path)) return manifestOf(dir)
  const entry = JSON.parse(new TextDecoder().decode(readFileSync(path))).exports?.['./typert']
  if (!entry) return []
  const { TYPERT } = await importFile(join(dir, entry.default ?? entry))
  return (TYPERT as { invocations: Descriptor[] }).invocations
}

function checked(schema: Parser | undefined, value: unknown, what: string) {
  try {
    return schema ? schema.parse(value) : value
  } catch (cause) {
    throw new Error(`${what} is not valid: ${messageOf(cause)}`, { cause })
  }
}

class RemoteService {
  private manifest?: Promise<Descriptor[]>

  constructor(
    private readonly ctx: Context,
    readonly binding: Binding,
  ) {}

  async describe({ method, args }: Request) {
    const { namespace } = this.binding
    const endpoint = endpointOf({ namespace, method })
    if (described.has(endpoint)) return described.get(endpoint)
    this.manifest ??= manifestOf(this.ctx[OWNER]?.name ?? '/')
    return (await this.manifest).find((one) => endpointOf(one) === endpoint) ?? this.describeMarked(method, args)
  }

  /** Without a descriptor, the names of a method's parameters are the fields on the wire. */
  private describeMarked(method: string, args: Fields): Descriptor | undefined {
    const { service, namespace } = this.binding
    const mark = remoteMethods(service).find((one) => (one.exportName ?? one.method) === method)
    if (!mark) return undefined
    const written = /\(([^)]*)\)/.exec(String(Reflect.get(service, mark.method)))?.[1]?.match(/[^,\s][^,]*/g) ?? []
    // The compiler adds a number to a parameter's name if the module has the same one.
    const names = written.map((text) => text.replace(/\s*(=.*)?$/s, '')).map((name) => (name in args ? name : name.replace(/\d$/, '')))
    const cancellation = names.at(-1) === 'signal' ? { parameter: names.pop() } : undefined
    const lookups = [...lookupsOf(this.ctx)]
    const parameters = names.map((name) => {
      const [lookup, found] = lookups.find(([, { parameter }]) => parameter === name) ?? []
      return { wire: found?.wire ?? name, lookup }
    })
    return { namespace, method, implementation: mark.method, invocation: { wire: 'agentId', ...mark.invocation }, parameters, cancellation }
  }

  private async argument({ wire, lookup, codec }: Parameter, args: Fields) {
    const value = checked(codec?.schema, args[wire], wire)
    if (!lookup) return value
    const found =
      value === undefined
        ? undefined
        : await lookupsOf(this.ctx)
            .get(lookup)
            ?.resolve(value as string)
    if (found === undefined) throw new Error(`${wire} names no ${lookup}`)
    return found
  }

  async call({ method, implementation = method, invocation, parameters, cancellation, result }: Descriptor, { args, signal }: Request) {
    const scope = invocation.kind === 'context' ? invocation.wire : undefined
    const unknown = Object.keys(args).filter((key) => key !== scope && !parameters.some(({ wire }) => wire === key))
    if (unknown.length) throw new Error(`${method} takes no ${unknown.join(', ')}`)
    const values = await Promise.all(parameters.map((parameter) => this.argument(parameter, args)))
    if (cancellation) values.push(signal ?? new AbortController().signal)
    const service = (scope ? (await agentOf(this.ctx, args[scope] as string)).ctx : this.ctx).get(this.binding.serviceKey)
    return checked(result?.schema, await (service[implementation] as Callback)(...values), `the result of ${method}`)
  }
}

export class Gateway {
  async invoke(request: Request) {
    for (const remote of remotes) {
      const descriptor = remote.binding.namespace === request.namespace && (await remote.describe(request))
      if (descriptor) return remote.call(descriptor, request)
    }
    throw new Error(`there is no remote method ${endpointOf(request)}`)
  }
}

async function answer(endpoint: string, payload: unknown, signal?: AbortSignal) {
  const [namespace = '', method = ''] = endpoint.split('/')
  try {
    const { args } = Object(payload)
    if (typeof args !== 'object' || !args || Array.isArray(args)) throw new Error('the payload needs an object called args')
    return { ok: true, value: await new Gateway().invoke({ namespace, method, args, signal }) }
  } catch (error) {
    if (error instanceof TypertLookupFailure) return { ok: false, error: error.failure }
    return { ok: false, error: { code: signal?.aborted ? 'cancelled' : 'internal', message: messageOf(error), details: {} } }
  }
}

/** Serves a bound service until its plugin unloads. */
export function serveRemote(context: Context, binding: Binding) {
  context.inject(['typertGateway'], (inner) => {
    const remote = new RemoteService(context, binding)
    remotes.add(remote)
    inner.effect(() => () => remotes.delete(remote), `remote ${binding.namespace}`)
    inner.inject(['connection'], ({ connection }) => {
      connection.intercept('/api', (endpoint) => endpoint.startsWith(`${binding.namespace}/`), answer as never, {})
    })
  })
}
