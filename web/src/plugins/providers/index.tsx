// Providers and their keys: a section of the settings, and the first run.

import { lazy, useEffect } from 'react'
import { type Context, SHIPPED, useCall } from '../../runtime/index.ts'
import { type Providers, useText } from './shared.ts'

export const name = 'ui-providers'
export const inject = ['slots']

const Section = lazy(() => import('./section.tsx'))
const Welcome = lazy(() => import('./welcome.tsx'))

export function apply(ctx: Context) {
  ctx.slots.register({ name: 'settings.section', id: 'models', order: 10, label: () => useText.now('models'), priority: SHIPPED }, Section)
  ctx.slots.register({ name: 'settings.onboarding', id: 'provider', priority: SHIPPED }, FirstRun)
}

function FirstRun({ complete }: { complete(): void }) {
  const { value, error } = useCall<Providers>('llm.providers')
  const needless = Boolean(error) || value?.providers.some(({ id, usable }) => usable && id === value.selection.provider)
  useEffect(() => {
    if (needless) complete()
  }, [needless, complete])
  return value && !needless ? <Welcome {...value} onDone={complete} /> : null
}
