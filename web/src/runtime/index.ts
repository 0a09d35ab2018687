// All that a page plugin needs. Outside plugins reach the same things as services.

import { connection } from './connection.ts'
import { page } from './context.ts'
import { locale } from './locale.ts'
import { ConversationEvents } from './nodes.ts'
import { sessions } from './sessions.ts'
import { Slots } from './slots.ts'
import { theme } from './theme.ts'
import { workspaces } from './workspaces.ts'

export * from './connection.ts'
export * from './context.ts'
export * from './hooks.ts'
export * from './input.ts'
export * from './locale.ts'
export * from './nodes.ts'
export * from './phrases.ts'
export * from './render.tsx'
export * from './session.ts'
export * from './sessions.ts'
export * from './slots.ts'
export * from './store.ts'
export * from './theme.ts'
export * from './types.ts'
export * from './workspaces.ts'

declare module './context.ts' {
  interface Services {
    connection: typeof connection
    conversationEvents: ConversationEvents
    locale: typeof locale
    sessions: typeof sessions
    slots: Slots
    theme: typeof theme
    workspaces: typeof workspaces
  }
}

export function startServices() {
  new Slots(page, 'slots')
  new ConversationEvents(page, 'conversationEvents')
  const plain = { connection, locale, sessions, theme, workspaces, timer: page }
  for (const [name, service] of Object.entries(plain)) page.provide(name, service)
  connection.start()
  sessions.start()
  workspaces.start()
}
