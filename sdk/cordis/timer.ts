// Timers that end with their plugin.

import type { Callback } from '../host/serve.ts'
import type { Context } from './context.ts'
import type { Dispose } from './effect.ts'

type Limited<F extends Callback> = ((...args: Parameters<F>) => void) & { dispose: Dispose }

export interface Timers {
  timeout(callback: () => void, ms: number): Dispose
  /** Rejects if the plugin unloads first. */
  timeout(ms: number): Promise<void>
  interval(callback: () => void, ms: number): Dispose
  /** Throws when the plugin unloads. */
  interval(ms: number): AsyncIterableIterator<void>
  setTimeout(callback: () => void, ms: number): Dispose
  setInterval(callback: () => void, ms: number): Dispose
  throttle<F extends Callback>(callback: F, ms: number, noTrailing?: boolean): Limited<F>
  debounce<F extends Callback>(callback: F, ms: number): Limited<F>
}

function after(context: Context, ms: number, fire: () => void, cancelled?: () => void) {
  const dispose = context.effect(() => {
    let fired = false
    const timer = setTimeout(() => {
      fired = true
      dispose()
      fire()
    }, ms)
    return () => {
      clearTimeout(timer)
      if (!fired) cancelled?.()
    }
  }, 'timeout')
  return dispose
}

function every(context: Context, ms: number, fire: () => void) {
  return context.effect(() => {
    const timer = setInterval(fire, ms)
    return () => clearInterval(timer)
  }, 'interval')
}

const sleep = (context: Context, ms: number) =>
  new Promise<void>((resolve, reject) => after(context, ms, resolve, () => reject(new Error('the plugin has been unloaded'))))

async function* ticks(context: Context, ms: number) {
  for (;;) yield await sleep(context, ms)
}

/** Calls back after the delay that wait gives: now for 0, never for undefined. A later call replaces one that waits. */
function limit(context: Context, label: string, callback: Callback, wait: () => number | undefined) {
  let timer: ReturnType<typeof setTimeout> | undefined
  let disposed = false
  const stop = () => {
    disposed = true
    clearTimeout(timer)
  }
  const limited = (...args: unknown[]) => {
    clearTimeout(timer)
    const ms = disposed ? undefined : wait()
    if (ms === 0) callback(...args)
    else if (ms) timer = setTimeout(() => callback(...args), ms)
  }
  return Object.assign(limited, { dispose: context.effect(() => stop, label) })
}

export function timersOf(context: Context) {
  const timeout = (first: Callback | number, ms = 0) => (typeof first === 'function' ? after(context, ms, first) : sleep(context, first))
  const interval = (first: Callback | number, ms = 0) => (typeof first === 'function' ? every(context, ms, first) : ticks(context, first))
  const debounce = (callback: Callback, ms: number) => limit(context, 'debounce', callback, () => Math.max(ms, 1))
  function throttle(callback: Callback, ms: number, noTrailing = false) {
    let next = 0
    const fire = (...args: unknown[]) => {
      next = Date.now() + ms
      callback(...args)
    }
    return limit(context, 'throttle', fire, () => {
      const left = Math.max(next - Date.now(), 0)
      return left && noTrailing ? undefined : left
    })
  }
  return { timeout, interval, setTimeout: timeout, setInterval: interval, debounce, throttle } as Timers
}
