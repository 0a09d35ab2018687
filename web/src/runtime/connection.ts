// Calls and streams to the host. A stream is opened anew after each
// reconnection and starts with the whole truth, so nothing is lost or doubled.

import { page } from './context.ts'
import { useCommonText } from './locale.ts'
import { explain } from './phrases.ts'
import { createStore, type Dispose } from './store.ts'

export interface RpcError {
  code: string
  message: string
  details?: object
}

export type RpcResult<T = unknown> = { ok: true; value: T } | { ok: false; error: RpcError }

/** What a failed call throws. The code is "offline" if the host did not answer. */
export class CallError extends Error {
  readonly code: string

  constructor(error: RpcError) {
    super(explain(error))
    this.code = error.code
  }
}

export interface StreamHandlers<T> {
  /** Asked at each opening. */
  payload?(): unknown
  item(item: T): void
  error?(error: RpcError): void
}

export interface Host {
  version: string
  cwd: string
  home: string
  platform: string
}

interface Frame {
  rpcId: string
  method?: string
  payload: never
  result?: { error: RpcError }
}

const SILENCE_MS = 40_000 // the host sends a heartbeat every 15 s

export function newId() {
  // randomUUID is missing on a trusted host that is reached without TLS.
  return crypto.randomUUID?.() ?? Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(16)).join('-')
}

async function post<T>(channel: string, method: string, payload: unknown, signal?: AbortSignal): Promise<RpcResult<T>> {
  try {
    const response = await fetch(`${channel}/${method}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify({ type: 'client-request', rpcId: newId(), method, payload }),
      signal,
    })
    if (response.ok) return (await response.json()).result
    return { ok: false, error: { code: `http-${response.status}`, message: await response.text() } }
  } catch (error) {
    return {
      ok: false,
      error: { code: signal?.aborted ? 'cancelled' : 'offline', message: useCommonText.now('offline'), details: { cause: String(error) } },
    }
  }
}

export class Connection {
  readonly status = createStore<'connecting' | 'open' | 'lost' | 'signed-out'>('connecting')
  readonly hostDescription = createStore<Host | undefined>(undefined)
  readonly isLoopback = ['127.0.0.1', 'localhost', '[::1]'].includes(location.hostname)
  readonly rpc = { call: post }
  private readonly streams = new Map<string, { method: string; handlers: StreamHandlers<never> }>()
  private socket?: WebSocket
  private failures = 0
  private watchdog?: ReturnType<typeof setTimeout>

  /** Calls an API method, and throws a CallError if it fails. */
  call = async <T = unknown>(method: string, payload: unknown = {}, signal?: AbortSignal) => {
    const result = await post<T>('/api', method, payload, signal)
    if (!result.ok) throw new CallError(result.error)
    return result.value
  }

  stream<T>(method: string, handlers: StreamHandlers<T>): Dispose {
    const id = newId()
    this.streams.set(id, { method, handlers })
    this.request(id)
    return () => {
      this.streams.delete(id)
      this.send({ type: 'client-cancel', rpcId: id })
    }
  }

  start() {
    const socket = new WebSocket(`${location.origin.replace(/^http/, 'ws')}/api/events`)
    this.socket = socket
    socket.onopen = () => {
      const again = this.status.getSnapshot() !== 'connecting'
      this.failures = 0
      this.status.set('open')
      for (const id of this.streams.keys()) this.request(id)
      post<Host>('/api', 'host.describe', {}).then((host) => host.ok && this.hostDescription.set(host.value))
      if (again) page.emit('connection/reset')
      this.heard(socket)
    }
    socket.onmessage = (message) => {
      this.heard(socket)
      this.receive(JSON.parse(message.data))
    }
    socket.onclose = () => this.lose(socket)
  }

  private heard(socket: WebSocket) {
    clearTimeout(this.watchdog)
    this.watchdog = setTimeout(() => this.lose(socket), SILENCE_MS)
  }

  private async lose(socket: WebSocket) {
    if (socket !== this.socket) return
    this.socket = undefined
    socket.onmessage = null
    socket.close()
    if (this.status.getSnapshot() !== 'signed-out') this.status.set('lost')
    setTimeout(() => this.start(), Math.min(100 * 2 ** this.failures++, 2000))
    const probe = await post('/api', 'host.describe', {})
    if (!probe.ok && probe.error.code === 'http-401') this.status.set('signed-out')
  }

  private send(frame: object) {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(frame))
  }

  private request(rpcId: string) {
    const stream = this.streams.get(rpcId)
    if (stream) this.send({ type: 'client-request', rpcId, method: stream.method, payload: stream.handlers.payload?.() })
  }

  private receive({ rpcId, method, payload, result }: Frame) {
    const handlers = this.streams.get(rpcId)?.handlers
    if (method === 'host/remote-event') {
      const { event, args }: { event: string; args: unknown[] } = payload
      page.emit(event, ...args)
    } else if (result) handlers?.error?.(result.error)
    else handlers?.item(payload)
  }
}

export const connection = new Connection()
export const call = connection.call
