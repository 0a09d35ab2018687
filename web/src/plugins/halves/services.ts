// The services that only outside plugins use.

import './variables.css'
import { type Context, connection, page, workspaces } from '../../runtime/index.ts'
import { pickFolder } from '../sessions/folders.tsx'
import { api } from './api.ts'
import { CommandUi } from './commands.tsx'
import { importModule } from './modules.ts'
import { Remote } from './remote.ts'
import { Conversation, extendSessions } from './sessions.ts'
import { SettingsScopes } from './settings.ts'
import { InputTriggers } from './triggers.ts'
import { Webview } from './webview.tsx'

export function provideServices(ctx: Context) {
  Object.assign(connection, { api })
  Object.assign(workspaces, {
    pickDirectory: async () => (await pickFolder()) ?? null,
    openPath: async (path: string) => page.emit('file/open', path),
  })
  extendSessions()
  ctx.provide('modules', { import: async (specifier: string) => importModule(specifier) })
  new Webview(ctx, 'webview')
  new Remote(ctx)
  new SettingsScopes(ctx, 'settingsScope')
  new Conversation(ctx, 'conversation')
  new CommandUi(ctx, new InputTriggers(ctx))
}
