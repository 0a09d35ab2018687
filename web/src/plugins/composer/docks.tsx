import { CornerDownRight, Pencil, X } from 'lucide-react'
import { type Queued, type SessionProps, textOf, useCurrentSession } from '../../runtime/index.ts'
import { askText, Button, formatCost, formatCount, report } from '../../ui/index.ts'
import { useText } from './texts.ts'

/** The messages that the model has not seen yet. */
export function Queue({ useSession }: SessionProps) {
  const t = useText()
  const session = useCurrentSession()
  const queue = useSession((snapshot) => snapshot.queue)
  const running = useSession((snapshot) => snapshot.running)
  if (queue.length === 0) return null
  const act = ({ id }: Queued, action: object) => session.call('session.updateQueue', { itemId: id, action }).catch(report)
  const edit = async (item: Queued) => {
    const text = await askText(t('edit'), textOf(item.content), true)
    if (text) await act(item, { kind: 'edit', content: [{ type: 'text', text }, ...item.content.filter(({ type }) => type !== 'text')] })
  }
  return (
    <div className="dock queue">
      {queue.map((item) => (
        <div key={item.id} className="row">
          <span className="badge">{t(item.placement)}</span>
          <span className="grow clip">{textOf(item.content)}</span>
          {(item.placement === 'queued' || !running) && (
            <Button icon={CornerDownRight} label={t(running ? 'steer' : 'sendNow')} onClick={() => act(item, { kind: 'steer' })} />
          )}
          <Button icon={Pencil} label={t('edit')} onClick={() => edit(item)} />
          <Button icon={X} label={t('remove')} onClick={() => act(item, { kind: 'remove' })} />
        </div>
      ))}
    </div>
  )
}

export function Spending() {
  const { useProjection } = useCurrentSession()
  const t = useText()
  const usage = useProjection('usage')
  if (!usage?.requests) return null
  const { context, cost, tokensPerSecond, requests, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage
  const input = usage.inputTokens + cacheReadTokens + cacheWriteTokens
  const used = [context.tokens, context.window].flatMap((count) => (count ? formatCount(count) : [])).join(' / ')
  return (
    <div className="row spending" title={t('totals', { input: formatCount(input), output: formatCount(usage.outputTokens), requests })}>
      {context.window && (
        <span className="gauge" style={{ '--full': `${(100 * context.tokens) / context.window}%` } as React.CSSProperties} />
      )}
      {used && <span>{t('context', { used })}</span>}
      {input > 0 && <span>{t('cache', { percent: Math.round((100 * cacheReadTokens) / input) })}</span>}
      {tokensPerSecond && <span>{t('speed', { count: formatCount(Math.round(tokensPerSecond)) })}</span>}
      {cost !== undefined && <span>{formatCost(cost)}</span>}
    </div>
  )
}
