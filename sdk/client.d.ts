// The types of @deepseek-ai/cordis/client: what a browser half is given. docs/browser-plugins.md has the rest.

type Dispose = () => void

export interface SidebarTab {
  id: string
  label: string | (() => string)
  order?: number
  /** Called once, when the tab is first opened. A function that it gives is called at unload. */
  render(element: HTMLElement): unknown
}

export interface Context {
  readonly events: Context
  readonly webview: { registerSidebarTab(tab: SidebarTab): Dispose }
  /** Also hears the package's host half, starting with the last event that it has missed. */
  on(event: string, listener: (...args: never[]) => unknown): Dispose
  emit(event: string, ...args: unknown[]): void
  effect(start: () => unknown): Dispose
  get(service: string): unknown
  provide(name: string, service: unknown): Dispose
}
