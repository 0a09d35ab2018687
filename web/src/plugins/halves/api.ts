// connection.api: the host's methods by DeepSeek Harness's names, as in api.sessions.history(payload).

import { CallError, call, connection, newId, page, type RpcResult, type Selection, sessions } from '../../runtime/index.ts'

type Payload = Record<string, unknown>
type Method = (payload: Payload, signal?: AbortSignal) => Promise<unknown>

/** What a stream starts with. */
function first<T>(method: string, payload: Payload) {
  return new Promise<T>((resolve, reject) => {
    const ending =
      <V>(settle: (value: V) => void) =>
      (value: V) => {
        stop()
        settle(value)
      }
    const stop = connection.stream<T>(method, {
      payload: () => payload,
      item: ending(resolve),
      error: ending((e) => reject(new CallError(e))),
    })
  })
}

async function catalog() {
  const { groups = [] } = await call<{ groups?: { id: string; name: string; problem?: string }[] }>('session.models')
  const failures = groups.filter((group) => group.problem).map(({ id, name, problem }) => ({ id, name, message: problem }))
  return { groups: groups.filter((group) => !group.problem), failures }
}

type Opening = { projections: { model?: Selection } }

/** The methods that differ from the host's of the same name. */
const adapted: Record<string, Method> = {
  'session.list': (payload) => first('session.list', payload),
  'workspace.list': (payload) => first('workspace.list', payload),
  'llm.models': catalog,
  'host.openPath': async ({ path }) => {
    page.emit('file/open', path)
    return { opened: true }
  },
  'session.history': (payload, signal) => call('session.events', payload, signal),
  async 'session.models'(payload) {
    const current = (await first<Opening>('session.follow', payload)).projections.model
    return { current, routable: Boolean(current), ...(await catalog()) }
  },
  async 'session.selectModel'({ sessionId, ...selected }) {
    const session = sessions.get(String(sessionId))
    await session.call('session.command', { line: `/model ${selected.provider}/${selected.model}` })
    if (selected.reasoningEffort) await session.call('session.command', { line: `/effort ${selected.reasoningEffort}` })
    return { selected }
  },
}

/** Gives an outcome as a result, which is how outside plugins expect a failure. */
export function resultOf<T>(outcome: Promise<T>): Promise<RpcResult<T>> {
  return outcome.then(
    (value) => ({ ok: true, value }),
    (error) => ({ ok: false, error: { code: error.code ?? 'internal', message: error.message, details: {} } }),
  )
}

function family(prefix: string) {
  const method =
    (name: string) =>
    async (payload: Payload = {}, signal?: AbortSignal) => ({
      rpcId: newId(),
      result: await resultOf(adapted[name]?.(payload, signal) ?? call(name, payload, signal)),
    })
  return new Proxy({}, { get: (_, key) => (typeof key === 'string' && key !== 'then' ? method(`${prefix}.${key}`) : undefined) })
}

const families = ['sessions', 'subagents', 'workspace', 'host', 'skills', 'agentPresets', 'goals', 'settings', 'credentials', 'llm']
const uncounted = ['settings', 'credentials']

export const api = Object.fromEntries(families.map((name) => [name, family(uncounted.includes(name) ? name : name.replace(/s$/, ''))]))
