// The settings of permissions: what a new session may do, and the rules.

import './permissions.css'
import { X } from 'lucide-react'
import { type FormEvent, useState } from 'react'
import { type Context, call, SHIPPED, texts, useCall } from '../../runtime/index.ts'
import { Button, Choices, Pending, Problem, report, SettingRow, Switch, shortPath, useAction } from '../../ui/index.ts'

export const name = 'ui-permissions'
export const inject = ['slots']

const useText = texts({
  permissions: ['Permissions', '权限'],
  forNew: ['New sessions start with', '新会话的默认权限'],
  'read-only': ['Read only', '只读'],
  'workspace-write': ['Workspace write', '工作区可写'],
  'danger-full-access': ['Full access', '完全访问'],
  'read-only?': ['Commands and tools can read, and must ask before any change.', '命令和工具可以读取，任何修改都须先询问。'],
  'workspace-write?': ['They can write in the session’s folder, and must ask for more.', '可以写入会话所在的文件夹，超出范围须先询问。'],
  'danger-full-access?': ['There is no sandbox, and nothing is asked.', '不使用沙箱，也不会询问。'],
  rules: ['Rules', '规则'],
  rulesText: [
    'Name a tool, bash(COMMAND), read(PATH), edit(PATH) or web_fetch(HOST). A denial always wins; otherwise the most specific rule does.',
    '可填写工具名、bash(命令)、read(路径)、edit(路径) 或 web_fetch(主机)。拒绝总是优先，其次是最具体的规则。',
  ],
  allow: ['Allow', '允许'],
  ask: ['Ask', '询问'],
  deny: ['Deny', '拒绝'],
  effect: ['Effect', '效果'],
  rule: ['Rule', '规则'],
  add: ['Add', '添加'],
  remove: ['Remove {rule}', '移除 {rule}'],
  hazards: ['Ask before hazards', '危险操作前询问'],
  hazardsText: ['Such as a forced push or deleting .git, which undo cannot bring back', '例如强制推送或删除 .git，这些操作无法撤销'],
  always: ['Always allowed in {project}', '在 {project} 中始终允许'],
})

export function apply(ctx: Context) {
  const label = () => useText.now('permissions')
  ctx.slots.register({ name: 'settings.section', id: 'permissions', order: 20, label, priority: SHIPPED }, () => (
    <>
      <Default />
      <Rules />
    </>
  ))
}

const shipped = ['read-only', 'workspace-write', 'danger-full-access'] as const

function Default() {
  const t = useText()
  const answer = useCall<{ presets: { id: string; name: string; description: string }[]; default: string }>('permission.list')
  if (!answer.value) return <Pending answer={answer} />
  const choices = answer.value.presets.map(({ id, name, description }) => {
    const own = shipped.find((known) => known === id)
    return { id, name: own ? t(own) : name || id, description: own ? t(`${own}?`) : description }
  })
  const choose = (defaultPreset: string) =>
    call('settings.update', { ns: 'permission', patch: { defaultPreset } }).then(answer.reload, report)
  return (
    <>
      <h3 className="subheading">{t('forNew')}</h3>
      <Choices label={t('forNew')} choices={choices} chosen={answer.value.default} onChoose={choose} />
    </>
  )
}

const effects = ['deny', 'ask', 'allow'] as const
const tones: Record<string, string> = { deny: 'error', ask: 'warn', allow: 'success' }

type Lists = Record<string, string[] | undefined>
type RuleSettings = Lists & { askBeforeHazards: boolean; always?: Record<string, Lists> }

function Rules() {
  const t = useText()
  const answer = useCall<{ namespaces: { ns: string; value: RuleSettings; revision: number }[] }>('settings.describe')
  const { error, run } = useAction()
  const [effect, setEffect] = useState('ask')
  const [text, setText] = useState('')
  const section = answer.value?.namespaces.find(({ ns }) => ns === 'rules')
  if (!section) return <Problem text={answer.error} />
  const { value: rules, revision } = section
  const set = (path: string[], value: unknown) =>
    call('settings.mutate', { ns: 'rules', ops: [{ op: 'set', path, value }], expectedRevision: revision }).finally(answer.reload)
  const add = (event: FormEvent) => {
    event.preventDefault()
    run('add', () => set([effect], [...new Set([...(rules[effect] ?? []), text.trim()])]).then(() => setText('')))
  }
  const rows = (lists: Lists, names: readonly string[], path: string[]) =>
    names.flatMap((name) =>
      (lists[name] ?? []).map((rule) => (
        <div key={`${name} ${rule}`} className="row rule">
          <span className={`badge ${tones[name] ?? ''}`}>{name in tones ? t(name as 'ask') : name}</span>
          <code className="grow">{rule}</code>
          <Button
            icon={X}
            label={t('remove', { rule })}
            onClick={() =>
              run('remove', () =>
                set(
                  [...path, name],
                  lists[name]?.filter((other) => other !== rule),
                ),
              )
            }
          />
        </div>
      )),
    )
  const approved = Object.entries(rules.always ?? {}).map(([project, lists]) => ({
    project,
    list: rows(lists, Object.keys(lists), ['always', project]),
  }))
  return (
    <>
      <h3 className="subheading">{t('rules')}</h3>
      <p className="explanation">{t('rulesText')}</p>
      <div className="boxed">
        {rows(rules, effects, [])}
        <form className="row rule-form" onSubmit={add}>
          <select className="field" aria-label={t('effect')} value={effect} onChange={(event) => setEffect(event.target.value)}>
            {effects.map((id) => (
              <option key={id} value={id}>
                {t(id)}
              </option>
            ))}
          </select>
          <input
            className="field mono"
            aria-label={t('rule')}
            placeholder="bash(git push)"
            required
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
          <Button type="submit">{t('add')}</Button>
        </form>
      </div>
      <Problem text={error} />
      <div className="boxed">
        <SettingRow title={t('hazards')} hint={t('hazardsText')}>
          <Switch label={t('hazards')} on={rules.askBeforeHazards} onChange={(on) => run('hazards', () => set(['askBeforeHazards'], on))} />
        </SettingRow>
      </div>
      {approved
        .filter(({ list }) => list.length > 0)
        .map(({ project, list }) => (
          <div key={project} className="stack">
            <h3 className="subheading">{t('always', { project: shortPath(project) })}</h3>
            <div className="boxed">{list}</div>
          </div>
        ))}
    </>
  )
}
