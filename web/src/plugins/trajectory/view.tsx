import { useDeferredValue, useEffect, useMemo, useState } from 'react'
import { connection, type SessionProps, useCall, useStore } from '../../runtime/index.ts'
import { Button, Pending } from '../../ui/index.ts'
import { Details } from './details.tsx'
import { type Lane, type Span, useText, wantedCall } from './shared.ts'
import { Table } from './table.tsx'
import { Timeline } from './timeline.tsx'

function useSpans(sessionId: string) {
  const [answer, setAnswer] = useState<{ value?: Span[]; error?: string }>({})
  useEffect(() => {
    const known = new Map<number, Span>()
    return connection.stream<{ whole: boolean; spans: Span[] }>('trajectory.follow', {
      payload: () => ({ sessionId }),
      error: ({ message }) => setAnswer({ error: message }),
      item({ whole, spans }) {
        if (whole) known.clear()
        for (const span of spans) known.set(span.seq, span)
        setAnswer({ value: [...known.values()] })
      },
    })
  }, [sessionId])
  return { ...answer, loading: !answer.value }
}

export default function Trajectory({ sessionId }: SessionProps) {
  const t = useText()
  const answer = useSpans(sessionId)
  const spans = answer.value
  const [lanes, setLanes] = useState<Record<Lane, boolean>>({ input: true, model: true, tool: true, other: false })
  const [typed, setTyped] = useState('')
  const [chosen, setChosen] = useState<number>()
  const query = useDeferredValue(typed.trim())
  const last = spans?.at(-1)
  const found = useCall<number[]>(query ? 'trajectory.search' : undefined, { sessionId, query, upTo: last?.result ?? last?.seq }).value
  const shown = useMemo(() => {
    const hits = query && found ? new Set(found) : undefined
    return spans?.filter(({ lane, seq, result = -1 }) => lanes[lane] && (!hits || hits.has(seq) || hits.has(result))) ?? []
  }, [spans, lanes, query, found])
  const wanted = useStore(wantedCall)
  useEffect(() => {
    const span = wanted && spans?.findLast(({ callId }) => callId === wanted)
    if (!span) return
    setChosen(span.seq)
    wantedCall.set(undefined)
  }, [wanted, spans])

  if (!spans) return <Pending answer={answer} />
  if (spans.every(({ lane }) => lane === 'other')) return <p className="empty">{t('nothing')}</p>
  const selected = spans.find(({ seq }) => seq === chosen)
  return (
    <div className="trajectory">
      <Timeline spans={spans} shown={shown} selected={selected} onSelect={setChosen} />
      <div className="row trajectory-filters">
        <input
          className="field"
          type="search"
          aria-label={t('search')}
          placeholder={t('search')}
          value={typed}
          onChange={(e) => setTyped(e.target.value)}
        />
        {(Object.keys(lanes) as Lane[]).map((lane) => (
          <Button key={lane} variant="ghost" aria-pressed={lanes[lane]} onClick={() => setLanes({ ...lanes, [lane]: !lanes[lane] })}>
            {t(lane)}
          </Button>
        ))}
        <span className="grow faint small">{t('count', { shown: shown.length, all: spans.length })}</span>
      </div>
      <div className="trajectory-body">
        {shown.length > 0 ? <Table spans={shown} chosen={chosen} onSelect={setChosen} /> : <p className="empty grow">{t('noMatch')}</p>}
        {selected && <Details span={selected} onClose={() => setChosen(undefined)} />}
      </div>
    </div>
  )
}
