// The Trajectory tab: all that happened in a session, and how long it took.

import './trajectory.css'
import { lazy } from 'react'
import { type Context, SHIPPED, sessions } from '../../runtime/index.ts'
import { useText, wantedCall } from './shared.ts'

export const name = 'ui-trajectory'
export const inject = ['slots']

export function apply(ctx: Context) {
  const label = () => useText.now('trajectory')
  ctx.slots.register(
    { name: 'conversation.view', id: 'trajectory', order: 10, label, priority: SHIPPED },
    lazy(() => import('./view.tsx')),
  )
  ctx.on('call/inspect', (callId: string) => {
    wantedCall.set(callId)
    sessions.current.getSnapshot()?.view.set('trajectory')
  })
}
