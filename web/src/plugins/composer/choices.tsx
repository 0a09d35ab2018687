// The menus that set how a session works. Each changes that session alone.

import { ChevronDown, ClipboardList, Layers, Settings, Shield, ShieldAlert } from 'lucide-react'
import { useEffect } from 'react'
import { page, type Session, sessions, useCall, useCurrentSession, usePhrase, useStore } from '../../runtime/index.ts'
import { Button, confirm, Menu, type MenuItem, report } from '../../ui/index.ts'
import { useText } from './texts.ts'

interface Model {
  id: string
  name: string
  reasoning?: { efforts: { id: string; name: string }[]; defaultEffort?: string }
}

const levels = ['off', 'low', 'medium', 'high', 'max'] as const

const run = (session: Session, line: string) => session.call('session.command', { line })

export function ModelChoice() {
  const { useProjection } = useCurrentSession()
  const t = useText()
  const session = useCurrentSession()
  const now = useProjection('model')
  const { value, reload } = useCall<{ groups: { id: string; name: string; models: Model[] }[] }>('session.models')
  useEffect(() => page.on('models/changed', reload))
  if (!now) return null
  const groups = value?.groups.filter((group) => group.models.length > 0) ?? []
  const model = groups.find((group) => group.id === now.provider)?.models.find(({ id }) => id === now.model)
  const models = groups.flatMap((group): MenuItem[] => [
    { label: group.name },
    ...group.models.map(({ id, name }) => ({
      label: name || id,
      checked: group.id === now.provider && id === now.model,
      run: () => run(session, `/model ${group.id}/${id}`),
    })),
  ])
  const effort = now.reasoningEffort ?? model?.reasoning?.defaultEffort
  const efforts = model?.reasoning?.efforts.map(({ id, name }) => ({
    label: levels.some((level) => level === id) ? t(id as (typeof levels)[number]) : name,
    checked: id === effort,
    run: () => run(session, `/effort ${id}`),
  }))
  const shown = model?.name || now.model
  const more = { label: t('providers'), icon: Settings, run: () => page.emit('settings/open', 'models') }
  return (
    <>
      <Menu variant="ghost" className="choice" label={t('model', { name: shown })} items={[...models, more]} onClick={reload}>
        <span className="clip">{shown}</span>
        <ChevronDown aria-hidden />
      </Menu>
      {efforts && (
        <Menu variant="ghost" title={t('effort')} items={[{ label: t('effort') }, ...efforts]}>
          {efforts.find(({ checked }) => checked)?.label ?? t('effort')}
        </Menu>
      )}
    </>
  )
}

const shipped = ['read-only', 'workspace-write', 'danger-full-access'] as const

export function PermissionChoice() {
  const { useProjection } = useCurrentSession()
  const t = useText()
  const session = useCurrentSession()
  const permission = useProjection('permission')
  if (!permission) return null
  const describe = (name: string) => {
    const known = shipped.find((other) => other === name)
    return known ? { label: t(known), description: t(`${known}?`) } : { label: name === 'custom' ? t('custom') : name }
  }
  const choose = async (name: string) => {
    const { label } = describe(name)
    if (name !== 'danger-full-access' || (await confirm(label, t('fullWarning'), label))) await run(session, `/permission ${name}`)
  }
  const items = permission.names.map((name) => ({ ...describe(name), checked: name === permission.current, run: () => choose(name) }))
  const { label } = describe(permission.current)
  const full = permission.current === 'danger-full-access'
  return (
    <Menu
      variant="ghost"
      className={full ? 'unconfined' : ''}
      icon={full ? ShieldAlert : Shield}
      label={`${t('permission')}: ${label}`}
      items={items}
    >
      <span className="roomy">{label}</span>
    </Menu>
  )
}

export function PlanSwitch() {
  const { useProjection } = useCurrentSession()
  const t = useText()
  const session = useCurrentSession()
  const mode = useProjection('planMode')
  if (!mode) return null
  const toggle = () => session.call('session.plan', { active: !mode.active }).catch(report)
  return (
    <Button variant="ghost" icon={ClipboardList} aria-label={t('plan')} title={t('planHint')} aria-pressed={mode.active} onClick={toggle}>
      <span className="roomy">{t('plan')}</span>
    </Button>
  )
}

export function PresetChoice() {
  const t = useText()
  const session = useStore(sessions.current) as Session
  const phrase = usePhrase()
  const current = session.useProjection('preset')
  const presets = useCall<{ id: string; name?: string; description?: string; broken?: string }[]>('session.presets').value
  if (!presets || !current) return null
  const items = presets.map(({ id, name, description, broken }) => ({
    label: phrase(name ?? id),
    description: broken ?? phrase(description ?? ''),
    checked: id === current,
    run: () => session.call('session.selectPreset', { agentPreset: id }),
  }))
  return (
    <Menu variant="ghost" className="choice" icon={Layers} title={t('preset')} items={items}>
      <span className="clip">{items.find(({ checked }) => checked)?.label ?? current}</span>
      <ChevronDown aria-hidden />
    </Menu>
  )
}
