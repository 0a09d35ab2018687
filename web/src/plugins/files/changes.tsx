import { ChevronRight, FileSearch, RefreshCw } from 'lucide-react'
import { useEffect, useState } from 'react'
import { page, type SessionProps, useCall, useNow } from '../../runtime/index.ts'
import { Button, DiffStat, DiffView, type Hunk, Pending, Tabs } from '../../ui/index.ts'
import { explain, useText } from './shared.ts'

/** Go's undo.FileDiff. */
interface Change {
  path: string
  oldPath?: string
  status: 'added' | 'modified' | 'deleted' | 'renamed'
  oldMode?: string
  newMode?: string
  hunks: Hunk[]
  omitted?: string
}

const OPEN_AT_FIRST = 12
const scopes = ['turn', 'session', 'git'] as const
const tones = { added: 'success', deleted: 'error', renamed: '' }

export default function Changes({ sessionId, useSession }: SessionProps) {
  const t = useText()
  const [scope, setScope] = useState('session')
  const [turn, setTurn] = useState(0)
  const running = useSession((snapshot) => snapshot.running)
  // A new payload asks again: at intervals while a turn runs, and after any event otherwise.
  const version = [useNow(running ? 2000 : undefined), useSession((snapshot) => snapshot.running || snapshot.lastSeq)]
  const answer = useCall<{ files: Change[]; notes: string[]; turns: number[] }>('changes.get', { sessionId, scope, turn, version })
  useEffect(() => {
    addEventListener('focus', answer.reload)
    return () => removeEventListener('focus', answer.reload)
  })
  const { files = [], notes = [], turns = [] } = answer.value ?? {}
  return (
    <div className="stack changes">
      <div className="row changes-bar">
        <Tabs label={t('scope')} tabs={scopes.map((id) => ({ id, label: t(id) }))} selected={scope} onSelect={setScope} />
        {scope === 'turn' && turns.length > 1 && (
          <select className="field" aria-label={t('whichTurn')} value={turn} onChange={(event) => setTurn(Number(event.target.value))}>
            {[0, ...turns.toReversed()].map((n) => (
              <option key={n} value={n}>
                {n ? t('turnNumber', { turn: n }) : t('lastTurn')}
              </option>
            ))}
          </select>
        )}
        <span className="grow" />
        {files.length > 0 && <span className="faint small">{t('count', { count: files.length })}</span>}
        {files.length > 0 && <DiffStat hunks={files.flatMap(({ hunks }) => hunks)} />}
        <Button icon={RefreshCw} label={t('refresh')} onClick={answer.reload} />
      </div>
      {!answer.value && <Pending answer={answer} />}
      {notes.map((note) => (
        <div key={note} className="notice">
          <span>{note}</span>
        </div>
      ))}
      {answer.value && files.length === 0 && <p className="empty">{t('unchanged')}</p>}
      {files.map((change, i) => (
        <FileChange key={change.path} change={change} openAtFirst={i < OPEN_AT_FIRST} />
      ))}
    </div>
  )
}

function FileChange({ change, openAtFirst }: { change: Change; openAtFirst: boolean }) {
  const t = useText()
  const [open, setOpen] = useState(openAtFirst)
  const { path, oldPath, status, oldMode, newMode, hunks, omitted } = change
  const remark = omitted ? explain(omitted) : oldMode && newMode && t('mode', { from: oldMode, to: newMode })
  return (
    <div className="boxed change">
      <div className="row">
        <button type="button" className="plain row grow" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight aria-hidden />
          <span className="clip mono">{oldPath ? `${oldPath} → ${path}` : path}</span>
          {status !== 'modified' && <span className={`badge ${tones[status]}`}>{t(status)}</span>}
        </button>
        <DiffStat hunks={hunks} />
        <Button
          icon={FileSearch}
          label={t('openFile', { path })}
          disabled={status === 'deleted'}
          onClick={() => page.emit('file/open', path)}
        />
      </div>
      {open && remark && <p className="empty">{remark}</p>}
      {open && hunks.length > 0 && (
        <DiffView hunks={hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.filter((line) => line[0] !== '\\') }))} />
      )}
    </div>
  )
}
