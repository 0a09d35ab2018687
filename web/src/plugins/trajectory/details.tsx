import { X } from 'lucide-react'
import { useState } from 'react'
import { type Block, locale, type Message, type SessionEvent, useCall, useCurrentSession } from '../../runtime/index.ts'
import { Button, CodeBlock, Facts, formatDuration, Pending, Tabs } from '../../ui/index.ts'
import { type Span, useText } from './shared.ts'

type Data = { arguments?: unknown; message?: Message; content?: Block[] }

interface Detail {
  event: SessionEvent<Data>
  result?: SessionEvent<Data>
  schema?: object
  request?: { config: object; system?: string; tools?: object[] }
}

function plain(blocks: Block[] = []): string {
  const textOf = (block: Block) =>
    block.type === 'tool-call'
      ? `${block.name}(${block.arguments})`
      : block.content
        ? plain(block.content)
        : (block.text ?? `[${block.type}]`)
  return blocks.map(textOf).join('\n\n')
}

function parsed(text: unknown) {
  try {
    return JSON.parse(text as string)
  } catch {
    return text // a model may write arguments that are not JSON
  }
}

/** What each tab shows: texts as they are, and anything else as JSON. */
function partsOf({ lane }: Span, { event, result, schema, request }: Detail) {
  const payloads = {
    input: [plain(event.data.content)],
    model: [request?.config, request?.system],
    tool: [parsed(event.data.arguments)],
    other: [event.data],
  }
  return {
    payload: payloads[lane],
    result: [result && plain(result.data.message?.content ?? result.data.content)],
    schema: [schema ?? request?.tools],
    timing: [true],
    raw: [event, result],
  }
}

export function Details({ span, onClose }: { span: Span; onClose(): void }) {
  const t = useText()
  const { seq, result, lane, name, start } = span
  const answer = useCall<Detail>('trajectory.detail', { sessionId: useCurrentSession().sessionId, seq, result, lane, name, start })
  const [wanted, setWanted] = useState('payload')
  const parts = Object.entries(answer.value ? partsOf(span, answer.value) : {}) as [string, unknown[]][]
  const offered = parts.filter(([, values]) => values.some(Boolean))
  const [shown = '', values = []] = offered.find(([id]) => id === wanted) ?? offered[0] ?? []
  return (
    <aside className="stack event-details" aria-label={t('details')}>
      <div className="row">
        <span className="dot" data-lane={span.failed ? 'failed' : lane} />
        <h2 className="grow clip">{name || t(lane)}</h2>
        <Button icon={X} label={t('close')} onClick={onClose} />
      </div>
      {!answer.value && <Pending answer={answer} />}
      {answer.value && (
        <Tabs label={t('details')} tabs={offered.map(([id]) => ({ id, label: t(id as 'raw') }))} selected={shown} onSelect={setWanted} />
      )}
      {shown === 'timing' ? (
        <Timing span={span} />
      ) : (
        <>
          <Value value={values[0]} />
          <Value value={values[1]} />
        </>
      )}
    </aside>
  )
}

function Value({ value }: { value: unknown }) {
  if (!value) return null
  return typeof value === 'string' ? <CodeBlock code={value} /> : <CodeBlock code={JSON.stringify(value, null, 2)} language="json" />
}

function Timing({ span: { start, first, end, usage } }: { span: Span }) {
  const t = useText()
  const clock = new Intl.DateTimeFormat(locale.getSnapshot().active, {
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
    hourCycle: 'h23',
    fractionalSecondDigits: 3,
  } as Intl.DateTimeFormatOptions)
  const facts = {
    start: clock.format(start),
    end: end ? clock.format(end) : t('running'),
    duration: end && formatDuration(end - start),
    first: first && formatDuration(first - start),
    speed: usage && first && end && end > first && Math.round((usage.outputTokens * 1000) / (end - first)),
    inputTokens: usage?.inputTokens.toLocaleString(),
    cached: usage?.cacheReadTokens?.toLocaleString(),
    outputTokens: usage?.outputTokens.toLocaleString(),
  }
  return <Facts facts={Object.entries(facts).map(([key, value]) => [t(key as 'start'), value])} />
}
