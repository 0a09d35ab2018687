import { Trash2 } from 'lucide-react'
import { useEffect, useState } from 'react'
import { call, page, type Selection, useCall } from '../../runtime/index.ts'
import { Button, confirm, Modal, Pending, report, SettingRow } from '../../ui/index.ts'
import { ProviderForm } from './form.tsx'
import { type Model, type Provider, type Providers, useText } from './shared.ts'

const changed = () => page.emit('models/changed')

export default function Section() {
  const t = useText()
  const answer = useCall<Providers>('llm.providers')
  const [editing, setEditing] = useState<{ provider?: Provider }>()
  useEffect(() => page.on('models/changed', answer.reload))
  if (!answer.value) return <Pending answer={answer} />
  const { providers, selection } = answer.value
  const own = providers.filter(({ usable, configured }) => usable || configured)
  const rows = (list: Provider[]) =>
    list.map((provider) => <Row key={provider.id} provider={provider} onEdit={() => setEditing({ provider })} />)
  const close = () => setEditing(undefined)
  return (
    <>
      <DefaultModel selection={selection} />
      {own.length > 0 && <h3 className="subheading">{t('connected')}</h3>}
      {own.length > 0 && <div className="boxed">{rows(own)}</div>}
      <h3 className="subheading">{t('available')}</h3>
      <div className="boxed">
        <SettingRow title={t('custom')} hint={t('customHint')}>
          <Button aria-label={`${t('setUp')} ${t('custom')}`} onClick={() => setEditing({})}>
            {t('setUp')}
          </Button>
        </SettingRow>
        {rows(providers.filter((provider) => !own.includes(provider)))}
      </div>
      {editing && (
        <Modal title={editing.provider?.name ?? t('custom')} onClose={close}>
          <ProviderForm provider={editing.provider} all={providers} onDone={close} />
        </Modal>
      )}
    </>
  )
}

function Row({ provider, onEdit }: { provider: Provider; onEdit(): void }) {
  const t = useText()
  const { id, name, usable, configured, maskedKey, local, plugin, problem } = provider
  const action = t(usable || configured ? 'edit' : 'setUp')
  const remove = async () => {
    if (await confirm(t('removeTitle', { name }), t('removeText'), t('remove'))) await call('llm.remove', { id }).then(changed)
  }
  const title = (
    <>
      <span className="clip">{name}</span>
      {maskedKey && <span className="badge mono">{maskedKey}</span>}
      {configured && !usable && !problem && <span className="badge warn">{t('noKey')}</span>}
    </>
  )
  return (
    <SettingRow title={title} hint={problem ?? (plugin ? t('byPlugin') : local && !configured ? t('local') : provider.baseURL)}>
      {(configured || provider.keySource === 'file') && (
        <Button icon={Trash2} label={`${t('remove')} ${name}`} onClick={() => remove().catch(report)} />
      )}
      {!plugin && (
        <Button aria-label={`${action} ${name}`} onClick={onEdit}>
          {action}
        </Button>
      )}
    </SettingRow>
  )
}

function DefaultModel({ selection }: { selection: Selection }) {
  const t = useText()
  const { value, reload } = useCall<{ groups: { id: string; name: string; models: Model[] }[] }>('session.models')
  useEffect(() => page.on('models/changed', reload))
  const groups = value?.groups.filter(({ models }) => models.length > 0) ?? []
  const keyOf = (provider: string, model: string) => JSON.stringify({ provider, model })
  const current = keyOf(selection.provider, selection.model)
  const listed = groups.some(({ id, models }) => models.some((model) => keyOf(id, model.id) === current))
  const choose = (key: string) => call('llm.setDefault', JSON.parse(key)).then(changed, report)
  return (
    <div className="boxed">
      <SettingRow title={t('defaultModel')} hint={t('forNew')}>
        <select className="field" aria-label={t('defaultModel')} value={current} onChange={(event) => choose(event.target.value)}>
          {!listed && <option value={current}>{selection.model}</option>}
          {groups.map(({ id, name, models }) => (
            <optgroup key={id} label={name}>
              {models.map((model) => (
                <option key={model.id} value={keyOf(id, model.id)}>
                  {model.name || model.id}
                </option>
              ))}
            </optgroup>
          ))}
        </select>
      </SettingRow>
    </div>
  )
}
