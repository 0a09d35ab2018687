// The Plugins section of the settings. Its tabs are entries of settings.plugins.tab.

import './manager.css'
import { lazy, useState } from 'react'
import { type Context, entriesOf, SHIPPED, Slot, useStore, useTabs } from '../../runtime/index.ts'
import { Tabs } from '../../ui/index.ts'
import { useText } from './texts.ts'

export const name = 'ui-plugin-manager'
export const inject = ['slots']

const tabs = [
  ['tree', lazy(() => import('./tree.tsx'))],
  ['packages', lazy(() => import('./packages.tsx'))],
  ['mcp', lazy(() => import('./mcp.tsx'))],
] as const

export function apply(ctx: Context) {
  ctx.slots.register(
    { name: 'settings.section', id: 'plugins', order: 40, label: () => useText.now('plugins'), priority: SHIPPED },
    Section,
  )
  for (const [i, [id, View]] of tabs.entries()) {
    ctx.slots.register({ name: 'settings.plugins.tab', id, order: i - tabs.length, label: () => useText.now(id), priority: SHIPPED }, View)
  }
}

function Section() {
  const t = useText()
  const [shown, setShown] = useState('tree')
  const entries = useTabs('settings.plugins.tab')
  const panels = [...new Set(useStore(entriesOf('settings.plugin.item')).map((entry) => entry.options.key))]
  const all = panels.length > 0 ? [...entries, { id: 'dsh:panels', label: t('panels') }] : entries
  return (
    <>
      <Tabs label={t('plugins')} tabs={all} selected={shown} onSelect={setShown} />
      <Slot name="settings.plugins.tab" only={shown} />
      {shown === 'dsh:panels' && panels.map((key) => <Slot key={key} name="settings.plugin.item" entryKey={key} />)}
    </>
  )
}
