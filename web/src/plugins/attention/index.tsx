// Tells the user, while the tab is hidden, that a session needs them or has finished.

import { type Context, sessions, texts } from '../../runtime/index.ts'

export const name = 'ui-attention'

const useText = texts({
  needed: ['Needs you', '需要你处理'],
  finished: ['Finished', '已完成'],
})

export function apply(ctx: Context) {
  let finished = false
  let running = new Set<string>()
  let asked = new Set<string>()

  function update() {
    const { byId, ids, current } = sessions.list.getSnapshot()
    const requests = sessions.requests.getSnapshot()
    for (const { id, lineage } of requests) if (!asked.has(id)) notify('needed', lineage.at(-1))
    for (const id of running) {
      if (byId[id]?.running === false && document.hidden) {
        finished = true
        notify('finished', id)
      }
    }
    asked = new Set(requests.map(({ id }) => id))
    running = new Set(ids.filter((id) => byId[id]?.running && byId[id].origin !== 'subagent'))
    finished &&= document.hidden
    const notice = asked.size > 0 ? `● ${useText.now('needed')}` : finished && `✓ ${useText.now('finished')}`
    document.title = [notice, current && byId[current]?.title, 'dsh'].filter(Boolean).join(' · ')
  }

  ctx.effect(() => [sessions.list.subscribe(update), sessions.requests.subscribe(update)])
  ctx.effect(() => {
    document.addEventListener('visibilitychange', update)
    return () => document.removeEventListener('visibilitychange', update)
  })
  // Browsers ask for this only after a gesture, and sending a message is the one that makes it useful.
  ctx.once('input/submit', () => void (window.Notification?.permission === 'default' && Notification.requestPermission()))
}

function notify(what: 'needed' | 'finished', id: string | undefined) {
  if (!document.hidden || !id || window.Notification?.permission !== 'granted') return
  try {
    const shown = new Notification(`dsh: ${useText.now(what)}`, { body: sessions.list.getSnapshot().byId[id]?.title, tag: id })
    shown.onclick = () => {
      focus()
      sessions.open(id)
    }
  } catch {
    // Phones allow it only from a service worker, and the title says as much.
  }
}
