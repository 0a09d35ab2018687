// What dsh-subagent gives to a provider whose child is another program.

import { statSync } from 'node:fs'
import { isAbsolute, resolve } from 'node:path'
import type { Block, Event } from '../api.ts'

interface Outcome {
  output: Block[]
  stopReason: string
  diagnostic?: string
}

interface Listening {
  signal: AbortSignal
  onAbort(): void
}

export const NO_START_CAPABILITIES = Object.freeze({ outputSchema: false, depthLimit: false, toolFilter: false, persona: false })

export function assertPositiveFinite(plugin: string, key: string, value: number) {
  if (!(Number.isFinite(value) && value > 0)) throw new RangeError(`${plugin}: ${key} must be a number above 0`)
}

export function assertUsableCwd(plugin: string, what: string, cwd: string) {
  if (isAbsolute(cwd) && statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return cwd
  throw new Error(`${plugin}: ${what} is "${cwd}", which is not the full path of a folder`)
}

export const validateConfiguredCwd = (plugin: string, cwd?: string) =>
  cwd === undefined ? undefined : assertUsableCwd(plugin, 'cwd', cwd && resolve(cwd))

export const resolveChildCwd = (plugin: string, configured?: string, parents = '') =>
  configured ?? assertUsableCwd(plugin, "the parent's folder", parents)

interface Attempt extends Listening {
  attempt(): Promise<Outcome>
  cancelled(): boolean
  collectOutput(): Block[]
  collectDiagnostic?(): string | undefined
  onError?(error: Error, stopReason: string): void
}

/** The outcome of an attempt, which is a value also if that fails or is cancelled. */
export async function settleRunResult(run: Attempt): Promise<Outcome> {
  const [end] = await Promise.allSettled([Promise.resolve().then(() => run.attempt())])
  run.signal.removeEventListener('abort', run.onAbort)
  if (run.cancelled()) return { output: run.collectOutput(), stopReason: 'aborted' }
  if (end.status === 'fulfilled') return end.value
  const error = end.reason instanceof Error ? end.reason : new Error(String(end.reason))
  await Promise.allSettled([Promise.resolve().then(() => run.onError?.(error, 'error'))])
  // The error's own text is not for the model: only the provider knows what is safe to tell.
  const diagnostic = run.collectDiagnostic?.()?.slice(0, 4096)
  return { output: run.collectOutput(), stopReason: 'error', ...(diagnostic && { diagnostic }) }
}

interface Child extends Listening {
  id: string
  result: Promise<Outcome>
  requestCancel(): void
  teardown(): Promise<void>
}

/** The run that a provider's start returns. Its child is ended once, however often it is disposed. */
export function subprocessRunHandle(child: Child) {
  let ending: Promise<void> | undefined
  const end = async () => {
    child.signal.removeEventListener('abort', child.onAbort)
    child.requestCancel()
    await child.teardown()
  }
  return { id: child.id, result: child.result, dispose: () => (ending ??= end()) }
}

/** A child's answer so far: its last message with content or, without one, the text that it has streamed. */
export class AssistantOutputFold {
  #answer?: Block[]
  #streamed = ''

  push({ type, data }: Event) {
    const { message, chunk } = data as { message?: { content: Block[] }; chunk?: { type: string; text?: string } }
    if (type === 'assistant/message' && message?.content.length) this.#answer = message.content
    if (type === 'assistant/chunk' && chunk?.type === 'text-delta') this.pushText(chunk.text ?? '')
  }

  pushText(text: string) {
    this.#streamed += text
  }

  collect() {
    return this.#answer ?? (this.#streamed ? [{ type: 'text', text: this.#streamed }] : undefined)
  }
}
