// Search over the text of all sessions.

import './search.css'
import { useDeferredValue, useState } from 'react'
import { type Context, page, sessions, texts, useCall, useCommonText } from '../../runtime/index.ts'
import { baseName, formatAge, Modal, moveFocus, Problem, showDialog } from '../../ui/index.ts'

export const name = 'ui-search'

const useText = texts({
  title: ['Search all sessions', '搜索所有会话'],
  hint: ['Titles, messages, commands and their output', '标题、消息、命令及其输出'],
  nothing: ['Nothing found', '没有找到结果'],
  more: ['There are more; try more words.', '还有更多结果，请输入更具体的内容。'],
})

interface Results {
  sessions: {
    id: string
    title?: string
    cwd?: string
    updatedAt: number
    matches: { seq: number; role: string; before: string; text: string; after: string }[]
  }[]
  more: boolean
}

export function apply(ctx: Context) {
  const shortcut = (event: KeyboardEvent) => {
    if (event.key !== 'k' || !(event.ctrlKey || event.metaKey) || document.querySelector('dialog[open]')) return
    event.preventDefault()
    page.emit('search/open')
  }
  ctx.on('search/open', () => showDialog((close) => <Search close={close} />))
  ctx.effect(() => {
    addEventListener('keydown', shortcut)
    return () => removeEventListener('keydown', shortcut)
  })
}

function Search({ close }: { close(): void }) {
  const t = useText()
  const common = useCommonText()
  const [typed, setTyped] = useState('')
  const query = useDeferredValue(typed.trim())
  const { value, error, loading } = useCall<Results>(query ? 'session.search' : undefined, { query })
  const found = (query && value?.sessions) || []
  const open = (id: string | undefined) => {
    if (!id) return
    close()
    sessions.open(id)
  }
  return (
    <Modal title={t('title')} width={640} className="search" onClose={close}>
      <search className="stack" onKeyDown={(event) => event.key.startsWith('Arrow') && moveFocus(event, 'ArrowUp', 'ArrowDown')}>
        <input
          className="field"
          aria-label={t('title')}
          placeholder={t('hint')}
          data-autofocus
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || event.nativeEvent.isComposing) return
            event.preventDefault() // or the composer, which gets the focus, would get the key too
            open(found[0]?.id)
          }}
        />
        <Problem text={error} />
        {query && !loading && !error && found.length === 0 && <p className="empty">{t('nothing')}</p>}
        <div className="search-results">
          {found.map(({ id, title, cwd = '', updatedAt, matches }) => (
            <button key={id} type="button" className="menu-item" onClick={() => open(id)}>
              <span className="grow">
                <span className="row">
                  <span className="grow clip">{title || common('untitled')}</span>
                  <small>
                    {baseName(cwd)} · {formatAge(updatedAt, Date.now())}
                  </small>
                </span>
                {matches
                  .filter(({ role }) => role !== 'title')
                  .slice(0, 2)
                  .map(({ seq, before, text, after }) => (
                    <small key={seq} className="clip">
                      {before.slice(-30)}
                      <mark>{text}</mark>
                      {after}
                    </small>
                  ))}
              </span>
            </button>
          ))}
          {query && value?.more && <p className="empty">{t('more')}</p>}
        </div>
      </search>
    </Modal>
  )
}
