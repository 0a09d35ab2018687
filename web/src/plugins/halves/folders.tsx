// A plugin's own way to choose a folder, in place of the page's dialog.

import { type Context, createStore, entriesOf, Slot, useStore } from '../../runtime/index.ts'
import { toast } from '../../ui/index.ts'

const slots = ['sidebar.workspaces.directoryFlow', 'conversation.hero.workspace.directoryFlow']
const asking = createStore<{ slot: string; answer(path?: string): void } | undefined>(undefined)

function Flow() {
  const now = useStore(asking)
  if (!now) return null
  const end = (path?: string) => {
    asking.set(undefined)
    now.answer(path)
  }
  const onError = (message: string) => {
    toast(message, 'error')
    end()
  }
  return <Slot name={now.slot} owner={{ open: true, busy: false, onPicked: end, onCancel: () => end(), onError }} />
}

export function offerFolderFlows(ctx: Context) {
  ctx.slots.register({ name: 'shell.overlay', id: 'directory-flow' }, Flow)
  ctx.on('folder/pick', () => {
    const slot = slots.find((name) => entriesOf(name).getSnapshot().length > 0)
    return slot && new Promise((answer) => asking.set({ slot, answer }))
  })
}
