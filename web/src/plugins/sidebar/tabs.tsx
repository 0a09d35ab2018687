import { type ReactNode, useState } from 'react'
import { Slot, useTabs } from '../../runtime/index.ts'
import { Tabs } from '../../ui/index.ts'
import { useText } from './texts.ts'

/** The list of sessions, with plugins' tabs beside it. */
export function SidebarTabs({ children }: { children: ReactNode }) {
  const t = useText()
  const [wanted, setWanted] = useState('')
  const added = useTabs('sidebar.tab')
  const shown = added.some((tab) => tab.id === wanted) ? wanted : ''
  const tabs = [{ id: '', label: t('sessions') }, ...added]
  return (
    <>
      {added.length > 0 && <Tabs label={t('sessions')} tabs={tabs} selected={shown} onSelect={setWanted} />}
      <div className="sidebar-list">{shown ? <Slot name="sidebar.tab" only={shown} /> : children}</div>
    </>
  )
}
