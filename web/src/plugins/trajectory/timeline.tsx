// Three lanes over the time that the session was at work. Each kind of bar is one path, however many there are.

import { ZoomIn, ZoomOut } from 'lucide-react'
import { type MouseEvent, useEffect, useMemo, useRef, useState } from 'react'
import { useNow } from '../../runtime/index.ts'
import { Button, formatDuration } from '../../ui/index.ts'
import { type Span, useText } from './shared.ts'

const lanes = ['input', 'model', 'tool'] as const
const WIDTH = 1000
const LANE = 22
const MAX_ZOOM = 256

interface Bar {
  span: Span
  lane: number
  from: number
  to: number
}

/** Lays the turns end to end. */
function barsOf(spans: Span[], now: number) {
  const bars: Bar[] = []
  let [turn, offset, total] = [-1, 0, 0]
  for (const span of spans) {
    const lane = lanes.indexOf(span.lane as 'input')
    if (lane < 0) continue
    if (span.turn !== turn) [turn, offset] = [span.turn, span.start - total]
    const to = (span.end ?? Math.max(now, span.start)) - offset
    bars.push({ span, lane, from: Math.max(0, span.start - offset), to })
    total = Math.max(total, to)
  }
  return { bars, total: Math.max(total, 1) }
}

interface TimelineProps {
  spans: Span[]
  shown: Span[]
  selected?: Span
  onSelect(seq: number): void
}

export function Timeline({ spans, shown, selected, onSelect }: TimelineProps) {
  const t = useText()
  const [zoom, setZoom] = useState(1)
  const marker = useRef<SVGPathElement>(null)
  const now = useNow(spans.some(({ end }) => !end) ? 500 : undefined)
  const { bars, total } = useMemo(() => barsOf(spans, now), [spans, now])
  const outline = useMemo(() => {
    const least = 2 / zoom
    const x = (time: number) => (time / total) * (WIDTH - least)
    return ({ lane, from, to }: Bar) =>
      `M${x(from).toFixed(3)} ${lane * LANE + 5}h${Math.max(x(to - from), least).toFixed(3)}v12H${x(from).toFixed(3)}z`
  }, [total, zoom])
  const paths = useMemo(() => {
    const visible = new Set(shown)
    const kinds: Record<string, string> = { other: '', input: '', model: '', tool: '', failed: '' }
    for (const bar of bars) kinds[!visible.has(bar.span) ? 'other' : bar.span.failed ? 'failed' : bar.span.lane] += outline(bar)
    return Object.entries(kinds).map(([kind, d]) => <path key={kind} data-lane={kind} d={d} />)
  }, [bars, shown, outline])
  const marked = bars.find(({ span }) => span === selected)
  useEffect(() => {
    if (zoom > 1 && selected?.seq) marker.current?.scrollIntoView({ block: 'nearest', inline: 'center' })
  }, [zoom, selected?.seq])

  const pick = (event: MouseEvent<SVGSVGElement>) => {
    const box = event.currentTarget.getBoundingClientRect()
    const time = ((event.clientX - box.left) / box.width) * total
    const distance = ({ from, to }: Bar) => Math.max(from - time, time - to, 0)
    const [nearest] = bars
      .filter(({ lane }) => lane === Math.floor((event.clientY - box.top) / LANE))
      .sort((a, b) => distance(a) - distance(b))
    if (nearest) onSelect(nearest.span.seq)
  }
  return (
    <div className="timeline">
      <div className="timeline-lanes faint small">
        {lanes.map((lane) => (
          <div key={lane}>{t(lane)}</div>
        ))}
      </div>
      <div className="timeline-track" tabIndex={zoom > 1 ? 0 : undefined}>
        <div style={{ width: `${zoom * 100}%` }}>
          {/* biome-ignore lint/a11y/useKeyWithClickEvents: the table below does the same by keyboard */}
          <svg
            role="img"
            aria-label={t('timeline')}
            viewBox={`0 0 ${WIDTH} ${3 * LANE}`}
            height={3 * LANE}
            preserveAspectRatio="none"
            onClick={pick}
          >
            {paths}
            {marked && <path ref={marker} className="timeline-marker" d={outline(marked)} />}
          </svg>
          <div className="timeline-scale faint">
            {Array.from({ length: 4 * zoom + 1 }, (_, i) => (total * i) / (4 * zoom)).map((time) => (
              <span key={time}>{formatDuration(time)}</span>
            ))}
          </div>
        </div>
      </div>
      <div>
        <Button icon={ZoomIn} label={t('zoomIn')} disabled={zoom >= MAX_ZOOM} onClick={() => setZoom(zoom * 4)} />
        <Button icon={ZoomOut} label={t('zoomOut')} disabled={zoom === 1} onClick={() => setZoom(zoom / 4)} />
      </div>
    </div>
  )
}
