// Taking turns back: to edit and send again, to retry, or to return the files.

import './rewind.css'
import { FilePen, History, Pencil, RefreshCw } from 'lucide-react'
import { useState } from 'react'
import {
  addressOf,
  type Context,
  type Message,
  type Session,
  type SessionProps,
  SHIPPED,
  sessions,
  textOf,
  texts,
  useCall,
  useCommonText,
  useCurrentSession,
} from '../../runtime/index.ts'
import { Button, DiffStat, DiffView, Fold, type Hunk, Modal, Problem, report, showDialog, toast } from '../../ui/index.ts'

export const name = 'ui-rewind'
export const inject = ['slots']

const useText = texts({
  rewind: ['Rewind', '回退'],
  edit: ['Edit and send again', '编辑后重新发送'],
  retry: ['Retry this turn', '重试本轮'],
  before: ['Go back to before', '回退到此消息之前'],
  turn: ['Turn {turn}', '第 {turn} 轮'],
  what: ['What to take back', '回退的内容'],
  both: ['Conversation and files', '对话和文件'],
  conversation: ['Conversation only', '仅对话'],
  files: ['Files only', '仅文件'],
  unchanged: ['No file will change.', '不会改动任何文件。'],
  conflict: ['you changed it too', '你也改过'],
  none: ['There is no turn to take back.', '没有可回退的轮次。'],
  redo: ['Undo the last rewind', '撤销上次回退'],
  done: ['Rewound. Files put back: {count}.', '已回退，恢复了 {count} 个文件。'],
})

interface Outcome {
  sessionId: string
  prompt?: Message
  restored: string[]
  notes: string[]
}

interface Points {
  points: { turn: number; prompt?: Message }[]
  turn: number
  canRedo: boolean
  preview: { files: { path: string; hunks: Hunk[]; conflict?: boolean; omitted?: string }[]; notes: string[] }
}

export function apply(ctx: Context) {
  const entry = (slot: string) => ({ name: slot, id: 'rewind', priority: SHIPPED })
  ctx.slots.register(entry('conversation.session.header.utilities'), Opener)
  ctx.slots.inject('conversation.chat.user-actions', () => ctx.slots.register(entry('conversation.chat.user-actions'), Edit))
  ctx.slots.inject('conversation.chat.turn-actions', () => ctx.slots.register(entry('conversation.chat.turn-actions'), Retry))
  ctx.on('input/submit', (draft: string, id: string) => draft.trim() === '/rewind' && Boolean(pick(sessions.get(id))))
  ctx.on('session/moved', (from: string, outcome: Outcome) => from === sessions.list.getSnapshot().current && goOn(outcome).catch(report))
}

/** Follows the conversation into its new session, with the prompt that was taken back ready to edit. */
async function goOn({ sessionId, prompt }: Outcome) {
  const { input } = sessions.get(sessionId)
  if (prompt) input.setDraft(textOf(prompt.content))
  sessions.open(sessionId)
  for (const { attachment } of prompt?.content ?? []) {
    if (!attachment) continue
    const image = await (await fetch(addressOf(attachment))).blob()
    input.addFiles([new File([image], attachment.name ?? 'image', { type: image.type })])
  }
}

async function rewind(session: Session, request: object) {
  const { restored, notes } = await session.call<Outcome>('session.rewind', request)
  if (restored.length > 0) toast(useText.now('done', { count: restored.length }))
  if (notes.length > 0) toast(notes.join('\n'), 'warn')
}

const pick = (session: Session, turn?: number, resend?: boolean) => showDialog((close) => <Picker {...{ session, turn, resend, close }} />)

/** Goes back at once if that changes no file, and otherwise shows what it would change. */
async function goBack(session: Session, turn: number, resend: boolean) {
  const { preview } = await session.call<Points>('session.rewindPoints', { turn })
  await (preview.files.length > 0 ? pick(session, turn, resend) : rewind(session, { turn, resend }))
}

function useIdle({ useSession }: SessionProps) {
  const elsewhere = useCurrentSession().useProjection('elsewhere')
  return useSession(({ running, blank, header }) => !running && !blank && header?.origin !== 'subagent') && !elsewhere
}

function Opener(props: SessionProps) {
  const t = useText()
  const session = useCurrentSession()
  return useIdle(props) && <Button icon={History} label={t('rewind')} onClick={() => pick(session)} />
}

function Edit(props: SessionProps & { turn: number }) {
  const t = useText()
  const session = useCurrentSession()
  return useIdle(props) && <Button icon={Pencil} label={t('edit')} onClick={() => goBack(session, props.turn, false).catch(report)} />
}

function Retry(props: SessionProps & { turn: number; last: boolean }) {
  const t = useText()
  const session = useCurrentSession()
  return (
    useIdle(props) &&
    props.last && <Button icon={RefreshCw} label={t('retry')} onClick={() => goBack(session, props.turn, true).catch(report)} />
  )
}

function Picker({ session, turn: first, resend, close }: { session: Session; turn?: number; resend?: boolean; close(): void }) {
  const t = useText()
  const common = useCommonText()
  const [chosen, setChosen] = useState(first)
  const [scope, setScope] = useState('both')
  const { value, error, loading } = useCall<Points>('session.rewindPoints', { sessionId: session.sessionId, turn: chosen })
  const turn = chosen ?? value?.turn
  const go = (request: object) => {
    close()
    rewind(session, request).catch(report)
  }
  return (
    <Modal title={t(resend ? 'retry' : 'rewind')} width={640} onClose={close}>
      <div className="stack rewind">
        <Problem text={error} />
        {value?.points.length === 0 && <p className="empty">{t('none')}</p>}
        {value && value.points.length > 0 && (
          <>
            <label>
              {t('before')}
              <select className="field" value={turn} onChange={({ target }) => setChosen(Number(target.value))}>
                {value.points.toReversed().map((point) => (
                  <option key={point.turn} value={point.turn}>
                    {t('turn', point)} · {textOf(point.prompt?.content).slice(0, 80)}
                  </option>
                ))}
              </select>
            </label>
            <label>
              {t('what')}
              <select className="field" value={scope} onChange={({ target }) => setScope(target.value)}>
                {(['both', 'conversation', 'files'] as const).map((id) => (
                  <option key={id} value={id}>
                    {t(id)}
                  </option>
                ))}
              </select>
            </label>
            <Preview {...(scope === 'conversation' ? { files: [], notes: [] } : value.preview)} />
          </>
        )}
        <div className="actions">
          {value?.canRedo && <Button onClick={() => go({ redo: true })}>{t('redo')}</Button>}
          <span className="grow" />
          <Button onClick={() => close()}>{common('cancel')}</Button>
          <Button variant="primary" disabled={loading || !turn} onClick={() => go({ turn, scope, resend })}>
            {t('rewind')}
          </Button>
        </div>
      </div>
    </Modal>
  )
}

function Preview({ files, notes }: Points['preview']) {
  const t = useText()
  return (
    <div>
      {files.length === 0 && <div className="faint">{t('unchanged')}</div>}
      {files.map(({ path, hunks, conflict, omitted }) => (
        <Fold
          key={path}
          icon={FilePen}
          title={path}
          detail={omitted}
          defaultOpen={files.length === 1}
          after={
            <>
              <DiffStat hunks={hunks} />
              {conflict && <span className="badge warn">{t('conflict')}</span>}
            </>
          }
        >
          <div className="card">
            <DiffView hunks={hunks} />
          </div>
        </Fold>
      ))}
      {notes.length > 0 && (
        <div className="notice warn">
          <span>{notes.join('\n')}</span>
        </div>
      )}
    </div>
  )
}
