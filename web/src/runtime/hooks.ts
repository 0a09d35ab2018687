import { useEffect, useState } from 'react'
import { call, connection } from './connection.ts'
import { useStore } from './store.ts'

export interface Answer<T> {
  value?: T
  error?: string
  loading: boolean
}

/**
 * Calls a method, and again when the payload changes or the connection returns.
 * The last value stays meanwhile. With no method, nothing is called.
 */
export function useCall<T>(method: string | undefined, payload: object = {}): Answer<T> & { reload(): void } {
  const [answer, setAnswer] = useState<Answer<T>>({ loading: Boolean(method) })
  const [round, setRound] = useState(0)
  const online = useStore(connection.status) === 'open'
  const json = JSON.stringify(payload)
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new round calls again
  useEffect(() => {
    if (!method || !online) return
    const abort = new AbortController()
    setAnswer((last) => ({ ...last, loading: true }))
    call<T>(method, JSON.parse(json), abort.signal).then(
      (value) => abort.signal.aborted || setAnswer({ value, loading: false }),
      (error) => abort.signal.aborted || setAnswer({ error: error.message, loading: false }),
    )
    return () => abort.abort()
  }, [method, json, online, round])
  return { ...answer, reload: () => setRound((n) => n + 1) }
}

/** The last item of a stream. */
export function useStream<T>(method: string, payload: object = {}): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({ loading: true })
  const json = JSON.stringify(payload)
  useEffect(
    () =>
      connection.stream<T>(method, {
        payload: () => JSON.parse(json),
        item: (value) => setAnswer({ value, loading: false }),
        error: ({ message }) => setAnswer({ error: message, loading: false }),
      }),
    [method, json],
  )
  return answer
}

/** The time, renewed at an interval; with none, it stands still. */
export function useNow(everyMs?: number) {
  const [now, setNow] = useState(Date.now)
  useEffect(() => {
    const timer = everyMs && setInterval(() => setNow(Date.now()), everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return now
}
