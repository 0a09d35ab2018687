// What runs beside the conversation: to-dos, the goal, jobs and subagents.

import './activity.css'
import { Activity, Bot, Circle, CircleCheck, CircleDot, ListChecks, Pause, Play, Target, X } from 'lucide-react'
import { useEffect, useState } from 'react'
import {
  type Context,
  call,
  type Job,
  type SessionList,
  type SessionProps,
  SHIPPED,
  sessions,
  texts,
  useCall,
  useCurrentSession,
} from '../../runtime/index.ts'
import { Button, Fold, Menu, Modal, Output, report, Spinner } from '../../ui/index.ts'

export const name = 'ui-activity'
export const inject = ['slots']

const useText = texts({
  todos: ['To-dos {done}/{all}', '待办 {done}/{all}'],
  goal: ['Goal', '目标'],
  active: ['round {round} of {rounds}', '第 {round}/{rounds} 轮'],
  paused: ['paused', '已暂停'],
  blocked: ['blocked', '受阻'],
  pause: ['Pause the goal', '暂停目标'],
  resume: ['Resume the goal', '继续目标'],
  clear: ['Clear the goal', '清除目标'],
  jobs: ['Jobs', '后台任务'],
  running: ['running', '运行中'],
  stopping: ['stopping', '正在停止'],
  completed: ['completed', '已完成'],
  killed: ['stopped', '已停止'],
  failed: ['failed', '失败'],
  kill: ['Stop this job', '停止此任务'],
  silent: ['No output yet', '暂无输出'],
  subagents: ['Subagents', '子智能体'],
})

export function apply(ctx: Context) {
  ctx.slots.register({ name: 'conversation.input.dock', id: 'goal', order: 0, priority: SHIPPED }, Goal)
  ctx.slots.register({ name: 'conversation.input.dock', id: 'todo', order: 10, priority: SHIPPED }, Todos)
  ctx.slots.register({ name: 'conversation.session.header.actions', id: 'subagents', priority: SHIPPED }, Subagents)
  ctx.slots.register({ name: 'conversation.session.header.actions', id: 'jobs', priority: SHIPPED }, Jobs)
}

const marks = { pending: Circle, in_progress: CircleDot, completed: CircleCheck }

function Todos() {
  const { useProjection } = useCurrentSession()
  const t = useText()
  const todos = useProjection('todoList')?.todos ?? []
  const running = useProjection('running')
  const done = todos.filter(({ status }) => status === 'completed').length
  if (todos.length === 0 || (done === todos.length && !running)) return null
  return (
    <div className="dock">
      <Fold
        icon={ListChecks}
        title={t('todos', { done, all: todos.length })}
        detail={todos.find(({ status }) => status === 'in_progress')?.content}
      >
        {todos.map(({ content, status }) => {
          const Mark = marks[status] ?? Circle
          return (
            <div key={content} className="row todo" data-status={status}>
              <Mark aria-hidden />
              {content}
            </div>
          )
        })}
      </Fold>
    </div>
  )
}

function Goal() {
  const { useProjection } = useCurrentSession()
  const t = useText()
  const session = useCurrentSession()
  const { goal, roundsStarted = 0 } = useProjection('goalChange') ?? {}
  const running = useProjection('running')
  if (!goal || goal.phase === 'complete') return null
  const run = (verb: string) => session.call('session.command', { line: `/goal ${verb}` }).catch(report)
  const phase = goal.phase === 'blocked' ? 'blocked' : goal.phase === 'active' && running ? 'active' : 'paused'
  return (
    <div className="dock row goal">
      <Target aria-label={t('goal')} />
      <span className="grow clip" title={goal.objective}>
        {goal.objective}
      </span>
      <span className={phase === 'blocked' ? 'badge warn' : 'badge'} title={goal.blockedReason?.message}>
        {t(phase, { round: Math.max(roundsStarted, 1), rounds: goal.maxGoalRounds })}
      </span>
      {phase === 'active' ? (
        <Button icon={Pause} label={t('pause')} onClick={() => run('pause')} />
      ) : (
        <Button icon={Play} label={t('resume')} onClick={() => run('resume')} />
      )}
      <Button icon={X} label={t('clear')} onClick={() => run('clear')} />
    </div>
  )
}

const isLive = (job: Job) => job.status === 'running' || job.status === 'stopping'

function Jobs() {
  const { useProjection } = useCurrentSession()
  const t = useText()
  const jobs = useProjection('jobs') ?? []
  const [shownId, show] = useState<string>()
  if (jobs.length === 0) return null
  const shown = jobs.find(({ id }) => id === shownId)
  const items = jobs.toReversed().map((job) => ({ label: job.label, description: `${job.id} · ${t(job.status)}`, run: () => show(job.id) }))
  return (
    <>
      <Menu variant="ghost" title={t('jobs')} items={[{ label: t('jobs') }, ...items]}>
        {jobs.some(isLive) ? <Spinner /> : <Activity aria-hidden />}
        <span className="unseen">{t('jobs')}</span> {jobs.length}
      </Menu>
      {shown && <JobOutput job={shown} onClose={() => show(undefined)} />}
    </>
  )
}

const POLL_MS = 300
const KEPT_CHARACTERS = 200_000

function useJobOutput(jobId: string, live: boolean) {
  const [text, setText] = useState('')
  useEffect(() => {
    const abort = new AbortController()
    const read = async (offset: number, before: string) => {
      const more = await call<{ text: string; nextOffset: number }>('job.read', { jobId, offset }, abort.signal)
      const all = (before + more.text).slice(-KEPT_CHARACTERS)
      setText(all)
      if (live) setTimeout(() => read(more.nextOffset, all).catch(failed), POLL_MS)
    }
    const failed = (error: unknown) => abort.signal.aborted || report(error)
    read(0, '').catch(failed)
    return () => abort.abort()
  }, [jobId, live])
  return text
}

function JobOutput({ job, onClose }: { job: Job; onClose(): void }) {
  const t = useText()
  const text = useJobOutput(job.id, isLive(job))
  return (
    <Modal title={job.label} width={760} onClose={onClose}>
      <div className="stack">
        <div className="card">
          <Output text={text || t('silent')} live />
        </div>
        <div className="row">
          <span className={job.status === 'failed' ? 'badge error' : 'badge'}>{t(job.status)}</span>
          <span className="grow clip faint small">{job.detail}</span>
          {job.status === 'running' && <Button onClick={() => call('job.kill', { jobId: job.id }).catch(report)}>{t('kill')}</Button>}
        </div>
      </div>
    </Modal>
  )
}

/** Changes whenever a descendant of a session appears, starts or stops. */
function familyOf({ byId, ids }: SessionList, root: string) {
  const children = Map.groupBy(
    ids.filter((id) => byId[id]?.origin === 'subagent'),
    (id) => byId[id]?.parentId,
  )
  const family = new Set(children.get(root))
  for (const id of family) for (const child of children.get(id) ?? []) family.add(child)
  return [...family]
    .map((id) => `${id} ${byId[id]?.running}`)
    .sort()
    .join()
}

function Subagents({ sessionId, useSessions }: SessionProps) {
  const t = useText()
  const list = useSessions()
  const family = familyOf(list, sessionId)
  const tree = useCall<{ id: string; label?: string; depth: number }[]>(family ? 'subagent.tree' : undefined, { sessionId, family }).value
  if (!family || !tree?.length) return null
  const items = tree.map(({ id, label, depth }) => ({
    label: `${'\u2003'.repeat(Math.max(0, depth - 1))}${depth > 1 ? '└ ' : ''}${label ?? list.byId[id]?.title ?? id}`,
    description: list.byId[id]?.running ? t('running') : undefined,
    run: () => sessions.open(id),
  }))
  return (
    <Menu variant="ghost" title={t('subagents')} items={[{ label: t('subagents') }, ...items]}>
      {tree.some(({ id }) => list.byId[id]?.running) ? <Spinner /> : <Bot aria-hidden />}
      <span className="unseen">{t('subagents')}</span> {tree.length}
    </Menu>
  )
}
