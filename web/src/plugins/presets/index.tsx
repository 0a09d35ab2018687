// The settings of presets: which kind of agent a new session gets.

import { FileCode } from 'lucide-react'
import { useState } from 'react'
import { type Context, call, SHIPPED, texts, useCall, usePhrase } from '../../runtime/index.ts'
import { Button, Choices, CodeBlock, Modal, Pending, report, shortPath } from '../../ui/index.ts'

export const name = 'ui-presets'
export const inject = ['slots']

const useText = texts({
  presets: ['Presets', '预设'],
  forNew: ['New sessions start with', '新会话的默认预设'],
  about: ['A preset is a kind of agent: its persona, its tools and its own plugins.', '预设决定智能体的类型：它的角色、工具和专属插件。'],
  show: ['Show the rows of {name}', '查看“{name}”的配置'],
})

interface Preset {
  id: string
  trust: string
  path: string
  name?: string
  description?: string
  broken?: string
}

export function apply(ctx: Context) {
  ctx.slots.register(
    { name: 'settings.section', id: 'presets', order: 30, label: () => useText.now('presets'), priority: SHIPPED },
    Section,
  )
}

function Section() {
  const t = useText()
  const phrase = usePhrase()
  const answer = useCall<{ presets: Preset[]; default: string }>('agentPreset.list')
  const [shown, setShown] = useState<Preset & { name: string }>()
  if (!answer.value) return <Pending answer={answer} />
  const choices = answer.value.presets.map((preset) => {
    const name = phrase(preset.name ?? preset.id)
    const after = <Button key="rows" icon={FileCode} label={t('show', { name })} onClick={() => setShown({ ...preset, name })} />
    return {
      id: preset.id,
      name,
      description: preset.broken ?? phrase(preset.description ?? ''),
      disabled: Boolean(preset.broken),
      after,
    }
  })
  const choose = (id: string) => call('settings.update', { ns: 'agent-presets', patch: { default: id } }).then(answer.reload, report)
  return (
    <>
      <h3 className="subheading">{t('forNew')}</h3>
      <p className="explanation">{t('about')}</p>
      <Choices label={t('forNew')} choices={choices} chosen={answer.value.default} onChoose={choose} />
      {shown && (
        <Modal title={shown.name} width={680} onClose={() => setShown(undefined)}>
          <Rows preset={shown} />
        </Modal>
      )}
    </>
  )
}

function Rows({ preset }: { preset: Preset }) {
  const answer = useCall<string>('agentPreset.read', { id: preset.id })
  if (answer.value === undefined) return <Pending answer={answer} />
  return (
    <div className="stack">
      {preset.trust !== 'system' && <p className="explanation">{shortPath(preset.path)}</p>}
      <CodeBlock code={answer.value} language="yaml" />
    </div>
  )
}
