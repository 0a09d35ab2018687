import './code.css'
import { structuredPatch } from 'diff'
import { memo, type ReactNode, useEffect, useMemo, useState } from 'react'
import { type FileDiff, useCommonText } from '../runtime/index.ts'
import { CopyButton } from './controls.tsx'

const MAX_HIGHLIGHTED = 100_000

/** Code, coloured once the highlighter has loaded. The language is a name or a file's extension. */
export const Highlighted = memo(function Highlighted({ code, language }: { code: string; language?: string }) {
  const [done, setDone] = useState<{ code: string; html?: string }>()
  useEffect(() => {
    if (!language || code.length > MAX_HIGHLIGHTED) return
    // Code that is still arriving waits for a pause.
    const timer = setTimeout(async () => {
      const { highlight } = await import('./highlight.ts')
      setDone({ code, html: highlight(code, language) })
    }, 60)
    return () => clearTimeout(timer)
  }, [code, language])
  if (!done?.html || !code.startsWith(done.code)) return <code>{code}</code>
  return (
    <code>
      {/* biome-ignore lint/security/noDangerouslySetInnerHtml: the highlighter escapes the code */}
      <span dangerouslySetInnerHTML={{ __html: done.html }} />
      {code.slice(done.code.length)}
    </code>
  )
})

/** An area that scrolls, also by keyboard. */
export function Scroller({ className = '', children }: { className?: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: see above
    <div className={`scroller ${className}`} tabIndex={0}>
      {children}
    </div>
  )
}

export function CodeBlock({ code, language }: { code: string; language?: string }) {
  return (
    <div className="code-block md-code-block">
      <div className="row code-banner">
        <span className="grow clip">{language}</span>
        <CopyButton text={code} />
      </div>
      <Scroller>
        <pre>
          <Highlighted code={code} language={language} />
        </pre>
      </Scroller>
    </div>
  )
}

/** Lines of a file beside their numbers. */
export function NumberedCode({ code, first = 1, language }: { code: string; first?: number; language?: string }) {
  const numbers = useMemo(
    () =>
      code
        .split('\n')
        .map((_, i) => first + i)
        .join('\n'),
    [code, first],
  )
  return (
    <Scroller className="numbered">
      <pre aria-hidden>{numbers}</pre>
      <pre>
        <Highlighted code={code} language={language} />
      </pre>
    </Scroller>
  )
}

/** Lines that start with a space, + or -. Without starts, they have no numbers. */
export interface Hunk {
  oldStart?: number
  newStart?: number
  lines: string[]
}

export function hunksOf({ oldText, newText }: FileDiff): Hunk[] {
  const lines = (text: string | null, sign: string) =>
    text
      ? text
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => sign + line)
      : []
  const patch = structuredPatch('', '', oldText ?? '', newText, '', '', { context: 3, timeout: 200 })
  const hunks = patch?.hunks ?? [{ lines: [...lines(oldText, '-'), ...lines(newText, '+')] }]
  // The texts may be excerpts, so their line numbers mean nothing.
  return hunks.map((hunk) => ({ lines: hunk.lines.filter((line) => !line.startsWith('\\')) }))
}

export function DiffStat({ hunks }: { hunks: Hunk[] }) {
  const count = (sign: string) => hunks.flatMap((hunk) => hunk.lines).filter((line) => line[0] === sign).length
  return (
    <span className="diff-stat mono">
      <span>+{count('+')}</span> <span>−{count('-')}</span>
    </span>
  )
}

const FIRST_LINES = 400

export function DiffView({ hunks }: { hunks: Hunk[] }) {
  const t = useCommonText()
  const [whole, setWhole] = useState(false)
  const rows = useMemo(() => hunks.flatMap(rowsOf), [hunks])
  return (
    <Scroller>
      <div className="diff mono">{whole ? rows : rows.slice(0, FIRST_LINES)}</div>
      {!whole && rows.length > FIRST_LINES && (
        <button type="button" className="link small show-all" onClick={() => setWhole(true)}>
          {t('showAll', { count: rows.length })}
        </button>
      )}
    </Scroller>
  )
}

function rowsOf({ oldStart, newStart, lines }: Hunk, hunk: number) {
  let [before, after] = [oldStart ?? 0, newStart ?? 0]
  return lines.map((line, i) => {
    const sign = line[0]
    const numbers = [sign === '+' ? '' : before++, sign === '-' ? '' : after++]
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: a diff's lines never move
      <div key={`${hunk} ${i}`} data-sign={sign} className={hunk > 0 && i === 0 ? 'gap' : undefined}>
        {newStart !== undefined && <i>{numbers[0]}</i>}
        {newStart !== undefined && <i>{numbers[1]}</i>}
        <b>{sign}</b>
        {line.slice(1)}
      </div>
    )
  })
}
