import { go } from '../host/go.ts'
import type { Context } from './context.ts'

const levels = ['error', 'info', 'warn', 'debug'] as const

export type Logger = Record<(typeof levels)[number], (...args: unknown[]) => void>

export interface LogMessage {
  name: string
  type: keyof Logger
  level: number
  ts: number
  args: unknown[]
}

interface Exporter {
  export(message: LogMessage): void
}

export interface LoggerService extends Logger {
  (name?: string): Logger
  /** Hands every TypeScript plugin's messages to a sink as well. */
  exporter(exporter: Exporter): () => unknown
}

const exporters = new Set<Exporter>()

function named(context: Context, name?: string) {
  const method =
    (type: keyof Logger, level: number) =>
    (...args: unknown[]) => {
      go.log(context, type, (name ? `${name}: ` : '') + require('node:util').format(...args))
      for (const exporter of exporters) exporter.export({ name: name ?? context.fiber.name, type, level, ts: Date.now(), args })
    }
  return Object.fromEntries(levels.map((type, level) => [type, method(type, level)])) as Logger
}

export function loggerOf(context: Context): LoggerService {
  const exporter = (sink: Exporter) =>
    context.effect(() => {
      exporters.add(sink)
      return () => exporters.delete(sink)
    }, 'log exporter')
  // The methods are inherited, so that they survive a context proxy that binds every function.
  const methods = Object.assign(Object.create(Function.prototype), named(context), { exporter })
  return Object.setPrototypeOf((name?: string) => named(context, name), methods)
}
