// The Files and Changes tabs.

import './files.css'
import { lazy } from 'react'
import { type Context, SHIPPED, sessions } from '../../runtime/index.ts'
import { shortPath } from '../../ui/index.ts'
import { reveal, useText } from './shared.ts'

export const name = 'ui-files'
export const inject = ['slots']

export function apply(ctx: Context) {
  const tab = (id: 'files' | 'changes', order: number) => ({
    name: 'conversation.view',
    id,
    order,
    label: () => useText.now(id),
    priority: SHIPPED,
  })
  ctx.slots.register(
    tab('files', 20),
    lazy(() => import('./browser.tsx')),
  )
  ctx.slots.register(
    tab('changes', 30),
    lazy(() => import('./changes.tsx')),
  )
  ctx.on('file/open', (path: string) => {
    const session = sessions.current.getSnapshot()
    if (!session) return
    const cwd = session.getSnapshot().header?.cwd
    reveal(session, (cwd && path.startsWith(cwd) ? shortPath(path, cwd) : path).replaceAll('\\', '/').replace(/^\.\//, ''))
    session.view.set('files')
  })
}
