// Approvals and questions. They wait on the host, so they survive a reload and any tab may answer.

import './requests.css'
import { CircleHelp, ShieldAlert } from 'lucide-react'
import { type FormEvent, type ReactNode, useEffect, useMemo, useRef, useState } from 'react'
import {
  type Card,
  type Context,
  call,
  type PendingRequest,
  type Question,
  type SessionProps,
  SHIPPED,
  texts,
  useCurrentSession,
  usePhrase,
  useStore,
} from '../../runtime/index.ts'
import { Button, CardBody, Markdown, report, Scroller } from '../../ui/index.ts'

export const name = 'ui-user-questions'
export const inject = ['slots']

const useText = texts({
  allow: ['Allow {tool}?', '允许 {tool} 吗？'],
  'allowed-once': ['Allow once', '允许一次'],
  'allowed-session': ['For this session', '本会话内允许'],
  'allowed-always': ['Always', '始终允许'],
  rejected: ['Deny', '拒绝'],
  rules: ['Rule for this session, or for always:', '“本会话”或“始终”将记住的规则：'],
  child: ['from a subagent', '来自子智能体'],
  more: ['{count} more waiting', '还有 {count} 个待处理'],
  question: ['A question for you', '有个问题需要你回答'],
  plan: ['Review the plan', '审阅计划'],
  own: ['Or answer in your own words', '或者用自己的话回答'],
  answer: ['Answer', '回答'],
  dismiss: ['Dismiss', '跳过'],
  needed: ['Waiting for you', '等待你的回应'],
})

export function apply(ctx: Context) {
  ctx.slots.register({ name: 'conversation.input.dock', id: 'requests', order: 100, priority: SHIPPED }, Requests)
  ctx.slots.register({ name: 'conversation.session.header.actions', id: 'requests', order: -10, priority: SHIPPED }, Reminder)
}

/** Leads back to the chat from a view that hides a request. */
function Reminder({ useSession }: SessionProps) {
  const t = useText()
  const { view } = useCurrentSession()
  const waiting = useSession((snapshot) => snapshot.pending.length > 0)
  const shown = useStore(view)
  if (!waiting || shown === 'chat') return null
  return (
    <Button variant="ghost" onClick={() => view.set('chat')}>
      <span className="dot warn" />
      {t('needed')}
    </Button>
  )
}

function Requests({ useSession }: SessionProps) {
  const [first, ...others] = useSession((snapshot) => snapshot.pending)
  if (!first) return null
  const View = first.kind === 'approval' ? Approval : Questions
  return <View key={first.id} request={first} others={others.length} />
}

interface RequestProps {
  request: PendingRequest
  others: number
}

const respond = ({ id }: PendingRequest, answer: object) =>
  call('request.answer', { id, ...answer }).catch((error) => error.code === 'not-pending' || report(error))

/** Keys are ignored until the keyboard has been still this long, as they may be meant for the composer. */
const SETTLE_MS = 400

interface PanelProps extends RequestProps {
  title: string
  keys?: Record<string, (() => void) | undefined>
  children: ReactNode
}

function Panel({ request, others, title, keys, children }: PanelProps) {
  const t = useText()
  const session = useCurrentSession()
  const ref = useRef<HTMLElement>(null)
  const armedAt = useRef(performance.now() + SETTLE_MS)
  useEffect(() => {
    const writing = document.activeElement?.matches('input, textarea') && (document.activeElement as HTMLInputElement).value
    if (!writing || session.input.state.getSnapshot().phase === 'submitting') ref.current?.focus()
  }, [session])
  const onKeyDown = (event: React.KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return
    const act = keys?.[event.key.toLowerCase()]
    if (act && performance.now() >= armedAt.current) {
      event.preventDefault()
      act()
    } else if (event.key.length === 1) armedAt.current = performance.now() + SETTLE_MS
  }
  const Icon = request.kind === 'approval' ? ShieldAlert : CircleHelp
  return (
    <section ref={ref} className="request" data-kind={request.kind} tabIndex={-1} aria-label={title} onKeyDown={onKeyDown}>
      <div className="row">
        <Icon aria-hidden />
        <h2 className="grow clip">{title}</h2>
        {request.escalation && <span className="badge warn">{request.escalation}</span>}
        {request.lineage[0] !== session.sessionId && <span className="badge">{t('child')}</span>}
        {others > 0 && <span className="badge">{t('more', { count: others })}</span>}
      </div>
      {children}
    </section>
  )
}

const outcomes = [
  ['n', 'rejected'],
  ['a', 'allowed-always'],
  ['s', 'allowed-session'],
  ['y', 'allowed-once'],
] as const

/** Spells out the characters that could hide or reorder part of what is being approved. */
function unmasked(card: Card): Card {
  const spelled = (text: string) =>
    text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`)
  return JSON.parse(JSON.stringify(card), (_, value) => (typeof value === 'string' ? spelled(value) : value))
}

function Approval(props: RequestProps) {
  const t = useText()
  const phrase = usePhrase()
  const { request } = props
  const cwd = useStore(useCurrentSession(), (snapshot) => snapshot.header?.cwd)
  const card = useMemo(() => request.card && unmasked(request.card), [request])
  const offered = outcomes.filter(([key]) => request.rules || key === 'n' || key === 'y')
  const keys = Object.fromEntries(offered.map(([key, outcome]) => [key, () => respond(request, { outcome })]))
  return (
    <Panel {...props} title={t('allow', { tool: request.toolName })} keys={{ ...keys, escape: keys.n }}>
      {request.reason && <div className="request-reason">{phrase(request.reason)}</div>}
      {card && <CardBody card={card} cwd={cwd} running />}
      {request.rules && (
        <div className="faint small request-reason">
          {t('rules')} <code>{request.rules.join(', ')}</code>
        </div>
      )}
      <div className="actions">
        {offered.map(([key, outcome]) => (
          <Button key={key} variant={key === 'y' ? 'primary' : undefined} aria-keyshortcuts={key} onClick={keys[key]}>
            {t(outcome)} <kbd aria-hidden>{key.toUpperCase()}</kbd>
          </Button>
        ))}
      </div>
    </Panel>
  )
}

function Questions(props: RequestProps) {
  const t = useText()
  const { questions = [] } = props.request
  const [complete, setComplete] = useState(false)
  const answersIn = (form: HTMLFormElement) => {
    const data = new FormData(form)
    return questions.map(({ id }, i) => ({ id, selected: data.getAll(`choice${i}`), custom: String(data.get(`own${i}`)).trim() }))
  }
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault()
    respond(props.request, { answers: answersIn(event.currentTarget) })
  }
  const check = (event: FormEvent<HTMLFormElement>) =>
    setComplete(answersIn(event.currentTarget).every((a) => a.custom || a.selected.length > 0))
  return (
    <Panel {...props} title={questions[0]?.intent?.kind === 'plan-review' ? t('plan') : (questions[0]?.header ?? t('question'))}>
      <form className="stack" onSubmit={submit} onChange={check}>
        <div className="stack request-questions">
          {questions.map((question, i) => (
            <Field key={question.id} question={question} index={i} />
          ))}
        </div>
        <div className="actions">
          <Button onClick={() => respond(props.request, { outcome: 'cancelled' })}>{t('dismiss')}</Button>
          <Button variant="primary" type="submit" disabled={!complete}>
            {t('answer')}
          </Button>
        </div>
      </form>
    </Panel>
  )
}

function Field({ question, index }: { question: Question; index: number }) {
  const t = useText()
  const phrase = usePhrase()
  // Other questions are the model's own words.
  const say = (text = '') => (question.intent ? phrase(text) : text)
  return (
    <fieldset>
      <legend>{say(question.question)}</legend>
      {question.detail && (
        <Scroller className="card request-detail">
          <Markdown text={question.detail} />
        </Scroller>
      )}
      {question.options?.map(({ label, description }) => (
        <label key={label} className="menu-item">
          <input type={question.multiSelect ? 'checkbox' : 'radio'} name={`choice${index}`} value={label} />
          <span>
            {say(label)}
            <small>{say(description)}</small>
          </span>
        </label>
      ))}
      <input className="field" name={`own${index}`} aria-label={t('own')} placeholder={question.options && t('own')} autoComplete="off" />
    </fieldset>
  )
}
