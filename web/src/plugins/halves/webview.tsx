// ctx.webview: sidebar tabs that are drawn without React.

import { useLayoutEffect, useRef } from 'react'
import type { SidebarTab } from '../../../../sdk/client.d.ts'
import { createStore, Service, useStore } from '../../runtime/index.ts'

export class Webview extends Service {
  registerSidebarTab(tab: SidebarTab) {
    if (typeof tab?.render !== 'function') throw new Error('a sidebar tab needs an id, a label and a render function')
    const { ctx } = this
    // The element outlives its place, so what render set up goes on while another tab is shown.
    const element = document.createElement('div')
    const failure = createStore<{ error: unknown } | undefined>(undefined)
    let rendered = false
    const render = async () => {
      if (rendered) return
      rendered = true
      ctx.adopt(await tab.render(element))
    }
    function Panel() {
      const place = useRef<HTMLDivElement>(null)
      const failed = useStore(failure)
      useLayoutEffect(() => {
        place.current?.append(element)
        render().catch((error) => failure.set({ error }))
      }, [])
      if (failed) throw failed.error
      return <div ref={place} className="sidebar-panel" />
    }
    return ctx.slots.register({ name: 'sidebar.tab', id: tab.id, label: tab.label, order: tab.order }, Panel)
  }
}
