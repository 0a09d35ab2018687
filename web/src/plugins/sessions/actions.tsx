import { Archive, ArchiveRestore, Download, Ellipsis, GitFork, Pencil, Trash2 } from 'lucide-react'
import { call, type SessionSummary, sessions, useCommonText, useStore, workspaces } from '../../runtime/index.ts'
import { askText, confirm, Menu } from '../../ui/index.ts'
import { useText } from './texts.ts'

async function download(sessionId: string, format: string) {
  const { name, mediaType, content } = await call<{ name: string; mediaType: string; content: string }>('session.export', {
    sessionId,
    format,
  })
  const href = URL.createObjectURL(new Blob([content], { type: mediaType }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

export function SessionMenu({ summary: { id: sessionId, title }, label }: { summary: SessionSummary; label: string }) {
  const t = useText()
  const common = useCommonText()
  const archived = useStore(workspaces.list, (list) => list.archivedSessionIds.includes(sessionId))
  const rename = async () => {
    const given = await askText(common('rename'), title)
    if (given) await call('session.rename', { sessionId, title: given })
  }
  const remove = async () => {
    const warning = t('deleteWarning', { name: title ?? common('untitled') })
    if (await confirm(t('deleteTitle'), warning, common('delete'))) await call('session.delete', { sessionId })
  }
  const items = [
    { label: common('rename'), icon: Pencil, run: rename },
    { label: t('fork'), icon: GitFork, run: async () => sessions.open(await sessions.fork({ sessionId })) },
    { label: t('markdown'), icon: Download, run: () => download(sessionId, 'markdown') },
    { label: t('html'), icon: Download, run: () => download(sessionId, 'html') },
    archived
      ? { label: t('unarchive'), icon: ArchiveRestore, run: () => workspaces.unarchiveSession(sessionId) }
      : { label: t('archive'), icon: Archive, run: () => workspaces.archiveSession(sessionId) },
    { label: common('delete'), icon: Trash2, danger: true, run: remove },
  ]
  return <Menu icon={Ellipsis} label={label} items={items} />
}
