import type { Context } from '@deepseek-ai/cordis/client'
import type { Entry } from './tree.ts'

export const inject = ['webview']

// A file's name is text, so it never goes through innerHTML.
function draw({ name, children }: Entry): HTMLElement {
  const row = document.createElement(children ? 'details' : 'div')
  row.style.paddingLeft = '12px'
  const label = Object.assign(document.createElement(children ? 'summary' : 'span'), { textContent: name })
  row.append(label, ...(children ?? []).map(draw))
  return row
}

export function apply(ctx: Context) {
  ctx.webview.registerSidebarTab({
    id: 'file-tree',
    label: 'Workspace Files',
    render(element) {
      element.textContent = 'No workspace has been scanned yet.'
      // If the scan came before this tab was opened, its event is given again.
      ctx.events.on('file-tree:scanned', (tree: Entry[]) => element.replaceChildren(...tree.map(draw)))
    },
  })
}
