// The service dynamicCordisRunner: plugins whose code is a string. Only their host halves run.

import type { Agent } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import type { Fiber } from '../cordis/fiber.ts'
import { injectsOf, type Plugin } from '../cordis/plugin.ts'
import { messageOf } from '../host/errors.ts'
import type { Callback } from '../host/serve.ts'
import { defineTool } from '../modules/dsh-tools.ts'

interface Definition {
  sessionId: string
  plugin: { kind: 'new'; idPrefix: string } | { kind: 'existing'; pluginId: string }
  name: string
  purpose: string
  code: { host?: string; client?: string }
}

interface Run {
  pluginRunId: string
  packageId: string
  handlers: Map<string, Callback>
  fiber?: Fiber
}

interface Dynamic {
  agentId: string
  packages: Map<string, Definition>
  currentPackageId?: string
  run?: Run
}

const plugins = new Map<string, Dynamic>()
const counts = { plugins: 0, packages: 0, runs: 0 }

const refusal = (reason: string, message: string) => ({ ok: false as const, reason, message })
const noSuch = (pluginId: string) => refusal('plugin-missing', `this session has no dynamic plugin ${pluginId}`)

function summaryOf(packageId: string, { name, purpose, code }: Definition) {
  return { packageId, name, purpose, hasHostHalf: code.host !== undefined, hasClientHalf: code.client !== undefined }
}

function rowOf(pluginId: string, { agentId, packages, currentPackageId, run }: Dynamic) {
  const activeRun = run && { pluginRunId: run.pluginRunId, packageId: run.packageId }
  return { pluginId, agentId, packages: [...packages].map((entry) => summaryOf(...entry)), currentPackageId, activeRun }
}

function owned(agent: Agent, pluginId: string) {
  const plugin = plugins.get(pluginId)
  return plugin?.agentId === agent.id ? plugin : undefined
}

/** The code is the body of an asynchronous function, which returns a plugin. */
function compile(code: string): (harness: object) => Promise<Plugin> {
  return require('node:vm').runInThisContext(`async (harness) => {${code}\n}`, { filename: 'dynamic plugin' })
}

function harnessOf({ handlers }: Run) {
  return {
    defineTool,
    registerTool: (context: Context, tool: never) => context.get('tools')?.register(tool),
    handle(method: string, handler: Callback) {
      handlers.set(method, handler)
      return () => handlers.delete(method)
    },
  }
}

async function halt(plugin: Dynamic) {
  const { run } = plugin
  plugin.run = undefined
  await run?.fiber?.dispose()
  return run !== undefined
}

export class DynamicRunner {
  constructor(private readonly context: Context) {}

  define(definition: Definition) {
    const { plugin: target, code, sessionId } = definition
    if (code.host === undefined && code.client === undefined) throw new Error('a dynamic plugin needs code.host or code.client')
    if (code.host !== undefined) compile(code.host)
    const pluginId = target.kind === 'new' ? `${target.idPrefix}-${++counts.plugins}` : target.pluginId
    if (target.kind === 'new') {
      this.context.effect(() => () => plugins.delete(pluginId), `dynamic plugin ${pluginId}`)
      plugins.set(pluginId, { agentId: sessionId, packages: new Map() })
    }
    const plugin = plugins.get(pluginId)
    if (plugin?.agentId !== sessionId) throw new Error(noSuch(pluginId).message)
    const packageId = `pkg-${++counts.packages}`
    plugin.packages.set(packageId, structuredClone(definition))
    return { pluginId, ...summaryOf(packageId, definition) }
  }

  async runHostHalf(agent: Agent, pluginId: string, packageId: string) {
    const plugin = owned(agent, pluginId)
    if (!plugin) return noSuch(pluginId)
    const code = plugin.packages.get(packageId)?.code
    if (!code) return refusal('package-missing', `${pluginId} has no package ${packageId}`)
    if (code.client !== undefined) this.context.logger.warn(`dsh does not run the browser half of the dynamic plugin ${pluginId}`)
    await halt(plugin)
    const run: Run = { pluginRunId: `run-${++counts.runs}`, packageId, handlers: new Map() }
    plugin.run = run
    try {
      const waitingFor = code.host === undefined ? [] : await this.mount(run, code.host)
      plugin.currentPackageId = packageId
      return { ok: true as const, pluginId, packageId, pluginRunId: run.pluginRunId, waitingFor, startedHere: true }
    } catch (error) {
      await halt(plugin)
      return refusal('host-half-failed', messageOf(error))
    }
  }

  /** Resolves to the services that the plugin still waits for. */
  private async mount(run: Run, code: string) {
    const plugin = await compile(code)(harnessOf(run))
    run.fiber = this.context.plugin(plugin)
    await run.fiber.await()
    return injectsOf(plugin).filter((name) => this.context.get(name) === undefined)
  }

  async run(agent: Agent, pluginId: string, packageId: string, mode: string) {
    const outcome = await this.runHostHalf(agent, pluginId, packageId)
    return outcome.ok ? { ...outcome, status: 'running', currentPackageId: packageId, mode } : outcome
  }

  async stop(agent: Agent, pluginId: string) {
    const plugin = owned(agent, pluginId)
    if (!plugin) return noSuch(pluginId)
    return (await halt(plugin)) ? { ok: true } : refusal('not-running', `${pluginId} is not running`)
  }

  async undefine(agent: Agent, pluginId: string) {
    const plugin = owned(agent, pluginId)
    if (!plugin) return noSuch(pluginId)
    plugins.delete(pluginId)
    return { ok: true, wasRunning: await halt(plugin) }
  }

  async invoke(pluginId: string, pluginRunId: string, method: string, args: unknown) {
    const run = plugins.get(pluginId)?.run
    const handler = run?.handlers.get(method)
    const failure = (code: string, message: string) => ({ ok: false, code, message })
    if (!run) return failure('plugin-not-running', `${pluginId} is not running`)
    if (run.pluginRunId !== pluginRunId) return failure('stale-run', `${pluginRunId} has ended`)
    if (!handler) return failure('method-not-found', `${pluginId} has no method ${method}`)
    try {
      return { ok: true, value: await handler(args) }
    } catch (error) {
      return failure('handler-error', messageOf(error))
    }
  }

  inventory() {
    return [...plugins].map((entry) => rowOf(...entry))
  }

  snapshot(agent: Agent) {
    return this.inventory().filter(({ agentId }) => agentId === agent.id)
  }
}
