import { useState } from 'react'
import { Field, Modal } from '../../ui/index.ts'
import { ProviderForm } from './form.tsx'
import { type Providers, useText } from './shared.ts'

export default function Welcome({ providers, selection, onDone }: Providers & { onDone(): void }) {
  const t = useText()
  const offered = providers.filter(({ plugin }) => !plugin)
  const [id, setId] = useState((offered.find(({ usable }) => usable) ?? offered.find(({ id }) => id === selection.provider))?.id ?? '')
  return (
    <Modal title={t('welcome')} onClose={onDone}>
      <div className="stack">
        <p className="explanation">{t('welcomeText')}</p>
        <Field label={t('provider')}>
          <select className="field" value={id} onChange={(event) => setId(event.target.value)}>
            {offered.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
            <option value="">{t('custom')}…</option>
          </select>
        </Field>
        <ProviderForm key={id} provider={offered.find((provider) => provider.id === id)} all={providers} first onDone={onDone} />
      </div>
    </Modal>
  )
}
