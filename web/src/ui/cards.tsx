// The bodies of the six kinds of tool card.

import './cards.css'
import { type ReactNode, useLayoutEffect, useMemo, useRef } from 'react'
import { type Card, type FileDiff, textOf, texts, workspaces } from '../runtime/index.ts'
import { DiffStat, DiffView, Highlighted, hunksOf, NumberedCode, Scroller } from './code.tsx'
import { shortPath } from './format.ts'
import { Markdown, SafeLink } from './markdown.tsx'

const useText = texts({
  noOutput: ['No output', '没有输出'],
  nothing: ['Nothing found', '没有结果'],
  part: ['Showing part of {total}', '共 {total} 项，仅显示部分'],
})

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's escape sequences are what it finds
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[()][0-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))|[^\n\x08]\x08/gu

/** What a terminal would leave standing, without its colours. */
function printed(output: string) {
  const lines = output.replace(ESCAPES, '').trimEnd().split(/\r?\n/)
  return lines.map((line) => line.slice(line.trimEnd().lastIndexOf('\r') + 1)).join('\n')
}

/** Output that keeps its end in view while it grows. */
export function Output({ text, live = false }: { text: string; live?: boolean }) {
  const ref = useRef<HTMLPreElement>(null)
  useLayoutEffect(() => {
    if (live && text) ref.current?.parentElement?.scrollTo(0, ref.current.scrollHeight)
  }, [text, live])
  return (
    <Scroller>
      <pre ref={ref} className="output">
        {printed(text)}
      </pre>
    </Scroller>
  )
}

function FileLink({ path, cwd }: { path: string; cwd?: string }) {
  return (
    <button type="button" className="plain clip mono file-link" onClick={() => workspaces.openPath(path)}>
      {shortPath(path, cwd)}
    </button>
  )
}

function FileChange({ diff, cwd }: { diff: FileDiff; cwd?: string }) {
  const hunks = useMemo(() => hunksOf(diff), [diff])
  return (
    <>
      <div className="row card-head">
        <FileLink path={diff.path} cwd={cwd} />
        <DiffStat hunks={hunks} />
      </div>
      <DiffView hunks={hunks} />
    </>
  )
}

interface CardProps {
  card: Card
  cwd?: string
  /** The result as the model got it, for a card that has nothing better. */
  text?: string
  running?: boolean
}

export function CardBody(props: CardProps) {
  const Body = bodies[props.card.card] ?? bodies.generic
  return (
    <div className="card">
      <Body {...props} />
    </div>
  )
}

const each = <T,>(items: T[] | undefined, draw: (item: T, key: number) => ReactNode) => items?.map(draw)

const bodies: Record<Card['card'], (props: CardProps) => ReactNode> = {
  generic({ card, text, running }) {
    const input = typeof card.rawInput === 'string' ? card.rawInput : JSON.stringify(card.rawInput, null, 2)
    const output = textOf(card.content) || text
    return (
      <>
        {input && input !== '{}' && (
          <Scroller>
            <pre className="output">
              <Highlighted code={input} language={input[0] === '{' ? 'json' : undefined} />
            </pre>
          </Scroller>
        )}
        {output && <Output text={output} live={running} />}
      </>
    )
  },

  terminal: function Terminal({ card, text, running }) {
    const t = useText()
    const output = card.output ?? text
    return (
      <>
        <Scroller>
          <pre className="output command">
            <Highlighted code={card.title ?? ''} language="bash" />
          </pre>
        </Scroller>
        {output ? <Output text={output} live={running} /> : output === '' && !running && <div className="card-note">{t('noOutput')}</div>}
      </>
    )
  },

  diff: ({ card, cwd }) => each(card.diffs, (diff, key) => <FileChange key={key} diff={diff} cwd={cwd} />),

  read: ({ card: { path = '', lines = [], lang }, cwd }) => (
    <>
      <div className="row card-head">
        <FileLink path={path} cwd={cwd} />
      </div>
      <NumberedCode code={lines.map((line) => line.text).join('\n')} first={lines[0]?.number} language={lang ?? path.split('.').pop()} />
    </>
  ),

  search: function Search({ card, cwd }) {
    const t = useText()
    if (!card.paths?.length && !card.files?.length) return <div className="card-note">{t('nothing')}</div>
    return (
      <>
        <Scroller className="matches">
          {each(card.paths, (path, key) => (
            <FileLink key={key} path={path} cwd={cwd} />
          ))}
          {each(card.files, ({ path, matches }, key) => (
            <div key={key}>
              <FileLink path={path} cwd={cwd} />
              {each(matches, ({ lineNumber, line }, i) => (
                <div key={i} className="mono match">
                  <span>{lineNumber}</span>
                  {line}
                </div>
              ))}
            </div>
          ))}
        </Scroller>
        {card.truncated && <div className="card-note">{t('part', { total: card.total })}</div>}
      </>
    )
  },

  web: ({ card: { url, statusCode, answer, sources }, text }) => (
    <>
      {url && (
        <div className="row card-head">
          <span className="clip">
            <SafeLink href={url}>{url}</SafeLink>
          </span>
          {statusCode && <span className="badge">{statusCode}</span>}
        </div>
      )}
      {sources || answer ? (
        <Scroller className="stack sources">
          {answer && <Markdown text={answer} />}
          {each(sources, ({ url, title, snippet }, key) => (
            <div key={key}>
              <SafeLink href={url}>{title || url}</SafeLink>
              <div className="faint small">{snippet}</div>
            </div>
          ))}
        </Scroller>
      ) : (
        text && <Output text={text} />
      )}
    </>
  ),
}
