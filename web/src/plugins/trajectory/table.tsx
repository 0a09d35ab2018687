// Draws only the rows in sight, so that a session's length does not matter.

import { type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { formatDuration, Spinner } from '../../ui/index.ts'
import { type Span, useText } from './shared.ts'

const ROW = 30
const SPARE = 10

export function Table({ spans, chosen, onSelect }: { spans: Span[]; chosen?: number; onSelect(seq?: number): void }) {
  const t = useText()
  const ref = useRef<HTMLDivElement>(null)
  const atEnd = useRef(false)
  const [first, setFirst] = useState(0)
  const count = Math.ceil(innerHeight / ROW) + 2 * SPARE
  const from = Math.max(0, Math.min(first - SPARE, spans.length - count))
  const at = spans.findIndex(({ seq }) => seq === chosen)

  useEffect(() => {
    const box = ref.current
    if (box && at >= 0) box.scrollTop = Math.min(at * ROW, Math.max(box.scrollTop, (at + 2) * ROW - box.clientHeight))
  }, [at])
  useLayoutEffect(() => {
    if (atEnd.current && ref.current) ref.current.scrollTop = spans.length * ROW
  }, [spans.length])
  const scrolled = ({ scrollTop, scrollHeight, clientHeight }: HTMLElement) => {
    atEnd.current = scrollTop > 0 && scrollHeight - scrollTop - clientHeight < 2
    setFirst(Math.floor(scrollTop / ROW))
  }
  const move = (event: KeyboardEvent) => {
    if (event.key === 'Escape') onSelect(undefined)
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + 20, PageUp: at - 20, Home: 0, End: spans.length }[event.key]
    if (to === undefined) return
    event.preventDefault()
    onSelect(spans[Math.max(0, Math.min(to, spans.length - 1))]?.seq)
  }

  return (
    <div ref={ref} className="events" onScroll={(event) => scrolled(event.currentTarget)}>
      <table
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: the arrow keys choose a row
        role="grid"
        tabIndex={0}
        aria-label={t('events')}
        aria-rowcount={spans.length + 1}
        aria-activedescendant={at >= from && at < from + count ? `event-${chosen}` : undefined}
        onKeyDown={move}
      >
        <thead>
          <tr>
            {(['step', 'event', 'summary', 'duration'] as const).map((column) => (
              <th key={column}>{t(column)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: from * ROW }} />
          {spans.slice(from, from + count).map((span, i) => (
            <tr
              key={span.seq}
              id={`event-${span.seq}`}
              aria-rowindex={from + i + 2}
              aria-selected={span.seq === chosen}
              onClick={() => onSelect(span.seq)}
            >
              <td>{span.turn > 0 && [span.turn, span.step].filter(Boolean).join('.')}</td>
              <td>
                <span className="dot" data-lane={span.failed ? 'failed' : span.lane} />
                {span.name.replace(/^(@deepseek-ai\/dsh-|dsh:)/, '') || t(span.lane)}
              </td>
              <td>
                {span.failed && <span className="badge error">{t('failed')}</span>} {span.summary}
              </td>
              <td>{span.end ? span.result && formatDuration(span.end - span.start) : <Spinner />}</td>
            </tr>
          ))}
          <tr aria-hidden style={{ height: Math.max(0, spans.length - from - count) * ROW }} />
        </tbody>
      </table>
    </div>
  )
}
