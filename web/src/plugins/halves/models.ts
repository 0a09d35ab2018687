// ctx.modelDirectories: the models that a session can use, and its choice among them.

import { createStore, type Selection, type Session, sessions } from '../../runtime/index.ts'
import { adapted } from './api.ts'

function directoryOf({ sessionId, values }: Session) {
  const current = values.getSnapshot().model ?? null
  const store = createStore<object>({ current, routable: null, groups: [], failures: [], status: 'idle', error: null })
  values.subscribe(() => {
    const { model } = values.getSnapshot()
    if (model && model !== Reflect.get(store.getSnapshot(), 'current')) store.patch({ current: model })
  })
  async function during<T extends object>(status: string, work: Promise<T>) {
    store.patch({ status, error: null })
    try {
      store.patch({ ...(await work), status: 'ready' })
    } catch (error) {
      store.patch({ status: 'error', error: (error as Error).message })
    }
    return work
  }
  const choose = async (current: Selection) => {
    await adapted['session.selectModel']({ sessionId, ...current })
    return { current, routable: true }
  }
  return {
    store,
    load: () => during('loading', adapted['session.models']({ sessionId })),
    select: async (selection: Selection) => void (await during('selecting', choose(selection))),
  }
}

const directories = new WeakMap<Session, ReturnType<typeof directoryOf>>()

export const modelDirectories = {
  directoryFor(sessionId: string) {
    const session = sessions.get(sessionId)
    if (!directories.has(session)) directories.set(session, directoryOf(session))
    return directories.get(session)
  },
}
