export const MAX_TIMER_DELAY_MS = 2 ** 31 - 1

export class TimeoutReason extends Error {
  override name = 'TimeoutReason'

  constructor(
    readonly code: string,
    readonly timeoutMs: number,
  ) {
    super(`${code}: no result within ${timeoutMs} ms`)
  }
}

export function clampTimeout(requested: number | undefined, fallback: number, limit: number, name = 'timeoutMs') {
  if (requested !== undefined && !(requested > 0 && requested < Infinity)) throw new RangeError(`${name} must be a number above 0`)
  return Math.min(requested ?? fallback, limit)
}

/** The reason of a signal, if a timeout (with that code) aborted it. */
export const timeoutOf = ({ reason }: { reason?: unknown }, code?: string) =>
  reason instanceof TimeoutReason && (code ?? reason.code) === reason.code ? reason : undefined

const dispose: typeof Symbol.dispose = Symbol.dispose

function countdown(outer: AbortSignal | undefined, ms: number, code: string) {
  const controller = new AbortController()
  let timer: NodeJS.Timeout | undefined
  const stop = () => clearTimeout(timer)
  const restart = () => {
    stop()
    timer = setTimeout(() => controller.abort(new TimeoutReason(code, ms)), Math.min(ms, MAX_TIMER_DELAY_MS))
  }
  return { signal: AbortSignal.any([controller.signal, ...(outer ? [outer] : [])]), restart, stop }
}

/** A signal that aborts with the outer one, or after ms if that is above 0. */
export function deadline(outer: AbortSignal | undefined, ms: number, code: string) {
  const { signal, restart, stop } = countdown(outer, ms, code)
  if (ms > 0) restart()
  return { signal, [dispose]: stop }
}

/** A signal that aborts if a stream that is read through next gives nothing, and no pulse comes, for ms. */
export function idleWatchdog(outer: AbortSignal | undefined, ms: number, code: string) {
  const { signal, restart, stop } = countdown(outer, ms, code)
  let reading = false
  const rest = () => {
    reading = false
    stop()
  }
  const next = <T>(stream: AsyncIterator<T>) => {
    reading = true
    restart()
    return stream.next().finally(rest)
  }
  return { signal, next, pulse: () => void (reading && restart()), [dispose]: rest }
}
