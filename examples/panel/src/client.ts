import type { Context } from '@deepseek-ai/cordis/client'

export const inject = ['webview']

export function apply(ctx: Context) {
  ctx.webview.registerSidebarTab({
    id: 'demo',
    label: 'Demo',
    render(element) {
      element.textContent = 'Ask the model to call demo_echo.'
      ctx.events.on('demo-panel:echo', (message: string) => {
        element.textContent = `Echo: ${message}`
      })
    },
  })
}
