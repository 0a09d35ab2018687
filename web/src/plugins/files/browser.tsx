// A folder is read when it is opened, and followed for as long as it is.

import { ArrowLeft, ChevronRight, File } from 'lucide-react'
import { type KeyboardEvent, useState } from 'react'
import { useCurrentSession, useStore, useStream } from '../../runtime/index.ts'
import { Button, CopyButton, Markdown, moveFocus, NumberedCode, Pending, Scroller } from '../../ui/index.ts'
import { explain, placeIn, useText } from './shared.ts'

export default function Browser() {
  const t = useText()
  const { file } = useStore(placeIn(useCurrentSession()))
  return (
    <div className="files" data-previewing={file ? '' : undefined}>
      <nav className="file-tree" aria-label={t('workspace')} onKeyDown={(event) => moveFocus(event, 'ArrowUp', 'ArrowDown')}>
        <Folder path="" depth={0} />
      </nav>
      {file ? <Preview key={file} path={file} /> : <p className="empty file-preview">{t('choose')}</p>}
    </div>
  )
}

interface Listing {
  entries?: { name: string; folder?: boolean }[]
  total: number
  problem?: string
}

function Folder({ path, depth }: { path: string; depth: number }) {
  const t = useText()
  const session = useCurrentSession()
  const place = placeIn(session)
  const { open, file } = useStore(place)
  const { value, error } = useStream<Listing>('files.list', { sessionId: session.sessionId, path })
  const { entries = [], total = 0, problem = error } = value ?? {}
  const style = { paddingLeft: 8 + depth * 14 }
  const remark = problem
    ? explain(problem)
    : total > entries.length
      ? t('more', { count: total - entries.length })
      : value && total === 0 && t('emptyFolder')
  return (
    <ul>
      {entries.map(({ name, folder }) => {
        const own = path ? `${path}/${name}` : name
        const expanded = folder && open.includes(own)
        const toggle = () => place.patch({ open: expanded ? open.filter((other) => other !== own) : [...open, own] })
        const arrows = ({ key }: KeyboardEvent) => folder && key === (expanded ? 'ArrowLeft' : 'ArrowRight') && toggle()
        return (
          <li key={name}>
            <button
              type="button"
              className="plain row"
              style={style}
              aria-expanded={expanded}
              aria-current={own === file}
              onKeyDown={arrows}
              onClick={folder ? toggle : () => place.patch({ file: own })}
            >
              {folder ? <ChevronRight aria-hidden /> : <File aria-hidden />}
              <span className="clip">{name}</span>
            </button>
            {expanded && <Folder path={own} depth={depth + 1} />}
          </li>
        )
      })}
      {remark && (
        <li className="faint small file-remark" style={style}>
          {remark}
        </li>
      )}
    </ul>
  )
}

interface Content {
  size?: number
  text?: string
  cut?: boolean
  image?: string
  problem?: string
}

const formatSize = (bytes: number) =>
  bytes < 1000 ? `${bytes} B` : bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`

function Preview({ path }: { path: string }) {
  const t = useText()
  const session = useCurrentSession()
  const answer = useStream<Content>('files.read', { sessionId: session.sessionId, path })
  const [formatted, setFormatted] = useState(true)
  const { size, text, cut, image, problem } = answer.value ?? {}
  const language = path.split(/[./]/).at(-1)?.toLowerCase()
  return (
    <section className="file-preview" aria-label={path}>
      <div className="row file-header">
        <Button className="file-back" icon={ArrowLeft} label={t('back')} onClick={() => placeIn(session).patch({ file: undefined })} />
        <span className="clip mono">{path}</span>
        <span className="grow faint small file-size">{size !== undefined && formatSize(size)}</span>
        {language === 'md' && (
          <Button variant="ghost" aria-pressed={formatted} onClick={() => setFormatted(!formatted)}>
            {t('rendered')}
          </Button>
        )}
        {text && !cut && <CopyButton text={text} />}
      </div>
      {!answer.value && <Pending answer={answer} />}
      {(problem || text === '') && <p className="empty">{problem ? explain(problem) : t('emptyFile')}</p>}
      {cut && <div className="notice warn">{t('cut')}</div>}
      {image && (
        <Scroller className="file-document">
          <img src={image} alt={path} />
        </Scroller>
      )}
      {text &&
        (language === 'md' && formatted ? (
          <Scroller className="file-document">
            <Markdown text={text} />
          </Scroller>
        ) : (
          <NumberedCode code={text.replace(/\n$/, '')} language={language} />
        ))}
    </section>
  )
}
